"""Estimating an n-gram from sequences, with interpolated Kneser-Ney smoothing (Chen and Goodman 1998)."""

from collections.abc import Sequence

import numpy as np

from voicefit.base.arrays import Floats, Ints, group_offsets
from voicefit.language.ngram import BEGIN, END, UNKNOWN, Ngram

MARKS = (BEGIN, END, UNKNOWN)  # the first words of the vocabulary
_BEGIN, _END = 0, 1


def count_ngram(names: Sequence[str], items: Ints, offsets: Ints, order: int, discount: float | None = None) -> Ngram:
    """`items` index `names`, and `offsets` part them into sequences. Left out, discounts follow the counts."""
    size = len(MARKS) + len(names)
    edges = np.column_stack([offsets[:-1], offsets[1:]]).ravel()
    text = np.insert(items + len(MARKS), edges, np.tile([_BEGIN, _END], len(offsets) - 1)).astype(np.int32)

    # For each order, its n-grams: the last word, the count, and the two n-grams that are one word shorter.
    nothing = np.zeros(size, np.int32)
    words, counts, histories, suffixes = [np.arange(size)], [np.bincount(text, minlength=size)], [nothing], [nothing]
    ending, places = text.copy(), np.flatnonzero(text != _BEGIN)
    while len(words) < order and len(places):
        keys, numbers = np.unique(ending[places - 1].astype(np.int64) * size + text[places], return_inverse=True)
        suffix = np.empty(len(keys), np.int32)
        suffix[numbers], ending[places] = ending[places], numbers
        after = np.bincount(suffix, minlength=len(words[-1]))
        counts[-1] = np.where(after, after, counts[-1])  # a shorter one counts once for each word that it follows
        words.append((keys % size).astype(np.int32))
        counts.append(np.bincount(numbers).astype(np.int32))
        histories.append((keys // size).astype(np.int32))
        suffixes.append(suffix)
        places = places[1:][np.diff(places) == 1]
    counts[0][_BEGIN] = 0

    # Every n-gram short of the longest is a state. They are numbered in turn, after the empty one.
    lower, first, log_probs, backoffs, sources, shorter = np.full(1, 1 / size), 0, [], [], [], [nothing[:1]]
    for count, history, suffix in zip(counts, histories, suffixes, strict=True):
        taken = _discounts(count) if discount is None else np.minimum(count, discount)
        total, spared = (np.bincount(history, each, len(lower)) for each in (count, taken))
        backoff = np.divide(spared, total, out=np.ones(len(lower)), where=total > 0)
        sources.append(first + history)
        shorter.append(first + suffix)
        first += len(lower)
        lower = (count - taken) / total[history] + backoff[history] * lower[suffix]
        log_probs.append(np.log(lower, dtype=np.float32))
        backoffs.append(np.log(backoff, dtype=np.float32))
    return Ngram(
        order=len(words),
        vocabulary=(*MARKS, *names),
        first_arc=group_offsets(np.concatenate(sources), first).astype(np.int32),
        backoffs=np.concatenate(backoffs),
        shorter=np.concatenate(shorter[:-1], dtype=np.int32),
        words=np.concatenate(words, dtype=np.int32),
        log_probs=np.concatenate(log_probs),
        targets=np.concatenate([np.arange(1, first), shorter[-1]], dtype=np.int32),
    )


def _discounts(counts: Ints) -> Floats:
    """One for a count of 1, one for 2, and one for more."""
    seen = np.bincount(np.minimum(counts, 5), minlength=6)[1:5] + 1
    levels = np.arange(1, 4)
    discounts = levels - (levels + 1) * seen[0] / (seen[0] + 2 * seen[1]) * seen[1:] / seen[:-1]
    return np.append(0, np.clip(discounts, 0.1, levels - 0.01))[np.minimum(counts, 3)]
