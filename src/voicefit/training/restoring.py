"""Learning to restore telephone and 8-bit speech, from good recordings and harmed copies of them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np
import soxr

from voicefit.base.arrays import Floats
from voicefit.base.errors import VoicefitError
from voicefit.base.workers import Workers
from voicefit.corpus.utterance import Utterance
from voicefit.features.front_end import Analysis, FrontEnd
from voicefit.features.mfcc import Mfcc
from voicefit.features.normalise import Normalise
from voicefit.features.restoring import Restorer, restorer_inputs
from voicefit.features.steps import Perceptron, Project
from voicefit.training.perceptron import fit_perceptron

_NARROW = Mfcc(cepstra=18, bands=22, low_hz=60.0, high_hz=3800.0)
_FINE = Mfcc(cepstra=23, dither=30.0)  # the floor keeps runs of zeros within reach
_LINES = ((0, 4000), (0, 3700), (120, 3800), (300, 3400))  # pass bands, in hertz
_MOST_UTTERANCES = 4000
_FRAMES_AN_UTTERANCE = 300
_HIDDEN, _EPOCHS = (384, 384), 5


def through_a_line(samples: Floats, low: float, high: float, companded: bool) -> Floats:
    """At 16 kHz, by way of 8 kHz. If `companded`, with the 8 bits of μ-law."""
    narrow = soxr.resample(samples, 16000, 8000)
    size = 1 << len(narrow).bit_length()
    hertz = np.fft.rfftfreq(size, 1 / 8000) + 1e-3
    gains = (1 + (low / hertz) ** 8) ** -0.5 * (1 + (hertz / high) ** 60) ** -0.5
    narrow = np.fft.irfft(np.fft.rfft(narrow, size) * gains)[: len(narrow)]
    if companded:
        peak = 1.5 * np.abs(narrow).max() + 1e-9
        steps = np.rint(127 * np.log1p(255 * np.abs(narrow) / peak) / np.log(256))
        narrow = np.sign(narrow) * peak * np.expm1(steps / 127 * np.log(256)) / 255
    return np.resize(soxr.resample(narrow, 8000, 16000), len(samples)).astype(np.float32)


def with_restorers(front_end: FrontEnd, utterances: list[Utterance], workers: Workers) -> FrontEnd:
    if not utterances:
        raise VoicefitError("there is no wideband speech to learn to restore.\nSet restore = false.")
    train = partial(train_restorer, front_end.analysis, utterances, workers)
    return replace(front_end, widening=train(_NARROW, _phoned, False), smoothing=train(_FINE, _coarsened, True))


def _phoned(samples: Floats, rng: np.random.Generator) -> Floats:
    return through_a_line(samples, *_LINES[rng.integers(len(_LINES))], rng.random() < 0.5)


def _coarsened(samples: Floats, rng: np.random.Generator) -> Floats:
    """Programs round, cut off, or dither."""
    steps = samples * (127 * 5 ** -rng.random() / np.abs(samples).max())
    offsets = [0.5, 0.0, rng.triangular(-0.5, 0.5, 1.5, len(steps))]
    return (np.floor(steps + offsets[rng.integers(3)]) / 128).astype(np.float32)


def train_restorer(
    target: Analysis,
    utterances: list[Utterance],
    workers: Workers,
    analysis: Mfcc,
    harm: Callable[[Floats, np.random.Generator], Floats],
    hears_level: bool,
) -> Restorer:
    normalise = Normalise(target.decibel)

    def pair(numbered: tuple[int, Utterance]) -> tuple[Floats, Floats, Floats]:
        rng, samples = np.random.default_rng(numbered[0]), numbered[1].load(16000).samples
        cepstra, rows = (
            target.analyser()(samples),
            restorer_inputs(analysis, analysis(harm(samples, rng)), hears_level)[0],
        )
        chosen, mean = rng.permutation(len(cepstra))[:_FRAMES_AN_UTTERANCE], cepstra[normalise.speech(cepstra)].mean(0)
        return rows[chosen].astype(np.float16), normalise(cepstra)[chosen], mean[None]

    some = list(enumerate(utterances))[:: 1 + len(utterances) // _MOST_UTTERANCES]
    inputs, targets, means = map(np.concatenate, zip(*workers.map(pair, some), strict=True))
    spreads = targets.std(axis=0) + np.float32(1e-3)
    sizes = *_HIDDEN, len(spreads)
    *layers, last = fit_perceptron(inputs, sizes, lambda made, rows: made - targets[rows] / spreads, _EPOCHS).layers
    scaled = Project(spreads[:, None] * last.matrix, spreads * cast(Floats, last.offset))
    return Restorer(analysis, Perceptron((*layers, scaled)), means.mean(axis=0), hears_level)
