"""Feature-space MLLR: one affine transform of the features (Gales 1998), free, in a basis, or under a learned prior."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from voicefit.acoustic.affine import Affine
from voicefit.acoustic.transform_priors import TransformBasis, TransformPrior
from voicefit.acoustic.transform_stats import TransformStats
from voicefit.adaptation.feature_stats import FeatureStats
from voicefit.adaptation.transform_learning import flat_prior
from voicefit.base.arrays import Floats
from voicefit.model.changes import Adapted, FeatureTransform, half


@dataclass(frozen=True)
class _OfFeatures:
    statistics: ClassVar = FeatureStats
    moves_features: ClassVar = True
    uses_pauses: ClassVar = False
    passes: ClassVar = 3


@dataclass(frozen=True)
class Fmllr(_OfFeatures):
    """`tau` is the weight, in frames, of a prior that nothing changes. At 0 the estimate is maximum likelihood."""

    tau: float = 200.0
    min_frames: int = 200

    sweeps: ClassVar = 20

    def estimate(self, adapted: Adapted, stats: TransformStats) -> FeatureTransform:
        return FeatureTransform(Affine(stats.with_prior(self.tau).maximise(self.sweeps).astype(np.float32)))


@dataclass(frozen=True)
class BasisFmllr(_OfFeatures):
    """Maximum likelihood within the first `eta` × frames of a learned basis (Povey and Yao 2012)."""

    eta: float = 0.2

    min_frames: ClassVar = 1

    def estimate(self, adapted: Adapted, stats: TransformStats) -> FeatureTransform:
        basis = adapted.prior("transform-basis", TransformBasis)
        matrix = stats.climb(partial(basis.ease, int(self.eta * stats.count)))
        return FeatureTransform(Affine(matrix.astype(np.float32)))


@dataclass(frozen=True)
class MapFmllr(_OfFeatures):
    """Under a prior learned from the training speakers. `tau` is its weight, in frames, where they did not differ.

    `weight` multiplies its precision where they did: frames overlap, and so claim more certainty than they have.
    """

    tau: float = 1500.0
    weight: float = 8.0

    min_frames: ClassVar = 1

    def estimate(self, adapted: Adapted, stats: TransformStats) -> FeatureTransform:
        prior = (
            adapted.prior("transform", TransformPrior) if adapted.has_prior("transform") else flat_prior(adapted.gmm)
        )
        return FeatureTransform(Affine(half(self.matrix(prior, stats))))

    def matrix(self, prior: TransformPrior, stats: TransformStats) -> Floats:
        tau, weight = max(self.tau, 1.0), max(self.weight, 0.01)
        return stats.climb(
            lambda gradient: prior.ease(gradient, tau, weight, stats.count),
            lambda step: prior.pull(step, tau, weight),
        )
