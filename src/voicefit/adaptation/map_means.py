"""MAP re-estimation of Gaussian means (Gauvain and Lee 1994)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from voicefit.acoustic.statistics import GmmStats
from voicefit.model.changes import Adapted, MeanOffsets


@dataclass(frozen=True)
class MapMeans:
    """Move each mean towards its frames; `tau` is the unadapted mean's weight, in frames."""

    tau: float = 6.0

    statistics: ClassVar = GmmStats
    moves_features: ClassVar = False
    uses_pauses: ClassVar = True
    passes: ClassVar = 1
    min_frames: ClassVar = 1

    def estimate(self, adapted: Adapted, stats: GmmStats) -> MeanOffsets:
        seen = np.flatnonzero(stats.counts > 0.1)  # the rest would hardly move, and would double the profile
        counts = stats.counts[seen, None]  # (seen, 1)
        residual = stats.sums[seen] - counts * adapted.gmm.means[seen]  # (seen, dim)
        return MeanOffsets(seen.astype(np.int32), (residual / (counts + self.tau)).astype(np.float16))
