"""Whether adapting helps, by cross-validation over the enrolment's words.

Likelihood is steady on a few words, but a transform that turns words into pauses can raise it. Word errors are what
matters, but a few words show only large changes. So the verdict takes both.
"""

import logging
import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from voicefit.adaptation.method import Method
from voicefit.base.arrays import Floats, Ints, offsets_of
from voicefit.enrolment.fitting import fit_chain
from voicefit.enrolment.marking import Marks, Test, mark, unit_of
from voicefit.enrolment.takes import Take, usual_mean
from voicefit.features.front_end import Recording
from voicefit.language.grammar import accepts
from voicefit.language.text import plain_words
from voicefit.model.changes import Adapted
from voicefit.model.model import Model
from voicefit.model.profile import Check
from voicefit.model.scoring import scorer_for
from voicefit.search.network import Network

log = logging.getLogger(__name__)

_STRETCHES = 6
_FOLDS = 3  # fewer once the words checked are a small part of all
_BEAM = 8.0  # narrow, for speed; both sides suffer alike
_MOST_WORDS = 96  # checked in all, so that a long enrolment is not decoded whole

Held = tuple[Take, slice, slice]  # its words, and their frames


def cross_validate(model: Model, network: Network | None, methods: list[Method], takes: list[Take]) -> Check | None:
    """Score stretches of words, or a grammar's commands, with no profile and with a fit to all the other speech."""
    unadapted, frames, gain, folds = Adapted.unchanged(model), 0, 0.0, _folds(takes)
    if any(take.recognised for take in takes):
        network = None  # errors against the recogniser's own words would mean nothing
    elif network and network.ngram.is_grammar:
        commands = [take for take in takes if accepts(network.ngram, take.speech.source.text or "")][:_MOST_WORDS]
        if len(takes) > 1 and commands:
            whole = [(take, slice(None), slice(None)) for take in commands]
            folds = (whole[fold::_FOLDS] for fold in range(min(_FOLDS, len(whole))))
        else:
            log.warning("too few recordings are phrases of the grammar to count commands, so likelihood alone judges.")
            network = None
    elif network:
        network = replace(network, settings=network.settings.overridden(beam=min(network.settings.beam, _BEAM)))
    tested: list[Test] = []
    before, after = Marks(), Marks()
    for held in folds:
        weights = {take: take.weights.copy() for take in takes}
        for take, _, span in held:
            weights[take][span] = 0
        rest = [replace(take, weights=left) for take, left in weights.items()]
        adapted = fit_chain(model, methods, rest)[0]
        tests = [
            Test(Recording.plain(t.speech.features[span], t.speech.source.mean), _said(t, said))
            for t, said, span in held
        ]
        features = np.concatenate([test.recording.features for test in tests])
        states = np.concatenate([take.states()[span] for take, _, span in held])
        gain += _fit(adapted, features, states) - _fit(unadapted, features, states)
        tested, frames = tested + tests, frames + int((states >= 0).sum())
        if network:
            before, after = (
                before + mark(network, unadapted, tests),
                after + mark(network, adapted, tests, usual_mean(rest)),
            )
    if not frames:
        return None
    if not network:
        words = sum(len(plain_words(test.text, language=model.lexicon.language)) for test in tested)
        return Check(words, None, None, round(gain / frames, 3))
    counts = sum(after.sizes), sum(before.errors), sum(after.errors)
    return Check(*counts, round(gain / frames, 3), unit_of(network), tuple(dict.fromkeys(after.confusions)))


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


def _said(take: Take, words: slice) -> str:
    return " ".join(word.spelling for word in take.speech.words[words])


def _fit(adapted: Adapted, features: Floats, states: Ints) -> float:
    scorer = scorer_for(adapted)
    return scorer.share(features, states).log_likelihood + float(scorer.own.shift) * int((states >= 0).sum())
