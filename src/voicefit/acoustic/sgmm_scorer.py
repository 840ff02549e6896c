"""SGMM likelihoods: one matrix product of state vectors with the frames' readings, then a log-sum for each state."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from voicefit.acoustic.log_sum import log_sum
from voicefit.acoustic.scorer import Transforming
from voicefit.acoustic.selection import Voices, read_frames, select
from voicefit.acoustic.sgmm import Sgmm
from voicefit.acoustic.sgmm_posteriors import SubstatePosteriors, substate_posteriors
from voicefit.acoustic.symmetric import with_ones
from voicefit.base.arrays import Floats, Ints, members
from voicefit.base.kernels import kernel

# The frames and substates in one product, so that its result is still in cache for the log-sum.
_TILE_FRAMES, _TILE_SUBSTATES = 128, 128


class SgmmScorer(Transforming[Sgmm]):
    def prepare(self, features: Floats) -> SgmmLikelihoods:
        return SgmmLikelihoods(self, *self._heard(features))

    def share(self, features: Floats, states: Ints) -> SubstatePosteriors:
        return substate_posteriors(self.acoustic, *self._heard(features), states)

    def _heard(self, features: Floats) -> tuple[Voices, Floats, Ints]:
        features = self.transformed(features)
        return Voices.one(self.acoustic, len(features)), features, select(self.acoustic.background, features)

    @cached_property
    def rows(self) -> Floats:
        return with_ones(self.acoustic.vectors)

    @cached_property
    def tiles(self) -> list[tuple[int, int]]:
        return self.acoustic.tiles(_TILE_SUBSTATES)


class SgmmLikelihoods:
    def __init__(self, scorer: SgmmScorer, voices: Voices, features: Floats, selection: Ints) -> None:
        self.frames, self.states = len(features), scorer.acoustic.states
        self._scorer, self._voices, self._features, self._selection = scorer, voices, features, selection
        self._shift = scorer.shift

    def block(self, start: int, stop: int, states: Ints | None = None) -> Floats:
        sgmm, features, selection = self._scorer.acoustic, self._features[start:stop], self._selection[start:stop]
        if states is None:
            tiles = [(a, np.arange(*sgmm.offsets[[a, b]]), sgmm.sizes[a:b]) for a, b in self._scorer.tiles]
        else:
            tiles = [(0, members(sgmm.offsets, states)[1], sgmm.sizes[states])]
        scores = np.empty((len(features), sgmm.states if states is None else len(states)), np.float32)
        for first in range(0, len(features), _TILE_FRAMES):
            frames = slice(first, first + _TILE_FRAMES)
            readings = read_frames(sgmm.subspace, self._voices[start:stop][frames], features[frames], selection[frames])
            selected, count, width = readings.shape
            columns = np.ascontiguousarray(readings.reshape(-1, width).T)
            gaussians = selection[frames].T.astype(np.uint32).ravel()
            for column, substates, sizes in tiles:
                densities = self._scorer.rows[substates] @ columns
                _add_normalisers(densities, sgmm.normalisers, substates, gaussians)
                log_sum(densities.reshape(-1, count), sizes * selected, self._shift, scores[frames], column)
        return scores


@kernel
def _add_normalisers(densities: Floats, normalisers: Floats, substates: Ints, gaussians: NDArray[np.uint32]) -> None:
    for n in range(len(substates)):
        row, own = densities[n], normalisers[substates[n]]
        for column in range(len(gaussians)):
            row[column] += own[gaussians[column]]
