"""From features to words, with their frames and confidence."""

from dataclasses import dataclass

from voicefit.acoustic.scorer import Likelihoods
from voicefit.search.decoder import decode
from voicefit.search.lattice import build_lattice
from voicefit.search.network import Network


@dataclass(frozen=True)
class Heard:
    spelling: str
    start: int
    stop: int
    confidence: float | None


def recognise(network: Network, likelihoods: Likelihoods, confidence: bool) -> list[Heard]:
    decoding = decode(network, likelihoods)
    lattice = build_lattice(network, decoding) if confidence and decoding.best else None
    words = []
    for leaf, stop, previous in decoding.words()[["leaf", "frame", "previous"]].tolist():
        start = int(decoding.ends["frame"][previous])
        posterior = lattice.confidence(network.lm_words[leaf], start, stop) if lattice else None
        words.append(Heard(network.spellings[leaf], start, stop, posterior))
    return words
