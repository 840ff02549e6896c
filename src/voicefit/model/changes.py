"""The kinds of change that a profile can hold, and what each does to a model."""

from dataclasses import dataclass, replace

import numpy as np

from voicefit.acoustic.affine import Affine
from voicefit.acoustic.gmm import Gmm
from voicefit.acoustic.regression import Reduction, RegressionTree, regressors
from voicefit.acoustic.sgmm import Sgmm
from voicefit.acoustic.symmetric import unpack
from voicefit.base.arrays import Floats, Ints, Records, are_finite, are_indices
from voicefit.base.errors import VoicefitError, require
from voicefit.model.model import Acoustic, GaussianSet, Model, prior_name
from voicefit.model.tree_offsets import shrunk_down

_PHONE_REGRESSOR = 0.5


@dataclass(frozen=True)
class Adapted:
    """One of a model's sets of Gaussians, under some changes."""

    model: Model
    which: GaussianSet
    acoustic: Acoustic
    transform: Affine | None = None
    pace: float = 1.0

    @classmethod
    def unchanged(cls, model: Model, which: GaussianSet = "plain") -> Adapted:
        return cls(model, which if model.adaptive else "plain", model.gaussians(which))

    @property
    def gmm(self) -> Gmm:
        if not isinstance(self.acoustic, Gmm):
            raise ValueError("the change is for a GMM")
        return self.acoustic

    @property
    def sgmm(self) -> Sgmm:
        if not isinstance(self.acoustic, Sgmm):
            raise ValueError("the change is for an SGMM")
        return self.acoustic

    def has_prior(self, name: str) -> bool:
        return prior_name(self.which, name) in self.model.priors

    def prior[Learned](self, name: str, kind: type[Learned]) -> Learned:
        prior = self.model.priors.get(prior_name(self.which, name))
        if not isinstance(prior, kind):
            raise VoicefitError(
                f"this method needs '{name}', which the model lacks.\nTrain it again, or import it with --corpus."
            )
        return prior


@dataclass(frozen=True)
class FeatureTransform:
    transform: Affine

    def apply(self, adapted: Adapted) -> Adapted:
        require(len(self.transform.matrix) == adapted.acoustic.dim, "the transform does not fit the features")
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
        return replace(adapted, acoustic=replace(adapted.gmm, means=means))


@dataclass(frozen=True, eq=False)
class SharedOffsets:
    """Evidence about some Gaussians. It moves every mean, by way of their states, HMM states and phones."""

    gaussians: Ints  # (seen,)
    counts: Floats  # (seen,), or (seen, streams)
    surprises: Ints  # (seen, dim) Σ γ (x - μ) / σ √count, in steps of `step`
    step: float
    taus: tuple[float, ...]  # frames at the parent's offset: for a Gaussian, a state, an HMM state and a phone

    def __post_init__(self) -> None:
        shaped = self.surprises.shape[:-1] == self.counts.shape[:1] == self.gaussians.shape and len(self.taus) == 4
        require(shaped and are_finite(self.counts) and (self.counts > 0).all() and min(self.taus) > 0, "bad evidence")

    def apply(self, adapted: Adapted) -> Adapted:
        gmm, tree = adapted.gmm, adapted.model.context
        require(are_indices(self.gaussians, gmm.gaussians), "the evidence does not fit the Gaussians")
        counts, roots = self.counts.reshape(-1, gmm.streams).astype(np.float32), tree.state_roots
        phones = np.arange(roots.max() + 1) // tree.shape[1]
        parents = [gmm.owners, roots, phones, np.zeros(phones[-1] + 1, np.int64)]
        streams = zip(counts.T, np.split(self.surprises.astype(np.float32), gmm.streams, axis=1), strict=True)
        moves = [
            shrunk_down(self.gaussians, n, self.step * np.sqrt(n[:, None]) * own, parents, self.taus)
            for n, own in streams
        ]
        means = np.hstack(moves) if moves[1:] else moves[0]
        means *= np.sqrt(gmm.variances)
        means += gmm.means
        return replace(adapted, acoustic=replace(gmm, means=means))


@dataclass(frozen=True)
class Blend:
    """Take the adaptively trained Gaussians part of the way to their companions, which expect any voice."""

    share: float  # of the companion

    def apply(self, adapted: Adapted) -> Adapted:
        ours, theirs = adapted.gmm, Adapted.unchanged(adapted.model).gmm
        require(np.array_equal(ours.offsets, theirs.offsets), "the two sets of Gaussians do not match")
        mixed = {name: getattr(theirs, name) - getattr(ours, name) for name in ("weights", "means", "variances")}
        for name, values in mixed.items():
            values *= np.float32(self.share)
            values += getattr(ours, name)
        return replace(adapted, acoustic=replace(ours, **mixed))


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
        return replace(adapted, acoustic=replace(adapted.gmm, means=means))


