"""Finding transcripts that do not belong to their recordings, without mistaking an unusual voice for one."""

import numpy as np

from voicefit.adaptation.fmllr import MapFmllr
from voicefit.enrolment.fitting import fit_chain
from voicefit.enrolment.takes import Take
from voicefit.features.front_end import Recording
from voicefit.model.changes import Adapted
from voicefit.model.model import Model
from voicefit.model.scoring import scorer_for
from voicefit.search.goodness import Placing
from voicefit.search.hearing import Hearing

_DOUBTFUL, _WRONG = -2.0, 1.0  # log-odds, before and after a first adaptation
_WRONG_IF_UNUSUAL = 3.0  # where most of a speaker's takes are doubtful, the voice is the likelier cause
_CAUTIOUS = MapFmllr(tau=5000, weight=10)  # a freer fit would make any transcript look right


def wrongly_transcribed(model: Model, takes: list[Take]) -> list[Take]:
    """A doubtful take is judged again after a first adaptation."""
    doubtful = [take for take in takes if mismatch(Adapted.unchanged(model), take) > _DOUBTFUL]
    if not doubtful:
        return []
    adapted = fit_chain(model, [_CAUTIOUS], takes)[0]
    odds = {take: mismatch(adapted, take.realigned(adapted)) for take in doubtful}
    if 3 * sum(each > _WRONG for each in odds.values()) > 2 * len(takes):
        return doubtful  # among so many wrong ones, a narrow pass is likely luck
    bar = _WRONG_IF_UNUSUAL if 2 * len(doubtful) > len(takes) else _WRONG
    return [take for take in doubtful if odds[take] > bar]


def mismatch(adapted: Adapted, take: Take) -> float:
    hearing = Hearing(adapted.model, scorer_for(adapted), Recording.plain(take.speech.features))
    return Placing.of(hearing, np.arange(hearing.frames), take.speech.stays(take.path)).mismatch()
