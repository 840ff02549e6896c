"""Training an SGMM on the states, features and alignment that a GMM's training left."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from voicefit.acoustic.sgmm import Sgmm
from voicefit.acoustic.sgmm_equations import Quadratics, speaker_equations
from voicefit.acoustic.sgmm_posteriors import SubstatePosteriors, substate_posteriors
from voicefit.acoustic.sgmm_statistics import SgmmStats, SharedFrames
from voicefit.base.archive import digest
from voicefit.base.arrays import Floats, Ints
from voicefit.training.background import train_background
from voicefit.training.chunks import Chunk
from voicefit.training.setting import Voicing
from voicefit.training.sgmm_updates import Priors, grow, initial_sgmm, reestimate, renormalised
from voicefit.training.viterbi import Trainer, training_states

_ITERATIONS = 20
_GROWING = range(3, 11, 2)
_REALIGN = 10
_WITH_SPEAKERS = range(3, _ITERATIONS, 3)  # in adaptive training
_SPEAKER_STEPS = 3  # otherwise, at the end
_SPEAKER_PROJECTION_PRIOR = 100.0  # frames
_SPEAKER_PRIOR = 1.0


@dataclass(frozen=True)
class SgmmSizes:
    gaussians: int
    substates: int
    vector: int
    speaker: int
    selected: int = 4


class SgmmTrainer:
    def __init__(self, trainer: Trainer, sizes: SgmmSizes) -> None:
        self.trainer, self.sizes = trainer, sizes
        background = train_background(trainer, sizes.gaussians, sizes.selected)
        self.sgmm = initial_sgmm(background, trainer.tree.states, sizes.vector, sizes.speaker)
        self.anchors = self.sgmm.subspace.projections

    def train(self, adaptive: bool) -> Sgmm:
        """Unless `adaptive`, the speaker subspace is fitted last, so that the rest suits a voice with no vector."""
        rng, first = np.random.default_rng(0), len(self.sgmm.vectors)
        for i in range(1, _ITERATIONS + 1):
            if i == _REALIGN:
                self.trainer.align_with(self.sgmm)
            if adaptive and self.sizes.speaker and i in _WITH_SPEAKERS:
                self.fit_speakers()
            stats = self.step()
            if i in _GROWING:
                growth = max(self.sizes.substates / first, 1) ** ((_GROWING.index(i) + 1) / len(_GROWING))
                self.sgmm = grow(self.sgmm, stats, round(first * growth), rng)
        if self.sizes.speaker and not adaptive:
            for _ in range(_SPEAKER_STEPS):
                self.fit_speakers()
        self.trainer.voicings = tuple(Voicing(each.transforms) for each in self.trainer.voicings)
        return self.sgmm

    def step(self) -> SgmmStats:
        before, key = self.sgmm, digest(self.sgmm)
        stats = self.trainer.sum(lambda chunk: _shared(before, key, chunk).vector_stats(before), 8)
        self.trainer.log_likelihood = float(stats.log_likelihood / stats.occupancies.sum())

        def moments(sgmm: Sgmm) -> Floats:
            return self.trainer.sum(lambda chunk: _shared(before, key, chunk).moments(sgmm), 3)

        sgmm = reestimate(self.sgmm, stats, moments, self.anchors, Priors())
        self.sgmm, basis = renormalised(sgmm, stats.occupancies)
        self.anchors = self.anchors @ basis
        return stats

    def fit_speakers(self) -> None:
        """Each voice's vector, and then the Nᵢ, which are pulled towards their average."""
        sgmm, current, size = self.sgmm, self.sgmm.subspace.speaker_projections, self.sgmm.speaker_size
        stats = self.trainer.sum(partial(_speaker_stats, sgmm, digest(sgmm)), 8)
        pairs = zip(self.trainer.voices(), stats.vectors, strict=True)
        self.trainer.voicings = tuple(replace(voicing, vectors=vectors) for voicing, vectors in pairs)
        gradients, curvatures = np.split(stats.equations, [-size], axis=2)
        precision = _SPEAKER_PROJECTION_PRIOR * curvatures.sum(axis=0) / self.trainer.frames + 1e-3 * np.eye(size)
        centre = np.tensordot(sgmm.background.weights, current, 1)
        steps = Quadratics(gradients + precision @ (centre - current).mT, curvatures).solve(precision)
        self.sgmm = sgmm.with_subspace(speaker_projections=current + steps.mT)


@dataclass(frozen=True)
class _SpeakerStats:
    vectors: tuple[Floats, ...]  # of each batch's voices
    equations: Floats  # (I, T, D + T): the gradients of the Nᵢ, beside their curvatures

    def __add__(self, other: _SpeakerStats) -> _SpeakerStats:
        return _SpeakerStats(self.vectors + other.vectors, self.equations + other.equations)


def _speaker_stats(sgmm: Sgmm, key: str, chunk: Chunk) -> _SpeakerStats:
    counts, residuals = _shared(sgmm, key, chunk).voice_residuals(sgmm)
    speakers = speaker_equations(sgmm.subspace, counts, residuals).solve(_SPEAKER_PRIOR).astype(np.float32)
    left = residuals - counts[..., None] * np.array([sgmm.subspace.shifts(speaker) for speaker in speakers])
    both = np.concatenate([left, counts[..., None] * speakers[:, None]], axis=2)
    return _SpeakerStats((speakers,), speakers.T @ both.swapaxes(0, 1))


def _shared(sgmm: Sgmm, key: str, chunk: Chunk) -> SharedFrames:
    """An iteration needs them twice, so they are kept: as rows of 32 bits, after a column with the likelihood."""
    voices = chunk.shifted_voices(sgmm)

    def packed() -> Ints:
        p = substate_posteriors(sgmm, voices, chunk.features, chunk.selection(sgmm.background), training_states(chunk))
        head = np.array([p.log_likelihood, 0.0]).view(np.int32)
        return np.column_stack([head, np.stack([p.frames, p.gaussians, p.substates, p.shares.view(np.int32)])])

    rows = chunk.kept("shares", (key, chunk.features_key, chunk.voicing, chunk.alignment_key), packed)
    (frames, gaussians, substates, shares), total = rows[:, 1:], float(rows[:2, 0].copy().view(np.float64)[0])
    return SharedFrames(
        chunk.features, voices, SubstatePosteriors(frames, gaussians, shares.view(np.float32), total, substates)
    )
