"""Dividing speech into trials: what a speaker enrols on, and what they are tested on."""

import logging
import math
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from voicefit.base.errors import VoicefitError
from voicefit.corpus.reading import by_speaker
from voicefit.corpus.utterance import Utterance

log = logging.getLogger(__name__)

FOLDS = 5


@dataclass(frozen=True)
class Trial:
    speaker: str
    enrolment: list[Utterance]  # in the order in which they are used
    tests: list[Utterance]


def paired_trials(enrolment: list[Utterance], tests: list[Utterance]) -> list[Trial]:
    enrolled, tested = by_speaker(enrolment), by_speaker(tests)
    if shared := _heard_twice(enrolment, tests):
        raise VoicefitError(
            f"{shared} is in both the enrolment and the test speech, which would flatter every method.\n"
            "Give one corpus alone to cross-validate on it."
        )
    if len(enrolled) == len(tested) == 1 and enrolled.keys() != tested.keys():
        # Two flat folders, such as mina/enrol and mina/test, are named after the folders but hold one voice.
        log.info("taking %s and %s to be one speaker", *enrolled, *tested)
        enrolled = dict.fromkeys(tested, enrolment)
    trials = [Trial(speaker, enrolled[speaker], spoken) for speaker, spoken in tested.items() if speaker in enrolled]
    return _checked(trials, sorted(tested.keys() - enrolled.keys()), "no enrolment speech")


def _heard_twice(enrolment: list[Utterance], tests: list[Utterance]) -> Path | None:
    spans = defaultdict(list)
    for utterance in enrolment:
        spans[utterance.audio.resolve()].append(utterance.span or (0, math.inf))
    for test in tests:
        start, end = test.span or (0, math.inf)
        if any(low < end and start < high for low, high in spans[test.audio.resolve()]):
            return test.audio
    return None


def cross_validation_trials(corpus: list[Utterance]) -> list[Trial]:
    """Each of a speaker's utterances is tested once, after enrolling on those in the other folds."""
    speakers = by_speaker(corpus)
    trials = [
        Trial(speaker, [u for i, u in enumerate(spoken) if i % FOLDS != fold], spoken[fold::FOLDS])
        for speaker, spoken in speakers.items()
        for fold in range(min(FOLDS, len(spoken)))
        if len(spoken) > 1
    ]
    return _checked(trials, [speaker for speaker, spoken in speakers.items() if len(spoken) < 2], "only one utterance")


def _checked(trials: list[Trial], left_out: list[str], why: str) -> list[Trial]:
    if not trials:
        raise VoicefitError(f"there is nothing to compare, as every speaker has {why}: {', '.join(left_out[:10])}.")
    if left_out:
        log.warning("%d speakers have %s, and are left out: %s", len(left_out), why, ", ".join(left_out[:10]))
    return trials
