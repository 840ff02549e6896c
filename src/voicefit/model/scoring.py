"""A model and a profile give a scorer. Apart from the model itself, so that opening one does not import Numba."""

from voicefit.acoustic.gmm_scorer import GmmScorer
from voicefit.model.changes import Adapted


def scorer_for(adapted: Adapted) -> GmmScorer:
    return GmmScorer(adapted.gmm, adapted.transform)
