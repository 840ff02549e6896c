"""Starting, re-estimating, renormalising and growing an SGMM."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from voicefit.acoustic.sgmm import Background, Sgmm, Subspace
from voicefit.acoustic.sgmm_equations import (
    better_weight_projections,
    projection_equations,
    residual_scatters,
    vector_equations,
)
from voicefit.acoustic.sgmm_statistics import SgmmStats
from voicefit.base.arrays import Floats, group_offsets
from voicefit.training.background import shrunk_covariances
from voicefit.training.mixtures import choose_splits, halved

_SPLIT_STEP = 0.1  # standard deviations of a frame
_SHARE_POWER = 0.2


@dataclass(frozen=True)
class Priors:
    """The weight in frames of each parameter's prior. All at 0 give maximum likelihood."""

    vectors: float = 10.0
    projections: float = 1000.0
    weight_projections: float = 5.0
    weights: float = 5.0
    covariances: float = 1000.0


def discriminant_axes(background: Background) -> Floats:
    """(D, D) columns along which the Gaussians' means differ, most first, each as long as a Gaussian is wide."""
    weights = background.weights.astype(np.float64)
    root = np.linalg.cholesky(np.tensordot(weights, background.covariances, 1))
    spread = np.linalg.solve(root, (background.means - weights @ background.means).T)
    return root @ np.linalg.eigh((spread * weights) @ spread.T)[1][:, ::-1]


def initial_sgmm(background: Background, states: int, size: int, speaker_size: int) -> Sgmm:
    """Every state equals the background model, but for its weights."""
    count, dim = background.means.shape
    axes = np.broadcast_to(discriminant_axes(background).astype(np.float32), (count, dim, dim))
    projections = np.concatenate([background.means[..., None], axes[..., : size - 1]], axis=2, dtype=np.float32)
    size = projections.shape[2]
    vectors = np.eye(1, size, dtype=np.float32).repeat(states, axis=0)
    subspace = Subspace(
        projections, np.zeros((count, size), np.float32), background.covariances, axes[..., :speaker_size].copy()
    )
    return Sgmm(np.arange(states + 1), np.ones(states, np.float32), vectors, subspace, background)


def reestimate(
    sgmm: Sgmm, stats: SgmmStats, moments: Callable[[Sgmm], Floats], anchors: Floats, priors: Priors
) -> Sgmm:
    """One M-step: v, then M, Σ, w and c under the new v. The prior of M is centred on `anchors`."""
    subspace, counts = sgmm.subspace, stats.counts.sum(axis=1)
    sgmm = replace(sgmm, vectors=_new_vectors(sgmm, stats, priors.vectors))
    stats = replace(stats, moments=moments(sgmm))
    equations = projection_equations(sgmm, stats)
    precision = priors.projections * equations.curvatures.sum(axis=0) / counts.sum()
    pulled = replace(equations, gradients=equations.gradients + precision @ (anchors - subspace.projections).mT)
    steps = pulled.solve(precision)
    means = (subspace.projections + steps.mT).astype(np.float32)
    scatters = residual_scatters(replace(subspace, projections=means), stats, equations.after(steps))
    weight_projections = better_weight_projections(subspace, sgmm.vectors, stats.counts, priors.weight_projections)
    covariances = shrunk_covariances(scatters, stats.occupancies, priors.covariances)
    subspace = Subspace(means, weight_projections, covariances, subspace.speaker_projections)
    weights = counts + priors.weights + 1e-6
    weights /= sgmm.sum_by_state(weights)[sgmm.owners]
    return replace(sgmm, weights=weights.astype(np.float32), subspace=subspace)


def _new_vectors(sgmm: Sgmm, stats: SgmmStats, tau: float) -> Floats:
    """Each is pulled towards the average of its state's, by `tau` frames."""
    equations = vector_equations(sgmm, stats, np.arange(len(sgmm.vectors)))
    precision = tau * average_curvature(sgmm.subspace, stats.occupancies)
    centres = sgmm.sum_by_state(sgmm.weights[:, None] * sgmm.vectors)[sgmm.owners]
    gradients = equations.gradients + (centres - sgmm.vectors) @ precision
    pulled = replace(equations, gradients=gradients.astype(np.float32))
    return (sgmm.vectors + pulled.solve(precision.astype(np.float32))).astype(np.float32)


def average_curvature(subspace: Subspace, occupancies: Floats) -> Floats:
    """What one frame says about a state's vector."""
    return np.tensordot(occupancies / occupancies.sum(), subspace.curvatures, 1)


def renormalised(sgmm: Sgmm, occupancies: Floats) -> tuple[Sgmm, Floats]:
    """The same model, in the basis where the vectors' scatter is I and their average curvature is diagonal, falling.

    Also returns the matrix that took the projections there.
    """
    vectors, subspace = sgmm.vectors.astype(np.float64), sgmm.subspace
    scatter = vectors.T @ vectors / len(vectors)
    root = np.linalg.cholesky(scatter + 1e-6 * np.trace(scatter) / len(scatter) * np.eye(len(scatter)))
    basis = root @ np.linalg.eigh(root.T @ average_curvature(subspace, occupancies) @ root)[1][:, ::-1]
    subspace = replace(
        subspace,
        projections=(subspace.projections @ basis).astype(np.float32),
        weight_projections=(subspace.weight_projections @ basis).astype(np.float32),
    )
    return replace(sgmm, vectors=(vectors @ np.linalg.inv(basis).T).astype(np.float32), subspace=subspace), basis


def grow(sgmm: Sgmm, stats: SgmmStats, total: int, rng: np.random.Generator) -> Sgmm:
    """Split each state's heaviest substates, towards `total` in all."""
    split = choose_splits(sgmm, sgmm.sum_by_state(stats.counts.sum(axis=1)), total, _SHARE_POWER)
    curvature = average_curvature(sgmm.subspace, stats.occupancies)
    spread = np.linalg.inv(np.linalg.cholesky(curvature + 1e-3 * np.eye(len(curvature))))
    steps = _SPLIT_STEP * rng.standard_normal((len(split), len(spread))) @ spread
    source, weights, vectors = halved(sgmm, sgmm.vectors, split, steps)
    return replace(sgmm, offsets=group_offsets(sgmm.owners[source], 0), weights=weights, vectors=vectors)
