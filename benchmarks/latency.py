"""Seconds and memory for everyday jobs with the bundled model: cold and warm, small and large, command and API.

usage: latency.py
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import soundfile
from measure import VOICEFIT, measure, print_table

import voicefit
from voicefit.model.loading import DATA

ENROL, SHORT = DATA / "demo/enrol", DATA / "demo/test/privacy-prompt.opus"
LONG_SECONDS = 600


def write_long_recording(path: Path) -> None:
    pieces, texts = [], []
    while sum(map(len, pieces)) < LONG_SECONDS * 16000:
        for utterance in voicefit.read_corpus(DATA / "demo"):
            pieces.append(utterance.load(16000).samples)
            texts.append(utterance.text())
    soundfile.write(path, np.concatenate(pieces), 16000)
    path.with_suffix(".txt").write_text("".join(texts), "utf-8")


def commands(scratch: Path) -> None:
    long = scratch / "long.wav"
    write_long_recording(long)
    short, minutes = f"{soundfile.info(SHORT).duration:.1f} s", f"{soundfile.info(long).duration / 60:.0f} min"
    jobs = {
        "`demo`, first run after installing": ["demo"],
        "`demo`": ["demo"],
        "`--help`": ["--help"],
        "`info`": ["info"],
        f"`transcribe`, one file of {short}": ["transcribe", SHORT],
        f"`align`, one file of {short}": ["align", SHORT, "-o", scratch],
        "`adapt`, 52 s": ["adapt", ENROL, "-o", scratch],
        f"`transcribe`, one file of {minutes}": ["transcribe", long, "-o", scratch / "heard.txt"],
        f"`align`, one file of {minutes}": ["align", long, "-o", scratch],
    }
    costs = {job: measure(*VOICEFIT, *call, NUMBA_CACHE_DIR=str(scratch / "kernels")) for job, call in jobs.items()}
    rows = ([job, f"{cost.wall:.1f}", f"{cost.megabytes:.0f}"] for job, cost in costs.items())
    print_table(["from the shell", "seconds", "peak MB"], rows)


def warm_milliseconds(work: Callable[[], object]) -> str:
    work()
    started = time.perf_counter()
    work()
    return f"{1000 * (time.perf_counter() - started):.0f}"


def calls() -> None:
    model, text = voicefit.load_model(), SHORT.with_suffix(".txt").read_text("utf-8")
    recognizer = voicefit.Recognizer(model)
    jobs = {
        "`load_model`": voicefit.load_model,
        "`transcribe`, the short file": lambda: recognizer.transcribe(SHORT),
        "`align`, the short file": lambda: recognizer.align(SHORT, text),
        "`adapt`, 52 s": lambda: voicefit.adapt(model, ENROL),
        "`adapt`, 52 s, `check=False`": lambda: voicefit.adapt(model, ENROL, check=False),
    }
    print_table(["from Python, warm", "milliseconds"], ([job, warm_milliseconds(work)] for job, work in jobs.items()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        commands(Path(folder))
    calls()
