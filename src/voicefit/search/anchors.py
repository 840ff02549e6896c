"""Finding where a transcript's words are said, by recognising with an n-gram of the transcript itself."""

from dataclasses import replace

import numpy as np

from voicefit.base.arrays import Records
from voicefit.language.counting import count_ngram
from voicefit.language.lexicon import Lexicon
from voicefit.language.pronouncing import SpokenWord
from voicefit.search.hearing import Hearing
from voicefit.search.network import build_network
from voicefit.search.recognising import recognise_all

ANCHOR = np.dtype([("word", "i8"), ("start", "i8"), ("stop", "i8")])
_BEAM, _MOST_ACTIVE = 8.0, 1000
_DISCOUNT = 0.3
_MOST_CELLS = 1 << 30  # bits, in the table of a longest common subsequence


def find_anchors(hearing: Hearing, words: list[SpokenWord]) -> Records:
    """The words that were heard, in order, with two right neighbours on each side."""
    from rapidfuzz.distance import LCSseq, Levenshtein  # only now, as short recordings need no anchors

    numbers = [i for i, word in enumerate(words) if word.pronunciations]
    if len(numbers) < 5:
        return np.zeros(0, ANCHOR)
    kinds = {ways: i for i, ways in enumerate(dict.fromkeys(words[i].pronunciations for i in numbers))}
    said, names = [kinds[words[i].pronunciations] for i in numbers], list(map(str, kinds.values()))
    model = replace(
        hearing.model,
        lexicon=Lexicon.of({str(i): list(map(" ".join, ways)) for ways, i in kinds.items()}),
        language_model=count_ngram(names, np.array(said), np.array([0, len(said)]), 3, _DISCOUNT),
        added_words=(),
    )
    network = build_network(model, model.search.overridden(beam=_BEAM, max_active=_MOST_ACTIVE))
    heard = [(int(w.spelling), w.start, w.stop) for w in recognise_all(network, hearing, confidence=False, rough=True)]
    ours, theirs = _triples(said), _triples([word for word, _, _ in heard])
    # Triples seldom match by chance. Levenshtein's needs no table, but can lose a few words between two long gaps.
    edits = (LCSseq if len(ours) * len(theirs) < _MOST_CELLS else Levenshtein).editops(ours, theirs)
    pairs = ((run.a + k, run.b + k) for run in edits.as_matching_blocks() for k in range(2, run.size))
    return np.array([(numbers[i], *heard[j][1:]) for i, j in pairs], ANCHOR)


def _triples(words: list[int]) -> list[int]:
    return [a << 40 | b << 20 | c for a, b, c in zip(words, words[1:], words[2:], strict=False)]
