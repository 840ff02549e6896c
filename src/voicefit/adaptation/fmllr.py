"""Feature-space MLLR: one affine transform of the features (Gales 1998)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from voicefit.acoustic.affine import Affine
from voicefit.acoustic.transform_stats import TransformStats
from voicefit.model.changes import Adapted, FeatureTransform


@dataclass(frozen=True)
class Fmllr:
    """The maximum-likelihood transform. It has dim × (dim + 1) unknowns, so it needs many seconds of speech."""

    min_frames: int = 200

    statistics: ClassVar = TransformStats
    moves_features: ClassVar = True
    uses_pauses: ClassVar = False
    passes: ClassVar = 3
    sweeps: ClassVar = 20

    def estimate(self, adapted: Adapted, stats: TransformStats) -> FeatureTransform:
        return FeatureTransform(Affine(stats.maximise(self.sweeps).astype(np.float32)))
