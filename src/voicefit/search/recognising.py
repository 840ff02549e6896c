"""From features to words, with their frames and confidence."""

from dataclasses import dataclass, replace

import numpy as np

from voicefit.acoustic.scorer import Likelihoods
from voicefit.base.arrays import Floats
from voicefit.base.progress import counted
from voicefit.search.decoder import Decoding, decode
from voicefit.search.goodness import probability
from voicefit.search.hearing import Hearing
from voicefit.search.lattice import build_lattice
from voicefit.search.network import Network

_WEIGHTS = (
    0.59,
    -0.36,
    0.06,
    1.91,
    -0.54,
    0.08,
    -0.01,
    -0.02,
)  # of `word_evidence`; `benchmarks/confidence.py` fits them
_SUREST = 0.999  # a lattice holds few rivals, so its certainty is not to be believed


@dataclass(frozen=True, slots=True)
class Heard:
    spelling: str
    start: int
    stop: int
    confidence: float | None


def recognise_all(network: Network, hearing: Hearing, confidence: bool, rough: bool = False) -> list[Heard]:
    """Each piece of a recording in turn."""
    words, pieces = [], hearing.recording.spoken_pieces
    for first, stop in counted(pieces, len(pieces), f"hearing {hearing.recording.name}"):
        likelihoods = hearing.rough(first, stop) if rough else hearing.exact(np.arange(first, stop), hushed=True)
        heard = recognise(network, likelihoods, confidence)
        words += [replace(word, start=first + word.start, stop=first + word.stop) for word in heard]
    return words


def recognise(network: Network, likelihoods: Likelihoods, confidence: bool) -> list[Heard]:
    return words_of(network, decode(network, likelihoods), confidence)


def words_of(network: Network, decoding: Decoding, confidence: bool) -> list[Heard]:
    words = decoding.words()
    judged = confidence and len(words)
    sure = probability(word_evidence(network, decoding) @ _WEIGHTS).tolist() if judged else [None] * len(words)
    spans = zip(decoding.ends["frame"][words["previous"]].tolist(), words["frame"].tolist(), sure, strict=True)
    return [Heard(network.spellings[leaf], *span) for leaf, span in zip(words["leaf"].tolist(), spans, strict=True)]


def word_evidence(network: Network, decoding: Decoding) -> Floats:
    """A row for each word: its posterior and its neighbours', its length, and how crowded the search was."""
    lattice, words = build_lattice(network, decoding), decoding.words()
    starts, stops, numbers = decoding.ends["frame"][words["previous"]], words["frame"], network.lm_words[words["leaf"]]
    posteriors = np.clip(list(map(lattice.confidence, numbers, starts, stops, strict=True)), 1 - _SUREST, _SUREST)
    odds = np.log(posteriors / (1 - posteriors))
    beside = np.convolve(np.pad(odds, 1, "edge"), [0.5, 0, 0.5], "valid")
    crowd = np.log1p(np.diff(np.searchsorted(decoding.ends["frame"], [starts, stops]), axis=0)[0] / (stops - starts))
    foreseen = network.ngram.step(decoding.ends["history"][words["previous"]], numbers)[0]
    whole = np.full(len(odds), posteriors.mean())
    return np.column_stack(
        [odds, posteriors, beside, whole, np.log(stops - starts), crowd, foreseen, np.ones(len(odds))]
    )
