"""Steps that look at neighbouring frames, or change their dimensions."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from voicefit.base.arrays import Floats, are_finite
from voicefit.base.errors import require


def neighbours(frames: Floats, reach: int, stride: int = 1) -> Floats:
    """(frames, 2 × reach + 1, dim), with the first and last frames repeated past the ends."""
    return frames.take(np.arange(len(frames))[:, None] + stride * np.arange(-reach, reach + 1), axis=0, mode="clip")


@dataclass(frozen=True)
class Deltas:
    """Append `order` regression slopes, each over `reach` frames either side."""

    order: int = 2
    reach: int = 2

    def __post_init__(self) -> None:
        require(0 < self.order <= 4 and 0 < self.reach <= 10, "bad delta settings")

    def __call__(self, frames: Floats) -> Floats:
        return (self._taps @ neighbours(frames, self.order * self.reach)).reshape(len(frames), -1)

    @cached_property
    def _taps(self) -> Floats:
        slope = np.arange(-self.reach, self.reach + 1.0)
        filters = [np.ones(1)]
        for _ in range(self.order):
            filters.append(np.convolve(filters[-1], slope / (slope @ slope)))
        return np.array([np.pad(taps, self.order * self.reach - len(taps) // 2) for taps in filters], np.float32)


@dataclass(frozen=True)
class Differences:
    """Append the change over four frames, and the change in that over two."""

    order: ClassVar = 2

    def __call__(self, frames: Floats) -> Floats:
        taps = np.array([[0, 0, 0, 1, 0, 0, 0], [0, -1, 0, 0, 0, 1, 0], [1, 0, -1, 0, -1, 0, 1]], np.float32)
        return (taps @ neighbours(frames, 3)).reshape(len(frames), -1)


@dataclass(frozen=True)
class DropLevel:
    """Leave out the first coefficient, once normalisation has used it to find the speech."""

    def __call__(self, frames: Floats) -> Floats:
        return frames[:, 1:]


@dataclass(frozen=True)
class Splice:
    reach: int = 3
    stride: int = 1

    def __post_init__(self) -> None:
        require(0 <= self.reach * self.stride <= 20 and self.stride > 0, "bad splicing settings")

    def __call__(self, frames: Floats) -> Floats:
        return neighbours(frames, self.reach, self.stride).reshape(len(frames), -1)


@dataclass(frozen=True, eq=False)
class Project:
    matrix: Floats  # (dim out, dim in)
    offset: Floats | None = None  # (dim out,)

    def __post_init__(self) -> None:
        require(self.matrix.ndim == 2 and are_finite(self.matrix), "bad projection")
        require(
            self.offset is None or (self.offset.shape == self.matrix.shape[:1] and are_finite(self.offset)),
            "bad offset",
        )

    def __call__(self, frames: Floats) -> Floats:
        projected = frames @ self.matrix.T.astype(np.float32, copy=False)
        return projected if self.offset is None else projected + self.offset.astype(np.float32)


@dataclass(frozen=True)
class Perceptron:
    """Projections, with rectifiers between them."""

    layers: tuple[Project, ...]

    def __call__(self, frames: Floats) -> Floats:
        for layer in self.layers[:-1]:
            frames = np.maximum(layer(frames), 0)
        return self.layers[-1](frames)
