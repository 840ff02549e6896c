"""The training speech, in fixed chunks that a worker handles whole."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import groupby, pairwise

import numpy as np

from voicefit.acoustic.context import HMM_STATE, LEFT, PHONE, POSITION, RIGHT, ContextTree
from voicefit.acoustic.scorer import Likelihoods
from voicefit.acoustic.topology import ALONE, NOISE, SILENCE, Topology
from voicefit.base.arrays import Flags, Floats, Ints, offsets_of, run_starts
from voicefit.features.front_end import Step, apply_steps
from voicefit.search.aligner import align
from voicefit.search.state_graph import StateGraph, expand
from voicefit.search.transcript_graph import TranscriptGraph
from voicefit.training.examples import Example

_CHUNK_FRAMES = 100_000
_FEWEST_SPEAKER_FRAMES = 1000  # to estimate a transform from


class Chunk:
    """Utterances laid end to end, with their current features and alignment.

    The alignment is a list of runs, each a stay in one HMM state. An utterance that did not align is one run whose
    phone is -1.
    """

    def __init__(self, examples: list[Example], topology: Topology) -> None:
        self.examples = examples
        self.bounds = offsets_of([len(example.cepstra) for example in examples])
        self.features: Floats = np.zeros((0, 0), np.float32)
        self.contexts: Ints = np.zeros((0, 5), np.int32)  # (runs, 5)
        self.lengths: Ints = np.zeros(0, np.int64)  # (runs,)
        self.states: Ints = np.zeros(0, np.int32)  # (frames,) -1 where not aligned
        self.turns = 1  # successive frames take the cepstra and their warps in turn, this many in all
        self._phones = TranscriptGraph([example.words for example in examples], topology)
        self._graph: StateGraph | None = None
        self._graph_tree: ContextTree | None = None

    def make_features(self, steps: tuple[Step, ...]) -> None:
        """Neighbouring frames are much alike, so warps in turn teach as much as a copy of the speech under each."""
        copies = zip(*((example.cepstra, *example.warped)[: self.turns] for example in self.examples), strict=True)
        self.features, *others = (
            np.concatenate([apply_steps(steps, each.astype(np.float32, copy=False)) for each in copy])
            for copy in copies
        )
        for turn, features in enumerate(others, 1):
            self.features[turn :: self.turns] = features[turn :: self.turns]

    def voices(self) -> list[slice]:
        """The frames of each speaker under each warp."""
        counts = [len(list(group)) for _, group in groupby(example.speaker for example in self.examples)]
        spans = pairwise(self.bounds[offsets_of(counts)].tolist())
        return [slice(first + turn, stop, self.turns) for first, stop in spans for turn in range(self.turns)]

    def speaker_samples(self, most: int) -> Iterator[tuple[slice, Floats, Ints]]:
        """For each voice with enough speech: all their frames, then the features and states of `most` or fewer."""
        speech = self.speech()
        for frames in self.voices():
            spoken = frames.start + frames.step * np.flatnonzero(speech[frames])
            if len(spoken) * frames.step >= _FEWEST_SPEAKER_FRAMES:
                sample = spoken[:: 1 + len(spoken) // most]
                yield frames, self.features[sample], self.states[sample]

    def unaligned(self) -> list[str]:
        return [e.name for e, start in zip(self.examples, self.bounds, strict=False) if self.states[start] < 0]

    def speech(self) -> Flags:
        return np.repeat(self.contexts[:, PHONE] > NOISE, self.lengths)

    def speech_states(self, every: int = 1) -> Ints:
        """The state of every so many speech frames, and -1 elsewhere."""
        states = np.full(len(self.states), -1, np.int32)
        chosen = np.flatnonzero(self.speech())[::every]
        states[chosen] = self.states[chosen]
        return states

    def set_alignment(self, runs: list[tuple[Ints, Ints] | None], tree: ContextTree) -> None:
        """Take the (contexts, lengths) of each utterance."""
        filled = [
            run or (np.full((1, 5), -1), np.array([frames]))
            for run, frames in zip(runs, np.diff(self.bounds), strict=True)
        ]
        self.contexts = np.concatenate([contexts for contexts, _ in filled], dtype=np.int32)
        self.lengths = np.concatenate([lengths for _, lengths in filled])
        fixed = np.isin(self.contexts[:, PHONE], (SILENCE, NOISE))
        self.contexts[fixed, LEFT] = self.contexts[fixed, RIGHT] = SILENCE
        self.contexts[fixed, POSITION] = ALONE
        self.tie_states(tree)

    def tie_states(self, tree: ContextTree) -> None:
        states = np.where(self.contexts[:, PHONE] < 0, -1, tree.states_of(self.contexts))
        self.states = np.repeat(states.astype(np.int32), self.lengths)

    def realign(
        self, topology: Topology, tree: ContextTree, prepare: Callable[[slice], Likelihoods], beams: tuple[float, ...]
    ) -> None:
        """The graph is kept while the tree stays the same, with the transition probabilities that it was made with."""
        if self._graph is None or self._graph_tree is not tree:
            self._graph, self._graph_tree = expand(self._phones.table, topology, tree), tree
        paths = (
            align(self._graph, start, prepare(slice(first, stop)), beams)
            for start, (first, stop) in zip(self._phones.starts, pairwise(self.bounds), strict=True)
        )
        self.set_alignment([self._runs(self._graph, path.nodes) if path else None for path in paths], tree)

    def _runs(self, graph: StateGraph, nodes: Ints) -> tuple[Ints, Ints]:
        starts = run_starts(nodes)
        contexts = self._phones.table[graph.rows[nodes[starts]], :5]
        contexts[:, HMM_STATE] = graph.hmm_states[nodes[starts]]
        # A node may be shared by several right contexts, so take the one that the path went on to.
        entered = contexts[:, HMM_STATE] == 0
        contexts[:, RIGHT] = np.append(contexts[entered, PHONE], SILENCE)[np.cumsum(entered)]
        return contexts, np.diff(starts, append=len(nodes))


def make_chunks(examples: list[Example], topology: Topology) -> list[Chunk]:
    """A speaker stays in one chunk, unless they have enough speech to fill several. Each part then stands alone."""
    speakers = defaultdict(list)
    for example in examples:
        speakers[example.speaker].append(example)
    groups: list[list[Example]] = [[]]
    filled = 0
    for spoken in speakers.values():
        totals = np.cumsum([len(example.cepstra) for example in spoken])
        parts = (totals - 1) * -(-totals[-1] // _CHUNK_FRAMES) // totals[-1]
        for first, stop in pairwise([*run_starts(parts), len(spoken)]):
            frames = sum(len(example.cepstra) for example in spoken[first:stop])
            if filled and filled + frames > _CHUNK_FRAMES:
                groups.append([])
                filled = 0
            groups[-1] += spoken[first:stop]
            filled += frames
    return [Chunk(group, topology) for group in groups]