@dataclass(frozen=True, eq=False)
class VectorOffsets:
    """Moves of an SGMM's state vectors. Only the entries that changed are stored, row by row."""

    changed: Records  # a packed bit for each entry of each vector
    values: Floats  # (bits set,)
    shape: tuple[int, int]  # (substates, S)
    shared: Floats | None = None  # (regressors, S): every vector also moves by its regressors times this

    def __post_init__(self) -> None:
        packed = self.changed.dtype == np.uint8 and self.changed.shape == (-(-self.shape[0] * self.shape[1] // 8),)
        counted = packed and self.values.shape == (np.bitwise_count(self.changed).sum(),)
        require(counted and are_finite(self.values) and (self.shared is None or are_finite(self.shared)), "bad offsets")

    @classmethod
    def of(cls, offsets: Floats, shared: Floats | None = None) -> VectorOffsets:
        offsets = half(offsets)
        return cls(np.packbits(offsets != 0), offsets[offsets != 0], offsets.shape, shared)

    def dense(self) -> Floats:
        offsets = np.zeros(self.shape, np.float32)
        offsets.ravel()[np.unpackbits(self.changed, count=offsets.size).view(bool)] = self.values
        return offsets

    def apply(self, adapted: Adapted) -> Adapted:
        require(self.shape == adapted.sgmm.vectors.shape, "the offsets do not fit the state vectors")
        offsets = self.dense()
        if self.shared is not None:
            offsets += vector_regressors(adapted) @ self.shared.astype(np.float32)
        touched = np.flatnonzero(offsets.any(axis=1))
        return replace(adapted, acoustic=adapted.sgmm.moved(touched, offsets[touched]))


def vector_regressors(adapted: Adapted) -> Floats:
    """For each substate: where its frames lie, a 1, and its phone. Profiles depend on these as they are."""
    sgmm, tree = adapted.sgmm, adapted.model.context
    places = sgmm.centres - sgmm.centres.mean(axis=0)
    places /= np.sqrt(np.vecdot(places, places).mean()) + 1e-6
    phones = _PHONE_REGRESSOR * np.eye(tree.shape[0], dtype=np.float32)[tree.phones_of_states()[sgmm.owners]]
    return np.hstack([places, np.ones((len(places), 1), np.float32), phones])


@dataclass(frozen=True, eq=False)
class ProjectionOffsets:
    gaussians: Ints  # (moved,)
    offsets: Floats  # (moved, D, S)

    def __post_init__(self) -> None:
        require(self.offsets.shape[:-2] == self.gaussians.shape and are_finite(self.offsets), "bad projection offsets")

    def apply(self, adapted: Adapted) -> Adapted:
        projections = adapted.sgmm.subspace.projections.copy()
        require(are_indices(self.gaussians, len(projections)), "the offsets do not fit the Gaussians")
        projections[self.gaussians] += self.offsets
        return replace(adapted, acoustic=adapted.sgmm.with_subspace(projections=projections))


@dataclass(frozen=True, eq=False)
class NewMixing:
    """All of an SGMM that is not a mean."""

    weights: Floats  # (substates,)
    weight_projections: Floats  # (I, S)
    covariances: Floats  # (I, packed entries)

    def apply(self, adapted: Adapted) -> Adapted:
        sgmm = adapted.sgmm.with_subspace(
            weight_projections=self.weight_projections, covariances=unpack(self.covariances)
        )
        return replace(adapted, acoustic=replace(sgmm, weights=self.weights))


@dataclass(frozen=True, eq=False)
class SpeakerOffset:
    offset: Floats  # (T,) of the speaker's vector

    def __post_init__(self) -> None:
        require(self.offset.ndim == 1 and are_finite(self.offset), "bad speaker vector")

    def apply(self, adapted: Adapted) -> Adapted:
        sgmm = adapted.sgmm
        speaker = self.offset if sgmm.speaker is None else sgmm.speaker + self.offset
        return replace(adapted, acoustic=sgmm.spoken_by(speaker))


@dataclass(frozen=True)
class Pace:
    factor: float  # on the odds of staying in a state; above 1 is slow

    def __post_init__(self) -> None:
        require(0.01 <= self.factor <= 100, "bad pace")

    def apply(self, adapted: Adapted) -> Adapted:
        return replace(adapted, pace=self.factor)


def half(offsets: Floats) -> Floats:
    """In the number format of profiles. Maximum likelihood from a frame or two can pass its range."""
    return np.clip(offsets, -1e4, 1e4).astype(np.float16)


Change = (
    FeatureTransform
    | MeanOffsets
    | SharedOffsets
    | Blend
    | MeanTransforms
    | VectorOffsets
    | ProjectionOffsets
    | NewMixing
    | SpeakerOffset
    | Pace
)
