"""The statistics of a feature transform, under either kind of model."""

import numpy as np

from voicefit.acoustic.posteriors import Posteriors
from voicefit.acoustic.sgmm import Sgmm
from voicefit.acoustic.sgmm_posteriors import SubstatePosteriors
from voicefit.acoustic.sgmm_statistics import SgmmStats
from voicefit.acoustic.symmetric import pack, unpack
from voicefit.acoustic.transform_stats import TransformStats
from voicefit.base.arrays import Floats
from voicefit.model.model import Acoustic


class FeatureStats:
    @staticmethod
    def gather(acoustic: Acoustic, features: Floats, posteriors: Posteriors) -> TransformStats:
        if not isinstance(acoustic, Sgmm):
            return TransformStats.gather(acoustic, features, posteriors)
        assert isinstance(posteriors, SubstatePosteriors)
        return _coupled(acoustic, SgmmStats.gather(acoustic, features, posteriors))


def _coupled(sgmm: Sgmm, stats: SgmmStats) -> TransformStats:
    seen, rows = np.flatnonzero(stats.occupancies), np.arange(sgmm.dim)
    precisions, shifts, centred = sgmm.subspace.precisions[seen], sgmm.shifts[seen], stats.scatters[seen]
    # The statistics are of x less the speaker's shift, and the transform is of x.
    unshift = np.tile(np.eye(sgmm.dim + 1), (len(seen), 1, 1))
    unshift[:, :-1, -1] = shifts
    means = sgmm.subspace.projections[seen] @ stats.crosses[seen].mT + shifts[..., None] * centred[:, -1:]
    linear = (precisions @ means @ unshift.mT).sum(axis=0)
    packed = pack(precisions).T @ pack(unshift @ centred @ unshift.mT).astype(np.float32)
    blocks = unpack(unpack(packed).transpose(1, 2, 0)).transpose(2, 0, 3, 1).copy()  # (dim, width, dim, width)
    own = blocks[rows, :, rows].astype(np.float64)
    blocks[rows, :, rows] = 0
    return TransformStats(float(stats.occupancies.sum()), linear, own, blocks.reshape(sgmm.dim, sgmm.dim + 1, -1))
