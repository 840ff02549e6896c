"""Sharing each aligned frame among the Gaussians of its state."""

import math
from dataclasses import dataclass, field

import numpy as np

from voicefit.acoustic.gmm import Gmm
from voicefit.base.arrays import Floats, Ints
from voicefit.base.kernels import vector_kernel

_NEGLIGIBLE = math.log(0.005)  # of the likeliest Gaussian's share


@dataclass(frozen=True)
class Posteriors:
    """A sparse table in order of frames. The shares of a frame sum to one."""

    frames: Ints
    gaussians: Ints
    shares: Floats
    log_likelihood: float
    states: Ints | None = field(default=None, kw_only=True)  # of every frame, if a method may need them

    @property
    def count(self) -> float:
        """Of frames, by their weights."""
        return float(self.shares.sum(dtype=np.float64))

    def by_dimension(self, dim: int) -> Floats:
        """Each share, in the dimensions that it speaks for."""
        return self.shares[:, None]


@dataclass(frozen=True)
class StreamPosteriors(Posteriors):
    """A frame's shares sum to one in each stream."""

    streams: Ints
    stream_count: int

    @property
    def count(self) -> float:
        return super().count / self.stream_count

    def by_dimension(self, dim: int) -> Floats:
        return self.shares[:, None] * (self.streams[:, None] == np.arange(dim) * self.stream_count // dim)


def gaussian_posteriors(gmm: Gmm, features: Floats, states: Ints) -> Posteriors:
    """`states` has one tied state a frame, or -1 for a frame to leave out."""
    if features.shape != (len(states), gmm.dim) or states.max(initial=0) >= gmm.states:
        raise ValueError("the features and alignment do not fit this model")
    room = int(gmm.sizes[states[states >= 0]].sum())  # pages that are never written cost nothing
    frames, gaussians, shares = np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room, np.float32)
    count, log_likelihood = _share(
        gmm.coefficients,
        gmm.offsets,
        np.ascontiguousarray(features, np.float32),
        states.astype(np.int32, copy=False),
        frames,
        gaussians,
        shares,
    )
    return Posteriors(frames[:count], gaussians[:count], shares[:count], log_likelihood)


@vector_kernel
def _share(
    coefficients: Floats, offsets: Ints, features: Floats, states: Ints, frames: Ints, gaussians: Ints, shares: Floats
) -> tuple[int, float]:
    dim = features.shape[1]
    powers = np.empty(2 * dim, np.float32)
    count, log_likelihood = 0, 0.0
    for t in range(len(states)):
        if states[t] < 0:
            continue
        frame = features[t]
        for d in range(dim):
            powers[d] = frame[d]
        squares = powers[dim:]
        for d in range(dim):
            squares[d] = frame[d] * frame[d]
        first, size = offsets[states[t]], offsets[states[t] + 1] - offsets[states[t]]
        begun, peak = count, np.float32(-1e30)
        for k in range(size):
            row = coefficients[first + k]
            density = row[2 * dim]
            for d in range(2 * dim):
                density += row[d] * powers[d]
            shares[begun + k] = density
            peak = max(peak, density)
        for k in range(size):
            margin = shares[begun + k] - peak
            shares[count], gaussians[count] = margin, first + k
            count += margin > _NEGLIGIBLE
        total = np.float32(0)
        for i in range(begun, count):
            shares[i], frames[i] = math.exp(shares[i]), t
            total += shares[i]
        for i in range(begun, count):
            shares[i] /= total
        log_likelihood += float(peak) + math.log(total)
    return count, log_likelihood
