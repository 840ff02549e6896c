"""A model and a profile give a scorer. Apart from the model itself, so that opening one does not import Numba."""

from dataclasses import dataclass
from typing import Any

from voicefit.acoustic.gmm import Gmm, TiedGmm
from voicefit.acoustic.gmm_scorer import GmmScorer
from voicefit.acoustic.posteriors import Posteriors
from voicefit.acoustic.scorer import Likelihoods, Preparing, Scaled
from voicefit.acoustic.sgmm import Sgmm
from voicefit.acoustic.sgmm_scorer import SgmmScorer
from voicefit.acoustic.skimming import SkimmedLikelihoods, is_worth_skimming
from voicefit.acoustic.tied_scorer import TiedScorer
from voicefit.base.arrays import Floats, Ints
from voicefit.model.changes import Adapted
from voicefit.model.model import Acoustic


@dataclass(frozen=True)
class ModelScorer:
    own: GmmScorer | TiedScorer | SgmmScorer
    unadapted: Acoustic
    scale: float
    pace: float

    def prepare(self, features: Floats) -> Likelihoods:
        return Scaled(self.own.prepare(features), self.scale)

    @property
    def skim(self) -> Preparing | None:
        """A quicker way to score every state, if this model gains from one. It is exact for only the best."""
        own, base = self.own, self.unadapted
        if not (isinstance(own, GmmScorer) and isinstance(base, Gmm) and is_worth_skimming(base)):
            return None
        return lambda frames: Scaled(
            SkimmedLikelihoods(own.acoustic, base.merged, own.transformed(frames), own.shift), self.scale
        )

    def transformed(self, features: Floats) -> Floats:
        return self.own.transformed(features)

    def share(self, features: Floats, states: Ints) -> Posteriors:
        return self.own.share(features, states)


def scorer_for(adapted: Adapted) -> ModelScorer:
    kinds: dict[type, Any] = {Gmm: GmmScorer, TiedGmm: TiedScorer, Sgmm: SgmmScorer}
    own = kinds[type(adapted.acoustic)](adapted.acoustic, adapted.transform)
    return ModelScorer(own, adapted.model.gaussians(adapted.which), adapted.model.acoustic_scale, adapted.pace)
