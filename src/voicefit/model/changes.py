"""The kinds of change that a profile can hold, and what each does to a model."""

from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from voicefit.acoustic.affine import Affine
from voicefit.acoustic.gmm import Gmm
from voicefit.acoustic.regression import Reduction, RegressionTree, regressors
from voicefit.base.arrays import Floats, Ints, are_finite, are_indices
from voicefit.base.errors import VoicefitError, require
from voicefit.model.model import GaussianSet, Model, prior_name

Learned = TypeVar("Learned")


@dataclass(frozen=True)
class Adapted:
    """One of a model's sets of Gaussians, under some changes."""

    model: Model
    which: GaussianSet
    gmm: Gmm
    transform: Affine | None = None

    @classmethod
    def unchanged(cls, model: Model, which: GaussianSet = "plain") -> "Adapted":
        return cls(model, which if model.adaptive else "plain", model.gaussians(which))

    def has_prior(self, name: str) -> bool:
        return prior_name(self.which, name) in self.model.priors

    def prior(self, name: str, kind: type[Learned]) -> Learned:
        prior = self.model.priors.get(prior_name(self.which, name))
        if not isinstance(prior, kind):
            raise VoicefitError(f"this method needs '{name}', which the model lacks.\nTrain the model again.")
        return prior


@dataclass(frozen=True)
class FeatureTransform:
    transform: Affine

    def apply(self, adapted: Adapted) -> Adapted:
        require(len(self.transform.matrix) == adapted.gmm.dim, "the transform does not fit the features")
        composed = self.transform.after(adapted.transform) if adapted.transform else self.transform
        return replace(adapted, transform=composed)


@dataclass(frozen=True, eq=False)
class MeanOffsets:
    gaussians: Ints  # (moved,)
    offsets: Floats  # (moved, dim)

    def __post_init__(self) -> None:
        require(self.offsets.shape[:-1] == self.gaussians.shape and are_finite(self.offsets), "bad mean offsets")

    def apply(self, adapted: Adapted) -> Adapted:
        means = adapted.gmm.means.copy()
        require(are_indices(self.gaussians, len(means)), "the offsets do not fit the Gaussians")
        means[self.gaussians] += self.offsets
        return replace(adapted, gmm=replace(adapted.gmm, means=means))


@dataclass(frozen=True, eq=False)
class MeanTransforms:
    """Each Gaussian moves by the matrix of the nearest listed node above it, times its regressors."""

    nodes: Ints  # (classes,) of the regression tree, rising
    matrices: Floats  # (classes, blocks, rows, 1 + inputs)
    reduction: str = ""  # names the prior that gives the regressors; without one they are the mean itself
    reduced_rows: bool = False  # whether the moves are in components too

    def __post_init__(self) -> None:
        shaped = self.matrices.ndim == 4 and self.nodes.shape == self.matrices.shape[:1]
        require(shaped and are_finite(self.matrices) and (self.reduction or not self.reduced_rows), "bad transforms")

    def apply(self, adapted: Adapted) -> Adapted:
        tree, means = adapted.prior("tree", RegressionTree), adapted.gmm.means.copy()
        require(are_indices(self.nodes, len(tree.parents)), "the transforms do not fit the tree")
        reduction = adapted.prior(self.reduction, Reduction) if self.reduction else None
        _, blocks, rows, width = self.matrices.shape
        moves = reduction.synthesis[..., :rows] @ self.matrices if reduction and self.reduced_rows else self.matrices
        inputs, classes = regressors(means, blocks, width - 1, reduction), tree.nearest(self.nodes)[tree.leaves]
        for number, move in enumerate(moves):
            members = np.flatnonzero(classes == number)
            means[members] += (inputs[:, members] @ move.mT).swapaxes(0, 1).reshape(len(members), means.shape[1])
        return replace(adapted, gmm=replace(adapted.gmm, means=means))


Change = FeatureTransform | MeanOffsets | MeanTransforms
