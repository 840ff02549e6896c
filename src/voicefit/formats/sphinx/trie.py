"""Sphinx's binary language model: a bit-packed trie, from each word back through its history."""

import math

import numpy as np

from voicefit.base.arrays import Ints, are_finite, are_indices, are_offsets, offsets_of
from voicefit.base.errors import VoicefitError, require
from voicefit.base.files import PathLike, read_bytes
from voicefit.formats.binary import Cursor, parsing
from voicefit.language.arpa import marked_ngram
from voicefit.language.ngram import Grams, Ngram

_MARK = b"Trie Language Model"
_UNIGRAM = np.dtype([("log_prob", "f4"), ("backoff", "f4"), ("next", "u4")])
_LEVELS, _LEVEL_BITS = 1 << 16, 16
_NATS = math.log(1.0001)
_IMPOSSIBLE = -99 * math.log(10)


def read_trie(path: PathLike) -> Ngram:
    cursor = Cursor(read_bytes(path))
    if cursor.data[4:].startswith(b"Darpa Trigram LM"):
        raise VoicefitError(f"{path} is in the old DMP format.\nConvert it with pocketsphinx_lm_convert.")
    with parsing(path, "a Sphinx language model"):
        require(cursor.take(len(_MARK)) == _MARK, "it has no header")
        counts = cursor.array("u4", cursor.take(1)[0]).tolist()
        require(0 < len(counts) <= 5, "its order is not from 1 to 5")
        cursor.take(4 * (len(counts) > 1))
        levels = cursor.array("f4", max(0, 2 * len(counts) - 3) * _LEVELS).reshape(-1, _LEVELS)
        unigrams = cursor.array(_UNIGRAM, counts[0] + 1)
        orders = [Grams(np.arange(counts[0])[:, None], unigrams["log_prob"][:-1], unigrams["backoff"][:-1])]
        offsets = unigrams["next"].astype(np.int64)
        for order, count in enumerate(counts[1:], 1):
            later = [_LEVEL_BITS, _LEVEL_BITS, *(each.bit_length() for each in counts[order + 1 : order + 2])]
            is_last = len(later) == 2
            words, *columns = _fields(cursor, count + 1, [counts[0].bit_length(), *later[is_last:]])
            # The header may count more than there are, so the pointers decide.
            require(are_offsets(offsets, used := int(offsets[-1])) and used <= count, "its pointers are out of order")
            grams = np.column_stack([words[:used], np.repeat(orders[-1].words, np.diff(offsets), axis=0)])
            backoffs = np.zeros(used) if is_last else levels[2 * order - 1, columns[0][:used]]
            orders.append(Grams(grams, levels[2 * order - 2, columns[not is_last][:used]], backoffs))
            offsets = columns[-1][: used + 1]
        names = cursor.take(cursor.int32()).decode().split("\0")[:-1]
        require(len({*names}) == counts[0] and all(are_indices(g.words, counts[0]) for g in orders), "bad words")
        natural = [
            Grams(g.words, *(np.maximum(_NATS * x, _IMPOSSIBLE) for x in (g.log_probs, g.backoffs))) for g in orders
        ]
        require(all(are_finite(g.log_probs, g.backoffs) for g in natural), "bad probabilities")
        return marked_ngram({name: number for number, name in enumerate(names)}, natural)


def _fields(cursor: Cursor, count: int, widths: list[int]) -> list[Ints]:
    """A column for each field of `count` records of so many bits."""
    data = cursor.take((count * sum(widths) + 7) // 8 + 8)
    windows = np.ndarray(len(data) - 7, "<i8", data, strides=(1,))
    starts = (np.arange(count) * sum(widths) + first for first in offsets_of(widths))
    return [windows[at >> 3] >> (at & 7) & (1 << width) - 1 for width, at in zip(widths, starts, strict=False)]
