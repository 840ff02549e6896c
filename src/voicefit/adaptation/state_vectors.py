"""Moving an SGMM's state vectors: by ML, by MAP, and with an L1 penalty (Goo, Kim and Kim 2015)."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from voicefit.acoustic.sgmm import Sgmm
from voicefit.acoustic.sgmm_equations import Quadratics, vector_equations
from voicefit.acoustic.sgmm_statistics import SgmmStats
from voicefit.adaptation.lasso import coordinate_descent, gpsr
from voicefit.adaptation.method import OfParameters
from voicefit.adaptation.shared_move import shared_move
from voicefit.base.arrays import Floats, Ints, members
from voicefit.base.errors import UsageError
from voicefit.model.changes import Adapted, VectorOffsets, half, vector_regressors

_FEWEST_FRAMES = 0.1  # substates with less would hardly move under a prior, and would swell the profile
_POOLED_SUBSTATES = 10.0  # the weight of the pooled covariance in each state's
_MOST_REWEIGHTINGS = 100
_LARGE_STEP = 1.0  # reweighting halves the penalty of an entry that moved this far
_SHARED_VARIANCE = 0.12


@dataclass(frozen=True)
class MlVectors(OfParameters):
    """With `share`, one map that is fitted to all the frames first moves every vector, visited or not."""

    share: bool = False

    statistics: ClassVar = SgmmStats

    def estimate(self, adapted: Adapted, stats: SgmmStats) -> VectorOffsets:
        sgmm, shared = adapted.sgmm, None
        seen = np.flatnonzero(stats.counts.sum(axis=1) > _FEWEST_FRAMES)
        equations = vector_equations(sgmm, stats, seen)
        if self.share:
            regressors = vector_regressors(adapted)[seen]
            shared = half(shared_move(equations, regressors, _SHARED_VARIANCE))
            equations = equations.after(regressors @ shared.astype(np.float32))
        offsets = np.zeros_like(sgmm.vectors)
        offsets[seen] = self.steps(sgmm, seen, equations)
        return VectorOffsets.of(offsets, shared)

    def steps(self, sgmm: Sgmm, seen: Ints, equations: Quadratics) -> Floats:
        return equations.solve()


@dataclass(frozen=True)
class MapVectors(MlVectors):
    """Under a Gaussian prior of precision `tau` Ω⁻¹. Ω is the identity, or the spread of the state's substates."""

    tau: float = 3.0
    prior: Literal["identity", "diagonal", "full"] = "identity"

    def steps(self, sgmm: Sgmm, seen: Ints, equations: Quadratics) -> Floats:
        if self.prior == "identity":
            return equations.solve(self.tau)
        states, places = np.unique(sgmm.owners[seen], return_inverse=True)
        spreads = substate_spreads(sgmm, states)
        if self.prior == "diagonal":
            spreads *= np.eye(spreads.shape[1])
        return equations.solve(self.tau * np.linalg.inv(spreads)[places])


def substate_spreads(sgmm: Sgmm, states: Ints) -> Floats:
    """The covariance of each state's vectors. Too few to fill it, so it is shrunk towards that of all states."""
    deviations = sgmm.vectors - (sgmm.sum_by_state(sgmm.vectors) / sgmm.sizes[:, None])[sgmm.owners]
    pooled = (deviations.T @ deviations + np.eye(deviations.shape[1])) / (len(deviations) - sgmm.states + 1)
    scatters = np.zeros((len(states), *pooled.shape))
    places, substates = members(sgmm.offsets, states)
    np.add.at(scatters, places, deviations[substates, :, None] * deviations[substates, None])
    return (scatters + _POOLED_SUBSTATES * pooled) / (sgmm.sizes[states, None, None] - 1 + _POOLED_SUBSTATES)


@dataclass(frozen=True)
class L1Vectors(MlVectors):
    """Maximise the likelihood less `lambda` times the offsets' L1 norm, which leaves most entries as they were.

    `weighted` scales each dimension's penalty by the noise in its gradient. `reweight` solves so many more times,
    each with less penalty on the entries that moved most (Candès, Wakin and Boyd 2008).
    """

    lambda_: float = 0.5
    weighted: bool = False
    reweight: int = 0
    solver: Literal["coordinate", "gpsr"] = "coordinate"

    def __post_init__(self) -> None:
        if self.reweight > _MOST_REWEIGHTINGS:
            raise UsageError(f"reweight is {self.reweight}; it must be at most {_MOST_REWEIGHTINGS}.")

    def steps(self, sgmm: Sgmm, seen: Ints, equations: Quadratics) -> Floats:
        solve = gpsr if self.solver == "gpsr" else coordinate_descent
        penalties = np.full(equations.gradients.shape, self.lambda_)
        if self.weighted and len(seen):
            noise = np.sqrt(np.einsum("nss->s", equations.curvatures))
            penalties *= noise / noise.mean()
        steps = solve(equations, penalties)
        for _ in range(self.reweight):
            steps = solve(equations, penalties / (1 + np.abs(steps) / _LARGE_STEP))
        return steps
