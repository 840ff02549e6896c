"""Whether speech is the phrase that a grammar found in it, or something outside the grammar."""

import numpy as np

from voicefit.base.arrays import Floats
from voicefit.base.errors import UsageError
from voicefit.language.pronouncing import SpokenWord
from voicefit.search.goodness import Placing, probability
from voicefit.search.hearing import Hearing
from voicefit.search.network import Network
from voicefit.search.placing import place_strictly
from voicefit.search.recognising import Heard, recognise

DEFAULT_THRESHOLD = 0.5
_WEIGHTS = (-1.7, -5.2, -4.1, -0.2, 4.9)  # of `command_evidence`; `benchmarks/command_weights.py` fits them
_LONG_PHONE = 30  # frames; a drawn-out one is no further evidence
_LONGEST = 6000  # frames; no command is longer


def checked_threshold(threshold: float | None, usual: float) -> float:
    if threshold is not None and not 0 <= threshold <= 1:
        raise UsageError(f"threshold is {threshold}; it must be from 0 to 1.")
    return usual if threshold is None else threshold


def hear_command(
    network: Network, hearing: Hearing, threshold: float, usual: tuple[float, ...]
) -> tuple[list[Heard], float]:
    """The whole recording is one command, or none. `usual` is the speaker's cepstral mean, if it is known."""
    if hearing.frames > _LONGEST or not hearing.recording.spoken_pieces:
        return [], 0.0
    hearing = Hearing(hearing.model, hearing.scorer, hearing.model.front_end.leaning(hearing.recording, usual))
    return judge_command(hearing, recognise(network, hearing.exact(np.arange(hearing.frames), True), False), threshold)


def judge_command(hearing: Hearing, heard: list[Heard], threshold: float) -> tuple[list[Heard], float]:
    """The words, or none if their confidence is under `threshold`; and that confidence."""
    words = [SpokenWord(word.spelling, hearing.model.lexicon.pronounce(word.spelling)) for word in heard]
    placing = place_strictly(hearing, words, hushed=True) if words else None
    if not placing or not placing.counted[placing.spoken].any():
        return [], 0.0
    confidence = float(probability(command_evidence(placing) @ _WEIGHTS))
    of_words = dict(zip(placing.stays["word"].tolist(), np.nan_to_num(placing.confidences()[0]).tolist(), strict=True))
    judged = [Heard(word.spelling, word.start, word.stop, of_words[i]) for i, word in enumerate(heard)]
    return judged if confidence >= threshold else [], confidence


def command_evidence(placing: Placing) -> Floats:
    """The evidence of a mismatch, and then the phones' log-length."""
    stays = placing.stays[placing.spoken]
    length = np.log((stays["stop"] - stays["start"]).clip(max=_LONG_PHONE)).mean()
    return np.append(placing.mismatch_evidence(), length)
