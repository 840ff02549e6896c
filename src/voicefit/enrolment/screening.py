"""Finding transcripts that do not belong to their recordings.

There are two decoys: the transcript's phones in reverse order, which fit as well as any wrong words would, and one
state held throughout, which fits steady noise. Each frame's best state is a ceiling. A right transcript gets well over
a fifth of the way from the decoys to that. An unusual voice lowers all these fits together, so it is not mistaken for a
wrong transcript.
"""

from dataclasses import replace
from operator import eq

import numpy as np

from voicefit.acoustic.topology import SILENCE
from voicefit.adaptation.fmllr import MapFmllr
from voicefit.enrolment.fitting import fit_chain
from voicefit.enrolment.takes import Take
from voicefit.language.lexicon import SpokenWord, without_stress
from voicefit.model.changes import Adapted
from voicefit.model.model import Model
from voicefit.model.scoring import scorer_for
from voicefit.search.forced import TranscribedSpeech

_PLAINLY_RIGHT, _RIGHT = 0.3, 0.22  # before and after a first adaptation
_LONGEST_SOUND = 100  # frames; a shorter recording may rightly be one steady sound
_NO_PRUNING = (1e6,)
_MOST_FRAMES = 1500  # judged, from the middle of a long recording
_CAUTIOUS = MapFmllr(tau=5000, weight=10)  # a freer fit would make any transcript look right


def wrongly_transcribed(model: Model, takes: list[Take]) -> list[Take]:
    """A doubtful take is judged again after a first adaptation."""
    doubtful = [take for take in takes if agreement(Adapted.unchanged(model), take) < _PLAINLY_RIGHT]
    if doubtful:
        adapted = fit_chain(model, [_CAUTIOUS], takes)[0]
        wrong = [take for take in doubtful if agreement(adapted, take) < _RIGHT]
        if 3 * len(wrong) <= 2 * len(takes):  # among so many wrong ones, a narrow pass is likely luck
            return wrong
    return doubtful


def agreement(adapted: Adapted, take: Take) -> float:
    """0 at the better decoy's fit, and 1 at the ceiling."""
    model, scorer = adapted.model, scorer_for(adapted)
    speech = _excerpt(model, take)
    scores = scorer.prepare(speech.features).block(0, len(speech.features))
    own, steady = speech.align(scorer, _NO_PRUNING).totals[-1], scores.sum(axis=0, dtype=np.float64).max()
    if own < steady and len(scores) > _LONGEST_SOUND:
        return 0.0
    said = [without_stress(label) for word in speech.words for way in word.pronunciations[:1] for label in way]
    if not take.recognised and 2 * sum(map(eq, said, reversed(said))) >= len(said):
        return 1.0  # "nine" backwards is no decoy, so the user's word is taken for it
    turned = [SpokenWord(w.spelling, tuple(way[::-1] for way in w.pronunciations)) for w in speech.words[::-1]]
    decoy = TranscribedSpeech(model, speech.source, turned).align(scorer, _NO_PRUNING).totals[-1]
    if take.recognised:  # its words were chosen to fit, so they must do more
        decoy = max(decoy, steady)
    # Every path falls short of the ceiling in pauses too, so long ones would swamp the words.
    spoken = np.mean(model.context.phones_of_states()[scores.argmax(axis=1)] != SILENCE)
    lead, shortfall = own - decoy, (scores.max(axis=1).sum(dtype=np.float64) - own) * min(1, 3 * spoken)
    return float(lead / (abs(lead) + max(shortfall, 1)))


def _excerpt(model: Model, take: Take) -> TranscribedSpeech:
    speech = take.speech
    if len(speech.features) <= _MOST_FRAMES:
        return speech
    cuts = speech.word_cuts(take.path)
    low = int(np.searchsorted(cuts, (cuts[-1] - _MOST_FRAMES) // 2, side="right")) - 1
    high = int(np.searchsorted(cuts, cuts[low] + _MOST_FRAMES).clip(max=len(cuts) - 1))
    source = replace(speech.source, features=speech.features[cuts[low] : cuts[high]])
    return TranscribedSpeech(model, source, speech.words[low:high])
