"""From a recording and its transcript to words and phones in seconds, with the stretches to check."""

import math
from collections.abc import Callable, Iterator
from itertools import groupby

import numpy as np

from voicefit.base.arrays import Floats, run_spans
from voicefit.language.pronouncing import SpokenWord
from voicefit.search.goodness import Placing
from voicefit.search.results import Doubt, Phone, Word
from voicefit.search.transcript_graph import ASIDE

Clock = Callable[[int], float]  # when a frame begins

_MISMATCH = 0.9  # log-odds
_DOUBTFUL = 0.3  # confidence
_SHORTEST_ASIDE = 70  # frames; less is most often a breath or a knock


def aligned_words(placing: Placing, words: list[SpokenWord], time: Clock) -> Iterator[Word]:
    (of_words, of_phones), stays = map(_known, placing.confidences()), placing.stays
    labels, starts, stops, numbers = (stays[name].tolist() for name in ("label", "start", "stop", "word"))
    times = {frame: time(frame) for frame in {*starts, *stops}}
    for first, stop in run_spans(stays["word"]):
        if numbers[first] >= 0:
            word, own = words[numbers[first]], range(first, stop)
            phones = tuple(Phone(labels[i], times[starts[i]], times[stops[i]], of_phones[i]) for i in own)
            yield Word(word.spelling, phones[0].start, phones[-1].end, of_words[first], phones, word.guessed)


def _known(confidences: Floats) -> list[float | None]:
    return [None if math.isnan(each) else each for each in confidences.tolist()]


def find_doubts(placing: Placing, words: list[SpokenWord], aligned: tuple[Word, ...], time: Clock) -> list[Doubt]:
    if not placing.is_judged:
        return []
    if placing.mismatch() > _MISMATCH:
        whole = time(0), time(int(placing.stays["stop"][-1]))
        return [Doubt("mismatch", *whole, " ".join(word.text for word in aligned)), *_departures(placing, words, time)]
    doubts = list(_departures(placing, words, time))
    for low, group in groupby(aligned, lambda word: word.confidence is not None and word.confidence < _DOUBTFUL):
        if low and (run := list(group)):
            doubts.append(Doubt("doubtful", run[0].start, run[-1].end, " ".join(word.text for word in run)))
    return sorted(doubts, key=lambda doubt: doubt.start)


def _departures(placing: Placing, words: list[SpokenWord], time: Clock) -> Iterator[Doubt]:
    """What lies between placed words: speech with no words, and words with no speech."""
    stays = placing.stays
    places = np.concatenate([[-1], np.flatnonzero(stays["word"] >= 0), [len(stays)]])
    numbers = np.concatenate([[-1], stays["word"][places[1:-1]], [len(words)]])
    for i in np.flatnonzero((np.diff(places) > 1) | (np.diff(numbers) > 1)):
        between = stays[places[i] + 1 : places[i + 1]]
        asides = between[between["word"] == ASIDE]
        if (asides["stop"] - asides["start"]).sum() >= _SHORTEST_ASIDE:
            yield Doubt("untranscribed", time(int(asides["start"][0])), time(int(asides["stop"][-1])), "")
        if missing := words[numbers[i] + 1 : numbers[i + 1]]:
            near = between if len(between) else stays[places[i] : places[i] + 1]
            text = " ".join(word.spelling for word in missing)
            yield Doubt("unspoken", time(int(near["start"][0])), time(int(near["stop"][-1])), text)
