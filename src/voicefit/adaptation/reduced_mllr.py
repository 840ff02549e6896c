"""MLLR on means reduced by PCA or ICA (Kim and Chung)."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from voicefit.acoustic.regression import Reduction
from voicefit.acoustic.statistics import GmmStats
from voicefit.adaptation.mllr import TreeMllr
from voicefit.base.errors import UsageError
from voicefit.model.changes import Adapted, MeanTransforms


@dataclass(frozen=True)
class ReducedMllr(TreeMllr):
    """With P the reduction to `dims` components in all, and ξ = (1, Pμ), a mean moves by:

    - `square`: P⁻¹ W ξ, the paper's eq. 1, solved exactly;
    - `rows`: the same, but as if the covariances were diagonal after P, which gives the paper's cost;
    - `input`: A ξ, its eq. 6, with only the input reduced.

    `over` is what P was learned from: all the means, or the centres of the tree's classes.
    """

    threshold: float = 200.0
    tau: float = 400.0
    dims: int | None = None  # None grows with the speech
    form: Literal["square", "rows", "input"] = "input"
    over: Literal["means", "classes"] = "means"

    analysis: ClassVar[str]

    def estimate(self, adapted: Adapted, stats: GmmStats) -> MeanTransforms | None:
        name = f"{self.analysis}-{self.over}"
        reduction = adapted.prior(name, Reduction)
        kept = self._kept(reduction, stats)
        evidence = self.evidence(adapted, stats, len(reduction.centres), kept, reduction)
        if not len(evidence.nodes):
            return None
        equations, synthesis = evidence.equations(), reduction.synthesis[..., :kept].astype(np.float64)
        if self.form == "input":
            matrices = equations.solve_rows()
        elif self.form == "square":
            matrices = equations.solve_coupled(synthesis)
        else:
            matrices = evidence.projected(reduction.analysis[:, :kept]).equations().solve_rows()
            matrices *= equations.safe_steps(synthesis @ matrices)[..., None, None]
        return MeanTransforms(evidence.nodes, matrices.astype(np.float32), name, self.form != "input")

    def _kept(self, reduction: Reduction, stats: GmmStats) -> int:
        """Components for each block."""
        blocks, size = reduction.centres.shape
        if self.dims is None:
            return int(np.clip(round(4 * stats.counts.sum() ** 0.25 / blocks), 1, size))
        if self.dims % blocks or not 0 < self.dims <= blocks * size:
            raise UsageError(f"dims is {self.dims}; this model takes a multiple of {blocks} up to {blocks * size}.")
        return self.dims // blocks


@dataclass(frozen=True)
class PcaMllr(ReducedMllr):
    analysis: ClassVar = "pca"


@dataclass(frozen=True)
class IcaMllr(ReducedMllr):
    analysis: ClassVar = "ica"
