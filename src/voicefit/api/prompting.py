"""Recording a person's enrolment, prompt by prompt, into an ordinary corpus folder."""

import io
import logging
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, count
from pathlib import Path

import numpy as np
import soundfile

from voicefit.base.arrays import Floats, Ints
from voicefit.base.errors import UnusableSpeech, UsageError, VoicefitError
from voicefit.base.files import read_text, write_bytes, write_lines
from voicefit.base.workers import one_blas_thread
from voicefit.corpus.audio import Audio, Converter
from voicefit.enrolment.prompts import covering_prompts
from voicefit.enrolment.screening import mismatch
from voicefit.enrolment.takes import Take
from voicefit.features.endpoints import STEP, Endpointer
from voicefit.language.grammar import sample_phrases
from voicefit.model.bundled import DATA
from voicefit.model.changes import Adapted
from voicefit.model.model import Model
from voicefit.model.speech import Speech

log = logging.getLogger(__name__)

_PATIENCE = 8.0  # seconds of silence before asking again
_TRIES = 3
_MOST_FAILURES = 3  # prompts in a row
_CLIPPED_LEVEL, _CLIPPED_SHARE = 0.99, 0.002
_MISMATCH = 2.0  # log-odds; lenient, as there is no profile yet
_WALKS, _LONGEST_PROMPT = 3000, 30


def prompts_for(model: Model, listed: Path | None) -> Iterator[str]:
    """From a file, or else from the model's grammar, or else from the bundled English sentences."""
    if not listed and model.language_model and model.language_model.is_grammar:
        candidates: Iterable[str] = sample_phrases(model.language_model, _WALKS, _LONGEST_PROMPT)
    elif listed or model.lexicon.language == "en":
        candidates = map(str.strip, read_text(listed or DATA / "prompts.txt").splitlines())
    else:
        candidates = []
    prompts = covering_prompts(model.lexicon, candidates)
    if not (first := next(prompts, None)):
        raise UsageError("there is nothing to read that this model can pronounce.\nGive sentences with --prompts.")
    return chain([first], prompts)


def takes_in(model: Model, pieces: Iterable[Ints], rate: int, pause: float) -> Iterator[Floats]:
    """Each utterance's samples, and an empty take after every long silence."""
    framing = model.front_end.framing
    audio, endpointer, since = Converter(rate, framing.rate), Endpointer(model.front_end.analysis, pause), 0
    for piece in pieces:
        for stretch in endpointer.feed(audio.convert(piece)):
            since = endpointer.frames + STEP
            if stretch.ended:
                yield np.concatenate(stretch.samples[: stretch.steps])
        if not endpointer.stretch and framing.seconds(endpointer.frames - since) > _PATIENCE:
            since = endpointer.frames
            yield np.zeros(0, np.float32)
    if last := endpointer.finish():
        yield np.concatenate(last.samples[: last.steps])


def record(
    model: Model,
    prompts: Iterator[str],
    takes: Iterator[Floats],
    folder: Path,
    seconds: float,
    ask: Callable[[str], None],
) -> None:
    """Add takes to `folder` until they last `seconds`, or the audio ends."""
    rate, kept, failures = model.front_end.framing.rate, 0.0, 0
    names = (folder / f"{number:03}" for number in count(1) if not any(folder.glob(f"{number:03}.*")))
    for prompt in prompts:
        samples = _best_take(model, prompt, takes, ask)
        if samples is None:
            return
        if (failures := 0 if len(samples) else failures + 1) == _MOST_FAILURES:
            raise VoicefitError(
                f"{failures} prompts in a row gave no usable take.\nCheck the microphone and its level."
            )
        if len(samples):
            write_lines((name := next(names)).with_suffix(".txt"), [prompt])
            soundfile.write(sound := io.BytesIO(), samples, rate, "PCM_16", format="WAV")
            write_bytes(name.with_suffix(".wav"), sound.getvalue())
        if (kept := kept + len(samples) / rate) >= seconds:
            return


def _best_take(model: Model, prompt: str, takes: Iterator[Floats], ask: Callable[[str], None]) -> Floats | None:
    """None if the audio ended, and empty if no take would do.

    If none matches, the nearest is kept: it may be an unusual voice, which enrolment judges again after adapting.
    """
    nearest, best = np.inf, np.zeros(0, np.float32)
    for _ in range(_TRIES):
        ask(prompt)
        if (samples := next(takes, None)) is None:
            return None
        if not len(samples):
            log.warning("that was silent.")
        elif np.mean(np.abs(samples) > _CLIPPED_LEVEL) > _CLIPPED_SHARE:
            log.warning("that was clipped. Move back, or turn the microphone down.")
        elif (odds := _mismatch(model, prompt, samples)) < _MISMATCH:
            return samples
        else:
            log.warning("that does not match the prompt.")
            nearest, best = (odds, samples) if odds < nearest else (nearest, best)
    return best


def _mismatch(model: Model, prompt: str, samples: Floats) -> float:
    audio, unadapted = Audio("the take", samples, len(samples) / model.front_end.framing.rate), Adapted.unchanged(model)
    try:
        with one_blas_thread():
            return mismatch(unadapted, Take.of(unadapted, Speech.of(model, audio, prompt)))
    except UnusableSpeech:
        return np.inf
