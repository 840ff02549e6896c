"""Mel cepstra as Sphinx defines them: triangles of equal area, straight in hertz, with corners on whole bins."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voicefit.base.arrays import Floats
from voicefit.base.errors import require
from voicefit.features.bands import Bands
from voicefit.features.framing import Framing
from voicefit.features.mfcc import liftered_cosines, to_mel

TRANSFORMS = ("legacy", "dct", "htk")
_FLOOR = 1e-4


@dataclass(frozen=True)
class HertzMfcc:
    framing: Framing
    cepstra: int
    bands: int
    low_hz: float
    high_hz: float
    lifter: float
    transform: str
    remove_noise: bool
    round_corners: bool = True
    equal_areas: bool = True

    def __post_init__(self) -> None:
        sized = 0 < self.cepstra <= self.bands <= 256 and 0 <= self.low_hz < self.high_hz <= self.framing.rate / 2
        require(sized and 0 <= self.lifter < 1e4 and self.transform in TRANSFORMS, "bad MFCC settings")
        require((np.diff(self._corners) > 0).all(), "the mel bands are too narrow")

    @property
    def size(self) -> int:
        return self.cepstra

    @property
    def decibel(self) -> float:
        return float(self._cosines[:, 0].sum() * np.log(10) / 10)

    def analyser(self) -> Callable[[Floats], Floats]:
        """For the successive pieces of one recording, through which the noise is followed."""
        from voicefit.features.denoising import NoiseRemover  # only now, as it imports Numba

        remover = NoiseRemover(self.bands)

        def cepstra_of(frames: Floats) -> Floats:
            energies = self._bands(frames)
            return np.log((remover(energies) if self.remove_noise else energies) + _FLOOR) @ self._cosines

        return lambda samples: self.framing.analyse(samples, cepstra_of, self.cepstra)

    @cached_property
    def _corners(self) -> Floats:
        corners = 700 * np.expm1(np.linspace(to_mel(self.low_hz), to_mel(self.high_hz), self.bands + 2))
        step = self.framing.rate / self.framing.padded
        return step * np.floor(corners / step + 0.5) if self.round_corners else corners

    @cached_property
    def _bands(self) -> Bands:
        hertz = np.fft.rfftfreq(self.framing.padded, 1 / self.framing.rate)
        triangles = (
            np.interp(hertz, corners, [0, 2 / (corners[2] - corners[0]) if self.equal_areas else 1, 0])
            for corners in sliding_window_view(self._corners, 3)
        )
        return Bands(np.column_stack(list(triangles)))

    @cached_property
    def _cosines(self) -> Floats:
        cosines = liftered_cosines(self.bands, self.cepstra, self.lifter)
        if self.transform == "legacy":
            cosines[0] /= 2
            cosines /= self.bands
        else:
            cosines *= np.sqrt(2 / self.bands)
            cosines[:, 0] /= np.sqrt(2 if self.transform == "dct" else 1)
        return cosines.astype(np.float32)
