"""The map from a phone in context to a tied state."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voicefit.acoustic.topology import NOISE, POSITIONS, Topology
from voicefit.base.arrays import Flags, Ints, are_indices, offsets_of
from voicefit.base.errors import require

# The columns of a context.
LEFT, PHONE, RIGHT, POSITION, HMM_STATE = range(5)


@dataclass(frozen=True, eq=False)
class ContextTree:
    """Decision trees. A reference `r` is the question numbered `r` or, if negative, the tied state `~r`."""

    roots: Ints  # (phones, HMM states) references
    columns: Ints  # (questions,) the part of the context asked about
    answers: Flags  # (questions, values)
    children: Ints  # (questions, 2) references, for no and for yes
    families: Ints | None = None  # (phones,) if phones share states, the first of those that each shares with

    def __post_init__(self) -> None:
        count = len(self.columns)
        require(
            self.roots.ndim == 2
            and self.columns.ndim == 1
            and self.children.shape == (count, 2)
            and self.answers.shape == (count, max(len(self.roots), POSITIONS))
            and self.answers.dtype == bool
            and are_indices(self.columns, HMM_STATE)
            and are_indices(self.roots, count, -(1 << 30))
            and are_indices(self.children, count, -(1 << 30))
            and ((self.children < 0) | (self.children > np.arange(count)[:, None])).all(),
            "bad context tree",
        )
        kin = self.families
        require(kin is None or (kin.shape == self.shape[:1] and are_indices(kin, len(kin))), "bad phone families")

    @property
    def shape(self) -> tuple[int, ...]:
        """(phones, HMM states)."""
        return self.roots.shape

    def family_of(self, phones: Ints) -> Ints:
        return phones if self.families is None else self.families[phones]

    @cached_property
    def states(self) -> int:
        return -int(min(self.roots.min(), self.children.min(initial=0)))

    def states_of(self, contexts: Ints) -> Ints:
        """The tied state of each row of `contexts`, (count, 5)."""
        from voicefit.acoustic.tree_kernel import leaves_of  # only now, as it imports Numba

        starts = self.roots[contexts[:, PHONE], contexts[:, HMM_STATE]]
        return leaves_of(starts, np.ascontiguousarray(contexts, np.int32), self.columns, self.answers, self.children)

    def phones_of_states(self) -> Ints:
        """The phone that each tied state belongs to, or the first of its family."""
        return self.state_roots // self.roots.shape[1]

    @cached_property
    def state_roots(self) -> Ints:
        """The HMM state that each tied state belongs to, numbered through all the phones."""
        roots = np.zeros(self.states, np.int64)
        at, owner = self.roots.ravel(), np.arange(self.roots.size)
        while len(at):
            roots[~at[at < 0]] = owner[at < 0]
            at, owner = self.children[at[at >= 0]].ravel(), np.repeat(owner[at >= 0], 2)
        return self.family_of(roots // self.shape[1]) * self.shape[1] + roots % self.shape[1]


@dataclass(frozen=True, eq=False)
class ContextTable:
    """The same map, listed in full. No two phones share a state."""

    table: Ints  # with an axis for each column of a context

    def __post_init__(self) -> None:
        shaped = self.table.ndim == 5 and self.table.shape[:4] == (*[len(self.table)] * 3, POSITIONS)
        require(shaped and self.table.size and are_indices(self.table, self.table.size), "bad context table")

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.table), self.table.shape[-1]

    @cached_property
    def states(self) -> int:
        return int(self.table.max()) + 1

    def family_of(self, phones: Ints) -> Ints:
        return phones

    def states_of(self, contexts: Ints) -> Ints:
        return self.table[tuple(contexts.T)].astype(np.int32)

    def phones_of_states(self) -> Ints:
        return self.state_roots // self.shape[1]

    @cached_property
    def state_roots(self) -> Ints:
        roots = np.zeros(self.states, np.int64)
        roots[self.table] = np.arange(math.prod(self.shape)).reshape(1, -1, 1, 1, self.shape[1])
        return roots


Context = ContextTree | ContextTable


def monophone_tree(topology: Topology) -> ContextTree:
    """One tied state for each HMM state, except that noise has one in all."""
    counts = topology.lengths.copy()
    counts[NOISE] = 1
    states = offsets_of(counts)[:-1, None] + np.minimum(np.arange(topology.width), counts[:, None] - 1)
    answers = np.zeros((0, max(len(counts), POSITIONS)), bool)
    return ContextTree(~states.astype(np.int32), np.zeros(0, np.int32), answers, np.zeros((0, 2), np.int32))
