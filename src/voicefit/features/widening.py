"""Telephone speech: telling it by its spectrum, and estimating the cepstra that the whole band would have given."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voicefit.base.arrays import Floats
from voicefit.base.errors import require
from voicefit.features.mfcc import Mfcc
from voicefit.features.normalise import Normalise
from voicefit.features.steps import Perceptron, neighbours

REACH, _STRIDE = 4, 2  # frames heard on each side, and how far apart
_HIGH_HZ, _MIDDLE_HZ = (4600, 7000), (500, 3000)
_WINDOW = 512
_GAP, _GAP_IF_STEADY, _STEADY = 40.0, 22.0, 4.0  # dB


@dataclass(frozen=True, eq=False)
class Widening:
    """A perceptron from normalised cepstra of the narrow band, in context, to those of the whole."""

    narrow: Mfcc
    normalise: Normalise
    perceptron: Perceptron
    mean: Floats  # of the training speech's cepstra

    def __post_init__(self) -> None:
        require(
            self.perceptron(in_context(np.zeros((1, self.narrow.size), np.float32))).shape == (1, *self.mean.shape),
            "bad widening",
        )

    def __call__(self, samples: Floats) -> Floats:
        narrow = self.narrow(samples)
        cepstra, speech = self.perceptron(in_context(self.normalise(narrow))) + self.mean, self.normalise.speech(narrow)
        cepstra[:, 0] += narrow[speech, 0].mean() - self.mean[0]
        return cepstra


def in_context(frames: Floats) -> Floats:
    return neighbours(frames, REACH, _STRIDE).reshape(len(frames), -1)


def is_narrow(samples: Floats, rate: int) -> bool:
    """Whether the high band, pre-emphasised, is far under the middle one; or well under it, and steady noise."""
    if rate < 2 * _HIGH_HZ[1] or len(samples) < _WINDOW:
        return False
    frames = sliding_window_view(samples, _WINDOW)[:: 2 * _WINDOW]
    powers = np.abs(np.fft.rfft(np.diff(frames) * np.hanning(_WINDOW - 1).astype(np.float32), _WINDOW)) ** 2
    hertz = np.fft.rfftfreq(_WINDOW, 1 / rate)
    middle, high = (
        10 * np.log10(powers[:, (hertz > a) & (hertz < b)].mean(axis=1) + 1e-30) for a, b in (_MIDDLE_HZ, _HIGH_HZ)
    )
    loud = middle > middle.max() - 40
    floor, peak, top = np.percentile(high[loud], [10, 90, 98])
    return bool(np.percentile(middle[loud], 90) - peak > (_GAP_IF_STEADY if top - floor < _STEADY else _GAP))
