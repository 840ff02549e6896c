"""Diagonal-covariance Gaussian mixtures, one for each tied state."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voicefit.acoustic.mixtures import Mixtures
from voicefit.base.arrays import Floats, are_finite
from voicefit.base.errors import require


@dataclass(frozen=True, eq=False)
class Gmm(Mixtures):
    means: Floats  # (gaussians, dim)
    variances: Floats  # (gaussians, dim)

    def __post_init__(self) -> None:
        super().__post_init__()
        require(
            self.means.shape == self.variances.shape == (*self.weights.shape, self.dim)
            and are_finite(self.means, self.variances)
            and self.variances.min() > 0,
            "bad Gaussians",
        )

    @property
    def dim(self) -> int:
        return self.means.shape[1]

    @property
    def gaussians(self) -> int:
        return len(self.weights)

    @property
    def summary(self) -> str:
        return f"{self.states} states, {self.gaussians} Gaussians"

    @cached_property
    def precisions(self) -> Floats:
        return (1 / self.variances).astype(np.float32, copy=False)

    @cached_property
    def coefficients(self) -> Floats:
        """(gaussians, 2 dim + 1). A row's product with (x, x², 1) is its weighted log-density at x."""
        linear = self.means * self.precisions
        spread = np.log(2 * np.pi * self.variances) + self.means * linear
        constant = np.log(self.weights) - 0.5 * spread.sum(axis=1)
        return np.hstack([linear, -0.5 * self.precisions, constant[:, None]], dtype=np.float32)
