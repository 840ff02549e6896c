"""The subspace Gaussian mixture model (Povey et al. 2011).

State j has substates m. The I Gaussians, indexed by i, are shared by all. Features have D dimensions, a substate's
vector S, and a speaker's vector T:

    p(x|j) = Σₘ cⱼₘ Σᵢ wⱼₘᵢ N(x; Mᵢ vⱼₘ + Nᵢ s, Σᵢ),  wⱼₘᵢ = softmaxᵢ(wᵢ·vⱼₘ)

Each frame's sum runs only over the few Gaussians that a background model selects for it.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from voicefit.acoustic.mixtures import Mixtures
from voicefit.acoustic.symmetric import outer_products, pack_forms
from voicefit.base.arrays import Floats, Ints, are_finite, panels
from voicefit.base.errors import require


def log_softmax(logits: Floats) -> Floats:
    logits = logits - logits.max(axis=1, keepdims=True)
    return logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))


def _log_scales(covariances: Floats) -> Floats:
    """The log of each Gaussian's normalising constant. Raises a ValueError unless all are positive definite."""
    roots = np.einsum("idd->id", np.linalg.cholesky(covariances.astype(np.float64)))
    return -np.log(np.sqrt(2 * np.pi) * roots).sum(axis=1)


@dataclass(frozen=True, eq=False)
class Background:
    """One full-covariance mixture for all speech."""

    weights: Floats  # (I,)
    means: Floats  # (I, D)
    covariances: Floats  # (I, D, D)
    selected: int  # Gaussians a frame

    def __post_init__(self) -> None:
        count, dim = self.means.shape
        shaped = self.weights.shape == (count,) and self.covariances.shape == (count, dim, dim)
        finite = are_finite(self.weights, self.means, self.covariances) and self.weights.min() > 0
        require(shaped and finite and 0 < self.selected <= count, "bad background model")
        _log_scales(self.covariances)

    @cached_property
    def forms(self) -> Floats:
        """A row's product with the outer product of (x, 1) is its weighted log-density at x."""
        count, dim = self.means.shape
        centring = np.concatenate([np.broadcast_to(np.eye(dim), (count, dim, dim)), -self.means[..., None]], axis=2)
        forms = -0.5 * centring.mT @ np.linalg.solve(self.covariances, centring)
        forms[:, -1, -1] += np.log(self.weights) + _log_scales(self.covariances)
        return pack_forms(forms)


@dataclass(frozen=True, eq=False)
class Subspace:
    """The parameters that all states share."""

    projections: Floats  # (I, D, S) the Mᵢ
    weight_projections: Floats  # (I, S) the wᵢ
    covariances: Floats  # (I, D, D) the Σᵢ
    speaker_projections: Floats  # (I, D, T) the Nᵢ; T may be 0

    def __post_init__(self) -> None:
        count, dim, size = self.projections.shape
        require(
            self.weight_projections.shape == (count, size)
            and self.covariances.shape == (count, dim, dim)
            and self.speaker_projections.shape[:-1] == (count, dim)
            and are_finite(self.projections, self.weight_projections, self.covariances, self.speaker_projections)
            and are_finite(self.log_scales),
            "bad subspace",
        )

    @cached_property
    def log_scales(self) -> Floats:
        return _log_scales(self.covariances).astype(np.float32)

    @cached_property
    def precisions(self) -> Floats:
        return np.linalg.inv(self.covariances).astype(np.float32)

    @cached_property
    def readers(self) -> Floats:
        """(I, D, S + D). A frame's product with one is Mᵢᵀ Σᵢ⁻¹ x, and then Σᵢ⁻¹ x."""
        return np.concatenate([self.precisions @ self.projections, self.precisions], axis=2, dtype=np.float32)

    @cached_property
    def reader_panels(self) -> Floats:
        return panels(self.readers)

    @cached_property
    def curvatures(self) -> Floats:
        """(I, S, S) the Hᵢ = Mᵢᵀ Σᵢ⁻¹ Mᵢ."""
        return self.projections.mT @ self.readers[..., : self.projections.shape[2]]

    @cached_property
    def _mean_forms(self) -> Floats:
        return pack_forms(-0.5 * self.curvatures)

    def shifts(self, speaker: Floats | None) -> Floats:
        """(I, D) the Nᵢ s."""
        if speaker is None:
            return np.zeros(self.projections.shape[:2], np.float32)
        return self.speaker_projections @ speaker.astype(np.float32)

    def log_weights(self, vectors: Floats) -> Floats:
        """(vectors, I) log wⱼₘᵢ."""
        return log_softmax(vectors @ self.weight_projections.T)

    def normalisers(self, vectors: Floats, weights: Floats) -> Floats:
        """(vectors, I): all of log c w N(x) that does not depend on x."""
        constants = self.log_weights(vectors) + np.log(weights)[:, None] + self.log_scales
        return (outer_products(vectors).T @ self._mean_forms.T + constants).astype(np.float32, copy=False)


@dataclass(frozen=True, eq=False)
class Sgmm(Mixtures):
    """Its components are the substates, and their weights the cⱼₘ."""

    vectors: Floats  # (substates, S) the vⱼₘ
    subspace: Subspace
    background: Background
    speaker: Floats | None = None  # (T,) s, once a profile has set it

    def __post_init__(self) -> None:
        super().__post_init__()
        count, dim, size = self.subspace.projections.shape
        fitting = self.vectors.shape == (len(self.weights), size) and self.background.means.shape == (count, dim)
        require(fitting and are_finite(self.vectors), "bad state vectors")
        require(self.speaker is None or self.speaker.shape == (self.speaker_size,), "bad speaker vector")

    @property
    def dim(self) -> int:
        return self.subspace.projections.shape[1]

    @property
    def gaussians(self) -> int:
        return len(self.subspace.projections)

    @property
    def summary(self) -> str:
        return f"{self.states} states, {len(self.vectors)} substates, {self.gaussians} shared Gaussians"

    @property
    def speaker_size(self) -> int:
        return self.subspace.speaker_projections.shape[2]

    @cached_property
    def shifts(self) -> Floats:
        return self.subspace.shifts(self.speaker)

    @cached_property
    def normalisers(self) -> Floats:
        return self.subspace.normalisers(self.vectors, self.weights)

    @cached_property
    def centres(self) -> Floats:
        """(substates, D) Σᵢ wⱼₘᵢ Mᵢ vⱼₘ."""
        weights = np.exp(self.subspace.log_weights(self.vectors))
        return np.einsum("nds,ns->nd", np.tensordot(weights, self.subspace.projections, 1), self.vectors)

    def moved(self, substates: Ints, offsets: Floats) -> Sgmm:
        """With `offsets` added to these substates' vectors. Only their own normalisers are computed afresh."""
        vectors, normalisers = self.vectors.copy(), self.normalisers.copy()
        vectors[substates] += offsets
        normalisers[substates] = self.subspace.normalisers(vectors[substates], self.weights[substates])
        return replace(self, vectors=vectors)._knowing(normalisers)

    def with_subspace(self, **arrays: Floats) -> Sgmm:
        fresh = {name: array.astype(np.float32) for name, array in arrays.items()}
        return replace(self, subspace=replace(self.subspace, **fresh))

    def spoken_by(self, speaker: Floats) -> Sgmm:
        return replace(self, speaker=speaker)._knowing(self.normalisers)

    def _knowing(self, normalisers: Floats) -> Sgmm:
        vars(self)["normalisers"] = normalisers  # where `cached_property` looks
        return self
