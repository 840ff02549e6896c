"""Steps that look at neighbouring frames, or change their dimensions."""

from dataclasses import dataclass

import numpy as np

from voicefit.base.arrays import Floats, are_finite
from voicefit.base.errors import require


def _neighbours(frames: Floats, reach: int) -> Floats:
    """(frames, 2 × reach + 1, dim), with the first and last frames repeated past the ends."""
    return frames.take(np.arange(len(frames))[:, None] + np.arange(-reach, reach + 1), axis=0, mode="clip")


@dataclass(frozen=True)
class Deltas:
    """Append `order` regression slopes, each over `reach` frames either side."""

    order: int = 2
    reach: int = 2

    def __post_init__(self) -> None:
        require(0 < self.order <= 4 and 0 < self.reach <= 10, "bad delta settings")

    def __call__(self, frames: Floats) -> Floats:
        slope = np.arange(-self.reach, self.reach + 1.0)
        filters = [np.ones(1)]
        for _ in range(self.order):
            filters.append(np.convolve(filters[-1], slope / (slope @ slope)))
        reach = self.order * self.reach
        stacked = np.array([np.pad(taps, reach - len(taps) // 2) for taps in filters], np.float32)
        return (stacked @ _neighbours(frames, reach)).reshape(len(frames), -1)


@dataclass(frozen=True)
class DropLevel:
    """Leave out the first coefficient, once normalisation has used it to find the speech."""

    def __call__(self, frames: Floats) -> Floats:
        return frames[:, 1:]


@dataclass(frozen=True)
class Splice:
    reach: int = 3

    def __post_init__(self) -> None:
        require(0 <= self.reach <= 20, "bad splicing settings")

    def __call__(self, frames: Floats) -> Floats:
        return _neighbours(frames, self.reach).reshape(len(frames), -1)


@dataclass(frozen=True, eq=False)
class Project:
    matrix: Floats  # (dim out, dim in)

    def __post_init__(self) -> None:
        require(self.matrix.ndim == 2 and are_finite(self.matrix), "bad projection")

    def __call__(self, frames: Floats) -> Floats:
        return frames @ self.matrix.T.astype(np.float32, copy=False)
