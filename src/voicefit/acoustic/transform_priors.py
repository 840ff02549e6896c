"""What training learns about speakers' feature transforms. Each W is (dim, dim + 1), and flattened by rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voicefit.base.arrays import Floats, are_finite
from voicefit.base.errors import require


@dataclass(frozen=True, eq=False)
class TransformPrior:
    """A Gaussian over W = I + Z `colouring` / `scales`. In terms of Z, a frame says as much in every direction."""

    scales: Floats  # (dim, 1)
    colouring: Floats  # (dim + 1, dim + 1)
    directions: Floats  # (rank, entries) the principal axes of the speakers' Z
    variances: Floats  # (rank,) along them

    def __post_init__(self) -> None:
        dim = len(self.scales)
        shaped = self.colouring.shape == (dim + 1, dim + 1) and self.directions.shape[1:] == (dim * (dim + 1),)
        finite = are_finite(self.scales, self.colouring, self.directions, self.variances)
        require(shaped and finite and self.variances.shape == self.directions.shape[:1], "bad transform prior")

    @cached_property
    def _axes(self) -> Floats:
        """Orthonormal again, after being stored at half precision."""
        return np.linalg.qr(self.directions.T.astype(np.float64))[0].T.copy()

    @cached_property
    def _whitening(self) -> Floats:
        return np.linalg.inv(self.colouring)

    def whitened(self, step: Floats) -> Floats:
        return (self.scales * step) @ self._whitening

    def pull(self, step: Floats, tau: float, weight: float) -> Floats:
        """The precision times a step of W. Off the directions it is `tau` frames'; along them, `weight` scales it."""
        white = self._stretched(self.whitened(step), self._precisions(tau, weight), tau)
        return self.scales * white @ self._whitening.T

    def ease(self, gradient: Floats, tau: float, weight: float, frames: float) -> Floats:
        """The step that a gradient would call for, if the frames were average ones."""
        white = gradient / self.scales @ self.colouring.T
        along = 1 / (self._precisions(tau, weight) + frames)
        return self._stretched(white, along, 1 / (tau + frames)) @ self.colouring / self.scales

    def _precisions(self, tau: float, weight: float) -> Floats:
        return tau / (1 + tau * self.variances / weight)

    def _stretched(self, white: Floats, along: Floats, elsewhere: float) -> Floats:
        return elsewhere * white + (((along - elsewhere) * (self._axes @ white.ravel())) @ self._axes).reshape(
            white.shape
        )


@dataclass(frozen=True, eq=False)
class TransformBasis:
    """Steps of W, the most useful first. Along each, an average frame's likelihood has a curvature of one."""

    steps: Floats  # (rank, entries)

    def __post_init__(self) -> None:
        require(self.steps.ndim == 2 and are_finite(self.steps), "bad transform basis")

    @cached_property
    def _steps(self) -> Floats:
        return self.steps.astype(np.float32)

    def ease(self, count: int, gradient: Floats) -> Floats:
        """The step that a gradient would call for, within the first `count` of these."""
        steps = self._steps[:count]
        return (steps @ gradient.astype(np.float32).ravel() @ steps).reshape(gradient.shape).astype(np.float64)
