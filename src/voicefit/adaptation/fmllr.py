"""Feature-space MLLR: one affine transform of the features (Gales 1998)."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from voicefit.acoustic.affine import Affine
from voicefit.acoustic.sgmm import Sgmm
from voicefit.acoustic.sgmm_statistics import SgmmStats
from voicefit.acoustic.symmetric import pack, unpack
from voicefit.acoustic.transform_stats import TransformStats
from voicefit.base.arrays import Floats
from voicefit.model.changes import Adapted, FeatureTransform


@dataclass(frozen=True)
class Fmllr:
    """`tau` is the weight, in frames, of a prior that nothing changes. At 0 the estimate is maximum likelihood."""

    tau: float = 200.0
    min_frames: int = 200

    statistics: ClassVar[Any] = TransformStats
    moves_features: ClassVar = True
    uses_pauses: ClassVar = False
    passes: ClassVar = 3
    sweeps: ClassVar = 20

    def estimate(self, adapted: Adapted, stats: Any) -> FeatureTransform:
        return self._maximised(stats)

    def _maximised(self, stats: TransformStats, coupling: Floats | None = None) -> FeatureTransform:
        matrix = stats.with_prior(self.tau).maximise(self.sweeps, coupling)
        return FeatureTransform(Affine(matrix.astype(np.float32)))


@dataclass(frozen=True)
class FullFmllr(Fmllr):
    """For an SGMM, whose full covariances couple the rows of the transform."""

    statistics: ClassVar = SgmmStats

    def estimate(self, adapted: Adapted, stats: SgmmStats) -> FeatureTransform:
        return self._maximised(*coupled_stats(adapted.sgmm, stats))


def coupled_stats(sgmm: Sgmm, stats: SgmmStats) -> tuple[TransformStats, Floats]:
    """The Gᵢᵢ and kᵢ of the rows, and the Gᵢⱼ between them."""
    seen, rows = np.flatnonzero(stats.occupancies), np.arange(sgmm.dim)
    precisions, shifts, centred = sgmm.subspace.precisions[seen], sgmm.shifts[seen], stats.scatters[seen]
    # The statistics are of x less the speaker's shift, and the transform is of x.
    unshift = np.tile(np.eye(sgmm.dim + 1), (len(seen), 1, 1))
    unshift[:, :-1, -1] = shifts
    means = sgmm.subspace.projections[seen] @ stats.crosses[seen].mT + shifts[..., None] * centred[:, -1:]
    linear = (precisions @ means @ unshift.mT).sum(axis=0)
    packed = pack(precisions).T @ pack(unshift @ centred @ unshift.mT).astype(np.float32)
    blocks = unpack(unpack(packed).transpose(1, 2, 0)).transpose(2, 0, 3, 1).copy()  # (dim, width, dim, width)
    own = TransformStats(float(stats.occupancies.sum()), linear, blocks[rows, :, rows].astype(np.float64))
    blocks[rows, :, rows] = 0
    return own, blocks.reshape(sgmm.dim, sgmm.dim + 1, -1)
