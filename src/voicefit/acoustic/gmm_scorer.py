"""GMM likelihoods: a matrix product for the Gaussians, then a vectorised log-sum for each state."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from voicefit.acoustic.affine import Affine
from voicefit.acoustic.gmm import Gmm
from voicefit.base.arrays import Floats, Ints
from voicefit.base.kernels import inlined, kernel, vector_kernel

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

    @cached_property
    def tiles(self) -> list[tuple[int, int]]:
        offsets = self.gmm.offsets
        cuts = np.searchsorted(offsets, np.arange(0, offsets[-1], _TILE))
        return list(pairwise(np.unique(np.append(cuts, self.gmm.states)).tolist()))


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
                _log_sum(rows @ powers, gmm.sizes[first:last], self._shift, scores, first)
        else:
            rows, sizes = _gather(gmm.coefficients, gmm.offsets, states)
            _log_sum(rows @ powers, sizes, self._shift, scores, 0)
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


# Numba calls the C library for exp and log, one value at a time. These inline into SIMD code, good to 1e-5.
@inlined
def _exp(x: np.float32) -> np.float32:
    """For x ≤ 0."""
    twos = max(x, F(-60)) * F(1.44269504)
    whole = np.int32(twos - F(0.5))
    r = (twos - F(whole)) * F(0.69314718)
    series = F(1) + r * (F(1) + r * (F(1 / 2) + r * (F(1 / 6) + r * (F(1 / 24) + r * F(1 / 120)))))
    return series * np.int32((whole + 127) << 23).view(F)


@inlined
def _log(x: np.float32) -> np.float32:
    bits = F(x).view(np.int32)
    twos = np.int32((bits - 0x3F3504F3) >> 23)  # leaves a mantissa between √½ and √2
    mantissa = np.int32(bits - (twos << 23)).view(F)
    z = (mantissa - F(1)) / (mantissa + F(1))
    return F(twos) * F(0.69314718) + z * (F(2) + z * z * (F(2 / 3) + z * z * F(2 / 5)))


@vector_kernel
def _log_sum(densities: Floats, sizes: Ints, shift: np.float32, scores: Floats, column: int) -> None:
    """Reduce (gaussians, frames) over each state's run of rows, into the columns of `scores` from `column` on."""
    frames = densities.shape[1]
    peak, total = np.empty(frames, F), np.empty(frames, F)
    first = 0
    for state in range(len(sizes)):
        for t in range(frames):
            peak[t], total[t] = F(-1e30), F(0)
        for g in range(first, first + sizes[state]):
            row = densities[g]
            for t in range(frames):
                peak[t] = max(peak[t], row[t])
        for g in range(first, first + sizes[state]):
            row = densities[g]
            for t in range(frames):
                total[t] += _exp(row[t] - peak[t])
        for t in range(frames):
            peak[t] += _log(total[t]) + shift
        for t in range(frames):
            scores[t, column + state] = peak[t]
        first += sizes[state]
