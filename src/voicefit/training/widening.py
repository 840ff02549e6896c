"""Learning to restore a telephone's band, from wideband speech and the same speech as a line would carry it."""

from typing import cast

import numpy as np
import soxr

from voicefit.base.arrays import Floats
from voicefit.base.errors import VoicefitError
from voicefit.base.workers import Workers
from voicefit.corpus.utterance import Utterance
from voicefit.features.front_end import FrontEnd
from voicefit.features.mfcc import Mfcc
from voicefit.features.normalise import Normalise
from voicefit.features.steps import Perceptron, Project
from voicefit.features.widening import Widening, in_context
from voicefit.training.perceptron import fit_perceptron

_NARROW = Mfcc(cepstra=18, bands=22, low_hz=60.0, high_hz=3800.0)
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


def train_widening(front_end: FrontEnd, utterances: list[Utterance], workers: Workers) -> Widening:
    if not utterances:
        raise VoicefitError("there is no wideband speech to learn a telephone's losses from.\nSet telephone = false.")
    wide, normalise = front_end.analysis.analyser(), Normalise(_NARROW.decibel)

    def pair(numbered: tuple[int, Utterance]) -> tuple[Floats, Floats, Floats]:
        rng, samples = np.random.default_rng(numbered[0]), numbered[1].load(16000).samples
        cepstra = wide(samples)
        narrow = _NARROW(through_a_line(samples, *_LINES[rng.integers(len(_LINES))], rng.random() < 0.5))
        chosen, own = rng.permutation(len(cepstra))[:_FRAMES_AN_UTTERANCE], Normalise(front_end.analysis.decibel)
        mean = cepstra[own.speech(cepstra)].mean(axis=0)
        return in_context(normalise(narrow))[chosen].astype(np.float16), own(cepstra)[chosen], mean[None]

    some = list(enumerate(utterances))[:: 1 + len(utterances) // _MOST_UTTERANCES]
    inputs, targets, means = map(np.concatenate, zip(*workers.map(pair, some), strict=True))
    spreads = targets.std(axis=0) + np.float32(1e-3)
    sizes = *_HIDDEN, len(spreads)
    *layers, last = fit_perceptron(inputs, sizes, lambda made, rows: made - targets[rows] / spreads, _EPOCHS).layers
    scaled = Project(spreads[:, None] * last.matrix, spreads * cast(Floats, last.offset))
    return Widening(_NARROW, normalise, Perceptron((*layers, scaled)), means.mean(axis=0))
