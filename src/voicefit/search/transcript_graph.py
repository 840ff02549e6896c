"""The phone graph of transcripts: alternative pronunciations, with an optional pause around each word."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from voicefit.acoustic.context import ALONE, position_in
from voicefit.acoustic.topology import NOISE_LABEL, SILENCE, SILENCE_LABEL, Topology
from voicefit.language.lexicon import Pronunciation, SpokenWord
from voicefit.search.state_graph import EXIT, NO_PHONE

PAUSE = -1  # in place of a word's number

Successors = list[tuple[int, int]]  # (phone, slot)


def readings(word: SpokenWord, topology: Topology) -> dict[tuple[int, ...], Pronunciation]:
    """A word's distinct phone sequences, each with its first labelling. An unknown word is noise."""
    found: dict[tuple[int, ...], Pronunciation] = {}
    for labels in word.pronunciations or [(NOISE_LABEL,)]:
        found.setdefault(tuple(map(topology.phone_of, labels)), labels)
    return found


class TranscriptGraph:
    """Several transcripts in one table, so that they are expanded into states together."""

    def __init__(self, transcripts: Sequence[Sequence[SpokenWord]], topology: Topology) -> None:
        self.labels: list[str] = []  # of each slot
        self.words: list[int] = []  # of each slot: which word of its transcript it is in
        self._rows: list[int] = []
        self.starts = [self._add([readings(word, topology) for word in words]) for words in transcripts]
        self.table = np.array(self._rows, np.int32).reshape(-1, 6)
        self._rows.clear()

    def _add(self, words: list[dict[tuple[int, ...], Pronunciation]]) -> int:
        """Built from the end, since a phone's row names the slot after it."""
        after: dict[int, Successors] = defaultdict(lambda: [(SILENCE, EXIT)])  # by the phone just said
        for number in reversed(range(len(words))):
            pause = self._pause(after[SILENCE])
            lefts = sorted({SILENCE, *(phones[-1] for phones in (words[number - 1] if number else ()))})
            entries: dict[int, Successors] = {left: [] for left in lefts}
            for phones, labels in words[number].items():
                onward = [*after[phones[-1]], (SILENCE, pause)]
                for k in range(len(phones) - 1, 0, -1):
                    slot = self._slot(labels[k], number, phones[k - 1], phones[k], position_in(k, len(phones)), onward)
                    onward = [(phones[k], slot)]
                for left in lefts:
                    slot = self._slot(labels[0], number, left, phones[0], position_in(0, len(phones)), onward)
                    entries[left].append((phones[0], slot))
            after = entries
        first = [step for step in after[SILENCE] if step[1] != EXIT]
        return self._slot("", PAUSE, SILENCE, NO_PHONE, ALONE, [*first, (SILENCE, self._pause(after[SILENCE]))])

    def _pause(self, onward: Successors) -> int:
        return self._slot(SILENCE_LABEL, PAUSE, SILENCE, SILENCE, ALONE, onward)

    def _slot(self, label: str, word: int, left: int, phone: int, position: int, onward: Successors) -> int:
        slot = len(self.labels)
        self.labels.append(label)
        self.words.append(word)
        for right, target in onward:
            self._rows += (left, phone, right, position, slot, target)
        return slot
