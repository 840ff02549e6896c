"""How often each way of saying a word was used in training."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from voicefit.acoustic.context import HMM_STATE, PHONE, POSITION
from voicefit.acoustic.topology import ALONE, LAST, SILENCE
from voicefit.base.arrays import offsets_of
from voicefit.language.pronouncing import SpokenWord
from voicefit.language.text import fold
from voicefit.model.model import reading_name
from voicefit.search.transcript_graph import readings
from voicefit.training.chunks import Chunk
from voicefit.training.viterbi import Trainer

_PRIOR = 1.0  # uses of each pronunciation


def pronunciation_costs(trainer: Trainer) -> dict[str, float]:
    """Each one's log-odds against its word's commonest, where those are not 0."""
    uses: dict[str, Counter[tuple[int, ...]]] = defaultdict(Counter)
    for some in trainer.map(_count_uses):
        for word, counts in some.items():
            uses[word].update(counts)
    return {
        reading_name(word, phones): round(math.log((max(counts.values()) + _PRIOR) / (count + _PRIOR)), 2)
        for word, counts in uses.items()
        for phones, count in counts.items()
        if count < max(counts.values())
    }


def _count_uses(chunk: Chunk) -> dict[str, Counter[tuple[int, ...]]]:
    uses: dict[str, Counter[tuple[int, ...]]] = defaultdict(Counter)
    for word, phones in _said(chunk):
        if len(ways := readings(word, chunk.setting.aligner.topology)) > 1:
            uses[fold(word.spelling)].update(dict.fromkeys(ways, 0) | {phones: 1})
    return uses


def _said(chunk: Chunk) -> Iterator[tuple[SpokenWord, tuple[int, ...]]]:
    spans = pairwise(np.searchsorted(offsets_of(chunk.lengths), chunk.batch.bounds))
    for words, (first, stop) in zip(chunk.words, spans, strict=True):
        runs = chunk.contexts[first:stop]
        phones = runs[(runs[:, HMM_STATE] == 0) & (runs[:, PHONE] > SILENCE)]
        ends = np.flatnonzero(np.isin(phones[:, POSITION], (LAST, ALONE))) + 1
        if len(ends) == len(words):  # unless it did not align, or a word is said as silence
            yield from zip(words, (tuple(each.tolist()) for each in np.split(phones[:, PHONE], ends)), strict=False)
