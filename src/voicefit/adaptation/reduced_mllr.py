"""MLLR on means reduced by PCA or ICA (Kim and Chung)."""

from dataclasses import dataclass, replace
from typing import ClassVar, Literal

import numpy as np

from voicefit.acoustic.regression import SILENCE_NODE, SPEECH_NODE, Reduction, RegressionTree, SpeakerDirections
from voicefit.acoustic.statistics import GmmStats
from voicefit.adaptation.mllr import TreeMllr
from voicefit.adaptation.mllr_equations import Evidence
from voicefit.base.arrays import Floats
from voicefit.base.errors import UsageError
from voicefit.model.changes import Adapted, MeanTransforms

_FRAMES_AN_OBSERVATION = 15.0  # neighbouring frames are alike, so the prior over directions must count for more
_SHARED_PRIOR = 6.0  # times `tau`, for the transform that all the speech classes share


@dataclass(frozen=True)
class ReducedMllr(TreeMllr):
    """With P the reduction to `dims` components in all, and ξ = (1, Pμ), a mean moves by:

    - `square`: P⁻¹ W ξ, the paper's eq. 1, solved exactly;
    - `rows`: the same, but as if the covariances were diagonal after P, which gives the paper's cost;
    - `input`: A ξ, its eq. 6, with only the input reduced.

    `over` is what P was learned from: all the means, or the centres of the tree's classes. The prior is centred on
    the best mix of the first so many `directions` in which the training speakers differed, plus a
    transform that all speech shares.
    """

    threshold: float = 200.0
    tau: float = 800.0
    dims: int | None = None  # None grows with the speech
    form: Literal["square", "rows", "input"] = "input"
    over: Literal["means", "classes"] = "means"
    directions: int = 40

    analysis: ClassVar[str]

    def estimate(self, adapted: Adapted, stats: GmmStats) -> MeanTransforms | None:
        name = f"{self.analysis}-{self.over}"
        reduction = adapted.prior(name, Reduction)
        kept = self._kept(reduction, stats)
        evidence = self.evidence(adapted, stats, len(reduction.centres), kept, reduction)
        if not len(evidence.nodes):
            return None
        analysis, synthesis = reduction.analysis[:, :kept].astype(float), reduction.synthesis[..., :kept].astype(float)
        centres, evidence = self._centre(adapted, stats, evidence, reduction)
        equations = evidence.equations()
        if self.form == "input":
            matrices = centres + equations.solve_rows()
        elif self.form == "square":
            matrices = analysis @ centres + equations.solve_coupled(synthesis)
        else:
            rows = evidence.projected(analysis).equations().solve_rows()
            matrices = analysis @ centres + rows * equations.safe_steps(synthesis @ rows)[..., None, None]
        return MeanTransforms(evidence.nodes, matrices.astype(np.float32), name, self.form != "input")

    def _kept(self, reduction: Reduction, stats: GmmStats) -> int:
        """Components for each block."""
        blocks, size = reduction.centres.shape
        if self.dims is None:
            return int(np.clip(round(6 * stats.counts.sum() ** 0.25 / blocks), 1, size))
        if self.dims % blocks or not 0 < self.dims <= blocks * size:
            raise UsageError(f"dims is {self.dims}; this model takes a multiple of {blocks} up to {blocks * size}.")
        return self.dims // blocks

    def _centre(
        self, adapted: Adapted, stats: GmmStats, evidence: Evidence, reduction: Reduction
    ) -> tuple[Floats, Evidence]:
        """Each class's expected Δ, and the evidence that is left once the means have moved by it."""
        blocks, _, width = evidence.regressors.shape
        if not (self.tau and self.directions and adapted.has_prior("directions")):
            return np.zeros((1, blocks, reduction.centres.shape[1], width)), evidence
        directions = adapted.prior("directions", SpeakerDirections).through(reduction, width - 1)[: self.directions]
        synthesis = reduction.synthesis[..., : width - 1].astype(float)
        if self.form != "input":
            directions = synthesis @ (reduction.analysis[:, : width - 1] @ directions)
        tree = adapted.prior("tree", RegressionTree)
        is_speech = tree.within[SPEECH_NODE, tree.leaves[stats.counts > 0]]
        speech = replace(evidence, members=is_speech[None], prior=_SHARED_PRIOR * evidence.prior)
        centre = replace(speech, prior=0 * speech.prior).equations().solve_mix(directions, _FRAMES_AN_OBSERVATION)
        # Minutes of speech show a shared move that no training speaker made.
        rest = speech.moved(centre, is_speech).equations()
        centre += rest.solve_rows()[0] if self.form == "input" else synthesis @ rest.solve_coupled(synthesis)[0]
        left = evidence.moved(centre, is_speech | (SILENCE_NODE not in evidence.nodes))
        return (evidence.nodes != SILENCE_NODE)[:, None, None, None] * centre, left


@dataclass(frozen=True)
class PcaMllr(ReducedMllr):
    analysis: ClassVar = "pca"


@dataclass(frozen=True)
class IcaMllr(ReducedMllr):
    analysis: ClassVar = "ica"
