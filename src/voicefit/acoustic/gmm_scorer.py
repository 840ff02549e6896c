"""GMM likelihoods: a matrix product for the Gaussians, then a vectorised log-sum for each state."""

import numpy as np

from voicefit.acoustic.gmm import Gmm
from voicefit.acoustic.log_sum import log_sum_tile
from voicefit.acoustic.posteriors import Posteriors, gaussian_posteriors
from voicefit.acoustic.scorer import Transforming
from voicefit.base.arrays import Floats, Ints
from voicefit.base.kernels import vector_kernel
from voicefit.base.wide_product import TILE_COLUMNS, TILE_ROWS, tile_product

_GROUP = 48  # Gaussians, or a few more, whose densities are still in the nearest cache for the log-sum
F = np.float32


class GmmScorer(Transforming[Gmm]):
    def prepare(self, features: Floats) -> GmmLikelihoods:
        return GmmLikelihoods(self, self.transformed(features))

    def share(self, features: Floats, states: Ints) -> Posteriors:
        return gaussian_posteriors(self.acoustic, self.transformed(features), states)


class GmmLikelihoods:
    def __init__(self, scorer: GmmScorer, features: Floats) -> None:
        self.frames, self.states = len(features), scorer.acoustic.states
        self._scorer, self._features = scorer, np.ascontiguousarray(features, F)
        self._shift = scorer.shift

    def block(self, start: int, stop: int, states: Ints | None = None) -> Floats:
        gmm, chosen = self._scorer.acoustic, np.arange(self.states) if states is None else states
        return _score(
            gmm.coefficients, gmm.offsets, chosen.astype(np.int32, copy=False), self._features[start:stop], self._shift
        )


@vector_kernel
def _score(coefficients: Floats, offsets: Ints, states: Ints, frames: Floats, shift: np.float32) -> Floats:
    (count, dim), most = frames.shape, 0
    scores = np.empty((count, len(states)), F)
    powers = np.empty((-(-count // TILE_COLUMNS), 2 * dim + 1, TILE_COLUMNS), F)  # (x, x², 1), a column for each frame
    for tile in range(len(powers)):
        for t in range(TILE_COLUMNS):
            frame = frames[min(tile * TILE_COLUMNS + t, count - 1)]
            for d in range(dim):
                powers[tile, d, t], powers[tile, dim + d, t] = frame[d], frame[d] * frame[d]
            powers[tile, 2 * dim, t] = 1
    for state in states:
        most = max(most, offsets[state + 1] - offsets[state])
    room = _GROUP + most + TILE_ROWS
    rows, sizes = np.empty(room, np.intp), np.empty(room, np.int64)
    densities = np.empty((room, TILE_COLUMNS), F)
    stop = 0
    while stop < len(states):
        first, filled = stop, 0
        while stop < len(states) and filled < _GROUP:
            sizes[stop - first] = offsets[states[stop] + 1] - offsets[states[stop]]
            for g in range(offsets[states[stop]], offsets[states[stop] + 1]):
                rows[filled] = g
                filled += 1
            stop += 1
        for r in range(filled, filled + TILE_ROWS):
            rows[r] = 0
        for tile in range(len(powers)):
            for r in range(0, filled, TILE_ROWS):
                tile_product(coefficients, rows, powers[tile], densities, r)
            log_sum_tile(densities, sizes[: stop - first], shift, scores[tile * TILE_COLUMNS :], first)
    return scores
