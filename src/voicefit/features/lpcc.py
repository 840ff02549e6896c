"""Cepstra of a linear predictor, by the autocorrelation method."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from voicefit.base.arrays import Floats
from voicefit.base.errors import require
from voicefit.features.framing import Framing

_WHITE_NOISE = 1e-6  # of a frame's energy; keeps the predictor stable on band-limited audio


@dataclass(frozen=True)
class Lpcc:
    """The log of the prediction error, then `order` cepstra."""

    framing: Framing = Framing()  # noqa: RUF009 (frozen)
    order: int = 18

    def __post_init__(self) -> None:
        require(0 < self.order <= self.framing.padded - self.framing.length, "bad LPC order")

    @property
    def size(self) -> int:
        return self.order + 1

    def analyser(self) -> Callable[[Floats], Floats]:
        return self

    @property
    def decibel(self) -> float:
        """How far the first coefficient moves when the audio is 1 dB louder."""
        return float(np.log(10) / 10)

    def __call__(self, samples: Floats) -> Floats:
        lags = self.framing.analyse(samples, self._autocorrelations, self.order + 1).T.astype(np.float64, order="C")
        predictor, error = _levinson(lags)
        cepstra = np.empty_like(lags)
        cepstra[0] = np.log(error)
        for n in range(1, len(lags)):
            cepstra[n] = predictor[n] + np.arange(1, n) @ (cepstra[1:n] * predictor[n - 1 : 0 : -1]) / n
        return cepstra.T.astype(np.float32, order="C")

    def _autocorrelations(self, frames: Floats) -> Floats:
        spectra = np.fft.rfft(frames)
        return np.fft.irfft(spectra * spectra.conj())[:, : self.order + 1]


def _levinson(lags: Floats) -> tuple[Floats, Floats]:
    """From (order + 1, frames): the weight of each earlier sample (row 0 is unused), and the error that is left."""
    predictor, error = np.zeros_like(lags), lags[0] * (1 + _WHITE_NOISE) + 1e-7
    for n in range(1, len(lags)):
        reflection = np.clip((lags[n] - (predictor[1:n] * lags[n - 1 : 0 : -1]).sum(axis=0)) / error, -0.9999, 0.9999)
        predictor[1:n] -= reflection * predictor[n - 1 : 0 : -1]
        predictor[n] = reflection
        error *= 1 - reflection**2
    return predictor, error
