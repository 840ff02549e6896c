"""Finding transcripts that do not belong to their recordings.

Its phones in reverse order are a decoy, which fits as well as any wrong transcript would. Each frame's best state is a
ceiling. A right transcript gets well over a fifth of the way from one to the other. An unusual voice lowers all three
fits together, so it does not pass for a wrong transcript.
"""

from dataclasses import replace

import numpy as np

from voicefit.adaptation.fmllr import MapFmllr
from voicefit.enrolment.fitting import fit_chain
from voicefit.enrolment.takes import Take
from voicefit.language.lexicon import SpokenWord
from voicefit.model.changes import Adapted
from voicefit.model.model import Model
from voicefit.model.scoring import scorer_for
from voicefit.search.forced import TranscribedSpeech

_PLAINLY_RIGHT, _RIGHT = 0.3, 0.22  # before and after a first adaptation
_NO_PRUNING = (1e6,)
_MOST_FRAMES = 1500  # judged, from the middle of a long recording
_CAUTIOUS = MapFmllr(tau=5000, weight=10)  # a freer fit would make any transcript look right


def screened(model: Model, takes: list[Take]) -> list[Take]:
    """The takes whose transcripts are borne out. A doubtful one is judged again after a first adaptation."""
    doubtful = [take for take in takes if agreement(Adapted.unchanged(model), take) < _PLAINLY_RIGHT]
    if doubtful:
        adapted = fit_chain(model, [_CAUTIOUS], takes)[0]
        wrong = [take for take in doubtful if agreement(adapted, take) < _RIGHT]
        if 3 * len(wrong) <= 2 * len(takes):  # among so many wrong ones, a narrow pass is likely luck
            doubtful = wrong
    return [take for take in takes if take not in doubtful]


def agreement(adapted: Adapted, take: Take) -> float:
    """0 at the decoy's fit, and 1 at the ceiling. Where no word is known there is nothing to doubt."""
    if not any(word.pronunciations for word in take.speech.words):
        return 1.0
    speech, scorer = _excerpt(adapted.model, take), scorer_for(adapted)
    turned = [SpokenWord(w.spelling, tuple(phones[::-1] for phones in w.pronunciations)) for w in speech.words[::-1]]
    decoy = TranscribedSpeech(adapted.model, speech.source, turned)
    own, floor = (each.align(scorer, _NO_PRUNING).totals[-1] for each in (speech, decoy))
    ceiling = scorer.prepare(speech.features).block(0, len(speech.features)).max(axis=1).sum(dtype=np.float64)
    return float((own - floor) / max(ceiling - floor, 1))


def _excerpt(model: Model, take: Take) -> TranscribedSpeech:
    speech = take.speech
    if len(speech.features) <= _MOST_FRAMES:
        return speech
    cuts = speech.word_cuts(take.path)
    low = int(np.searchsorted(cuts, (cuts[-1] - _MOST_FRAMES) // 2, side="right")) - 1
    high = int(np.searchsorted(cuts, cuts[low] + _MOST_FRAMES).clip(max=len(cuts) - 1))
    source = replace(speech.source, features=speech.features[cuts[low] : cuts[high]])
    return TranscribedSpeech(model, source, speech.words[low:high])
