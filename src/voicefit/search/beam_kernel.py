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
# A token's move along an arc.
MOVE = np.dtype([("score", "f8"), ("token", "i4"), ("arc", "i4"), ("history", "i4"), ("ahead", "f4")])

_MOVES = 512  # listed at once
U = np.uint64  # an unsigned index saves the test for a negative one
_BINS = 128
NO_QUERY, PAUSE_QUERY = 0, 1


@inlined
def _hash(history: Any, other: Any, size: int) -> int:
    return ((history << 32 | other) * 0x2545F4914F6CDD1D >> 36) & (size - 1)


@inlined
def _ask(
    answer: Records, query: Records, history: Any, histories: Records, leaves: Ints, lm_scores: Floats, targets: Ints
) -> None:
    best, backoff, kept, paid = np.float32(-np.inf), np.float32(0), 0, np.float32(0)
    target, settled = query["target"], False
    while history and not settled:
        record = histories[U(history)]
        low, stop, size = np.int64(record["first"]), record["stop"], np.int64(record["stop"] - record["first"])
        while size > 1:
            half = size >> 1
            low, size = low + half * (leaves[U(low + half - 1)] < query["low"]), size - half
        if size:
            low += leaves[U(low)] < query["low"]
        if low < stop and leaves[U(low)] < query["high"]:
            settled = query["high"] - query["low"] == 1
            if settled:
                target = targets[U(low)]
            if not kept:
                kept, paid = history, backoff
            while low < stop and leaves[U(low)] < query["high"]:
                best = max(best, backoff + lm_scores[U(low)])
                low += 1
        backoff += record["backoff"]
        history = record["shorter"]
    if not settled:
        best = max(best, backoff + query["unigram"])
    answer["score"] = best
    if query["leaf"] >= 0:
        answer["history"], answer["ahead"] = target, 0
    else:
        answer["history"], answer["ahead"] = kept, best - (paid if kept else backoff)


