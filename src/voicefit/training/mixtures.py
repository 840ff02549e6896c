"""Re-estimating Gaussian mixtures, and growing them."""

from dataclasses import replace

import numpy as np

from voicefit.acoustic.gmm import Gmm
from voicefit.acoustic.mixtures import Mixtures
from voicefit.acoustic.statistics import GmmStats, mean_and_variance
from voicefit.base.arrays import Floats, Ints, group_offsets

_VARIANCE_FLOOR = 0.01  # of the variance of all frames
_FEWEST_FRAMES = 5.0  # a Gaussian with fewer is dropped
_FRAMES_TO_SPLIT = 20.0  # for each Gaussian of a state
_SPLIT_STEP = 0.2  # standard deviations


def _floored(moments: Floats) -> tuple[Floats, Floats]:
    means, variances = mean_and_variance(moments)
    return means, np.maximum(variances, 1e-10)


def single_gaussians(moments: Floats) -> Gmm:
    """One Gaussian for each row of (x, x², 1) sums. All frames count as one more, which covers unseen states."""
    overall = moments.sum(axis=0)
    means, variances = _floored(moments + overall / overall[-1])
    variances = np.maximum(variances, _VARIANCE_FLOOR * _floored(overall)[1])
    return _gmm(np.arange(len(moments)), np.ones(len(moments)), means, variances)


def reestimate(gmm: Gmm, stats: GmmStats, variance_prior: float = 10.0, prune: bool = True) -> Gmm:
    """`variance_prior` is in frames, at the state's average variance."""
    counts, owners = stats.counts, gmm.owners
    means, variances = _floored(stats.moments)
    state_counts = gmm.sum_by_state(counts)
    pooled = gmm.sum_by_state(counts[:, None] * variances) / np.maximum(state_counts, 1e-10)[:, None]
    trust = (counts / (counts + variance_prior))[:, None]
    floor = _VARIANCE_FLOOR * _floored(stats.moments.sum(axis=0))[1]
    variances = np.maximum(trust * variances + (1 - trust) * pooled[owners], floor)
    thin = counts < _FEWEST_FRAMES
    means[thin], variances[thin] = gmm.means[thin], gmm.variances[thin]
    kept = ~(thin & prune)
    kept[np.lexsort((-counts, owners))[gmm.offsets[:-1]]] = True  # every state keeps its heaviest
    return _gmm(owners[kept], np.maximum(counts[kept], 1e-3), means[kept], variances[kept])


def broadened(gmm: Gmm, floor: float) -> Gmm:
    """With no variance under `floor` times its dimension's median."""
    return replace(gmm, variances=np.maximum(gmm.variances, floor * np.median(gmm.variances, axis=0)))


def grow(gmm: Gmm, state_counts: Floats, total: int, rng: np.random.Generator, power: float) -> Gmm:
    split = choose_splits(gmm, state_counts, total, power)
    steps = _SPLIT_STEP * np.sqrt(gmm.variances[split]) * rng.standard_normal((len(split), gmm.dim))
    source, weights, means = halved(gmm, gmm.means, split, steps)
    return _gmm(gmm.owners[source], weights, means, gmm.variances[source])


def choose_splits(mixtures: Mixtures, state_counts: Floats, total: int, power: float) -> Ints:
    """Each state's heaviest components, towards `total` in all. A component splits at most once a call."""
    # List every split that the data allow, and take those of the states furthest under their share.
    sizes, state = mixtures.sizes, mixtures.owners
    allowed = np.clip(state_counts // _FRAMES_TO_SPLIT - sizes, 0, sizes).astype(np.int64)
    rank = np.arange(len(state)) - mixtures.offsets[state]
    need = np.where(rank < allowed[state], state_counts[state] ** power / (sizes[state] + rank), 0)
    chosen = np.argsort(-need, kind="stable")[: max(0, min(total - len(need), int(allowed.sum())))]
    return np.lexsort((-mixtures.weights, state))[chosen]


def halved(mixtures: Mixtures, centres: Floats, split: Ints, steps: Floats) -> tuple[Ints, Floats, Floats]:
    """The source, weight and centre of each component, once those in `split` are two, a step either way."""
    weights, moved = mixtures.weights.copy(), centres.copy()
    weights[split] /= 2
    moved[split] -= steps
    source = np.concatenate([np.arange(len(weights)), split])
    order = np.argsort(source, kind="stable")
    moved = np.concatenate([moved, centres[split] + steps], dtype=np.float32)
    return source[order], weights[source[order]], moved[order]


def _gmm(owners: Ints, weights: Floats, means: Floats, variances: Floats) -> Gmm:
    weights = weights / np.bincount(owners, weights)[owners]
    offsets = group_offsets(owners, 0)
    return Gmm(offsets, weights.astype(np.float32), means.astype(np.float32), variances.astype(np.float32))
