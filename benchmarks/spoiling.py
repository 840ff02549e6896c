"""Changed copies of recordings."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile
import soxr

import voicefit
from voicefit.corpus.utterance import Utterance

RATE, WINDOW, REACH = 16000, 480, 120  # samples


def rewritten(utterances: list[Utterance], folder: Path, change: Callable[[np.ndarray], np.ndarray]) -> list[Utterance]:
    folder.mkdir(exist_ok=True)
    copies = [replace(u, audio=folder / f"{u.name}.wav") for u in utterances]
    for old, new in zip(utterances, copies, strict=True):
        soundfile.write(new.audio, change(old.load(RATE).samples), RATE)
    return copies


def slowed(samples: np.ndarray) -> np.ndarray:
    """Twice as long at the same pitch: overlap and add, with each piece moved to continue the last one's wave."""
    padded, hop = np.pad(samples, (REACH, 2 * WINDOW + REACH)), WINDOW // 2
    result, taken = np.zeros(2 * len(samples) + WINDOW), REACH
    for place in range(0, 2 * len(samples), hop):
        near = padded[place // 2 : place // 2 + 2 * REACH + WINDOW]
        taken = place // 2 + int(np.correlate(near, padded[taken + hop : taken + hop + WINDOW]).argmax())
        result[place : place + WINDOW] += np.hanning(WINDOW) * padded[taken : taken + WINDOW]
    return result


def tenfold_copy(corpus: Path, folder: Path) -> Path:
    """Each speaker as ten, at 0.91 to 1.09 times the speed and at other levels. It is made once."""
    if not (folder / "done").exists():
        for utterance in voicefit.read_corpus(corpus):
            samples = utterance.load(RATE).samples
            for copy, speed in enumerate(np.linspace(0.91, 1.09, 10).round(2)):
                (own := folder / f"{utterance.speaker}-{copy}").mkdir(parents=True, exist_ok=True)
                changed = soxr.resample(samples, round(RATE * speed), RATE, "LQ") * (0.9 - 0.15 * (copy % 5))
                soundfile.write(own / f"{utterance.name}.wav", changed, RATE)
                (own / f"{utterance.name}.txt").write_text(utterance.text(), "utf-8")
        (folder / "done").touch()
    return folder
