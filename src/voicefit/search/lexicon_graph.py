"""The phone graph of a whole lexicon: a prefix tree, with every cross-word context, that loops back on itself.

Pronunciations are sorted, so those that a row can still become are a range of leaves. A word is told apart just before
its last phone. That phone, which fans out over every right context, is therefore shared by all words that end alike.
"""

from array import array
from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import groupby

import numpy as np

from voicefit.acoustic.context import LEFT, PHONE, POSITION, RIGHT
from voicefit.acoustic.topology import ALONE, FIRST, INSIDE, LAST, SILENCE
from voicefit.base.arrays import Ints
from voicefit.search.state_graph import EXIT, NO_PHONE, SLOT, TARGET

START = 0  # the slot where paths start
# The columns after TARGET: the range of leaves; the leaf told apart on leaving; whether a word or pause ends; and how
# many phones of an unfinished word have been said.
LOW, HIGH, LEAF, ENDS, SAID = range(6, 11)
NO_LEAF, PAUSE = -1, -2

Way = tuple[int, int, int]  # (phone, slot, leaf)


def lexicon_table(leaves: Sequence[tuple[int, ...]], open_ends: bool = False) -> Ints:
    """`leaves` holds the phones of each pronunciation, in sorted order.

    With `open_ends`, audio that starts or stops in a word may have been cut from speech, and so have any context there.
    """
    return _Builder(leaves).table(open_ends)


class _Builder:
    def __init__(self, leaves: Sequence[tuple[int, ...]]) -> None:
        self.leaves = leaves
        self.slots: dict[Hashable, int] = {"start": START, "pause": START + 1}
        self.tails: dict[tuple[int, int, int], int] = {}  # (left, phone, position) to slot
        self.rows = array("i")

    def slot(self, key: Hashable) -> int:
        return self.slots.setdefault(key, len(self.slots))

    def tail(self, left: int, phone: int, position: int) -> int:
        slot = self.tails[left, phone, position] = self.slot((left, phone, position))
        return slot

    def table(self, open_ends: bool) -> Ints:
        lefts = sorted({SILENCE, *(phones[-1] for phones in self.leaves)})
        starts: dict[int, list[Way]] = defaultdict(list)  # the ways into a word, by the phone before it
        for phone, alone, longer in self.branches(range(len(self.leaves)), 0):
            onward = self.onward(longer, 1)
            for left in lefts:
                starts[left] += [(phone, self.tail(left, phone, ALONE), leaf) for leaf in alone]
                if longer:
                    starts[left].append((phone, self.inner((left, phone), left, phone, 1, onward), NO_LEAF))
        pause, finish = (SILENCE, self.slots["pause"], PAUSE), (SILENCE, EXIT, NO_LEAF)
        blocks = [np.array(self.rows).reshape(-1, SAID + 1)]
        outside = lefts if open_ends else [SILENCE]
        first = [step for left in outside for step in starts[left]]
        blocks.append(self.between_words(START, SILENCE, NO_PHONE, ALONE, np.array([*first, pause])))
        blocks.append(self.between_words(pause[1], SILENCE, SILENCE, ALONE, np.array([*starts[SILENCE], finish])))
        after = {left: np.array([*starts[left], pause, *((r, EXIT, NO_LEAF) for r in outside)]) for left in lefts}
        for (left, phone, position), slot in self.tails.items():
            blocks.append(self.between_words(slot, left, phone, position, after[phone]))
        return np.concatenate(blocks)

    def branches(self, span: range, depth: int) -> list[tuple[int, range, range]]:
        """Split leaves by their phone at `depth`: (the phone, the leaves that end with it, those that go on)."""
        found, low = [], span.start
        for phone, group in groupby(self.leaves[span.start : span.stop], lambda phones: phones[depth]):
            lengths = list(map(len, group))
            middle, high = low + lengths.count(depth + 1), low + len(lengths)
            found.append((phone, range(low, middle), range(middle, high)))
            low = high
        return found

    def onward(self, span: range, depth: int) -> list[tuple[Way, range]]:
        """Build the tree under leaves that share `depth` phones, and return the ways into it."""
        steps: list[tuple[Way, range]] = []
        for phone, ending, longer in self.branches(span, depth):
            left = self.leaves[span.start][depth - 1]
            steps += [((phone, self.tail(left, phone, LAST), leaf), range(leaf, leaf + 1)) for leaf in ending]
            if longer:
                slot = self.inner((longer, depth), left, phone, depth + 1, self.onward(longer, depth + 1))
                steps.append(((phone, slot, NO_LEAF), longer))
        return steps

    def inner(self, key: Hashable, left: int, phone: int, said: int, onward: list[tuple[Way, range]]) -> int:
        slot, position = self.slot(key), FIRST if said == 1 else INSIDE
        for (right, target, leaf), span in onward:
            self.rows.extend((left, phone, right, position, slot, target, span.start, span.stop, leaf, False, said))
        return slot

    @staticmethod
    def between_words(slot: int, left: int, phone: int, position: int, steps: Ints) -> Ints:
        rows = np.zeros((len(steps), SAID + 1), np.int32)
        rows[:, [LEFT, PHONE, POSITION, SLOT, ENDS]] = left, phone, position, slot, slot != START
        rows[:, [RIGHT, TARGET, LEAF]] = steps
        return rows
