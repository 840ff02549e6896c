"""The auxiliary function of each SGMM parameter, around its current value. Training and adaptation both solve these."""

from dataclasses import dataclass

import numpy as np

from voicefit.acoustic.sgmm import Sgmm, Subspace, log_softmax
from voicefit.acoustic.sgmm_statistics import SgmmStats
from voicefit.acoustic.symmetric import outer_products, pack, unpack, weighted_scatters
from voicefit.base.arrays import Floats, Ints

_RIDGE = 1e-5  # of a curvature's average eigenvalue; keeps singular statistics solvable
_HALVINGS = 8


@dataclass(frozen=True)
class Quadratics:
    """A batch of functions r·d - ½ dᵀ H d of a step d."""

    gradients: Floats  # (batch, size) r, or (batch, size, columns) for several that share each H
    curvatures: Floats  # (batch, size, size) H

    def solve(self, prior: Floats | float = 0.0) -> Floats:
        """The best steps. `prior` is the precision of a Gaussian prior on them: a matrix, or a multiple of I."""
        size = self.curvatures.shape[1]
        ridges = _RIDGE * np.einsum("nss->n", self.curvatures) / size + 1e-8
        curvatures = self.curvatures + (prior if isinstance(prior, np.ndarray) else 0)
        np.einsum("nss->ns", curvatures)[...] += ridges[:, None] + (0 if isinstance(prior, np.ndarray) else prior)
        if self.gradients.ndim == 3:
            return np.linalg.solve(curvatures, self.gradients)
        return np.linalg.solve(curvatures, self.gradients[..., None])[..., 0]

    def after(self, steps: Floats) -> Quadratics:
        """The functions of a further step."""
        bent = self.curvatures @ np.atleast_3d(steps)
        return Quadratics(self.gradients - bent.reshape(steps.shape), self.curvatures)


def _weight_terms(subspace: Subspace, vectors: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """γⱼₘᵢ - γⱼₘ wⱼₘᵢ, and the larger of the two, which as a curvature keeps a step safe."""
    expected = counts.sum(axis=1, keepdims=True) * np.exp(subspace.log_weights(vectors))
    return counts - expected, np.maximum(counts, expected)


def vector_equations(sgmm: Sgmm, stats: SgmmStats, substates: Ints) -> Quadratics:
    """For a step of each of these substates' vectors. The gradient is the paper's g - H v."""
    subspace, vectors, counts = sgmm.subspace, sgmm.vectors[substates], stats.counts[substates]
    surplus, bound = _weight_terms(subspace, vectors, counts)
    of_means = counts @ pack(subspace.curvatures)
    gradients = stats.readings[substates] - (unpack(of_means) @ vectors[..., None])[..., 0]
    curvatures = unpack(of_means + bound @ outer_products(subspace.weight_projections).T)
    return Quadratics(gradients + surplus @ subspace.weight_projections, curvatures)


def projection_equations(sgmm: Sgmm, stats: SgmmStats) -> Quadratics:
    """For a step of each Mᵢᵀ. All its columns share the curvature Qᵢ = Σ γ v vᵀ, as Σᵢ cancels."""
    seen = np.flatnonzero(stats.counts.any(axis=1))
    scatters = weighted_scatters(sgmm.vectors[seen], stats.counts[seen])
    return Quadratics(stats.crosses[:, :-1].mT - scatters @ sgmm.subspace.projections.mT, scatters)


def residual_scatters(subspace: Subspace, stats: SgmmStats, equations: Quadratics) -> Floats:
    """(I, D, D) Σ γ (u - Mᵢ v)(u - Mᵢ v)ᵀ, given the `projection_equations`."""
    scatters = stats.scatters[:, :-1, :-1] - subspace.projections @ (stats.crosses[:, :-1].mT + equations.gradients)
    return (scatters + scatters.mT) / 2


def speaker_equations(subspace: Subspace, counts: Floats, residuals: Floats) -> Quadratics:
    """For each voice's s, from its (I,) counts and (I, D) residuals."""
    readers = subspace.precisions @ subspace.speaker_projections
    curvatures = np.tensordot(counts, subspace.speaker_projections.mT @ readers, 1)
    return Quadratics(np.tensordot(residuals, readers, 2), curvatures)


def better_weight_projections(subspace: Subspace, vectors: Floats, counts: Floats, tau: float = 0.0) -> Floats:
    """One Newton step of every wᵢ at once, halved until it gains. `tau` is the precision of a prior at zero."""

    def auxiliary(projections: Floats) -> float:
        fit = (counts * log_softmax(vectors @ projections.T)).sum(dtype=np.float64)
        return float(fit - tau / 2 * np.vdot(projections, projections))

    current = subspace.weight_projections
    surplus, bound = _weight_terms(subspace, vectors, counts)
    step = Quadratics(surplus.T @ vectors - tau * current, weighted_scatters(vectors, bound)).solve(tau)
    before = auxiliary(current)
    trials = ((current + step / 2**halvings).astype(np.float32) for halvings in range(_HALVINGS))
    return next((trial for trial in trials if auxiliary(trial) >= before), current)


def floored(covariances: Floats, floor: Floats) -> Floats:
    """The nearest covariances that are nowhere narrower than `floor`."""
    root = np.linalg.cholesky(floor)
    whiten = np.linalg.inv(root)
    variances, axes = np.linalg.eigh(whiten @ covariances @ whiten.T)
    axes = root @ axes
    return (axes * np.maximum(variances, 1)[:, None]) @ axes.mT
