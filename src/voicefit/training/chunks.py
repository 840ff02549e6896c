"""A batch of speech at one point of training.

Its features and alignment are functions of a few small things that the trainer holds. A worker keeps the latest on
disk, and makes again any that it lacks. So no memory holds the corpus, no features travel, and nothing is lost with
a worker.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, pairwise

import numpy as np

from voicefit.acoustic.affine import Affine
from voicefit.acoustic.context import LEFT, PHONE, POSITION, RIGHT
from voicefit.acoustic.gmm import Gmm
from voicefit.acoustic.gmm_scorer import GmmScorer
from voicefit.acoustic.scorer import Likelihoods, Scaled
from voicefit.acoustic.selection import Voices, select
from voicefit.acoustic.sgmm import Background, Sgmm
from voicefit.acoustic.sgmm_scorer import SgmmLikelihoods, SgmmScorer
from voicefit.acoustic.topology import ALONE, NOISE, SILENCE
from voicefit.base.archive import digest
from voicefit.base.arrays import Flags, Floats, Ints, Records, offsets_of
from voicefit.features.front_end import Step, apply_steps
from voicefit.language.pronouncing import SpokenWord, spell_out
from voicefit.search.aligner import align
from voicefit.search.state_graph import NO_PHONE, SLOT, expand
from voicefit.search.transcript_graph import TranscriptGraph
from voicefit.training.examples import Batch, cepstra_of
from voicefit.training.runs import even_runs, path_runs
from voicefit.training.setting import Setting, Voicing

_FEWEST_SPEAKER_FRAMES = 1000  # to estimate a transform from
_BEAMS = (100.0, 400.0)


@dataclass(frozen=True, eq=False)
class Chunk:
    """Utterances laid end to end. It lives for one task, and its arrays with it.

    The alignment is a list of runs, each a stay in one HMM state. An utterance that did not align is one run whose
    phone is -1.
    """

    batch: Batch
    setting: Setting
    voicing: Voicing
    aligned_as: Voicing

    def kept(self, slot: str, source: object, make: Callable[[], Records]) -> Records:
        return self.setting.scratch.array(f"{self.batch.name}-{slot}", digest(source), make)

    @property
    def turns(self) -> int:
        return len(self.setting.view.sources)

    def made_by(self, steps: tuple[Step, ...]) -> Floats:
        features, *others = (
            np.concatenate([apply_steps(steps, each) for each in cepstra_of(self.batch.examples, source)])
            for source in self.setting.view.sources
        )
        for turn, warped in enumerate(others, 1):
            features[turn :: self.turns] = warped[turn :: self.turns]
        return features

    @cached_property
    def plain(self) -> Floats:
        """Before the rotation or any speaker's transform."""
        return self.kept("plain", self.setting.view.key, lambda: self.made_by(self.setting.view.steps))

    @cached_property
    def features_key(self) -> str:
        return digest((self.setting.view.key, self.setting.view.rotation, self.voicing.transforms))

    @cached_property
    def features(self) -> Floats:
        rotation, transforms = self.setting.view.rotation, self.voicing.transforms

        def moved() -> Floats:
            features = rotation(self.plain) if rotation else self.plain.copy()
            for frames, matrix in zip(self.voices(), transforms, strict=False):
                if matrix is not None:
                    features[frames] = Affine(matrix)(features[frames])
            return features

        return self.kept("moved", self.features_key, moved) if rotation or transforms else self.plain

    def voices(self) -> list[slice]:
        """The frames of each speaker under each warp."""
        counts = [len(list(group)) for _, group in groupby(e.utterance.speaker for e in self.batch.examples)]
        spans = pairwise(self.batch.bounds[offsets_of(counts)].tolist())
        return [slice(first + turn, stop, self.turns) for first, stop in spans for turn in range(self.turns)]

    def speaker_samples(self, most: int) -> Iterator[Ints | None]:
        """For each voice, `most` or fewer of its frames of speech; None if it has too few."""
        for frames in self.voices():
            spoken = frames.start + frames.step * np.flatnonzero(self.speech[frames])
            yield spoken[:: 1 + len(spoken) // most] if len(spoken) * frames.step >= _FEWEST_SPEAKER_FRAMES else None

    def selection(self, background: Background) -> Ints:
        return self.kept("selection", (self.features_key, background), lambda: select(background, self.features))

    def shifted_voices(self, sgmm: Sgmm) -> Voices:
        voices, numbers = self.voices(), np.empty(self.batch.bounds[-1], np.int32)
        for number, frames in enumerate(voices):
            numbers[frames] = number
        vectors = [None] * len(voices) if self.voicing.vectors is None else self.voicing.vectors
        return Voices(numbers, np.array([sgmm.subspace.shifts(vector) for vector in vectors]))

    @cached_property
    def words(self) -> list[list[SpokenWord]]:
        return [spell_out(self.setting.lexicon, example.text, guess=False) for example in self.batch.examples]

    @cached_property
    def alignment_key(self) -> str:
        return digest((self.setting.aligner.key, self.aligned_as))

    @cached_property
    def _runs(self) -> Ints:
        return self.kept("runs", self.alignment_key, self._aligned)

    @property
    def contexts(self) -> Ints:
        """(runs, 5)."""
        return self._runs[:, :-1]

    @property
    def lengths(self) -> Ints:
        return self._runs[:, -1]

    @cached_property
    def states(self) -> Ints:
        """(frames,) -1 where not aligned."""

        def tied() -> Ints:
            states = np.where(self.contexts[:, PHONE] < 0, -1, self.setting.tree.states_of(self.contexts))
            return np.repeat(states.astype(np.int32), self.lengths)

        return self.kept("states", (self.alignment_key, self.setting.tree_key), tied)

    @cached_property
    def speech(self) -> Flags:
        return np.repeat(self.contexts[:, PHONE] > NOISE, self.lengths)

    def speech_states(self, every: int = 1) -> Ints:
        """The state of every so many speech frames, and -1 elsewhere."""
        states = np.full(len(self.states), -1, np.int32)
        chosen = np.flatnonzero(self.speech)[::every]
        states[chosen] = self.states[chosen]
        return states

    def unaligned(self) -> list[str]:
        starts = self.states[self.batch.bounds[:-1]]
        return [e.utterance.name for e, state in zip(self.batch.examples, starts, strict=True) if state < 0]

    def _aligned(self) -> Ints:
        aligner = self.setting.aligner
        then = Chunk(self.batch, replace(self.setting, view=aligner.view), self.aligned_as, self.aligned_as)
        if aligner.acoustic:
            found = then._searched(aligner.acoustic)
        else:
            spoken = zip(self.words, cepstra_of(self.batch.examples, aligner.view.sources[0]), strict=True)
            found = (even_runs(words, cepstra, aligner.topology) for words, cepstra in spoken)
        pairs = zip(found, self.batch.examples, strict=True)
        runs = np.concatenate([[[-1] * 5 + [e.frames]] if own is None else own for own, e in pairs], dtype=np.int32)
        fixed = np.isin(runs[:, PHONE], (SILENCE, NOISE))
        runs[fixed, LEFT] = runs[fixed, RIGHT] = SILENCE
        runs[fixed, POSITION] = ALONE
        return runs

    def _searched(self, acoustic: Gmm | Sgmm) -> Iterator[Ints | None]:
        aligner, prepare = self.setting.aligner, self._preparer(acoustic)
        table = self.kept("phones", (), lambda: TranscriptGraph(self.words, aligner.topology).table)
        graph, starts = (
            expand(table, aligner.topology, aligner.tree),
            np.unique(table[table[:, PHONE] == NO_PHONE, SLOT]),
        )
        for start, (first, stop) in zip(starts.tolist(), pairwise(self.batch.bounds), strict=True):
            path = align(graph, start, Scaled(prepare(slice(first, stop)), aligner.scale), _BEAMS)
            yield path_runs(table, graph, path.nodes) if path else None

    def _preparer(self, acoustic: Gmm | Sgmm) -> Callable[[slice], Likelihoods]:
        if isinstance(acoustic, Gmm):
            return lambda frames: GmmScorer(acoustic).prepare(self.features[frames])
        scorer, voices, selection = (
            SgmmScorer(acoustic),
            self.shifted_voices(acoustic),
            self.selection(acoustic.background),
        )
        return lambda frames: SgmmLikelihoods(scorer, voices[frames], self.features[frames], selection[frames])