@inlined
def _cutoff(tokens: Records, count: int, beam: float, max_active: int, tally: Ints) -> tuple[float, float]:
    """The best score, and the widest beam that keeps no more than about `max_active`."""
    best = -np.inf
    for i in range(count):
        best = max(best, tokens[U(i)]["score"])
    if count > max_active:
        for b in range(_BINS + 1):
            tally[b] = 0
        scale = _BINS / beam
        for i in range(count):
            place = (best - tokens[i]["score"]) * scale
            tally[int(place) if place < _BINS else _BINS] += 1  # in bounds even for a NaN
        within = 0
        for b in range(_BINS):
            within += tally[b]
            if within > max_active:
                return best, (b + 1) / scale
    return best, beam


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
    ending_beam: float,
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

    A word's end fans out to every word, so only tokens within the narrower `ending_beam` may make one.

    The tokens before frame t are in `pools[t % 2]`. `table` and `answers` are hash tables of a power of two in size.
    """
    tally, moves = np.empty(_BINS + 1, np.int64), np.empty(_MOVES + len(arcs), MOVE)
    fits, spare = np.empty(scores.shape[1], np.float32), pools.shape[1] - 1
    for h in range(len(table)):
        table[h] = -1
    base = 0  # the table holds base + place, so entries from earlier frames read as empty
    for t in range(len(scores)):
        if ended + count > len(ends):
            return t, count, ended
        frame, foreseen = first_frame + t, foresight[t]
        for s in range(len(fits)):
            fits[s] = scores[t, s] + foreseen[s]
        tokens, fresh, made = pools[frame & 1], pools[1 - (frame & 1)], 0
        best, width = _cutoff(tokens, count, beam, max_active, tally)
        floor, ending_floor = best - width, best - ending_beam
        width, bar, kept = min(beam, width * 1.05), -np.inf, 0

        # Which way a test will go is anyone's guess, so each loop writes first, and then counts what it keeps.
        for i in range(count):
            tokens[U(kept)] = tokens[U(i)]
            kept += tokens[U(i)]["score"] >= floor
        for i in range(kept):
            token, new = tokens[U(i)], fresh[U(i)]
            node = nodes[U(token["node"])]
            fresh[U(i)] = token
            new["score"] += node["loop"] + fits[U(node["state"])] - token["foresight"]
            new["foresight"] = foreseen[U(node["state"])]
            bar = max(bar, new["score"] - width)
        for i in range(kept):
            fresh[U(made)] = fresh[U(i)]
            made += fresh[U(i)]["score"] > bar
        for i in range(made):
            h = _hash(np.int64(fresh[U(i)]["history"]), fresh[U(i)]["node"], len(table))
            while table[U(h)] >= base:
                h = (h + 1) & (len(table) - 1)
            table[U(h)] = base + i

        turn, last_ended = 0, -1
        while turn < kept:
            listed = 0
            while turn < kept and listed < _MOVES:
                token = tokens[U(turn)]
                node, earned = nodes[U(token["node"])], token["score"] - token["foresight"] - toll
                # No query can be answered better than by the history's best word.
                asking_bar = bar + max(0.0, token["ahead"] - histories[U(token["history"])]["best"])
                is_held = arcs[U(node["stop"] - 1)]["tag"] & (token["score"] < ending_floor)
                for a in range(node["first"], node["first"] if is_held else node["stop"]):
                    arc, move = arcs[U(a)], moves[U(listed)]
                    score = earned + (arc["score"] + fits[U(arc["state"])])
                    move["score"], move["token"], move["arc"] = score, turn, a
                    listed += score > (asking_bar if arc["tag"] >> 1 > PAUSE_QUERY else bar)
                turn += 1

            allowed = 0
            for m in range(listed):
                score, source, a = moves[U(m)]["score"], moves[U(m)]["token"], moves[U(m)]["arc"]
                token, asked = tokens[U(source)], np.int64(arcs[U(a)]["tag"] >> 1)
                history, ahead = np.int64(token["history"]), token["ahead"]
                if asked > PAUSE_QUERY:
                    answer = answers[U(_hash(history, asked, len(answers)))]
                    if answer["key"] != history << 32 | asked:
                        answer["key"] = history << 32 | asked
                        _ask(answer, queries[U(asked)], history, histories, leaves, lm_scores, targets)
                    score += answer["score"] - ahead
                    history, ahead = answer["history"], answer["ahead"]
                move = moves[U(allowed)]
                move["score"], move["token"], move["arc"] = score, source, a
                move["history"], move["ahead"] = history, ahead
                allowed += score > bar
                bar = max(bar, score - width)

            for m in range(allowed):
                move = moves[U(m)]
                token, arc = tokens[U(move["token"])], arcs[U(move["arc"])]
                if arc["tag"] & 1 & (move["token"] != last_ended):
                    record, last_ended = ends[ended], move["token"]
                    record["score"] = token["score"] - token["foresight"] - toll + arc["score"]
                    record["leaf"], record["frame"] = token["leaf"], frame
                    record["history"], record["previous"] = token["history"], token["last_end"]
                    ended += 1
                h = _hash(np.int64(move["history"]), arc["target"], len(table))
                while True:
                    is_new = table[U(h)] < base
                    place = made if is_new else table[U(h)] - base
                    rival = fresh[U(place)]
                    if is_new | ((rival["node"] == arc["target"]) & (rival["history"] == move["history"])):
                        break
                    h = (h + 1) & (len(table) - 1)
                if place == spare:
                    continue
                table[U(h)] = base + place
                made += is_new
                new = fresh[U(place if is_new | (move["score"] > rival["score"]) else spare)]
                new["score"], new["node"], new["history"] = move["score"], arc["target"], move["history"]
                new["ahead"], new["foresight"] = move["ahead"], foreseen[U(arc["state"])]
                new["leaf"] = queries[U(arc["tag"] >> 1)]["leaf"] if arc["tag"] > 1 else token["leaf"]
                new["last_end"] = ended - 1 if arc["tag"] & 1 else token["last_end"]
        count, base = made, base + made
    return len(scores), count, ended
