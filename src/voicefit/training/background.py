"""The SGMM's background model: the GMM's Gaussians clustered, then refitted with full covariances."""

import numpy as np

from voicefit.acoustic.gmm import Gmm
from voicefit.acoustic.posteriors import Posteriors
from voicefit.acoustic.selection import select_scored
from voicefit.acoustic.sgmm import Background
from voicefit.acoustic.sgmm_statistics import by_gaussian
from voicefit.acoustic.statistics import mean_and_variance
from voicefit.acoustic.symmetric import with_ones
from voicefit.base.arrays import Floats, Ints
from voicefit.training.chunks import Chunk
from voicefit.training.viterbi import Trainer

_ITERATIONS = 3
_FRAMES_A_GAUSSIAN = 600  # in each iteration
_CLUSTERING_ROUNDS = 8
_COVARIANCE_PRIOR = 40.0  # frames, at the average covariance
_SHARED_AMONG = 3  # Gaussians a frame
_PAUSE_WEIGHT = 0.25  # pauses are many and alike, and would take too many of the Gaussians


def train_background(trainer: Trainer, gaussians: int, selected: int) -> Background:
    gmm, frames = trainer.gmm, trainer.frames
    background = _clustered(gmm, gmm.weights * (trainer.sum(_state_counts) + 1)[gmm.owners], gaussians)
    every = 1 + frames // (_FRAMES_A_GAUSSIAN * gaussians)
    for i in range(_ITERATIONS):
        background = refitted(trainer, background, slice(i % every, None, every))
    return Background(background.weights, background.means, background.covariances, min(selected, gaussians))


def _state_counts(chunk: Chunk) -> Floats:
    aligned = chunk.states >= 0
    return np.bincount(chunk.states[aligned], _frame_weights(chunk)[aligned], chunk.setting.tree.states).astype(float)


def _frame_weights(chunk: Chunk) -> Floats:
    return np.where(chunk.speech, 1, _PAUSE_WEIGHT).astype(np.float32)


def refitted(trainer: Trainer, background: Background, sample: slice) -> Background:
    """One step of EM on a sample of each chunk's frames."""

    def gather(chunk: Chunk) -> Floats:
        gaussians, densities = select_scored(background, chunk.features[sample])
        shares = np.exp(densities - densities[:, :1])
        shares *= (_frame_weights(chunk)[sample] / shares.sum(axis=1))[:, None]
        frames = np.repeat(np.arange(len(shares)), shares.shape[1])
        posteriors = Posteriors(frames, gaussians.ravel(), shares.ravel(), 0)
        return full_moments(chunk.features[sample], posteriors, len(background.weights))

    return background_from(trainer.sum(gather), background.selected)


def full_moments(features: Floats, posteriors: Posteriors, count: int) -> Floats:
    """(count, D + 1, D + 1) Σ γ (x, 1)(x, 1)ᵀ."""
    extended = with_ones(features)
    moments = np.zeros((count, extended.shape[1], extended.shape[1]))
    for i, entries in by_gaussian(posteriors):
        rows = extended[posteriors.frames[entries]]
        moments[i] = (rows * posteriors.shares[entries, None]).T @ rows
    return moments


def background_from(moments: Floats, selected: int) -> Background:
    counts = np.maximum(moments[:, -1, -1], 1e-3)
    means = moments[:, -1, :-1] / counts[:, None]
    scatters = moments[:, :-1, :-1] - counts[:, None, None] * means[:, :, None] * means[:, None]
    covariances = shrunk_covariances(scatters, counts, _COVARIANCE_PRIOR)
    return Background((counts / counts.sum()).astype(np.float32), means.astype(np.float32), covariances, selected)


def shrunk_covariances(scatters: Floats, counts: Floats, frames: float) -> Floats:
    """As if each had seen so many more `frames` at the average covariance."""
    average = scatters.sum(axis=0) / counts.sum()
    average += (1e-4 * average.diagonal() + 1e-8) * np.eye(len(average))
    covariances = (scatters + frames * average) / (counts + frames)[:, None, None]
    return ((covariances + covariances.mT) / 2).astype(np.float32)


def _clustered(gmm: Gmm, counts: Floats, total: int) -> Background:
    """Weighted k-means, in which a Gaussian joins the cluster that would give its frames most likelihood."""
    total = min(total, len(counts))
    powers = counts[:, None] * with_ones(np.hstack([gmm.means, gmm.means**2 + gmm.variances]).astype(np.float64))
    seeds = np.random.default_rng(0).choice(len(counts), total, replace=False, p=counts / counts.sum())
    moments = powers[seeds]
    for _ in range(_CLUSTERING_ROUNDS):
        clusters: Ints = (powers.astype(np.float32) @ _diagonal(moments).coefficients.T).argmax(axis=1)
        moments = 1e-3 * moments  # an empty cluster stays where it was
        np.add.at(moments, clusters, powers)
    merged = _diagonal(moments)
    weights = (moments[:, -1] / moments[:, -1].sum()).clip(1e-6).astype(np.float32)
    return Background(weights, merged.means, merged.variances[..., None] * np.eye(gmm.dim), min(_SHARED_AMONG, total))


def _diagonal(moments: Floats) -> Gmm:
    return Gmm(np.arange(len(moments) + 1), np.ones(len(moments)), *mean_and_variance(moments))
