"""Whether adapting helps, by cross-validation over the enrolment's words.

Likelihood is steady on a few words, but a transform that turns words into pauses can raise it. Word errors are what
matters, but a few words show only large changes. So the verdict takes both.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from voicefit.adaptation.method import Method
from voicefit.base.arrays import Floats, Ints, offsets_of
from voicefit.enrolment.fitting import fit_chain
from voicefit.enrolment.takes import Take
from voicefit.features.front_end import Recording
from voicefit.language.text import plain_words, word_edits
from voicefit.model.changes import Adapted
from voicefit.model.model import Model
from voicefit.model.profile import Check
from voicefit.model.scoring import scorer_for
from voicefit.search.hearing import Hearing
from voicefit.search.network import Network
from voicefit.search.recognising import recognise_all

_STRETCHES = 6
_FOLDS = 3  # fewer once the words checked are a small part of all
_BEAM = 8.0  # narrow, for speed; both sides suffer alike
_MOST_WORDS = 96  # checked in all, so that a long enrolment is not decoded whole

Held = tuple[Take, slice, slice]  # its words, and their frames


def cross_validate(model: Model, network: Network | None, methods: list[Method], takes: list[Take]) -> Check | None:
    """Score stretches of words with no profile, and with the chain fitted to all the other speech."""
    unadapted, words, frames, gain, errors = Adapted.unchanged(model), 0, 0, 0.0, np.zeros(2, np.int64)
    if any(take.recognised for take in takes):
        network = None  # errors against the recogniser's own words would mean nothing
    elif network:
        network = replace(network, settings=network.settings.overridden(beam=min(network.settings.beam, _BEAM)))
    for held in _folds(takes):
        weights = {take: take.weights.copy() for take in takes}
        for take, _, span in held:
            weights[take][span] = 0
        adapted = fit_chain(model, methods, [replace(take, weights=left) for take, left in weights.items()])[0]
        tests = [(Recording.plain(t.speech.features[span]), _said(t, said)) for t, said, span in held]
        features = np.concatenate([recording.features for recording, _ in tests])
        states = np.concatenate([take.states()[span] for take, _, span in held])
        gain += _fit(adapted, features, states) - _fit(unadapted, features, states)
        words, frames = words + sum(len(said) for _, said in tests), frames + int((states >= 0).sum())
        if network:
            errors += [count_errors(network, each, tests).sum() for each in (unadapted, adapted)]
    if not frames:
        return None
    before, after = errors.tolist() if network else (None, None)
    return Check(words, before, after, round(gain / frames, 3))


def _folds(takes: list[Take]) -> Iterator[list[Held]]:
    firsts = offsets_of([len(take.speech.words) for take in takes]).tolist()
    if firsts[-1] < 2:
        return
    bounds = np.unique(np.linspace(0, firsts[-1], _STRETCHES + 1).astype(int)).tolist()
    stretches = [(first, min(stop, first + _MOST_WORDS // _STRETCHES)) for first, stop in pairwise(bounds)]
    folds = min(len(stretches), math.ceil(_FOLDS * min(1, _MOST_WORDS / firsts[-1])))
    cuts = [take.speech.word_cuts(take.path) for take in takes]
    for fold in range(folds):
        yield [
            (take, slice(low, high), slice(cut[low], cut[high]))
            for first, stop in stretches[fold::folds]
            for take, cut, offset in zip(takes, cuts, firsts, strict=False)
            if (low := max(first - offset, 0)) < (high := min(stop - offset, len(cut) - 1))
        ]


def _said(take: Take, words: slice) -> list[str]:
    return plain_words(" ".join(word.spelling for word in take.speech.words[words]))


def _fit(adapted: Adapted, features: Floats, states: Ints) -> float:
    scale = adapted.transform.log_determinant if adapted.transform else 0.0
    return scorer_for(adapted).share(features, states).log_likelihood + scale * int((states >= 0).sum())


def count_errors(network: Network, adapted: Adapted, tests: list[tuple[Recording, list[str]]]) -> Ints:
    """The word errors in each test, given as a recording and the words said."""
    scorer, errors = scorer_for(adapted), np.zeros(len(tests), np.int64)
    for i, (recording, said) in enumerate(tests):
        heard = recognise_all(network, Hearing(adapted.model, scorer, recording), confidence=False)
        errors[i] = sum(word_edits(said, plain_words(" ".join(word.spelling for word in heard))))
    return errors
