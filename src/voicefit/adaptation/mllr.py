"""Maximum-likelihood linear regression of the means, over a regression tree (Leggetter and Woodland 1995)."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from voicefit.acoustic.regression import Reduction, RegressionTree, in_blocks, regressors
from voicefit.acoustic.statistics import GmmStats
from voicefit.adaptation.method import OfParameters
from voicefit.adaptation.mllr_equations import Evidence
from voicefit.adaptation.regression_tree import CLASSES
from voicefit.base.errors import UsageError
from voicefit.model.changes import Adapted, MeanTransforms


@dataclass(frozen=True)
class TreeMllr(OfParameters):
    """A class with fewer than `threshold` frames uses its parent's transform. If the root has too few, it has none.

    `tau` is the weight, in frames, of a prior that the means do not move. At 0 the estimate is maximum likelihood.
    """

    threshold: float = 1000.0
    classes: int = CLASSES
    tau: float = 0.0

    statistics: ClassVar = GmmStats
    passes: ClassVar = 2

    def __post_init__(self) -> None:
        if not 1 <= self.classes <= CLASSES:
            raise UsageError(f"classes is {self.classes}; it must be from 1 to {CLASSES}.")

    def evidence(
        self, adapted: Adapted, stats: GmmStats, blocks: int, inputs: int, reduction: Reduction | None = None
    ) -> Evidence:
        tree, gmm = adapted.prior("tree", RegressionTree), adapted.gmm
        occupancies = tree.within @ np.bincount(tree.leaves, stats.counts, len(tree.parents))
        enough = np.flatnonzero(occupancies[: 2 * self.classes - 1] >= max(self.threshold, 1e-3))
        used = np.unique(tree.nearest(enough)[tree.leaves])
        nodes, seen = enough[used[used >= 0]], np.flatnonzero(stats.counts)
        everyone = regressors(gmm.means, blocks, inputs, reduction)
        return Evidence(
            nodes=nodes.astype(np.int32),
            members=tree.within[nodes][:, tree.leaves[seen]],
            regressors=everyone[:, seen],
            counts=in_blocks(np.broadcast_to(stats.counts_of(seen), (len(seen), gmm.dim)), blocks),
            residuals=in_blocks(stats.residuals(gmm, seen), blocks),
            variances=in_blocks(gmm.variances[seen], blocks),
            prior=self.tau / len(gmm.means) * (everyone.mT @ everyone),
        )


@dataclass(frozen=True)
class Mllr(TreeMllr):
    """`block` keeps cepstra and their deltas apart; on LDA features, which are one block, it equals `full`."""

    shape: Literal["full", "block", "diagonal", "bias"] = "block"

    def estimate(self, adapted: Adapted, stats: GmmStats) -> MeanTransforms | None:
        dim = adapted.gmm.dim
        blocks = {"full": adapted.gmm.streams, "block": adapted.model.front_end.blocks, "diagonal": dim, "bias": 1}[
            self.shape
        ]
        evidence = self.evidence(adapted, stats, blocks, 0 if self.shape == "bias" else dim // blocks)
        if not len(evidence.nodes):
            return None
        return MeanTransforms(evidence.nodes, evidence.equations().solve_rows().astype(np.float32))
