"""Cutting samples into pre-emphasised, windowed frames, and telling the time of each."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voicefit.base.arrays import Floats
from voicefit.base.errors import require

_BLOCK = 128  # frames; a block's spectra stay in the processor's cache
FULL_SCALE = 32768
WINDOWS: dict[str, Callable[[int], Floats]] = {
    "povey": lambda length: np.hanning(length) ** 0.85,
    "hanning": np.hanning,
    "hamming": np.hamming,
}


@dataclass(frozen=True)
class Framing:
    rate: int = 16000
    length: int = 400  # samples
    shift: int = 160
    preemphasis: float = 0.97
    window: str = "povey"
    remove_offset: bool = True
    centred: bool = False  # whether a frame's middle, and not its start, keeps step with the shift

    def __post_init__(self) -> None:
        require(
            0 < self.rate / 500 <= self.shift <= self.length <= min(self.rate, 8192)
            and self.rate <= 192000
            and self.window in WINDOWS,
            "bad framing",
        )

    @property
    def padded(self) -> int:
        return _padded(self.length)

    def seconds(self, frames: float) -> float:
        return frames * self.shift / self.rate

    def boundary(self, frame: int, frames: int, start: float, end: float) -> float:
        """When `frame` begins. The outer frames reach the ends.

        That is its window's start: midway between centres, trained models put a synthesiser's boundaries 8 ms late.
        """
        if frame in (0, frames):
            return end if frame else start
        return round(start + self.seconds(frame), 6)

    def frames(self, samples: Floats) -> Floats:
        return sliding_window_view(samples, self.length)[:: self.shift]

    def analyse(self, samples: Floats, analysis: Callable[[Floats], Floats], dim: int) -> Floats:
        """Apply `analysis` to blocks of frames, each (frames, padded)."""
        return analysed(samples, self.shift, self.preemphasis, self.remove_offset, self._window, analysis, dim)

    @cached_property
    def _window(self) -> Floats:
        return (FULL_SCALE * WINDOWS[self.window](self.length)).astype(np.float32)


def _padded(length: int) -> int:
    return 1 << (length - 1).bit_length()


def analysed(
    samples: Floats,
    shift: int,
    preemphasis: float,
    remove_offset: bool,
    window: Floats,
    analysis: Callable[[Floats], Floats],
    dim: int,
) -> Floats:
    """As `Framing.analyse`, for any window and shift."""
    from voicefit.features.spectrum_kernel import cut_frames  # only now, as it imports Numba

    samples, count = np.require(samples, np.float32, ["C", "W"]), max(0, 1 + (len(samples) - len(window)) // shift)
    result, room = np.empty((count, dim), np.float32), np.zeros((min(count, _BLOCK), _padded(len(window))), np.float32)
    for start in range(0, count, _BLOCK):
        frames = room[: count - start]
        cut_frames(samples[start * shift :], shift, float(preemphasis), remove_offset, window, frames)
        result[start : start + _BLOCK] = analysis(frames)
    return result
