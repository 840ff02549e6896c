"""A model and a profile give a scorer. Apart from the model itself, so that opening one does not import Numba."""

from voicefit.acoustic.gmm_scorer import GmmScorer
from voicefit.acoustic.sgmm import Sgmm
from voicefit.acoustic.sgmm_scorer import SgmmScorer
from voicefit.model.changes import Adapted


def scorer_for(adapted: Adapted) -> GmmScorer | SgmmScorer:
    if isinstance(adapted.acoustic, Sgmm):
        return SgmmScorer(adapted.sgmm, adapted.transform)
    return GmmScorer(adapted.gmm, adapted.transform)
