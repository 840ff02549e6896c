"""The loops that turn rows of phones into nodes and arcs."""

import numpy as np

from voicefit.base.arrays import Floats, Ints, Records
from voicefit.base.kernels import inlined, kernel


@inlined
def _key(states: Ints, row_nodes: Ints, row: int, depth: int) -> np.int64:
    return np.int64(row_nodes[row, depth - 1] if depth else 0) << 32 | states[row, depth]


@inlined
def _place(keys: Ints, count: int, key: np.int64) -> tuple[int, int]:
    """Where `key` is among the first `count` sorted keys, once it is added if new; and their number then."""
    at = 0
    while at < count and keys[at] < key:
        at += 1
    if at == count or keys[at] != key:
        for later in range(count, at, -1):
            keys[later] = keys[later - 1]
        keys[at], count = key, count + 1
    return at, count


@kernel
def share_nodes(by_slot: Ints, offsets: Ints, states: Ints, row_nodes: Ints, found: Ints, entries: Ints) -> int:
    """Fill each row's nodes, each slot's entry, and in `found` each node's row, HMM state and tied state.

    Nodes are numbered by slot, HMM state, parent and tied state. `states` is negative past the end of a row's phone.
    """
    keys, count = np.empty(len(states), np.int64), 0
    for slot in range(len(offsets) - 1):
        entries[slot], rows = count, by_slot[offsets[slot] : offsets[slot + 1]]
        for depth in range(states.shape[1]):
            distinct = 0
            for row in rows:
                if states[row, depth] >= 0:
                    distinct = _place(keys, distinct, _key(states, row_nodes, row, depth))[1]
            for row in rows[::-1]:  # so that a node ends with its first row
                if states[row, depth] >= 0:
                    node = count + _place(keys, distinct, _key(states, row_nodes, row, depth))[0]
                    found[0, node], found[1, node], found[2, node] = row, depth, states[row, depth]
                    row_nodes[row, depth] = node
            count += distinct
    entries[-1] = count
    return count


@inlined
def _add(nodes: Records, arcs: Records, source: int, target: int, score: float, tag: int) -> None:
    if len(arcs):
        arc = arcs[nodes[source]["stop"]]
        arc["target"], arc["state"], arc["score"], arc["tag"] = target, nodes[target]["state"], score, tag
    nodes[source]["stop"] += 1


@kernel
def link_nodes(
    phones: Ints,
    targets: Ints,
    log_probs: Floats,
    row_nodes: Ints,
    found: Ints,
    entries: Ints,
    nodes: Records,
    arcs: Records,
    finals: Floats,
) -> None:
    """Write each arc at its source's `stop`, and move that on. With no `arcs`, this only counts them."""
    for node in range(len(nodes)):
        # A node fixes all the nodes before it, so the row of the deeper end lists every arc once.
        row, depth = found[0, node], np.int64(found[1, node])
        nodes[node]["loop"] = log_probs[phones[row], depth, depth]
        for earlier in range(depth):
            for i, j in ((earlier, depth), (depth, earlier)):
                if log_probs[phones[row], i, j] > -np.inf:
                    _add(nodes, arcs, row_nodes[row, i], row_nodes[row, j], log_probs[phones[row], i, j], -1)
    for row in range(len(phones)):
        for last in range(row_nodes.shape[1]):
            source, score = row_nodes[row, last], log_probs[phones[row], last, -1]
            if source < 0 or score == -np.inf:
                continue
            if targets[row] < 0:
                finals[source] = score
                continue
            for target in range(entries[targets[row]], entries[targets[row] + 1]):
                if found[1, target]:
                    break
                _add(nodes, arcs, source, target, score, row)
