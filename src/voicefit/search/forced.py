"""Aligning one utterance with its transcript, under any number of scorers."""

from itertools import groupby, pairwise

import numpy as np

from voicefit.acoustic.context import PHONE
from voicefit.acoustic.scorer import Scorer
from voicefit.acoustic.topology import NOISE
from voicefit.base.arrays import Flags, Ints, run_starts
from voicefit.base.errors import VoicefitError
from voicefit.language.lexicon import SpokenWord
from voicefit.model.model import Model
from voicefit.model.speech import Speech
from voicefit.search.aligner import BEAMS, Path, align
from voicefit.search.results import Phone, Result, Word
from voicefit.search.state_graph import SLOT, expand
from voicefit.search.transcript_graph import PAUSE, TranscriptGraph, readings


class TranscribedSpeech:
    def __init__(self, model: Model, speech: Speech, words: list[SpokenWord] | None = None) -> None:
        """`words` stand in for the transcript's."""
        self.name, self.seconds, self._framing = speech.name, speech.seconds, model.front_end.framing
        self.source, self.words = speech, words or model.lexicon.spell_out(speech.text or "")
        self.features = speech.features.astype(np.float32, copy=False)
        if not self.words:
            raise VoicefitError(f"the transcript of {self.name} has no words.")
        if sum(min(map(len, readings(word, model.topology))) for word in self.words) * 2 > len(self.features):
            raise VoicefitError(
                f"{self.name} has {self.seconds:.1f} s of audio for {len(self.words)} words, too short to hold them.\n"
                "Check that the transcript belongs to this recording."
            )
        self._phones = TranscriptGraph([self.words], model.topology)
        self._graph = expand(self._phones.table, model.topology, model.context)

    def align(self, scorer: Scorer, beams: tuple[float, ...] = BEAMS) -> Path:
        path = align(self._graph, self._phones.starts[0], scorer.prepare(self.features), beams)
        if path is None:
            raise VoicefitError(
                f"{self.name} does not align with its {len(self.words)} words.\n"
                "Check that the transcript belongs to this recording."
            )
        return path

    def states(self, path: Path) -> Ints:
        return self._graph.nodes["state"][path.nodes]

    def is_speech(self, path: Path) -> Flags:
        """The frames of known words."""
        return self._phones.table[self._graph.rows[path.nodes], PHONE] > NOISE

    def word_cuts(self, path: Path) -> Ints:
        """(words + 1,) frames that part the words, in the middle of any pause."""
        numbers = np.array(self._phones.words)[self._phones.table[self._graph.rows[path.nodes], SLOT]]
        spoken = np.flatnonzero(numbers != PAUSE)
        firsts = run_starts(numbers[spoken])[1:]
        return np.concatenate([[0], (spoken[firsts - 1] + 1 + spoken[firsts]) // 2, [len(numbers)]])

    def result(self, path: Path) -> Result:
        slots = self._phones.table[self._graph.rows[path.nodes], SLOT]
        starts = run_starts(slots)
        times = [self._framing.boundary(t, len(slots), self.seconds) for t in np.append(starts, len(slots)).tolist()]
        spans = zip(slots[starts].tolist(), pairwise(times), strict=True)
        words = []
        for number, group in groupby(spans, lambda span: self._phones.words[span[0]]):
            if number != PAUSE:
                phones = tuple(Phone(self._phones.labels[slot], *span) for slot, span in group)
                words.append(Word(self.words[number].spelling, phones[0].start, phones[-1].end, phones=phones))
        return Result(tuple(words), self.seconds)
