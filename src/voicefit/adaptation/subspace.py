"""Adapting what an SGMM's states share: the projections, the mixing, and the speaker's vector."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from voicefit.acoustic.sgmm_equations import (
    Quadratics,
    better_weight_projections,
    floored,
    projection_equations,
    residual_scatters,
    speaker_equations,
)
from voicefit.acoustic.sgmm_statistics import SgmmStats
from voicefit.acoustic.symmetric import pack
from voicefit.adaptation.method import OfParameters
from voicefit.base.arrays import Floats
from voicefit.model.changes import Adapted, NewMixing, ProjectionOffsets, SpeakerOffset, half

_FEWEST_FRAMES = 1.0  # of a Gaussian that is changed
_COVARIANCE_FLOOR = 0.2  # of the model's average covariance
_WEIGHT_FLOOR = 0.01  # frames at the old weights, so that an unvisited state keeps them


@dataclass(frozen=True)
class _OfSubspace(OfParameters):
    statistics: ClassVar = SgmmStats


@dataclass(frozen=True)
class MlProjections(_OfSubspace):
    def estimate(self, adapted: Adapted, stats: SgmmStats) -> ProjectionOffsets:
        seen, every = np.flatnonzero(stats.occupancies > _FEWEST_FRAMES), projection_equations(adapted.sgmm, stats)
        equations = Quadratics(every.gradients[seen], every.curvatures[seen])
        steps = self.steps(equations)
        return ProjectionOffsets(seen.astype(np.int32), half(steps.mT))

    def steps(self, equations: Quadratics) -> Floats:
        return equations.solve()


@dataclass(frozen=True)
class MapProjections(MlProjections):
    """Under a matrix normal prior at each Mᵢ (Lu et al. 2012), with row covariance Σᵢ and column covariance I / `tau`.

    The state vectors' scatter is I, so `tau` is in frames.
    """

    tau: float = 200.0

    def steps(self, equations: Quadratics) -> Floats:
        return equations.solve(self.tau)


@dataclass(frozen=True)
class MlMixing(_OfSubspace):
    """The substates' weights, the weight projections and the covariances."""

    def estimate(self, adapted: Adapted, stats: SgmmStats) -> NewMixing:
        sgmm, subspace, counts = adapted.sgmm, adapted.sgmm.subspace, stats.counts.sum(axis=1)
        weights = counts + _WEIGHT_FLOOR * sgmm.weights
        weights /= sgmm.sum_by_state(weights)[sgmm.owners]
        visited = np.flatnonzero(counts)
        projections = better_weight_projections(subspace, sgmm.vectors[visited], stats.counts[visited])
        seen, covariances = stats.occupancies > _FEWEST_FRAMES, subspace.covariances.copy()
        scatters = residual_scatters(subspace, stats, projection_equations(sgmm, stats))[seen]
        floor = _COVARIANCE_FLOOR * covariances.mean(axis=0, dtype=np.float64)
        covariances[seen] = floored(scatters / stats.occupancies[seen, None, None], floor)
        return NewMixing(weights.astype(np.float32), projections, pack(covariances))


@dataclass(frozen=True)
class SpeakerVector(_OfSubspace):
    """The speaker's place in the speaker subspace, under a prior at zero of precision `tau`."""

    tau: float = 50.0

    passes: ClassVar = 3

    def estimate(self, adapted: Adapted, stats: SgmmStats) -> SpeakerOffset:
        subspace = adapted.sgmm.subspace
        equations = speaker_equations(subspace, stats.occupancies[None], stats.residuals(subspace)[None])
        return SpeakerOffset(equations.solve(self.tau)[0].astype(np.float32))
