"""GMM likelihoods: a matrix product for the Gaussians, then a vectorised log-sum for each state."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voicefit.acoustic.affine import Affine
from voicefit.acoustic.gmm import Gmm
from voicefit.acoustic.log_sum import log_sum
from voicefit.acoustic.posteriors import Posteriors, gaussian_posteriors
from voicefit.base.arrays import Floats, Ints
from voicefit.base.kernels import kernel

_TILE = 512  # Gaussians in one product, so that its result is still in cache for the log-sum
F = np.float32


@dataclass(frozen=True)
class GmmScorer:
    gmm: Gmm
    transform: Affine | None = None

    def transformed(self, features: Floats) -> Floats:
        return self.transform(features) if self.transform else features

    def prepare(self, features: Floats) -> "GmmLikelihoods":
        return GmmLikelihoods(self, self.transformed(features))

    def share(self, features: Floats, states: Ints) -> Posteriors:
        return gaussian_posteriors(self.gmm, self.transformed(features), states)

    @cached_property
    def tiles(self) -> list[tuple[int, int]]:
        return self.gmm.tiles(_TILE)


class GmmLikelihoods:
    def __init__(self, scorer: GmmScorer, features: Floats) -> None:
        if features.shape[1] != scorer.gmm.dim:
            raise ValueError(f"features have {features.shape[1]} dimensions, and the model {scorer.gmm.dim}")
        self.frames, self.states = len(features), scorer.gmm.states
        self._scorer, self._features = scorer, np.ascontiguousarray(features, F)
        self._shift = F(scorer.transform.log_determinant if scorer.transform else 0)

    def block(self, start: int, stop: int, states: Ints | None = None) -> Floats:
        gmm, powers = self._scorer.gmm, _powers(self._features[start:stop])
        scores = np.empty((powers.shape[1], gmm.states if states is None else len(states)), F)
        if states is None:
            for first, last in self._scorer.tiles:
                rows = gmm.coefficients[gmm.offsets[first] : gmm.offsets[last]]
                log_sum(rows @ powers, gmm.sizes[first:last], self._shift, scores, first)
        else:
            rows, sizes = _gather(gmm.coefficients, gmm.offsets, states)
            log_sum(rows @ powers, sizes, self._shift, scores, 0)
        return scores


@kernel
def _powers(frames: Floats) -> Floats:
    """(x, x², 1), a column for each frame."""
    count, dim = frames.shape
    powers = np.empty((2 * dim + 1, count), F)
    for t in range(count):
        for d in range(dim):
            powers[d, t] = frames[t, d]
            powers[dim + d, t] = frames[t, d] * frames[t, d]
        powers[2 * dim, t] = 1
    return powers


@kernel
def _gather(coefficients: Floats, offsets: Ints, states: Ints) -> tuple[Floats, Ints]:
    sizes, total = np.empty(len(states), np.int64), 0
    for i in range(len(states)):
        sizes[i] = offsets[states[i] + 1] - offsets[states[i]]
        total += sizes[i]
    width = coefficients.shape[1]
    rows = np.empty((total, width), F)
    filled, flat_rows, flat_coefficients = 0, rows.reshape(-1), coefficients.reshape(-1)
    for i in range(len(states)):
        source, target = flat_coefficients[offsets[states[i]] * width :], flat_rows[filled * width :]
        for k in range(sizes[i] * width):
            target[k] = source[k]
        filled += sizes[i]
    return rows, sizes
