"""Mel cepstra, as Kaldi defines them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from voicefit.base.arrays import Floats
from voicefit.base.errors import require
from voicefit.features.bands import Bands
from voicefit.features.framing import FULL_SCALE, WINDOWS, Framing

_KNEE = 0.8  # of the highest frequency; above it a warp bends, so that the band keeps its end
_TINY = np.finfo(np.float32).eps


@dataclass(frozen=True)
class Mfcc:
    framing: Framing = Framing()  # noqa: RUF009 (frozen)
    cepstra: int = 13
    bands: int = 23
    low_hz: float = 20.0
    lifter: float = 22.0
    warp: float = 1.0  # scales the frequencies, as a shorter or longer vocal tract would
    high_hz: float = 0.0  # 0 for half the rate
    energy: bool = False  # the frame's log energy, in place of C0
    dither: float = 0.0  # in 16-bit steps; its expected energy is added, and no noise

    def __post_init__(self) -> None:
        top = self.framing.rate / 2
        sized = 0 < self.cepstra <= self.bands <= 256 and 0 <= self.low_hz < (self.high_hz or top) <= top
        require(sized and 0 <= self.lifter < 1e4 and self.warp > 0 and 0 <= self.dither < 1e4, "bad MFCC settings")

    @property
    def size(self) -> int:
        return self.cepstra

    @property
    def decibel(self) -> float:
        """How far the first coefficient moves when the audio is 1 dB louder."""
        return float((1 if self.energy else np.sqrt(self.bands)) * np.log(10) / 10)

    def analyser(self) -> Callable[[Floats], Floats]:
        """For the successive pieces of one recording."""
        return self

    def __call__(self, samples: Floats) -> Floats:
        cepstra = self.framing.analyse(samples, self._cepstra_of, self.cepstra)
        if self.energy and len(cepstra):
            powers = FULL_SCALE**2 * self.framing.frames(samples).var(axis=1) + self.dither**2
            cepstra[:, 0] = np.log(np.maximum(self.framing.length * powers, _TINY))
        return cepstra

    def _cepstra_of(self, frames: Floats) -> Floats:
        return np.log(self._bands(frames) + self._floors) @ self._cosines

    @cached_property
    def _bands(self) -> Bands:
        hertz, top = np.fft.rfftfreq(self.framing.padded, 1 / self.framing.rate), self.framing.rate / 2
        knee = _KNEE * top / max(1, self.warp)
        bins = to_mel(np.interp(hertz, [0, knee, top], [0, knee * self.warp, top]))
        edges, width = np.linspace(to_mel(self.low_hz), to_mel(self.high_hz or top), self.bands + 2, retstep=True)
        return Bands(np.maximum(0, 1 - np.abs(bins[:, None] - edges[1:-1]) / width))

    @cached_property
    def _floors(self) -> Floats:
        """The energy that the dither would put in each band."""
        framing = self.framing
        emphasis = np.abs(np.fft.rfft([1, -framing.preemphasis], framing.padded)) ** 2
        power = self.dither**2 * np.sum(WINDOWS[framing.window](framing.length) ** 2)
        return np.maximum(power * emphasis @ self._bands.filters, _TINY).astype(np.float32)

    @cached_property
    def _cosines(self) -> Floats:
        scales = np.sqrt(np.where(np.arange(self.cepstra), 2, 1) / self.bands)
        return (liftered_cosines(self.bands, self.cepstra, self.lifter) * scales).astype(np.float32)


def to_mel(hertz: Any) -> Any:
    """Up to a factor."""
    return np.log1p(hertz / 700)


def liftered_cosines(bands: int, cepstra: int, lifter: float) -> Floats:
    order = np.arange(cepstra)
    lift = 1 + lifter / 2 * np.sin(np.pi * order / (lifter or 1))
    return np.cos(np.pi / bands * np.outer(np.arange(bands) + 0.5, order)) * lift
