"""Every state's likelihood, in under half the time: one Gaussian stands for each, and only the best are worked out."""

from dataclasses import dataclass

import numpy as np

from voicefit.acoustic.gmm import Gmm
from voicefit.acoustic.log_sum import log_sum
from voicefit.base.arrays import Floats, Ints
from voicefit.base.kernels import inlined, vector_kernel

EXACT_STATES = 64  # of each frame
_LANES = 8
F = np.float32
U = np.uint64  # an unsigned index saves the test for a negative one


def is_worth_skimming(gmm: Gmm) -> bool:
    return gmm.states > 8 * EXACT_STATES and gmm.gaussians > 4 * gmm.states


@dataclass(frozen=True)
class SkimmedLikelihoods:
    gmm: Gmm
    merged: Gmm  # it need only be near enough to choose states, so one serves every profile
    features: Floats
    shift: np.float32

    @property
    def frames(self) -> int:
        return len(self.features)

    @property
    def states(self) -> int:
        return self.gmm.states

    def block(self, start: int, stop: int, states: Ints | None = None) -> Floats:
        frames = self.features[start:stop]
        powers = np.hstack([frames, frames * frames, np.ones((len(frames), 1))], dtype=F)
        scores = powers @ self.merged.coefficients.T
        bars = np.partition(scores, -EXACT_STATES, axis=1)[:, -EXACT_STATES].copy()
        _work_out(self.gmm.coefficients, self.gmm.offsets, powers, bars, scores)
        if self.shift:
            scores += self.shift
        return scores if states is None else scores.take(states, axis=1)


@inlined
def _frames_by_state(scores: Floats, bars: Floats) -> tuple[Ints, Ints]:
    """For each state, the frames at which it reaches the bar, and their number."""
    frames, counts = np.empty(scores.shape[::-1], np.int32), np.zeros(scores.shape[1], np.int32)
    passed = np.empty(scores.shape[1], np.int32)
    for t in range(len(scores)):
        found = 0
        for state in range(len(passed)):
            passed[U(found)] = state
            found += scores[t, state] >= bars[t]
        for i in range(found):
            frames[U(passed[i]), U(counts[U(passed[i])])] = t
            counts[U(passed[i])] += 1
    return frames, counts


@inlined
def _densities(rows: Floats, powers: Floats, frames: Ints) -> Floats:
    """(rows, frames), padded to whole lanes. Four frames share each load of a row."""
    last, one = len(frames) - 1, rows.shape[1] - 1
    densities = np.zeros((len(rows), (last // _LANES + 1) * _LANES), F)
    for i in range(0, len(frames), 4):
        a, b = U(frames[i]), U(frames[min(i + 1, last)])
        c, d = U(frames[min(i + 2, last)]), U(frames[min(i + 3, last)])
        for g in range(len(rows)):
            at_a = at_b = at_c = at_d = rows[g, one]
            for j in range(one):
                at_a += rows[g, j] * powers[a, j]
                at_b += rows[g, j] * powers[b, j]
                at_c += rows[g, j] * powers[c, j]
                at_d += rows[g, j] * powers[d, j]
            densities[g, i], densities[g, i + 1], densities[g, i + 2], densities[g, i + 3] = at_a, at_b, at_c, at_d
    return densities


@vector_kernel
def _work_out(coefficients: Floats, offsets: Ints, powers: Floats, bars: Floats, scores: Floats) -> None:
    """Make exact each score that reaches its frame's bar. A state at a time, so that its Gaussians are fetched once."""
    listed, counts = _frames_by_state(scores, bars)
    exact, size = np.empty((len(scores), 1), F), np.empty(1, np.int64)
    for state in range(len(counts)):
        if counts[state]:
            frames, rows = listed[state, : counts[state]], coefficients[offsets[state] : offsets[state + 1]]
            size[0] = len(rows)
            log_sum(_densities(rows, powers, frames), size, F(0), exact, 0)
            for i in range(len(frames)):
                scores[U(frames[i]), state] = exact[i, 0]
