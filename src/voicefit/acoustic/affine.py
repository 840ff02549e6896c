"""An affine map of feature frames."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voicefit.base.arrays import Floats, are_finite
from voicefit.base.errors import require


@dataclass(frozen=True, eq=False)
class Affine:
    matrix: Floats  # (dim, dim + 1); the last column is the bias

    def __post_init__(self) -> None:
        dim = len(self.matrix)
        require(self.matrix.shape == (dim, dim + 1) and are_finite(self.matrix), "bad transform")
        require(np.isfinite(self.log_determinant), "singular transform")

    @cached_property
    def log_determinant(self) -> float:
        return float(np.linalg.slogdet(self.matrix[:, :-1].astype(np.float64))[1])

    def __call__(self, frames: Floats) -> Floats:
        matrix = self.matrix.astype(np.float32, copy=False)
        return frames @ matrix[:, :-1].T + matrix[:, -1]

    def after(self, first: Affine) -> Affine:
        matrix = self.matrix[:, :-1].astype(np.float32) @ first.matrix
        matrix[:, -1] += self.matrix[:, -1]
        return Affine(matrix)
