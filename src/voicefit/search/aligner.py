"""Viterbi alignment. Only states that the beam can reach are scored, and only those inside it are remembered."""

from dataclasses import dataclass

import numpy as np

from voicefit.acoustic.scorer import Likelihoods
from voicefit.base.arrays import Floats, Ints, Records, grown
from voicefit.base.kernels import inlined, kernel
from voicefit.search.state_graph import StateGraph

BEAMS = (160.0, 640.0, 2560.0)  # in acoustic log-likelihood; each is tried in turn
_BLOCK = 48  # frames
_REACH = 24  # arcs ahead of the beam that are scored; speech that outruns them just ends the block early
_ROOM = 1 << 16  # steps; so that a short utterance's trail is never copied
_MOST_STEPS = 30_000_000  # half a gigabyte, which only a transcript that does not fit its audio needs
_STEP = np.dtype([("score", "f8"), ("node", "i4"), ("previous", "i4")])


@dataclass(frozen=True)
class Path:
    nodes: Ints  # (frames,)
    totals: Floats  # (frames,) the running log-likelihood, transitions included


def align(graph: StateGraph, start: int, likelihoods: Likelihoods, beams: tuple[float, ...] = BEAMS) -> Path | None:
    """The best path from the slot `start`, or None if no beam reaches the end."""
    return next(filter(None, (_search(graph, start, likelihoods, beam) for beam in beams)), None)


def _search(graph: StateGraph, start: int, likelihoods: Likelihoods, beam: float) -> Path | None:
    trail = np.empty(16 * likelihoods.frames + _ROOM, _STEP)  # the steps of each frame in turn; the last are the beam
    trail[0] = (0, graph.entries[start], -1)
    reached, places = np.empty(len(graph.nodes), np.int32), np.zeros(len(graph.nodes), np.int32)
    states, columns = np.empty(likelihoods.states, np.int32), np.zeros(likelihoods.states, np.int32)
    frame, first, stop = 0, 0, 1
    while frame < likelihoods.frames and first < stop:
        inner, outer, needed = _reach(graph.nodes, graph.arcs, trail[first:stop], reached, places, states, columns)
        scores = likelihoods.block(frame, frame + _BLOCK, states[:needed])
        trail = grown(trail, stop + outer * len(scores))
        done, first, stop = _advance(
            graph.nodes, graph.arcs, scores, columns, places, inner, outer, beam, trail, first, stop
        )
        frame += done
        if stop > _MOST_STEPS:
            return None
    endings = trail["score"][first:stop] + graph.finals[trail["node"][first:stop]]
    if not np.isfinite(endings).any():
        return None
    steps = trail[_trace(trail, first + int(endings.argmax()), likelihoods.frames)]
    return Path(steps["node"], steps["score"])


@inlined
def _include(item: int, items: Ints, places: Ints, count: int) -> int:
    """Add to a set that needs no clearing: an item is in it if its place points back at it."""
    if places[item] >= count or items[places[item]] != item:
        items[count], places[item] = item, count
        count += 1
    return count


@kernel
def _reach(
    nodes: Records, arcs: Records, beam: Records, reached: Ints, places: Ints, states: Ints, columns: Ints
) -> tuple[int, int, int]:
    """List the nodes near the beam, and their states. The first `inner` nodes have all their successors listed."""
    inner, outer, needed = 0, len(beam), 0
    for i in range(outer):
        reached[i], places[beam[i]["node"]] = beam[i]["node"], i
    for _ in range(_REACH):
        frontier = outer
        for i in range(inner, frontier):
            for a in range(nodes[reached[i]]["first"], nodes[reached[i]]["stop"]):
                outer = _include(arcs[a]["target"], reached, places, outer)
        inner = frontier
    for i in range(outer):
        needed = _include(nodes[reached[i]]["state"], states, columns, needed)
    return inner, outer, needed


@kernel
def _advance(
    nodes: Records,
    arcs: Records,
    scores: Floats,
    columns: Ints,
    places: Ints,
    inner: int,
    outer: int,
    beam: float,
    trail: Records,
    first: int,
    stop: int,
) -> tuple[int, int, int]:
    """Extend the trail, until the block ends or the beam meets the edge of what was scored."""
    step_at = np.zeros(outer, np.int64)
    for t in range(len(scores)):
        end, best = stop, -np.inf
        for i in range(first, stop):
            source, total = trail[i]["node"], trail[i]["score"]
            node = nodes[source]
            for a in range(node["first"] - 1, node["stop"]):
                if a < node["first"]:
                    target, score = source, total + node["loop"] + scores[t, columns[node["state"]]]
                else:
                    target, score = arcs[a]["target"], total + arcs[a]["score"] + scores[t, columns[arcs[a]["state"]]]
                if score > best - beam:
                    best = max(best, score)
                    j = step_at[places[target]]
                    if j < stop or j >= end or trail[j]["node"] != target:
                        j = step_at[places[target]] = end
                        end += 1
                    elif trail[j]["score"] >= score:
                        continue
                    trail[j]["score"], trail[j]["node"], trail[j]["previous"] = score, target, i
        first, at_edge = stop, False
        for j in range(first, end):
            if trail[j]["score"] > best - beam:
                at_edge |= places[trail[j]["node"]] >= inner
                trail[stop] = trail[j]
                stop += 1
        if at_edge:
            return t + 1, first, stop
    return len(scores), first, stop


@kernel
def _trace(trail: Records, last: int, frames: int) -> Ints:
    steps = np.empty(frames, np.int64)
    for t in range(frames - 1, -1, -1):
        steps[t], last = last, trail[last]["previous"]
    return steps
