"""Enrol the bundled voice on some of its recordings, and score the rest before and after."""

import logging
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from voicefit.api.adapting import adapt
from voicefit.api.models import load_model
from voicefit.api.recognizer import Recognizer
from voicefit.base.workers import Workers
from voicefit.corpus.reading import read_corpus
from voicefit.evaluation.scoring import Score, score
from voicefit.formats.outputs import write_results
from voicefit.model.bundled import DATA
from voicefit.model.loading import profile_path
from voicefit.model.profile import Profile

log = logging.getLogger(__name__)

SPEAKER = "allison"


@dataclass(frozen=True)
class Demo:
    said: dict[str, str]
    heard_before: dict[str, str]
    heard_after: dict[str, str]
    before: Score
    after: Score
    profile: Profile
    profile_bytes: int
    enrol_seconds: float
    total_seconds: float


def run_demo(output: Path | None = None, jobs: int | None = None) -> Demo:
    """With an `output` folder, the profile and both transcriptions are kept there."""
    started, workers = time.perf_counter(), Workers(jobs)
    model, tests = load_model(), read_corpus(DATA / "demo" / "test")
    recognizer = Recognizer(model)
    said = {utterance.name: utterance.text() for utterance in tests}
    with tempfile.TemporaryDirectory() as scratch:
        folder = output or Path(scratch)

        def transcribe(profile: Profile | None, file: str) -> dict[str, str]:
            heard = workers.map(lambda test: recognizer.transcribe(test, profile, confidence=False), tests)
            spoken = list(zip(tests, heard, strict=True))
            write_results(folder / file, spoken)
            return {test.name: result.text for test, result in spoken}

        log.info("transcribing %d recordings with no profile (a first run also compiles the search)", len(tests))
        before = transcribe(None, "before.txt")
        log.info("enrolling on other recordings of the same voice")
        enrolling = time.perf_counter()
        profile = adapt(model, DATA / "demo" / "enrol", speaker=SPEAKER, check=False)
        enrol_seconds = time.perf_counter() - enrolling
        profile.save(profile_path(folder, SPEAKER))
        log.info("transcribing again with the profile")
        after = transcribe(profile, "after.txt")
        size = profile_path(folder, SPEAKER).stat().st_size
    scores = score(said, before), score(said, after, against=before)
    return Demo(said, before, after, *scores, profile, size, enrol_seconds, time.perf_counter() - started)
