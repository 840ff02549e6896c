"""Sufficient statistics of Gaussians. Training and enrolment gather them with the same code."""

from dataclasses import dataclass

import numpy as np

from voicefit.acoustic.gmm import Gmm
from voicefit.acoustic.posteriors import Posteriors, StreamPosteriors
from voicefit.base.arrays import Floats, Ints
from voicefit.base.kernels import vector_kernel


@dataclass(frozen=True)
class GmmStats:
    moments: Floats  # (gaussians, 2 dim + 1) float64 sums of (x, x², 1)
    log_likelihood: float = 0.0
    stream_counts: Floats | None = None  # (gaussians, streams), if there are several; `counts` is then their mean

    @classmethod
    def gather(cls, gmm: Gmm, features: Floats, posteriors: Posteriors) -> GmmStats:
        p, size = posteriors, gmm.gaussians
        if not isinstance(p, StreamPosteriors):
            return cls(sum_moments(features, p.frames, p.gaussians, p.shares, size), p.log_likelihood)
        own = np.reshape(features, (-1, gmm.dim // gmm.streams))
        each = sum_moments(
            own, p.frames * gmm.streams + p.streams, p.gaussians * gmm.streams + p.streams, p.shares, size * gmm.streams
        )
        sums, squares = (part.reshape(size, -1) for part in np.split(each[:, :-1], 2, axis=1))
        counts = each[:, -1].reshape(size, -1)
        return cls(np.column_stack([sums, squares, counts.mean(axis=1)]), p.log_likelihood, counts)

    def __add__(self, other: GmmStats) -> GmmStats:
        ours, theirs = self.stream_counts, other.stream_counts
        counts = None if ours is None or theirs is None else ours + theirs
        return GmmStats(self.moments + other.moments, self.log_likelihood + other.log_likelihood, counts)

    def counts_of(self, gaussians: Ints) -> Floats:
        """A column, or one for each dimension if the streams differ."""
        if self.stream_counts is None:
            return self.counts[gaussians, None]
        return np.repeat(self.stream_counts[gaussians] + 1e-6, self.sums.shape[1] // self.stream_counts.shape[1], 1)

    @property
    def counts(self) -> Floats:
        return self.moments[:, -1]

    @property
    def sums(self) -> Floats:
        return self.moments[:, : self.moments.shape[1] // 2]

    def residuals(self, gmm: Gmm, gaussians: Ints) -> Floats:
        """Σₜ γₜ (xₜ - μ) for each of these Gaussians."""
        return self.sums[gaussians] - self.counts_of(gaussians) * gmm.means[gaussians]


def sum_moments(features: Floats, frames: Ints, groups: Ints, shares: Floats, count: int) -> Floats:
    """(count, 2 dim + 1) sums of (x, x², 1): each listed frame adds its share to its group."""
    moments = np.zeros((count, 2 * features.shape[1] + 1))
    _add_moments(
        np.ascontiguousarray(features, np.float32),
        frames.astype(np.int32, copy=False),
        groups.astype(np.int32, copy=False),
        shares.astype(np.float32, copy=False),
        moments,
    )
    return moments


@vector_kernel
def _add_moments(features: Floats, frames: Ints, groups: Ints, shares: Floats, moments: Floats) -> None:
    dim = features.shape[1]
    for i in range(len(frames)):
        frame, row, share = features[frames[i]], moments[groups[i]], np.float64(shares[i])
        squares = row[dim:]
        for d in range(dim):
            row[d] += share * frame[d]
        for d in range(dim):
            squares[d] += share * frame[d] * frame[d]
        row[2 * dim] += share


def mean_and_variance(moments: Floats) -> tuple[Floats, Floats]:
    """From sums of (x, x², 1). The variance has no floor."""
    dim, averages = moments.shape[-1] // 2, moments[..., :-1] / np.maximum(moments[..., -1:], 1e-10)
    return averages[..., :dim], averages[..., dim:] - averages[..., :dim] ** 2
