"""The kinds of change that a profile can hold, and what each does to a model."""

from dataclasses import dataclass, replace

from voicefit.acoustic.affine import Affine
from voicefit.acoustic.gmm import Gmm
from voicefit.base.arrays import Floats, Ints, are_finite, are_indices
from voicefit.base.errors import require
from voicefit.model.model import GaussianSet, Model


@dataclass(frozen=True)
class Adapted:
    """One of a model's sets of Gaussians, under some changes."""

    model: Model
    which: GaussianSet
    gmm: Gmm
    transform: Affine | None = None

    @classmethod
    def unchanged(cls, model: Model, which: GaussianSet = "plain") -> "Adapted":
        return cls(model, which, model.gaussians(which))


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


Change = FeatureTransform | MeanOffsets
