"""Re-estimating each Gaussian's mean from its own frames: ML, MAP (Gauvain and Lee 1994), and with an L1 penalty."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from voicefit.acoustic.statistics import GmmStats
from voicefit.adaptation.method import OfParameters
from voicefit.base.arrays import Floats
from voicefit.model.changes import Adapted, MeanOffsets, SharedOffsets, half

_FEWEST_FRAMES = 0.1  # Gaussians with less would hardly move under a prior, and would double the profile
_FEWEST_TO_SHARE = 0.5
_STEP = 1.5  # of stored evidence, in units of its own noise


@dataclass(frozen=True)
class _OfMeans(OfParameters):
    statistics: ClassVar = GmmStats


@dataclass(frozen=True)
class TreeMeans(_OfMeans):
    """Each level's offset is shrunk towards its parent's, by so many frames (after Shinoda and Lee 2001)."""

    gaussian: float = 15.0
    state: float = 60.0
    hmm_state: float = 120.0
    phone: float = 200.0

    def estimate(self, adapted: Adapted, stats: GmmStats) -> SharedOffsets:
        seen = np.flatnonzero(stats.counts > _FEWEST_TO_SHARE)
        surprises = stats.residuals(adapted.gmm, seen) / np.sqrt(stats.counts_of(seen) * adapted.gmm.variances[seen])
        stepped = np.clip(np.rint(surprises / _STEP), -127, 127).astype(np.int8)
        taus = tuple(max(tau, 1e-3) for tau in (self.gaussian, self.state, self.hmm_state, self.phone))
        counts = stats.counts[seen] if stats.stream_counts is None else np.maximum(stats.stream_counts[seen], 1e-3)
        return SharedOffsets(seen.astype(np.int32), half(counts), stepped, _STEP, taus)


@dataclass(frozen=True)
class MlMeans(_OfMeans):
    """Move each mean to the average of its frames."""

    def estimate(self, adapted: Adapted, stats: GmmStats) -> MeanOffsets:
        seen = np.flatnonzero(stats.counts > _FEWEST_FRAMES)
        residuals = stats.residuals(adapted.gmm, seen)
        offsets = self.offsets(residuals, stats.counts_of(seen), adapted.gmm.variances[seen]).astype(np.float16)
        moved = offsets.any(axis=1)
        return MeanOffsets(seen[moved].astype(np.int32), offsets[moved])

    def offsets(self, residuals: Floats, counts: Floats, variances: Floats) -> Floats:
        return residuals / counts


@dataclass(frozen=True)
class MapMeans(MlMeans):
    """Move each mean towards its frames; `tau` is the unadapted mean's weight, in frames."""

    tau: float = 6.0

    def offsets(self, residuals: Floats, counts: Floats, variances: Floats) -> Floats:
        return residuals / (counts + self.tau)


@dataclass(frozen=True)
class L1Means(MlMeans):
    """Maximise the likelihood less `lambda` times the offsets' L1 norm, which leaves most entries as they were."""

    lambda_: float = 4.0

    def offsets(self, residuals: Floats, counts: Floats, variances: Floats) -> Floats:
        margin = self.lambda_ * variances
        return (residuals - np.clip(residuals, -margin, margin)) / counts
