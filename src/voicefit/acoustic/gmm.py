"""Diagonal-covariance Gaussian mixtures, one for each tied state."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voicefit.base.arrays import Floats, Ints, are_finite, are_offsets
from voicefit.base.errors import require


@dataclass(frozen=True, eq=False)
class Gmm:
    offsets: Ints  # (states + 1,) each state's first Gaussian
    weights: Floats  # (gaussians,)
    means: Floats  # (gaussians, dim)
    variances: Floats  # (gaussians, dim)

    def __post_init__(self) -> None:
        require(
            are_offsets(self.offsets, len(self.weights))
            and self.sizes.all()
            and self.means.shape == self.variances.shape == (*self.weights.shape, self.dim)
            and are_finite(self.weights, self.means, self.variances)
            and self.weights.min() > 0
            and self.variances.min() > 0,
            "bad Gaussians",
        )

    @property
    def dim(self) -> int:
        return self.means.shape[1]

    @property
    def states(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self.offsets)

    @cached_property
    def owners(self) -> Ints:
        """The state of each Gaussian."""
        return np.repeat(np.arange(self.states), self.sizes)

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

    def sum_by_state(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.offsets[:-1], axis=0)
