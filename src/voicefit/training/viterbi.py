"""The loop that every stage shares: align, gather statistics, re-estimate, split."""

from collections.abc import Callable, Container, Iterator
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import partial
from itertools import repeat

import numpy as np

from voicefit.acoustic.context import HMM_STATE, PHONE, ContextTree
from voicefit.acoustic.gmm import Gmm
from voicefit.acoustic.posteriors import gaussian_posteriors
from voicefit.acoustic.statistics import GmmStats, sum_moments
from voicefit.acoustic.topology import NOISE, Topology
from voicefit.acoustic.transform_priors import TransformPrior
from voicefit.base.arrays import Floats, Ints
from voicefit.base.cache import Scratch
from voicefit.base.errors import VoicefitError
from voicefit.base.workers import Workers, ticking
from voicefit.language.lexicon import Lexicon
from voicefit.model.model import Acoustic
from voicefit.training.chunks import Chunk
from voicefit.training.examples import Batch
from voicefit.training.mixtures import grow, reestimate, single_gaussians
from voicefit.training.setting import Aligner, Setting, View, Voicing

_NOISE_EVERY = 50  # speech frames
_TRANSITION_PRIOR = 20.0  # frames
_ALIGNING_COST = 7.0


@dataclass(frozen=True)
class Schedule:
    iterations: int
    growing: int  # the iterations over which the Gaussians reach their number
    realign: Container[int]
    retransform: Container[int] = ()
    share_power: float = 0.25  # a state's share of the Gaussians follows this power of its frames


@dataclass
class Trainer:
    """A model in training. The fields before the keywords are all that it takes to resume."""

    view: View
    topology: Topology
    tree: ContextTree
    gmm: Gmm
    aligner: Aligner
    voicings: tuple[Voicing, ...] = ()  # of each batch, once there are any
    aligned_as: tuple[Voicing, ...] = ()
    moves: Floats = field(default_factory=lambda: np.zeros(0))  # the alignment's count of each transition
    variance_prior: float = 10.0
    acoustic_scale: float = 1.0
    log_likelihood: float = 0.0  # a frame, in the stage's last iteration; 0 if it has measured none
    stages_done: int = 0
    plain: Acoustic | None = None  # these four are set as their stages end
    adaptive: Acoustic | None = None
    target: Gmm | None = None  # what speakers' transforms aim at
    prior: TransformPrior | None = None
    _: KW_ONLY
    batches: list[Batch]
    lexicon: Lexicon
    workers: Workers
    scratch: Scratch
    spend: Callable[[float], None] = lambda cost: None  # hears of work done, in passes of statistics over the corpus

    def map[Result](self, work: Callable[[Chunk], Result], cost: float = 1.0) -> list[Result]:
        """`work` may run on another machine, and so must not hold the trainer."""
        return list(ticking(self.workers.map_pinned(work, self._chunks()), self._ticker(cost)))

    def sum[Result](self, work: Callable[[Chunk], Result], cost: float = 1.0) -> Result:
        return self.workers.sum(work, self._chunks(), self._ticker(cost))

    def _ticker(self, cost: float) -> Callable[[], None]:
        return partial(self.spend, cost / len(self.batches))

    def _chunks(self) -> Iterator[Chunk]:
        setting = Setting(self.scratch, self.lexicon, self.view, self.tree, self.aligner)
        for batch, *voicings in zip(self.batches, self.voices(), self.aligned_as or repeat(Voicing()), strict=False):
            yield Chunk(batch, setting, *voicings)

    def voices(self) -> tuple[Voicing, ...]:
        return self.voicings or (Voicing(),) * len(self.batches)

    @property
    def frames(self) -> int:
        return sum(int(batch.bounds[-1]) for batch in self.batches)

    @property
    def speech_frames(self) -> int:
        return int(self.moves[NOISE + 1 :].sum())

    def start_from_alignment(self, tree: ContextTree) -> None:
        """Tie the aligned frames with `tree`, and give each state one Gaussian."""
        self.tree = tree
        self.gmm = single_gaussians(self.sum(_state_moments))
        self._reestimate_transitions()

    def realign(self) -> None:
        self.align_with(self.gmm, self.acoustic_scale)

    def align_with(self, acoustic: Acoustic | None, scale: float = 1.0) -> None:
        self.aligner, self.aligned_as = Aligner(self.view, self.topology, self.tree, acoustic, scale), self.voicings
        self.moves = self.sum(_count_moves, _ALIGNING_COST)
        if not self.speech_frames:
            raise VoicefitError("no utterance aligns with its transcript.\nCheck that they belong together.")

    def train(self, schedule: Schedule, gaussians: int, retransform: Callable[[], object] = lambda: None) -> None:
        rng, first = np.random.default_rng(0), len(self.gmm.weights)
        for i in range(1, schedule.iterations + 1):
            if i in schedule.realign:
                self.realign()
            if i in schedule.retransform:
                retransform()
            stats = self.sum(partial(gather, self.gmm))
            state_counts = self.gmm.sum_by_state(stats.counts)
            self.gmm = reestimate(self.gmm, stats, self.variance_prior)
            self.log_likelihood = float(stats.log_likelihood / stats.counts.sum())
            if i < schedule.iterations - 1:
                size = first + (gaussians - first) * min(i, schedule.growing) // schedule.growing
                self.gmm = grow(self.gmm, state_counts, size, rng, schedule.share_power)
        self._reestimate_transitions()

    def _reestimate_transitions(self) -> None:
        counts = _TRANSITION_PRIOR * self.topology.transitions.astype(np.float64) + self.moves
        transitions = counts / np.maximum(counts.sum(axis=2, keepdims=True), 1e-10)
        transitions[counts > 0] = np.maximum(transitions[counts > 0], 0.01)
        self.topology = replace(self.topology, transitions=transitions.astype(np.float32))


def gather(gmm: Gmm, chunk: Chunk, of_plain: bool = False) -> GmmStats:
    """If `of_plain`, the frames are shared out under their transforms, and summed without them."""
    posteriors = gaussian_posteriors(gmm, chunk.features, training_states(chunk))
    return GmmStats.gather(gmm, chunk.plain if of_plain else chunk.features, posteriors)


def training_states(chunk: Chunk) -> Ints:
    """The noise phone must absorb any unknown word, so it also trains on a thin sample of all speech."""

    def with_noise() -> Ints:
        states = chunk.states.copy()
        states[np.flatnonzero(chunk.speech)[::_NOISE_EVERY]] = ~chunk.setting.tree.roots[NOISE, 0]
        return states

    return chunk.kept("training", (chunk.alignment_key, chunk.setting.tree_key), with_noise)


def _state_moments(chunk: Chunk) -> Floats:
    frames = np.flatnonzero(chunk.states >= 0)
    return sum_moments(chunk.features, frames, chunk.states[frames], np.ones(len(frames)), chunk.setting.tree.states)


def _count_moves(chunk: Chunk) -> Floats:
    counts, aligned = np.zeros(chunk.setting.aligner.topology.transitions.shape), chunk.contexts[:, PHONE] >= 0
    phones, states = chunk.contexts[aligned, PHONE], chunk.contexts[aligned, HMM_STATE]
    following = np.roll(states, -1)
    np.add.at(counts, (phones, states, states), chunk.lengths[aligned] - 1.0)
    np.add.at(counts, (phones, states, np.where(following == 0, -1, following)), 1.0)
    return counts
