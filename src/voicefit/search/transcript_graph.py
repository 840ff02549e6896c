"""The phone graph of transcripts: alternative pronunciations, with an optional pause around each word."""

import math
from collections import defaultdict
from collections.abc import Container, Sequence

import numpy as np

from voicefit.acoustic.topology import ALONE, NOISE, NOISE_LABEL, SILENCE, SILENCE_LABEL, Topology, position_in
from voicefit.language.lexicon import Odds, Pronunciation
from voicefit.language.pronouncing import SpokenWord
from voicefit.search.state_graph import EXIT, NO_PHONE, SLOT, TARGET

PAUSE, ASIDE = -1, -2  # in place of a word's number; an aside is speech that the transcript lacks
_ASIDE_COST, _SKIP_COST = 120.0, 200.0  # in acoustic log-likelihood
_ODDS_WEIGHT = 10.0  # of a lexicon's probabilities, against the sound
_FEWEST_SKIPPED = 3  # words; fewer are more likely to be mumbled than missing

Successors = list[tuple[int, int]]  # (phone, slot)


def readings(word: SpokenWord, topology: Topology) -> dict[tuple[int, ...], Pronunciation]:
    """A word's distinct phone sequences, each with its first labelling. An unknown word is noise."""
    found: dict[tuple[int, ...], Pronunciation] = {}
    for labels in word.pronunciations or [(NOISE_LABEL,)]:
        found.setdefault(topology.phones_of(labels), labels)
    return found


class TranscriptGraph:
    """Several transcripts in one table, so that they are expanded into states together.

    The words numbered in `loose` may go unspoken, and may have asides next to them.
    """

    def __init__(
        self, transcripts: Sequence[Sequence[SpokenWord]], topology: Topology, loose: Container[int] = ()
    ) -> None:
        self.costs: dict[int, float] = {}  # of leaving by a row
        self._loose = loose
        self.labels: list[str] = []  # of each slot
        self.words: list[int] = []  # of each slot: which word of its transcript it is in
        self._rows: list[int] = []
        self._odds: list[tuple[int, int, Odds]] = []  # with a reading's first and last slots
        self.starts = [self._add(words, [readings(word, topology) for word in words]) for words in transcripts]
        self.table = np.array(self._rows, np.int32).reshape(-1, 6)
        self._rows.clear()
        if self._odds:
            self._charge_odds()

    def _charge_odds(self) -> None:
        """A word's first phone pays for its reading and what came before, and its last for what comes after."""
        pauses, entering, leaving = np.array(self.words) < 0, *np.ones((2, len(self.words) + 1, 2))
        for first, last, odds in self._odds:
            entering[first] = odds.reading * odds.after_word, odds.reading * odds.after_pause
            leaving[last] = 2 * max(1 - odds.pause_after, 1e-3), 2 * odds.pause_after
        slots, targets = self.table[:, SLOT], self.table[:, TARGET]
        factors = entering[targets, 1 * pauses[slots]] * leaving[slots, 1 * pauses[targets]]
        for row in np.flatnonzero(factors != 1).tolist():
            self.costs[row] = self.costs.get(row, 0) - _ODDS_WEIGHT * math.log(factors[row])

    def _add(self, spoken: Sequence[SpokenWord], words: list[dict[tuple[int, ...], Pronunciation]]) -> int:
        """Built from the end, since a phone's row names the slot after it."""
        after: dict[int, Successors] = defaultdict(lambda: [(SILENCE, EXIT)])  # by the phone just said
        later: list[int] = []  # the pauses that skipping can reach, nearest first
        for number in reversed(range(len(words))):
            pause = self._pause(number + 1, after[SILENCE], later)
            later = [pause, *later] if number in self._loose else []
            lefts = sorted({SILENCE, *(phones[-1] for phones in (words[number - 1] if number else ()))})
            entries: dict[int, Successors] = {left: [] for left in lefts}
            for phones, labels in words[number].items():
                onward, last, word = [*after[phones[-1]], (SILENCE, pause)], len(self.labels), spoken[number]
                for k in range(len(phones) - 1, 0, -1):
                    slot = self._slot(labels[k], number, phones[k - 1], phones[k], position_in(k, len(phones)), onward)
                    onward = [(phones[k], slot)]
                for left in lefts:
                    slot = self._slot(labels[0], number, left, phones[0], position_in(0, len(phones)), onward)
                    entries[left].append((phones[0], slot))
                    if word.odds:
                        self._odds.append(
                            (slot, last if phones[1:] else slot, word.odds[word.pronunciations.index(labels)])
                        )
            after = entries
        first = [step for step in after[SILENCE] if step[1] != EXIT]
        return self._slot(
            "", PAUSE, SILENCE, NO_PHONE, ALONE, [*first, (SILENCE, self._pause(0, after[SILENCE], later))]
        )

    def _pause(self, before: int, onward: Successors, later: list[int]) -> int:
        """The pause before the word numbered `before`."""
        detours: dict[int, float] = dict.fromkeys(later[_FEWEST_SKIPPED - 1 :], _SKIP_COST)
        if before in self._loose or before - 1 in self._loose:
            back = (SILENCE, len(self.labels) + 1)
            detours[self._slot(NOISE_LABEL, ASIDE, SILENCE, NOISE, ALONE, [*onward, back])] = _ASIDE_COST
        self.costs |= dict(enumerate(detours.values(), len(self._rows) // 6))
        return self._slot(SILENCE_LABEL, PAUSE, SILENCE, SILENCE, ALONE, [*((SILENCE, s) for s in detours), *onward])

    def _slot(self, label: str, word: int, left: int, phone: int, position: int, onward: Successors) -> int:
        slot = len(self.labels)
        self.labels.append(label)
        self.words.append(word)
        for right, target in onward:
            self._rows += (left, phone, right, position, slot, target)
        return slot
