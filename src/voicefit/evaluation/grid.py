"""Running one trial through every method at every length of enrolment."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from voicefit.base.archive import archive_size, digest
from voicefit.base.errors import VoicefitError
from voicefit.enrolment.enrol import Enroller, fit_profile
from voicefit.enrolment.marking import Marks, Test, mark
from voicefit.enrolment.takes import Take
from voicefit.evaluation.trials import Trial
from voicefit.model.changes import Adapted
from voicefit.model.model import Model
from voicefit.model.speech import Speech
from voicefit.search.network import Network


@dataclass(frozen=True)
class Condition:
    spec: str
    seconds: float


@dataclass(frozen=True)
class Outcome:
    marks: Marks
    enrolled_seconds: float
    profile_bytes: int
    cpu_seconds: float


@dataclass(frozen=True)
class TrialResult:
    speaker: str
    unadapted: Marks
    outcomes: list[Outcome]  # of each condition


@dataclass(frozen=True)
class _Enrolled:
    speech: Speech
    cpu_seconds: float


def run_trial(enroller: Enroller, network: Network, conditions: list[Condition], trial: Trial) -> TrialResult:
    """Each length is aligned and screened once. Conditions that end in the same profile share one decoding."""
    model = enroller.model
    tests = _test_speech(model, trial, enroller.on_error)
    recordings = _enrolment_speech(enroller, trial, max(condition.seconds for condition in conditions))

    @cache
    def prepared(count: int) -> tuple[list[Take], float]:
        started = time.thread_time()
        takes = enroller.takes([recording.speech for recording in recordings[:count]])
        return list(takes.values()), time.thread_time() - started + sum(r.cpu_seconds for r in recordings[:count])

    unadapted = mark(network, Adapted.unchanged(model), tests)
    decoded = {digest(("plain", (), ())): unadapted}
    totals, outcomes = np.cumsum([recording.speech.seconds for recording in recordings]), []
    for condition in conditions:
        used = recordings[: max(1, int(np.searchsorted(totals, condition.seconds + 1e-6)))]
        takes, cpu_seconds = prepared(len(used))
        started = time.thread_time()
        profile = fit_profile(model, trial.speaker, takes, condition.spec)
        cpu_seconds += time.thread_time() - started
        key = digest((profile.gaussian_set, profile.changes, profile.cepstral_mean * network.ngram.is_grammar))
        if key not in decoded:
            decoded[key] = mark(network, profile.apply(model), tests, profile.cepstral_mean)
        outcomes.append(Outcome(decoded[key], sum(r.speech.seconds for r in used), archive_size(profile), cpu_seconds))
    return TrialResult(trial.speaker, unadapted, outcomes)


def _test_speech(model: Model, trial: Trial, on_error: Callable[[VoicefitError], None]) -> list[Test]:
    tests = []
    for utterance in trial.tests:
        try:
            recording = model.listen(utterance.blocks(model.front_end.framing.rate))
            tests.append(Test(recording, utterance.text()))
        except VoicefitError as error:
            on_error(error)
    return tests


def _enrolment_speech(enroller: Enroller, trial: Trial, seconds: float) -> list[_Enrolled]:
    """The first recordings, as far as the longest condition reaches."""
    recordings: list[_Enrolled] = []
    for utterance in trial.enrolment:
        started, pieces = time.thread_time(), enroller.read(utterance)
        spent = time.thread_time() - started
        for speech in pieces:
            if recordings and sum(each.speech.seconds for each in recordings) + speech.seconds > seconds + 1e-6:
                return recordings
            recordings.append(_Enrolled(speech, spent / len(pieces)))
    return recordings
