"""Tying triphone states with decision trees (Young, Odell and Woodland 1994), from questions found in the data."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from voicefit.acoustic.context import HMM_STATE, LEFT, PHONE, POSITION, RIGHT, ContextTree, monophone_tree
from voicefit.acoustic.statistics import mean_and_variance, sum_moments
from voicefit.acoustic.topology import ALONE, FIRST, LAST, NOISE, POSITIONS, SILENCE, Topology
from voicefit.base.arrays import Flags, Floats, Ints, group_offsets
from voicefit.training.chunks import Chunk
from voicefit.training.sparse_sums import SparseSums
from voicefit.training.split_kernel import best_question, fits
from voicefit.training.viterbi import Trainer

_VARIANCE_FLOOR = 0.01  # of the variance of all frames
_CODE_ORDER = [PHONE, HMM_STATE, LEFT, RIGHT, POSITION]
_POSITION_QUESTIONS = ([0], [FIRST], [LAST], [ALONE], [FIRST, ALONE], [LAST, ALONE])


@dataclass(frozen=True)
class _Split:
    gain: float
    column: int
    answers: Flags
    rows: Ints  # the contexts to be split


def retie(trainer: Trainer, states: int) -> None:
    seen = trainer.sum(partial(context_moments, trainer.topology), 8)
    trainer.start_from_alignment(grow_tree(seen, trainer.topology, states))


def grow_tree(seen: SparseSums, topology: Topology, states: int) -> ContextTree:
    """Make the best split anywhere until there are `states` leaves; then merge those nearer than the last split."""
    contexts = np.column_stack(np.unravel_index(seen.keys, _code_shape(topology)))[:, np.argsort(_CODE_ORDER)]
    splitter = _Splitter(contexts, seen.sums, topology)
    start = monophone_tree(topology)
    roots, leaves = start.roots.copy(), start.states
    columns: list[int] = []
    answers: list[Flags] = []
    children: list[Ints] = []
    held: dict[int, Ints] = {}
    gain = 0.0
    waiting: list[tuple[float, int, _Split, Ints, int]] = []

    def consider(rows: Ints, references: Ints, place: int) -> None:
        """`references[place]` is a leaf that holds these contexts."""
        held[~int(references[place])] = rows
        if split := splitter.best_split(rows):
            heapq.heappush(waiting, (-split.gain, int(references[place]), split, references, place))

    root_of = splitter.contexts[:, PHONE] * topology.width + splitter.contexts[:, HMM_STATE]
    for root, (first, stop) in enumerate(pairwise(group_offsets(root_of, roots.size))):
        if first < stop:
            consider(np.arange(first, stop), roots.reshape(-1), root)
    while waiting and leaves < states:
        _, leaf, split, references, place = heapq.heappop(waiting)
        references[place], gain = len(columns), split.gain
        columns.append(split.column)
        answers.append(split.answers)
        children.append(np.array([leaf, ~leaves], np.int32))
        leaves += 1
        yes = split.answers[splitter.contexts[split.rows, split.column]]
        consider(split.rows[~yes], children[-1], 0)
        consider(split.rows[yes], children[-1], 1)
    most_loss = (1 - 1e-6) * gain if waiting else 0.0  # or rounding would decide whether the last split is undone
    state_of = splitter.merge_leaves(held, leaves, most_loss)
    references = np.array(children, np.int32).reshape(-1, 2)
    for part in (roots, references):
        part[part < 0] = ~state_of[~part[part < 0]]
    return ContextTree(
        roots,
        np.array(columns, np.int32),
        np.array(answers, bool).reshape(-1, start.answers.shape[1]),
        references,
    )


def _code_shape(topology: Topology) -> tuple[int, ...]:
    phones = len(topology.phones)
    return phones, topology.width, phones, phones, POSITIONS


def context_moments(topology: Topology, chunk: Chunk) -> SparseSums:
    """Each context that was seen, sorted by phone and HMM state, with its sums of (x, x², 1)."""
    codes = np.ravel_multi_index(chunk.contexts[:, _CODE_ORDER].T, _code_shape(topology), mode="clip")
    seen, numbers = np.unique(np.where(chunk.contexts[:, PHONE] < 0, -1, codes), return_inverse=True)
    groups = np.repeat(numbers, chunk.lengths)
    moments = sum_moments(chunk.features, np.arange(len(groups)), groups, np.ones(len(groups)), len(seen))
    return SparseSums(seen[seen >= 0], moments[seen >= 0])


class _Splitter:
    def __init__(self, contexts: Ints, moments: Floats, topology: Topology) -> None:
        self.contexts, self.moments = np.asfortranarray(contexts), moments  # a question reads one column
        self.floor = _VARIANCE_FLOOR * np.maximum(mean_and_variance(moments.sum(axis=0))[1], 0) + 1e-10
        self.values = max(len(topology.phones), POSITIONS)
        pooled = np.zeros((self.values, 3, moments.shape[1]))
        speech = contexts[:, PHONE] > NOISE
        np.add.at(pooled, (contexts[speech, PHONE], contexts[speech, HMM_STATE]), moments[speech])
        pooled[SILENCE] = pooled[NOISE] = moments[~speech].sum(axis=0) / 6
        # A neighbour acts through its nearer edge, so that edge gets a clustering of its own.
        whole = self._cluster(pooled)
        questions = {
            LEFT: whole + self._cluster(pooled[:, 2:]),
            RIGHT: whole + self._cluster(pooled[:, :1]),
            POSITION: [np.isin(np.arange(self.values), positions) for positions in _POSITION_QUESTIONS],
        }
        self.questions = {column: np.unique(sets, axis=0) for column, sets in questions.items()}

    def _fit(self, moments: Floats) -> Floats:
        rows = np.ascontiguousarray(moments).reshape(-1, moments.shape[-1])
        return fits(rows, self.floor).reshape(moments.shape[:-1])

    def _cluster(self, moments: Floats) -> list[Flags]:
        """Every set of phones that is met while merging the closest pairs is a question."""

        def loss(many: Floats, one: Floats) -> Floats:
            # Evening out the counts keeps rare phones from being lumped together merely for being rare.
            return self._loss(*(part / np.sqrt(np.maximum(part[..., -1:], 1)) for part in (many, one))).sum(axis=1)

        sets = list(np.eye(self.values, dtype=bool))
        questions = list(sets)
        for i, j, _ in _agglomerate(moments, loss):
            sets[i] = sets[i] | sets[j]
            questions.append(sets[i])
        return questions

    def merge_leaves(self, held: dict[int, Ints], leaves: int, most_loss: float) -> Ints:
        """The tied state of each leaf. Leaves under one root merge while that loses less than `most_loss`."""
        merged, by_root = np.arange(leaves), defaultdict(list)
        for leaf, rows in held.items():
            by_root[*self.contexts[rows[0], [PHONE, HMM_STATE]]].append(leaf)
        for group in by_root.values():
            moments = np.array([self.moments[held[leaf]].sum(axis=0) for leaf in group])
            for i, j, loss in _agglomerate(moments, self._loss):
                if loss >= most_loss:
                    break
                merged[merged == group[j]] = group[i]
        return np.unique(merged, return_inverse=True)[1]

    def _loss(self, many: Floats, one: Floats) -> Floats:
        """What pooling `one` with each of `many` costs in log-likelihood."""
        return self._fit(many) + self._fit(one) - self._fit(many + one)

    def best_split(self, rows: Ints) -> _Split | None:
        if len(rows) < 2 or self.contexts[rows[0], PHONE] <= NOISE:
            return None
        best = None
        for column, questions in self.questions.items():
            gain, chosen = best_question(self.moments, rows, self.contexts[:, column], questions, self.floor)
            if gain > (best.gain if best else 0):
                best = _Split(gain, column, questions[chosen], rows)
        return best


def _agglomerate(moments: Floats, loss: Callable[[Floats, Floats], Floats]) -> Iterator[tuple[int, int, float]]:
    """Merge the cheapest pair until one is left. Yields (the row kept, the row merged into it, the loss)."""
    moments, alive = moments.copy(), np.ones(len(moments), bool)

    def losses(i: int) -> Floats:
        return np.where(alive & (np.arange(len(alive)) != i), loss(moments, moments[i]), np.inf)

    table = np.array([losses(i) for i in range(len(alive))])
    for _ in range(len(alive) - 1):
        i, j = divmod(int(table.argmin()), len(alive))
        yield i, j, float(table[i, j])
        moments[i], alive[j] = moments[i] + moments[j], False
        table[j] = table[:, j] = np.inf
        table[i] = table[:, i] = losses(i)
