"""The map from a phone in context to a tied state."""

from dataclasses import dataclass

import numpy as np

from voicefit.acoustic.topology import NOISE, Topology
from voicefit.base.arrays import Flags, Ints, are_indices, offsets_of
from voicefit.base.errors import require

# The columns of a context.
LEFT, PHONE, RIGHT, POSITION, HMM_STATE = range(5)
# The positions of a phone in its word.
INSIDE, FIRST, LAST, ALONE = range(4)
POSITIONS = 4


def position_in(index: int, length: int) -> int:
    return FIRST * (index == 0) + LAST * (index == length - 1)


@dataclass(frozen=True, eq=False)
class ContextTree:
    """Decision trees. A reference `r` is the question numbered `r` or, if negative, the tied state `~r`."""

    roots: Ints  # (phones, HMM states) references
    columns: Ints  # (questions,) the part of the context asked about
    answers: Flags  # (questions, values)
    children: Ints  # (questions, 2) references, for no and for yes

    def __post_init__(self) -> None:
        count = len(self.columns)
        require(
            self.roots.ndim == 2
            and self.children.shape == (count, 2)
            and self.answers.shape == (count, max(len(self.roots), POSITIONS))
            and self.answers.dtype == bool
            and are_indices(self.columns, HMM_STATE)
            and are_indices(self.roots, count, -(1 << 30))
            and are_indices(self.children, count, -(1 << 30))
            and ((self.children < 0) | (self.children > np.arange(count)[:, None])).all(),
            "bad context tree",
        )

    @property
    def states(self) -> int:
        return -int(min(self.roots.min(), self.children.min(initial=0)))

    def states_of(self, contexts: Ints) -> Ints:
        """The tied state of each row of `contexts`, (count, 5)."""
        at = self.roots[contexts[:, PHONE], contexts[:, HMM_STATE]]
        asking = np.flatnonzero(at >= 0)
        while len(asking):
            question = at[asking]
            answer = self.answers[question, contexts[asking, self.columns[question]]]
            at[asking] = reached = self.children[question, answer.view(np.int8)]
            asking = asking[reached >= 0]
        return ~at

    def phones_of_states(self) -> Ints:
        """The phone that each tied state belongs to."""
        return self.roots_of_states() // self.roots.shape[1]

    def roots_of_states(self) -> Ints:
        """The HMM state that each tied state belongs to, numbered through all the phones."""
        roots = np.zeros(self.states, np.int64)
        at, owner = self.roots.ravel(), np.arange(self.roots.size)
        while len(at):
            roots[~at[at < 0]] = owner[at < 0]
            at, owner = self.children[at[at >= 0]].ravel(), np.repeat(owner[at >= 0], 2)
        return roots


def monophone_tree(topology: Topology) -> ContextTree:
    """One tied state for each HMM state, except that noise has one in all."""
    counts = topology.lengths.copy()
    counts[NOISE] = 1
    states = offsets_of(counts)[:-1, None] + np.minimum(np.arange(topology.width), counts[:, None] - 1)
    answers = np.zeros((0, max(len(counts), POSITIONS)), bool)
    return ContextTree(~states.astype(np.int32), np.zeros(0, np.int32), answers, np.zeros((0, 2), np.int32))
