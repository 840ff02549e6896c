"""The loop that every stage shares: align, gather statistics, re-estimate, split."""

from collections.abc import Callable, Container
from dataclasses import dataclass, replace

import numpy as np

from voicefit.acoustic.context import HMM_STATE, PHONE, ContextTree
from voicefit.acoustic.gmm import Gmm
from voicefit.acoustic.gmm_scorer import GmmScorer
from voicefit.acoustic.posteriors import gaussian_posteriors
from voicefit.acoustic.scorer import Scaled
from voicefit.acoustic.statistics import GmmStats, sum_moments
from voicefit.acoustic.topology import NOISE, Topology
from voicefit.base.arrays import Floats, Ints
from voicefit.base.errors import VoicefitError
from voicefit.base.workers import Workers
from voicefit.training.chunks import Chunk
from voicefit.training.mixtures import grow, reestimate, single_gaussians

TRAINING_BEAMS = (100.0, 400.0)
_NOISE_EVERY = 50  # speech frames
_TRANSITION_PRIOR = 20.0  # frames


@dataclass(frozen=True)
class Schedule:
    iterations: int
    growing: int  # the iterations over which the Gaussians reach their number
    realign: Container[int]
    retransform: Container[int] = ()
    share_power: float = 0.25  # a state's share of the Gaussians follows this power of its frames


@dataclass
class Trainer:
    """A model in training, and the speech that it trains on."""

    chunks: list[Chunk]
    workers: Workers
    topology: Topology
    tree: ContextTree
    gmm: Gmm
    variance_prior: float = 10.0
    acoustic_scale: float = 1.0
    log_likelihood: float = 0.0  # a frame, in the last iteration

    def start_from_alignment(self, tree: ContextTree) -> None:
        """Tie the aligned frames with `tree`, and give each state one Gaussian."""

        def moments(chunk: Chunk) -> Floats:
            chunk.tie_states(tree)
            frames = np.flatnonzero(chunk.states >= 0)
            return sum_moments(chunk.features, frames, chunk.states[frames], np.ones(len(frames)), tree.states)

        self._require_alignment()
        self.tree, self.gmm = tree, single_gaussians(self.workers.sum(moments, self.chunks))
        self._reestimate_transitions()

    def realign(self, beams: tuple[float, ...] = TRAINING_BEAMS) -> None:
        scorer = GmmScorer(self.gmm)

        def realign(chunk: Chunk) -> None:
            chunk.realign(
                self.topology,
                self.tree,
                lambda frames: Scaled(scorer.prepare(chunk.features[frames]), self.acoustic_scale),
                beams,
            )

        self.workers.each(realign, self.chunks)
        self._require_alignment()

    def train(self, schedule: Schedule, gaussians: int, retransform: Callable[[], object] = lambda: None) -> None:
        rng, first = np.random.default_rng(0), len(self.gmm.weights)
        for i in range(1, schedule.iterations + 1):
            if i in schedule.realign:
                self.realign()
            if i in schedule.retransform:
                retransform()
            stats = self.workers.sum(self.gather, self.chunks)
            state_counts = self.gmm.sum_by_state(stats.counts)
            self.gmm = reestimate(self.gmm, stats, self.variance_prior)
            self.log_likelihood = stats.log_likelihood / stats.counts.sum()
            if i < schedule.iterations - 1:
                size = first + (gaussians - first) * min(i, schedule.growing) // schedule.growing
                self.gmm = grow(self.gmm, state_counts, size, rng, schedule.share_power)
        self._reestimate_transitions()

    def gather(self, chunk: Chunk, remade: Callable[[Chunk], None] = lambda chunk: None) -> GmmStats:
        """`remade` may replace the features, between sharing out the frames and summing them."""
        posteriors = gaussian_posteriors(self.gmm, chunk.features, self.training_states(chunk))
        remade(chunk)
        return GmmStats.gather(self.gmm, chunk.features, posteriors)

    def training_states(self, chunk: Chunk) -> Ints:
        """The noise phone must absorb any unknown word, so it also trains on a thin sample of all speech."""
        states = chunk.states.copy()
        states[chunk.speech_states(_NOISE_EVERY) >= 0] = ~self.tree.roots[NOISE, 0]
        return states

    def _require_alignment(self) -> None:
        if not any(chunk.speech().any() for chunk in self.chunks):
            raise VoicefitError("no utterance aligns with its transcript.\nCheck that they belong together.")

    def _reestimate_transitions(self) -> None:
        counts = _TRANSITION_PRIOR * self.topology.transitions.astype(np.float64)
        for chunk in self.chunks:
            aligned = chunk.contexts[:, PHONE] >= 0
            phones, states = chunk.contexts[aligned, PHONE], chunk.contexts[aligned, HMM_STATE]
            following = np.append(states[1:], 0)
            np.add.at(counts, (phones, states, states), chunk.lengths[aligned] - 1)
            np.add.at(counts, (phones, states, np.where(following == 0, -1, following)), 1)
        transitions = counts / np.maximum(counts.sum(axis=2, keepdims=True), 1e-10)
        transitions[counts > 0] = np.maximum(transitions[counts > 0], 0.01)
        self.topology = replace(self.topology, transitions=transitions.astype(np.float32))
