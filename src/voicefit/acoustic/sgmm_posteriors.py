"""Sharing each aligned frame among the substates of its state and its selected Gaussians."""

import math
from dataclasses import dataclass

import numpy as np

from voicefit.acoustic.posteriors import Posteriors
from voicefit.acoustic.selection import Voices, read_frames
from voicefit.acoustic.sgmm import Sgmm
from voicefit.base.arrays import Floats, Ints
from voicefit.base.kernels import vector_kernel

_NEGLIGIBLE = math.log(0.01)  # of the likeliest pair's share
_BLOCK = 1024  # frames


@dataclass(frozen=True)
class SubstatePosteriors(Posteriors):
    substates: Ints


def substate_posteriors(
    sgmm: Sgmm, voices: Voices, features: Floats, selection: Ints, states: Ints
) -> SubstatePosteriors:
    """`states` has one tied state a frame, or -1 for a frame to leave out."""
    if features.shape != (len(states), sgmm.dim) or states.max(initial=0) >= sgmm.states:
        raise ValueError("the features and alignment do not fit this model")
    used = np.flatnonzero(states >= 0).astype(np.int32)
    room = int(sgmm.sizes[states[used]].sum()) * selection.shape[1]  # pages that are never written cost nothing
    names, shares = np.empty((3, room), np.int32), np.empty(room, np.float32)
    count, log_likelihood = 0, 0.0
    for first in range(0, len(used), _BLOCK):
        frames = used[first : first + _BLOCK]
        chosen, runs = selection[frames], sgmm.offsets[states[frames, None] + np.arange(2)]
        readings = read_frames(sgmm.subspace, voices[frames], features[frames], chosen)
        count, total = _share(sgmm.vectors, sgmm.normalisers, readings, chosen, runs, frames, names, shares, count)
        log_likelihood += total
    frames, gaussians, substates = names[:, :count].copy()
    return SubstatePosteriors(frames, gaussians, shares[:count].copy(), log_likelihood, substates)


@vector_kernel
def _share(
    vectors: Floats,
    normalisers: Floats,
    readings: Floats,
    selection: Ints,
    runs: Ints,
    frames: Ints,
    names: Ints,
    shares: Floats,
    count: int,
) -> tuple[int, float]:
    """Append to `shares`, and to the frames, Gaussians and substates that are the rows of `names`."""
    size, log_likelihood = vectors.shape[1], 0.0
    for t in range(len(frames)):
        begun, end, peak = count, count, np.float32(-1e30)
        for k in range(selection.shape[1]):
            reading = readings[k, t]
            for n in range(runs[t, 0], runs[t, 1]):
                vector, density = vectors[n], reading[size] + normalisers[n, selection[t, k]]
                for s in range(size):
                    density += vector[s] * reading[s]
                shares[end], peak = density, max(peak, density)
                end += 1
        end = begun
        for k in range(selection.shape[1]):
            for n in range(runs[t, 0], runs[t, 1]):
                margin = shares[end] - peak
                shares[count], names[1, count], names[2, count] = margin, selection[t, k], n
                count += margin > _NEGLIGIBLE
                end += 1
        total = np.float32(0)
        for e in range(begun, count):
            shares[e], names[0, e] = math.exp(shares[e]), frames[t]
            total += shares[e]
        for e in range(begun, count):
            shares[e] /= total
        log_likelihood += float(peak) + math.log(total)
    return count, log_likelihood
