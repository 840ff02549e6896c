"""Feature-space MLLR: one affine transform of the features (Gales 1998)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from voicefit.acoustic.affine import Affine
from voicefit.acoustic.transform_stats import TransformStats
from voicefit.model.changes import Adapted, FeatureTransform


@dataclass(frozen=True)
class Fmllr:
    """`tau` is the weight, in frames, of a prior that nothing changes. At 0 the estimate is maximum likelihood."""

    tau: float = 200.0
    min_frames: int = 200

    statistics: ClassVar = TransformStats
    moves_features: ClassVar = True
    uses_pauses: ClassVar = False
    passes: ClassVar = 3
    sweeps: ClassVar = 20

    def estimate(self, adapted: Adapted, stats: TransformStats) -> FeatureTransform:
        return FeatureTransform(Affine(stats.with_prior(self.tau).maximise(self.sweeps).astype(np.float32)))
