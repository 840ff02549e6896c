"""Telephone and 8-bit speech: telling them, and estimating the cepstra that a good recording would have given."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from voicefit.base.arrays import Floats, percentiles
from voicefit.base.errors import require
from voicefit.features.bands import Bands
from voicefit.features.framing import analysed
from voicefit.features.mfcc import Mfcc
from voicefit.features.normalise import Normalise
from voicefit.features.steps import Perceptron, Splice

_REACH, _STRIDE = 4, 2  # frames heard on each side, and how far apart
_HIGH_HZ, _MIDDLE_HZ = (4600, 7000), (500, 3000)
_WINDOW = 512
_TAPER = np.append(0, np.hanning(_WINDOW - 1)).astype(np.float32)
_GAP, _GAP_IF_STEADY, _STEADY = 40.0, 22.0, 4.0  # dB


@dataclass(frozen=True, eq=False)
class Restorer:
    """A perceptron from the normalised cepstra of harmed speech, in context, to those of the speech as it was."""

    analysis: Mfcc
    perceptron: Perceptron
    mean: Floats  # of the training speech's cepstra
    hears_level: bool  # whether it is also told the speech's mean, to set against a fixed noise

    def __post_init__(self) -> None:
        inputs = restorer_inputs(self.analysis, np.zeros((1, self.analysis.size), np.float32), self.hears_level)[0]
        require(self.perceptron(inputs).shape == (1, *self.mean.shape), "bad restorer")

    def __call__(self, samples: Floats) -> Floats:
        inputs, mean = restorer_inputs(self.analysis, self.analysis(samples), self.hears_level)
        cepstra = self.perceptron(inputs) + self.mean
        cepstra[:, 0] += mean[0] - self.mean[0]
        return cepstra


def restorer_inputs(analysis: Mfcc, cepstra: Floats, hears_level: bool) -> tuple[Floats, Floats]:
    """A row for each frame; and the speech's mean."""
    normalise = Normalise(analysis.decibel)
    rows, mean = Splice(_REACH, _STRIDE)(normalise(cepstra)), cepstra[normalise.speech(cepstra)].mean(axis=0)
    return np.hstack([rows, np.tile(mean, (len(rows), 1))]) if hears_level else rows, mean


def is_coarse(samples: Floats) -> bool:
    """Whether they have only 8 bits."""
    some = 128 * samples[::7]
    return bool(np.array_equal(some, np.rint(some)) and np.ptp(some))


def is_narrow(samples: Floats, rate: int) -> bool:
    """Whether the high band, pre-emphasised, is far under the middle one; or well under it, and steady noise."""
    if rate < 2 * _HIGH_HZ[1] or len(samples) < _WINDOW:
        return False
    middle, high = 10 * np.log10(analysed(samples, 2 * _WINDOW, 1, False, _TAPER, _judged_bands(rate), 2).T + 1e-30)
    loud = middle > middle.max() - 40
    floor, peak, top = percentiles(high[loud], [10, 90, 98])
    return bool(percentiles(middle[loud], [90])[0] - peak > (_GAP_IF_STEADY if top - floor < _STEADY else _GAP))


@cache
def _judged_bands(rate: int) -> Bands:
    hertz = np.fft.rfftfreq(_WINDOW, 1 / rate)
    inside = np.column_stack([(hertz > low) & (hertz < high) for low, high in (_MIDDLE_HZ, _HIGH_HZ)])
    return Bands(inside / inside.sum(axis=0))
