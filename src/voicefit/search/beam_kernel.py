"""The decoder's inner loop: token passing over (node, n-gram history).

A token's score includes its look-ahead, the best n-gram score among the words that it can still become. Once none of
those follows its history in the n-gram, it pays the back-off and shortens the history, and so merges with other tokens.
That is exact, and keeps few copies of the tree alive.
"""

from typing import Any

import numpy as np

from voicefit.base.arrays import Floats, Ints, Records
from voicefit.base.kernels import inlined, kernel

TOKEN = np.dtype(
    [
        ("score", "f8"),
        ("node", "i4"),
        ("history", "i4"),
        ("ahead", "f4"),  # the n-gram's look-ahead, in the score but not yet earned
        ("foresight", "f4"),  # the acoustic look-ahead, likewise
        ("leaf", "i4"),  # of the word or pause in progress, once it is known
        ("last_end", "i4"),
    ]
)
# A word or pause that ended before `frame`; `history` is the n-gram state after it.
WORD_END = np.dtype([("score", "f8"), ("leaf", "i4"), ("frame", "i4"), ("history", "i4"), ("previous", "i4")])
# What a query gave under a history: the history to keep, its score, and how much of that is look-ahead.
ANSWER = np.dtype([("key", "i8"), ("history", "i4"), ("score", "f4"), ("ahead", "f4")], align=True)

U = np.uint64  # an unsigned index saves the test for a negative one
_BINS = 128
_PAUSE_QUERY = 1


@inlined
def _hash(history: Any, other: int, size: int) -> int:
    return ((history << 32 | other) * 0x2545F4914F6CDD1D >> 36) & (size - 1)


@inlined
def _ask(
    answer: Records, query: Records, history: Any, histories: Records, leaves: Ints, lm_scores: Floats, targets: Ints
) -> None:
    best, backoff, kept, paid = np.float32(-np.inf), np.float32(0), 0, np.float32(0)
    target, settled = query["target"], False
    while history and not settled:
        low, high = histories[history]["first"], histories[history]["stop"]
        stop = high
        while low < high:
            middle = (low + high) >> 1
            if leaves[middle] < query["low"]:
                low = middle + 1
            else:
                high = middle
        if low < stop and leaves[low] < query["high"]:
            target, settled = targets[low], query["high"] - query["low"] == 1
            if not kept:
                kept, paid = history, backoff
            while low < stop and leaves[low] < query["high"]:
                best = max(best, backoff + lm_scores[low])
                low += 1
        backoff += histories[history]["backoff"]
        history = histories[history]["shorter"]
    if not settled:
        best = max(best, backoff + query["unigram"])
    answer["score"] = best
    if query["leaf"] >= 0:
        answer["history"], answer["ahead"] = target, 0
    else:
        answer["history"], answer["ahead"] = kept, best - (paid if kept else backoff)


@inlined
def _cutoff(tokens: Records, count: int, beam: float, max_active: int, tally: Ints) -> tuple[int, float]:
    """The best token, and the widest beam that keeps no more than about `max_active`."""
    leader = 0
    for i in range(count):
        if tokens[i]["score"] > tokens[leader]["score"]:
            leader = i
    if count > max_active:
        for b in range(_BINS + 1):
            tally[b] = 0
        best, scale = tokens[leader]["score"], _BINS / beam
        for i in range(count):
            place = (best - tokens[i]["score"]) * scale
            tally[int(place) if place < _BINS else _BINS] += 1  # in bounds even for a NaN
        within = 0
        for b in range(_BINS):
            within += tally[b]
            if within > max_active:
                return leader, (b + 1) / scale
    return leader, beam


@kernel
def advance(
    nodes: Records,
    arcs: Records,
    queries: Records,
    histories: Records,
    leaves: Ints,
    lm_scores: Floats,
    targets: Ints,
    scores: Floats,
    foresight: Floats,
    first_frame: int,
    beam: float,
    max_active: int,
    toll: float,
    pools: Records,
    count: int,
    ends: Records,
    ended: int,
    table: Ints,
    answers: Records,
) -> tuple[int, int, int]:
    """Search the frames of `scores`, or fewer if `ends` might fill. Returns (frames done, tokens, word ends).

    The tokens before frame t are in `pools[t % 2]`. `table` and `answers` are hash tables of a power of two in size.
    """
    tally = np.empty(_BINS + 1, np.int64)
    for h in range(len(table)):
        table[h] = -1
    base = 0  # the table holds base + place, so entries from earlier frames read as empty
    for t in range(len(scores)):
        if ended + count > len(ends):
            return t, count, ended
        frame, likelihoods, foreseen = first_frame + t, scores[t], foresight[t]
        tokens, fresh, made = pools[frame & 1], pools[1 - (frame & 1)], 0
        leader, width = _cutoff(tokens, count, beam, max_active, tally)
        floor, bar = tokens[leader]["score"] - width, -np.inf
        width = min(beam, width * 1.05)
        for turn in range(count):
            token = tokens[leader if turn == 0 else 0 if turn == leader else turn]  # the best first, to set the bar
            if token["score"] < floor:
                continue
            node, end, earned, leaving = nodes[U(token["node"])], -1, token["score"] - token["foresight"], 0.0
            for a in range(node["first"] - 1, node["stop"]):
                if a < node["first"]:
                    target, state, tag, leaving = token["node"], node["state"], 0, earned + node["loop"]
                else:
                    arc = arcs[U(a)]
                    target, state, tag, leaving = arc["target"], arc["state"], arc["tag"], earned + arc["score"] - toll
                score = leaving + (likelihoods[U(state)] + foreseen[U(state)])
                if not score > bar:
                    continue
                history, ahead = np.int64(token["history"]), token["ahead"]
                leaf, last_end = token["leaf"], token["last_end"]
                if tag > 1:
                    query = queries[U(tag >> 1)]
                    leaf = query["leaf"]
                    if tag >> 1 != _PAUSE_QUERY:
                        key = history << 32 | tag >> 1
                        answer = answers[_hash(history, tag >> 1, len(answers))]
                        if answer["key"] != key:
                            answer["key"] = key
                            _ask(answer, query, history, histories, leaves, lm_scores, targets)
                        score += answer["score"] - ahead
                        if not score > bar:
                            continue
                        history, ahead = answer["history"], answer["ahead"]
                if tag & 1:
                    if end < 0:
                        end, record = ended, ends[ended]
                        record["score"], record["leaf"], record["frame"] = leaving, token["leaf"], frame
                        record["history"], record["previous"] = token["history"], last_end
                        ended += 1
                    last_end = end
                bar = max(bar, score - width)
                h = _hash(history, target, len(table))
                while table[h] >= base:
                    rival = fresh[U(table[h] - base)]
                    if rival["node"] == target and rival["history"] == history:
                        break
                    h = (h + 1) & (len(table) - 1)
                if table[h] < base:
                    if made == len(fresh):
                        continue
                    table[h] = base + made
                    made += 1
                elif fresh[U(table[h] - base)]["score"] >= score:
                    continue
                new = fresh[U(table[h] - base)]
                new["score"], new["node"], new["history"] = score, target, history
                new["ahead"], new["foresight"] = ahead, foreseen[U(state)]
                new["leaf"], new["last_end"] = leaf, last_end
        count, base = made, base + made
    return len(scores), count, ended
