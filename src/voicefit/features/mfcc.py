"""Mel cepstra, as Kaldi defines them with no dither and C0 in place of energy."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voicefit.base.arrays import Floats
from voicefit.base.errors import require
from voicefit.features.framing import Framing

_KNEE = 0.8  # of the highest frequency; above it a warp bends, so that the band keeps its end


@dataclass(frozen=True)
class Mfcc:
    framing: Framing = Framing()  # noqa: RUF009 (frozen)
    cepstra: int = 13
    bands: int = 23
    low_hz: float = 20.0
    lifter: float = 22.0
    warp: float = 1.0  # scales the frequencies, as a shorter or longer vocal tract would

    def __post_init__(self) -> None:
        require(0 < self.cepstra <= self.bands <= 256 and self.lifter > 0 and self.warp > 0, "bad MFCC settings")

    @property
    def decibel(self) -> float:
        """How far the first coefficient moves when the audio is 1 dB louder."""
        return float(np.sqrt(self.bands) * np.log(10) / 10)

    def __call__(self, samples: Floats) -> Floats:
        return self.framing.analyse(samples, self._cepstra_of, self.cepstra)

    def _cepstra_of(self, frames: Floats) -> Floats:
        parts = np.fft.rfft(frames).view(np.float32)  # real and imaginary, interleaved
        energies = np.square(parts, out=parts) @ self._filters
        return np.log(np.maximum(energies, np.finfo(np.float32).eps)) @ self._cosines

    @cached_property
    def _filters(self) -> Floats:
        """(2 × bins, bands): each bin's weight twice, so that one product also sums the two squared parts."""
        hertz, top = np.fft.rfftfreq(self.framing.padded, 1 / self.framing.rate), self.framing.rate / 2
        knee = _KNEE * top / max(1, self.warp)
        bins = np.log1p(np.interp(hertz, [0, knee, top], [0, knee * self.warp, top]) / 700)
        edges, width = np.linspace(np.log1p(self.low_hz / 700), bins[-1], self.bands + 2, retstep=True)
        triangles = np.maximum(0, 1 - np.abs(bins[:, None] - edges[1:-1]) / width)
        return np.repeat(triangles, 2, axis=0).astype(np.float32)

    @cached_property
    def _cosines(self) -> Floats:
        order = np.arange(self.cepstra)
        dct = np.cos(np.pi / self.bands * np.outer(np.arange(self.bands) + 0.5, order))
        scale = np.sqrt(np.where(order, 2, 1) / self.bands)
        return (dct * scale * (1 + self.lifter / 2 * np.sin(np.pi * order / self.lifter))).astype(np.float32)
