"""The normal equations of MLLR, and their solutions, batched over classes and blocks.

In each block a mean moves by Δ ξ, where ξ is its regressors. Row i of Δ is δᵢ, and the gain in the auxiliary function
is Σᵢ (δᵢ·kᵢ - ½ δᵢᵀ Gᵢ δᵢ). Solving for the move, and not the new mean, keeps whatever a reduction drops, and makes
no data mean no change.
"""

from dataclasses import dataclass, replace

import numpy as np

from voicefit.base.arrays import Flags, Floats, Ints

_RIDGE = 1e-9  # of a system's mean diagonal; keeps singular statistics solvable


@dataclass(frozen=True)
class Equations:
    quadratic: Floats  # (classes, blocks, rows, width, width) the Gᵢ
    linear: Floats  # (classes, blocks, rows, width) the kᵢ

    def solve_rows(self) -> Floats:
        """Δ, with every row free: a system of `width` unknowns for each."""
        return _solve(self.quadratic, self.linear)

    def solve_coupled(self, synthesis: Floats) -> Floats:
        """W, where Δ = P⁻¹ W. Diagonal covariances are not diagonal after P, so all of W's rows are one system."""
        classes, blocks, rows, width = self.linear.shape
        kept = synthesis.shape[2]
        pairs = (synthesis[..., :, None] * synthesis[..., None, :]).reshape(blocks, rows, -1)
        system = pairs.mT @ self.quadratic.reshape(classes, blocks, rows, width * width)
        system = system.reshape(classes, blocks, kept, kept, width, width).swapaxes(3, 4)
        right = synthesis.mT @ self.linear
        flat = (classes, blocks, kept * width)
        return _solve(system.reshape(*flat, kept * width), right.reshape(flat)).reshape(right.shape)

    def solve_mix(self, directions: Floats, precision: float) -> Floats:
        """The first class's Δ as a weighted sum of `directions`, with a Gaussian prior on the weights."""
        flat = directions.reshape(len(directions), -1)
        curved = (self.quadratic[0] @ directions[..., None]).reshape(flat.shape)
        weights = np.linalg.solve(flat @ curved.T + precision * np.eye(len(flat)), flat @ self.linear[0].ravel())
        return np.tensordot(weights, directions, 1)

    def safe_steps(self, moves: Floats) -> Floats:
        """(classes, blocks): how much of an approximate Δ to take, so that the auxiliary function cannot fall."""
        curvatures = (moves[..., None, :] @ self.quadratic @ moves[..., None]).sum(axis=(2, 3, 4))
        return np.clip((moves * self.linear).sum(axis=(2, 3)) / np.maximum(curvatures, 1e-30), 0, 1)


@dataclass(frozen=True)
class Evidence:
    """The classes that get a transform, and the statistics of the Gaussians that were seen."""

    nodes: Ints  # (classes,)
    members: Flags  # (classes, seen)
    regressors: Floats  # (blocks, seen, width) ξ
    counts: Floats  # (blocks, seen, rows)
    residuals: Floats  # (blocks, seen, rows) Σₜ γₜ (xₜ - μ)
    variances: Floats  # (blocks, seen, rows)
    prior: Floats  # (blocks, width, width) Σ ξ ξᵀ over imagined frames that call for no change

    def equations(self) -> Equations:
        blocks, _, width = self.regressors.shape
        weights, pulls = self.counts / self.variances, self.residuals / self.variances
        quadratic = np.empty((len(self.members), blocks, weights.shape[2], width, width))
        linear = np.empty(quadratic.shape[:-1])
        for c, inside in enumerate(self.members):
            own = self.regressors[:, inside]
            outer = (own[..., :, None] * own[..., None, :]).reshape(blocks, -1, width * width)
            quadratic[c] = (weights[:, inside].mT @ outer).reshape(quadratic.shape[1:])
            linear[c] = pulls[:, inside].mT @ own
        quadratic += (1 / self.variances).mean(axis=1)[..., None, None] * self.prior[:, None]
        return Equations(quadratic, linear)

    def moved(self, move: Floats, which: Flags) -> Evidence:
        """What is left to explain once these Gaussians have moved by the Δ `move`."""
        return replace(self, residuals=self.residuals - which[:, None] * self.counts * (self.regressors @ move.mT))

    def projected(self, analysis: Floats) -> Evidence:
        """The evidence of frames passed through P, with the correlations that P brings left out."""
        counts = self.counts[..., : analysis.shape[1]]  # they are all alike within a block
        return replace(
            self, counts=counts, residuals=self.residuals @ analysis.mT, variances=self.variances @ analysis.mT**2
        )


def _solve(systems: Floats, right: Floats) -> Floats:
    size = right.shape[-1]
    ridge = _RIDGE * np.einsum("...ii->...", systems) / size + 1e-30
    return np.linalg.solve(systems + ridge[..., None, None] * np.eye(size), right[..., None])[..., 0]
