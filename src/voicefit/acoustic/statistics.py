"""Sufficient statistics of Gaussians. Training and enrolment gather them with the same code."""

from dataclasses import dataclass

import numpy as np

from voicefit.acoustic.gmm import Gmm
from voicefit.acoustic.posteriors import Posteriors
from voicefit.base.arrays import Floats, Ints
from voicefit.base.kernels import vector_kernel


@dataclass(frozen=True)
class GmmStats:
    moments: Floats  # (gaussians, 2 dim + 1) float64 sums of (x, x², 1)
    log_likelihood: float = 0.0

    @classmethod
    def gather(cls, gmm: Gmm, features: Floats, posteriors: Posteriors) -> "GmmStats":
        moments = sum_moments(features, posteriors.frames, posteriors.gaussians, posteriors.shares, len(gmm.weights))
        return cls(moments, posteriors.log_likelihood)

    def __add__(self, other: "GmmStats") -> "GmmStats":
        return GmmStats(self.moments + other.moments, self.log_likelihood + other.log_likelihood)

    @property
    def counts(self) -> Floats:
        return self.moments[:, -1]

    @property
    def sums(self) -> Floats:
        return self.moments[:, : self.moments.shape[1] // 2]

    @property
    def squares(self) -> Floats:
        return self.moments[:, self.moments.shape[1] // 2 : -1]

    def residuals(self, gmm: Gmm, gaussians: Ints) -> Floats:
        """Σₜ γₜ (xₜ - μ) for each of these Gaussians."""
        return self.sums[gaussians] - self.counts[gaussians, None] * gmm.means[gaussians]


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
