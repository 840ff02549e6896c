"""Acoustic look-ahead: how well each tied state is placed for the frames still to come.

A backward Viterbi pass over a free loop of phones gives that cheaply. The decoder adds it to a token's score when it
prunes, so a path that is about to fit badly is dropped before it branches.
"""

from dataclasses import dataclass

import numpy as np

from voicefit.acoustic.context import PHONE, Context
from voicefit.acoustic.topology import Topology
from voicefit.base.arrays import Floats, Ints, linked
from voicefit.base.kernels import vector_kernel
from voicefit.search.state_graph import StateGraph

_PHONE_COST = 2.5  # stands in for the language model, in its units
_FAR = np.float32(-1e30)


@dataclass(frozen=True)
class PhoneLoop:
    """A place is an HMM state of a phone, in any context."""

    places: Ints  # (tied states,)
    sources: Ints  # (moves,) places, with one past the last standing for the gap between phones
    targets: Ints  # (moves,)
    count: int

    @classmethod
    def of(cls, graph: StateGraph, table: Ints, topology: Topology, context: Context) -> PhoneLoop:
        width, count = topology.width, topology.width * len(topology.phones)
        places = np.full(context.states, count + 1, np.int32)  # a state that the graph never uses leads nowhere
        phones = table[graph.rows, PHONE]
        states, own = (
            graph.nodes["state"][phones >= 0],
            (context.family_of(phones) * width + graph.hmm_states)[phones >= 0],
        )
        merged = linked(own, states, count + 1)  # places that share a state are one, or some would have none
        places[states] = merged[own]
        phone, i, j = np.nonzero(topology.transitions * (1 - np.eye(width, width + 1)))
        firsts = np.arange(0, count, width)
        sources = np.concatenate([np.full(len(firsts), count), phone * width + i])
        targets = np.concatenate([firsts, np.where(j == width, count, phone * width + j)])
        return cls(places, merged[sources], merged[targets], count)

    def foresee(self, scores: Floats, lm_weight: float) -> Floats:
        """(frames, states), each relative to the best state of the next frame."""
        foresight = np.zeros_like(scores)
        cost = np.float32(_PHONE_COST * lm_weight)
        _backward(scores, self.places, self.sources, self.targets, self.count, cost, foresight)
        return foresight


@vector_kernel
def _backward(
    scores: Floats,
    places: Ints,
    sources: Ints,
    targets: Ints,
    gap: int,
    cost: np.float32,
    foresight: Floats,
) -> None:
    future = np.zeros(len(places), np.float32)
    entering, leaving = np.empty(gap + 2, np.float32), np.empty(gap + 2, np.float32)
    for t in range(len(scores) - 1, 0, -1):
        row, before, best = scores[t], foresight[t - 1], _FAR
        for p in range(gap + 2):
            entering[p] = leaving[p] = _FAR
        for s in range(len(places)):
            future[s] += row[s]
        for s in range(len(places)):
            place = np.uint32(places[s])
            entering[place] = max(entering[place], future[s])
        for p in range(gap + 1):
            best = max(best, entering[p])
        for m in range(len(sources)):  # the moves out of the gap come first
            if sources[m] == gap:
                entering[gap] = max(entering[gap], entering[targets[m]] - cost)
            else:
                leaving[sources[m]] = max(leaving[sources[m]], entering[targets[m]])
        for s in range(len(places)):
            future[s] = max(future[s], leaving[np.uint32(places[s])]) - best
            before[s] = future[s]
