"""Triphones on spliced frames, projected by LDA and then rotated by MLLT (Gales 1999)."""

from dataclasses import replace
from functools import partial

import numpy as np

from voicefit.acoustic.gmm import Gmm
from voicefit.acoustic.posteriors import gaussian_posteriors
from voicefit.acoustic.statistics import sum_moments
from voicefit.acoustic.transform_stats import TransformStats
from voicefit.base.arrays import Floats, Ints
from voicefit.features.steps import Project, Splice
from voicefit.training.chunks import Chunk
from voicefit.training.setting import View
from voicefit.training.tying import retie
from voicefit.training.viterbi import Schedule, Trainer

_SCHEDULE = Schedule(iterations=11, growing=8, realign=(), retransform={2, 4, 6, 9})
_FINAL_SCHEDULE = Schedule(iterations=22, growing=14, realign={12}, retransform={2, 5})
_MLLT_FRAMES = 150_000
_MLLT_SWEEPS = 50


def train_lda_mllt(trainer: Trainer, states: int, gaussians: int, dim: int, is_last: bool, splice: Splice) -> None:
    projection = best_directions(trainer.sum(partial(_spliced_moments, splice), 5), trainer.tree.states, dim)
    trainer.view = View(trainer.view.sources, (splice, Project(projection)))
    rotate = partial(_rotate, trainer, 1 + trainer.speech_frames // _MLLT_FRAMES)
    retie(trainer, states)
    trainer.train(_SCHEDULE, max(states, gaussians * 2 // 3), rotate)
    if is_last:
        # The rotated features suit the tree's diagonal Gaussians better, so tie the states again.
        trainer.realign()
        retie(trainer, states)
        trainer.train(_FINAL_SCHEDULE, gaussians, rotate)
    assert trainer.view.rotation
    trainer.view = View(trainer.view.sources, (splice, Project(trainer.view.rotation.matrix @ projection)))


def _rotate(trainer: Trainer, every: int) -> None:
    stats, before = trainer.sum(partial(_centred_stats, trainer.gmm, every), 2), trainer.view.rotation
    rotation = Project(stats.maximise(_MLLT_SWEEPS).astype(np.float32))
    trainer.gmm = replace(trainer.gmm, means=rotation(trainer.gmm.means))
    trainer.view = replace(trainer.view, rotation=Project(rotation.matrix @ before.matrix) if before else rotation)


def _centred_stats(gmm: Gmm, every: int, chunk: Chunk) -> TransformStats:
    posteriors = gaussian_posteriors(gmm, chunk.features, chunk.speech_states(every))
    return TransformStats.gather_centred(gmm, chunk.features, posteriors)


def _spliced_moments(splice: Splice, chunk: Chunk) -> Floats:
    return class_moments(chunk.made_by((splice,))[chunk.speech], chunk.states[chunk.speech], chunk.setting.tree.states)


def class_moments(frames: Floats, states: Ints, count: int) -> Floats:
    """The rows of Σ x xᵀ, then a row of (Σ x, count) for each state."""
    moments = sum_moments(frames, np.arange(len(frames)), states, np.ones(len(frames)), count)
    scatter = np.pad((exact := frames.astype(np.float64)).T @ exact, ((0, 0), (0, 1)))
    return np.vstack([scatter, moments[:, [*range(frames.shape[1]), -1]]])


def best_directions(stats: Floats, states: int, dim: int) -> Floats:
    """Those that best part the tied states, scaled to unit variance within a state."""
    return discriminant(stats[:-states, :-1], stats[-states:, :-1], stats[-states:, -1])[:dim].astype(np.float32)


def discriminant(scatter: Floats, sums: Floats, counts: Floats) -> Floats:
    """LDA's directions as rows, best first, from Σ x xᵀ and each class's Σ x and count."""
    total = counts.sum()
    mean = sums.sum(axis=0) / total
    of_means = (sums.T / np.maximum(counts, 1)) @ sums / total
    within = scatter / total - of_means
    within += (1e-6 * within.trace() / len(within) + 1e-10) * np.eye(len(within))
    whiten = np.linalg.inv(np.linalg.cholesky(within))
    _, directions = np.linalg.eigh(whiten @ (of_means - np.outer(mean, mean)) @ whiten.T)
    return directions[:, ::-1].T @ whiten
