"""Hedging between a model's two sets of Gaussians, while the transform is uncertain."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from voicefit.acoustic.statistics import GmmStats
from voicefit.model.changes import Adapted, Blend


@dataclass(frozen=True)
class Blending:
    """The companion's share falls from 1 as speech grows. It is about two thirds at `frames`, and then falls slowly."""

    frames: float = 70.0

    statistics: ClassVar = GmmStats
    moves_features: ClassVar = True
    uses_pauses: ClassVar = False
    passes: ClassVar = 1
    min_frames: ClassVar = 1

    def estimate(self, adapted: Adapted, stats: GmmStats) -> Blend | None:
        if adapted.which == "plain" or not np.array_equal(adapted.gmm.offsets, adapted.model.plain.offsets):
            return None
        return Blend(math.sqrt(self.frames / (self.frames + float(stats.counts.sum()) + 1e-6)))
