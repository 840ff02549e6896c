"""Training an SGMM on the states, features and alignment that a GMM's training left."""

from dataclasses import dataclass, replace

import numpy as np

from voicefit.acoustic.selection import Voices, select
from voicefit.acoustic.sgmm import Sgmm
from voicefit.acoustic.sgmm_equations import Quadratics, speaker_equations
from voicefit.acoustic.sgmm_posteriors import substate_posteriors
from voicefit.acoustic.sgmm_scorer import SgmmLikelihoods, SgmmScorer
from voicefit.acoustic.sgmm_statistics import SgmmStats, SharedFrames
from voicefit.base.arrays import Floats, Ints
from voicefit.training.background import train_background
from voicefit.training.chunks import Chunk
from voicefit.training.sgmm_updates import Priors, grow, initial_sgmm, reestimate, renormalised
from voicefit.training.viterbi import TRAINING_BEAMS, Trainer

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


@dataclass
class Part:
    """A chunk, with what the SGMM keeps about it."""

    chunk: Chunk
    selection: Ints  # (frames, selected)
    voices: Voices


class SgmmTrainer:
    def __init__(self, trainer: Trainer, sizes: SgmmSizes) -> None:
        self.trainer, self.workers, self.sizes = trainer, trainer.workers, sizes
        background = train_background(trainer, sizes.gaussians, sizes.selected)
        self.sgmm = initial_sgmm(background, trainer.tree.states, sizes.vector, sizes.speaker)
        self.anchors = self.sgmm.subspace.projections
        self.parts = list(self.workers.map(self._part, trainer.chunks))

    def _part(self, chunk: Chunk) -> Part:
        voices, numbers = chunk.voices(), np.empty(len(chunk.states), np.int32)
        for number, frames in enumerate(voices):
            numbers[frames] = number
        shifts = np.zeros((len(voices), self.sgmm.gaussians, self.sgmm.dim), np.float32)
        return Part(chunk, select(self.sgmm.background, chunk.features), Voices(numbers, shifts))

    def train(self, adaptive: bool) -> Sgmm:
        """Unless `adaptive`, the speaker subspace is fitted last, so that the rest suits a voice with no vector."""
        rng, first = np.random.default_rng(0), len(self.sgmm.vectors)
        for i in range(1, _ITERATIONS + 1):
            if i == _REALIGN:
                self.workers.each(self._realign, self.parts)
            if adaptive and self.sizes.speaker and i in _WITH_SPEAKERS:
                self.fit_speakers()
            stats = self.step()
            if i in _GROWING:
                growth = max(self.sizes.substates / first, 1) ** ((_GROWING.index(i) + 1) / len(_GROWING))
                self.sgmm = grow(self.sgmm, stats, round(first * growth), rng)
        if self.sizes.speaker and not adaptive:
            for _ in range(_SPEAKER_STEPS):
                self.fit_speakers()
        return self.sgmm

    def step(self) -> SgmmStats:
        shared = list(self.workers.map(self._shared, self.parts))
        stats = self.workers.sum(lambda frames: frames.vector_stats(self.sgmm), shared)
        self.trainer.log_likelihood = stats.log_likelihood / stats.occupancies.sum()

        def moments(sgmm: Sgmm) -> Floats:
            return self.workers.sum(lambda frames: frames.moments(sgmm), shared)

        sgmm = reestimate(self.sgmm, stats, moments, self.anchors, Priors())
        self.sgmm, basis = renormalised(sgmm, stats.occupancies)
        self.anchors = self.anchors @ basis
        return stats

    def fit_speakers(self) -> None:
        """Each voice's vector, and then the Nᵢ, which are pulled towards their average."""
        subspace = self.sgmm.subspace
        current, size = subspace.speaker_projections, self.sgmm.speaker_size

        def gather(part: Part) -> Floats:
            """(I, T, D + T): the gradients beside the curvatures."""
            counts, residuals = self._shared(part).voice_residuals(self.sgmm)
            speakers = speaker_equations(subspace, counts, residuals).solve(_SPEAKER_PRIOR).astype(np.float32)
            part.voices = replace(part.voices, shifts=np.array([subspace.shifts(speaker) for speaker in speakers]))
            left = residuals - counts[..., None] * part.voices.shifts
            return speakers.T @ np.concatenate([left, counts[..., None] * speakers[:, None]], axis=2).swapaxes(0, 1)

        gradients, curvatures = np.split(self.workers.sum(gather, self.parts), [-size], axis=2)
        frames = sum(len(part.selection) for part in self.parts)
        precision = _SPEAKER_PROJECTION_PRIOR * curvatures.sum(axis=0) / frames + 1e-3 * np.eye(size)
        centre = np.tensordot(self.sgmm.background.weights, current, 1)
        steps = Quadratics(gradients + precision @ (centre - current).mT, curvatures).solve(precision)
        self.sgmm = self.sgmm.with_subspace(speaker_projections=current + steps.mT)

    def _shared(self, part: Part) -> SharedFrames:
        features, states = part.chunk.features, self.trainer.training_states(part.chunk)
        posteriors = substate_posteriors(self.sgmm, part.voices, features, part.selection, states)
        return SharedFrames(features, part.voices, posteriors)

    def _realign(self, part: Part) -> None:
        scorer = SgmmScorer(self.sgmm)

        def prepare(frames: slice) -> SgmmLikelihoods:
            return SgmmLikelihoods(scorer, part.voices[frames], part.chunk.features[frames], part.selection[frames])

        part.chunk.realign(self.trainer.topology, self.trainer.tree, prepare, TRAINING_BEAMS)
