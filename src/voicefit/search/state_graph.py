"""From a graph of phones in context to the graph of HMM states that the aligner and the decoder walk.

A phone graph is a table. Each row says that from `slot`, a phone in some context leads to the slot `target`. The rows
of one slot hold the same phone, and share nodes for as long as their tied states agree, so that a search splits only
where the right context starts to matter. That is exact unless a context-dependent HMM has backward arcs.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from voicefit.acoustic.context import HMM_STATE, PHONE, Context
from voicefit.acoustic.topology import Topology
from voicefit.base.arrays import Floats, Ints, Records, group_offsets, offsets_of
from voicefit.search.state_kernel import link_nodes, share_nodes

SLOT, TARGET = 4, 5  # the columns after LEFT, PHONE, RIGHT and POSITION
NO_PHONE = -1  # in the rows of a slot where paths start
EXIT = -1  # as a target: the path may end
TRANSITION_WEIGHT = 2.0  # frames overlap and count many times over, so durations need extra weight too

NODE = np.dtype([("state", "i4"), ("loop", "f4"), ("first", "i4"), ("stop", "i4")])
ARC = np.dtype([("target", "i4"), ("state", "i4"), ("score", "f4"), ("tag", "i4")])


@dataclass(frozen=True)
class StateGraph:
    nodes: Records  # a tied state, its self-loop's log-probability, and its range of arcs
    arcs: Records  # the tag is the row that an arc leaves, or -1 inside a phone
    finals: Floats  # (nodes,) the log-probability of ending here
    entries: Ints  # (slots,) a slot's first node
    rows: Ints  # (nodes,) a row that passes through the node
    hmm_states: Ints  # (nodes,)
    row_nodes: Ints  # (rows, HMM states) -1 past the end of the phone


def expand(table: Ints, topology: Topology, context: Context) -> StateGraph:
    phones, slots, targets = np.ascontiguousarray(table[:, [PHONE, SLOT, TARGET]].T, np.int32)
    start_hmm = np.zeros_like(topology.transitions[:1])
    start_hmm[0, 0, -1] = 1
    with np.errstate(divide="ignore"):  # NO_PHONE indexes the last
        log_probs = TRANSITION_WEIGHT * np.log(np.concatenate([topology.transitions, start_hmm]), dtype=np.float32)

    tied = _tied_states(table, np.append(topology.lengths, 1)[phones], context)
    by_slot, offsets = np.argsort(slots, kind="stable"), group_offsets(slots, 1)
    row_nodes, entries = np.full_like(tied, -1), np.empty(len(offsets), np.int64)
    found = np.empty((3, np.count_nonzero(tied >= 0)), np.int32)
    rows, hmm_states, states = found = found[:, : share_nodes(by_slot, offsets, tied, row_nodes, found, entries)].copy()

    nodes, finals = np.zeros(len(rows), NODE), np.full(len(rows), -np.inf)
    nodes["state"] = states
    link = partial(link_nodes, phones, targets, log_probs, row_nodes, found, entries, nodes)
    link(np.empty(0, ARC), finals)
    firsts = offsets_of(nodes["stop"])
    nodes["first"] = nodes["stop"] = firsts[:-1]
    link(arcs := np.empty(firsts[-1], ARC), finals)
    if topology.lingering is not None:
        staying, going = TRANSITION_WEIGHT * topology.lingering[states].T * (phones[rows] != NO_PHONE)
        nodes["loop"] += staying
        arcs["score"] += np.repeat(going, np.diff(firsts))
    return StateGraph(nodes, arcs, finals, entries[:-1], rows, hmm_states, row_nodes)


def _tied_states(table: Ints, lengths: Ints, context: Context) -> Ints:
    """(rows, HMM states), with -1 past the end of a phone."""
    states, inside = np.full((len(table), context.shape[1]), -1, np.int32), lengths[:, None] > range(context.shape[1])
    contexts = np.repeat(table[:, :5], lengths, axis=0)
    contexts[:, HMM_STATE] = np.nonzero(inside)[1]
    states[inside] = np.where(contexts[:, PHONE] == NO_PHONE, 0, context.states_of(contexts))
    return states
