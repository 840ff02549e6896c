"""Running one trial through every method at every length of enrolment."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from voicefit.adaptation.chains import Link
from voicefit.base.archive import archive_size, digest
from voicefit.base.arrays import Floats, Ints
from voicefit.base.errors import VoicefitError
from voicefit.enrolment.check import count_errors
from voicefit.enrolment.enrol import first_alignment, fit_profile
from voicefit.enrolment.fitting import Take
from voicefit.evaluation.trials import Trial
from voicefit.language.text import plain_words
from voicefit.model.changes import Adapted
from voicefit.model.model import Model
from voicefit.search.network import Network


@dataclass(frozen=True)
class Condition:
    spec: str
    chain: list[Link]
    seconds: float


@dataclass(frozen=True)
class Outcome:
    errors: Ints  # of each test utterance
    enrolled_seconds: float
    profile_bytes: int
    cpu_seconds: float


@dataclass(frozen=True)
class TrialResult:
    speaker: str
    words: Ints  # of each test utterance
    unadapted: Ints
    outcomes: list[Outcome]  # of each condition


@dataclass(frozen=True)
class _Recording:
    take: Take | None  # None if it did not align
    seconds: float
    cpu_seconds: float


def run_trial(
    model: Model, network: Network, conditions: list[Condition], trial: Trial, on_error: Callable[[VoicefitError], None]
) -> TrialResult:
    """Features and first alignments are made once. Conditions that end in the same profile share one decoding."""
    tests = _test_speech(model, trial, on_error)
    recordings = _enrolment_speech(model, trial, max(condition.seconds for condition in conditions), on_error)
    unadapted = count_errors(network, Adapted.unchanged(model), tests)
    decoded = {digest(("plain", ())): unadapted}
    totals, outcomes = np.cumsum([recording.seconds for recording in recordings]), []
    for condition in conditions:
        used = recordings[: max(1, int(np.searchsorted(totals, condition.seconds + 1e-6)))]
        started = time.thread_time()
        profile = fit_profile(model, trial.speaker, [r.take for r in used if r.take], condition.chain)
        cpu_seconds = time.thread_time() - started + sum(recording.cpu_seconds for recording in used)
        key = digest((profile.gaussian_set, profile.changes))
        if key not in decoded:
            decoded[key] = count_errors(network, profile.apply(model), tests)
        outcomes.append(Outcome(decoded[key], sum(r.seconds for r in used), archive_size(profile), cpu_seconds))
    return TrialResult(trial.speaker, np.array([len(said) for _, said in tests], np.int64), unadapted, outcomes)


def _test_speech(
    model: Model, trial: Trial, on_error: Callable[[VoicefitError], None]
) -> list[tuple[Floats, list[str]]]:
    tests = []
    for utterance in trial.tests:
        try:
            tests.append((model.front_end(utterance.load(model.front_end.framing.rate)), plain_words(utterance.text())))
        except VoicefitError as error:
            on_error(error)
    return tests


def _enrolment_speech(
    model: Model, trial: Trial, seconds: float, on_error: Callable[[VoicefitError], None]
) -> list[_Recording]:
    """The first recordings, as far as the longest condition reaches."""
    recordings: list[_Recording] = []
    for utterance in trial.enrolment:
        started = time.thread_time()
        try:
            text, audio = utterance.text(), utterance.load(model.front_end.framing.rate)
        except VoicefitError as error:
            on_error(error)
            continue
        if recordings and sum(recording.seconds for recording in recordings) + audio.seconds > seconds + 1e-6:
            break
        take = first_alignment(model, (audio, text))
        recordings.append(_Recording(take, audio.seconds, time.thread_time() - started))
    return recordings
