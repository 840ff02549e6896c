"""From a graph of phones in context to the graph of HMM states that the aligner and the decoder walk.

A phone graph is a table. Each row says that from `slot`, a phone in some context leads to the slot `target`. The rows
of one slot hold the same phone, and share nodes for as long as their tied states agree, so that a search splits only
where the right context starts to matter. That is exact unless a context-dependent HMM has backward arcs.
"""

from dataclasses import dataclass

import numpy as np

from voicefit.acoustic.context import PHONE, Context
from voicefit.acoustic.topology import Topology
from voicefit.base.arrays import Floats, Ints, Records, group_offsets, members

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
    phones, slots, targets = table[:, PHONE], table[:, SLOT], table[:, TARGET]
    start_hmm = np.zeros_like(topology.transitions[:1])
    start_hmm[0, 0, -1] = 1
    with np.errstate(divide="ignore"):
        log_probs = TRANSITION_WEIGHT * np.log(
            np.concatenate([topology.transitions, start_hmm])
        )  # NO_PHONE indexes the last
    row_nodes, rows, hmm_states, states = _share_nodes(table, np.append(topology.lengths, 1)[phones], context)

    pieces = []
    for i, j in zip(*np.nonzero(np.isfinite(log_probs[..., :-1]).any(axis=0)), strict=True):
        if i != j:
            # A node fixes all the nodes before it, so one row for each of the deeper nodes lists every arc once.
            through = rows[hmm_states == max(i, j)]
            through = through[np.isfinite(log_probs[phones[through], i, j])]
            scores = log_probs[phones[through], i, j]
            pieces.append((row_nodes[through, i], row_nodes[through, j], scores, np.full(len(through), -1)))

    first_nodes = np.flatnonzero(hmm_states == 0)
    slot_offsets = group_offsets(slots[rows[first_nodes]], int(slots.max()) + 1)
    finals = np.full(len(rows), -np.inf)
    for i in range(topology.width):
        scores = log_probs[phones, i, -1]
        ending = np.isfinite(scores) & (targets == EXIT)
        finals[row_nodes[ending, i]] = scores[ending]
        leaving = np.flatnonzero(np.isfinite(scores) & (targets != EXIT))
        place, entry = members(slot_offsets, targets[leaving])
        pieces.append((row_nodes[leaving[place], i], first_nodes[entry], scores[leaving[place]], leaving[place]))

    sources, ends, scores, tags = map(np.concatenate, zip(*pieces, strict=True))
    order = np.argsort(sources, kind="stable")
    arcs, nodes = np.empty(len(order), ARC), np.empty(len(rows), NODE)
    arcs["target"], arcs["state"] = ends[order], states[ends[order]]
    arcs["score"], arcs["tag"] = scores[order], tags[order]
    offsets = group_offsets(sources, len(rows))
    nodes["state"], nodes["loop"] = states, log_probs[phones[rows], hmm_states, hmm_states]
    nodes["first"], nodes["stop"] = offsets[:-1], offsets[1:]
    if topology.lingering is not None:
        staying, going = TRANSITION_WEIGHT * topology.lingering[states].T * (phones[rows] != NO_PHONE)
        nodes["loop"] += staying
        arcs["score"] += going[sources[order]]
    return StateGraph(nodes, arcs, finals, first_nodes[slot_offsets[:-1]], rows, hmm_states, row_nodes)


def _share_nodes(table: Ints, lengths: Ints, context: Context) -> tuple[Ints, Ints, Ints, Ints]:
    """Each row's nodes; and each node's row, HMM state and tied state. A slot's nodes are numbered together."""
    row_nodes = np.full((len(table), context.shape[1]), -1, np.int32)
    parents, count, tied_states = table[:, SLOT].astype(np.int64), 0, context.states
    all_rows, depths = np.nonzero(lengths[:, None] > np.arange(lengths.max()))
    contexts, levels = table[all_rows, :5], []
    contexts[:, -1] = depths
    all_states = np.where(contexts[:, PHONE] == NO_PHONE, 0, context.states_of(contexts))
    for depth in range(int(lengths.max())):
        rows, states = all_rows[depths == depth], all_states[depths == depth]
        _, first, node = np.unique(parents[rows] * tied_states + states, return_index=True, return_inverse=True)
        row_nodes[rows, depth] = parents[rows] = node + count
        count += len(first)
        levels.append((rows[first], np.full(len(first), depth), states[first]))
    rows, hmm_states, states = map(np.concatenate, zip(*levels, strict=True))
    order = np.argsort(table[rows, SLOT], kind="stable")
    renumbered = np.full(count + 1, -1, np.int32)
    renumbered[order] = np.arange(count)
    return renumbered[row_nodes], rows[order], hmm_states[order], states[order]
