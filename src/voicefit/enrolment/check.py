"""Whether adapting helps: word errors on the enrolment speech, by cross-validation.

Likelihood would be cheaper, but misleads. A transform that cuts errors can lower it, and one that turns words into
pauses can raise it.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from voicefit.adaptation.method import Method
from voicefit.base.arrays import Floats, Ints, offsets_of
from voicefit.enrolment.fitting import Take, fit_chain
from voicefit.language.text import plain_words, word_edits
from voicefit.model.changes import Adapted
from voicefit.model.model import Model
from voicefit.model.profile import Check
from voicefit.model.scoring import scorer_for
from voicefit.search.decoder import decode
from voicefit.search.network import Network

_FOLDS = 5
_BEAM = 8.0  # narrow, for speed; both sides suffer alike
_MOST_WORDS = 100  # checked in all, so that a long enrolment is not decoded whole


def cross_validate(model: Model, network: Network, methods: list[Method], takes: list[Take]) -> Check | None:
    """Decode stretches of words with no profile, and with the chain fitted to all the other speech."""
    firsts = offsets_of([len(take.speech.words) for take in takes])
    if firsts[-1] < _FOLDS:
        return None
    words = before = after = 0
    network = replace(network, settings=network.settings.overridden(beam=min(network.settings.beam, _BEAM)))
    unadapted = Adapted.unchanged(model)
    for first, stop in pairwise(np.linspace(0, firsts[-1], _FOLDS + 1).astype(int).tolist()):
        stop = min(stop, first + _MOST_WORDS // _FOLDS)
        held, rest = [], []
        for take, offset in zip(takes, firsts.tolist(), strict=False):
            low, high = np.clip([first - offset, stop - offset], 0, len(take.speech.words))
            frames, usable = slice(*take.speech.word_cuts(take.path)[[low, high]]), take.usable.copy()
            usable[frames] = False
            if usable.any():
                rest.append(replace(take, usable=usable))
            if said := plain_words(" ".join(word.spelling for word in take.speech.words[low:high])):
                held.append((take.speech.features[frames], said))
        words += sum(len(said) for _, said in held)
        before += int(count_errors(network, unadapted, held).sum())
        after += int(count_errors(network, fit_chain(model, methods, rest)[0], held).sum())
    return Check(words, before, after)


def count_errors(network: Network, adapted: Adapted, tests: list[tuple[Floats, list[str]]]) -> Ints:
    """The word errors in each test, given as its features and the words said."""
    scorer, errors = scorer_for(adapted), np.zeros(len(tests), np.int64)
    for i, (features, said) in enumerate(tests):
        leaves = decode(network, scorer.prepare(features)).words()["leaf"]
        errors[i] = sum(word_edits(said, plain_words(" ".join(network.spellings[leaf] for leaf in leaves))))
    return errors
