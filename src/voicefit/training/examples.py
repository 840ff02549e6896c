"""Reading a corpus for training."""

import logging
from collections import Counter
from dataclasses import dataclass

from voicefit.base.arrays import Floats
from voicefit.base.errors import VoicefitError
from voicefit.base.workers import Workers
from voicefit.corpus.utterance import Utterance
from voicefit.features.front_end import FrontEnd
from voicefit.features.restoring import is_narrow
from voicefit.language.lexicon import Lexicon
from voicefit.language.pronouncing import SpokenWord, spell_out

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Example:
    name: str
    speaker: str
    words: list[SpokenWord]
    cepstra: Floats  # normalised
    warped: tuple[Floats, ...] = ()  # the same, as other vocal tracts would give them
    utterance: Utterance | None = None
    narrow: bool = False


def read_examples(
    utterances: list[Utterance], front_ends: list[FrontEnd], lexicon: Lexicon, workers: Workers
) -> tuple[list[Example], list[VoicefitError]]:
    """The utterances that can be read, and why the others cannot. Front ends after the first are its warps."""

    def read(utterance: Utterance) -> Example:
        words, audio = spell_out(lexicon, utterance.text(), guess=False), utterance.load(front_ends[0].framing.rate)
        cepstra, *warped = (front_end(audio) for front_end in front_ends)
        narrow = is_narrow(audio.samples, front_ends[0].framing.rate)
        return Example(utterance.name, utterance.speaker, words, cepstra, tuple(warped), utterance, narrow)

    outcomes = list(workers.attempt(read, utterances))
    examples = [outcome for outcome in outcomes if isinstance(outcome, Example)]
    return examples, [outcome for outcome in outcomes if isinstance(outcome, VoicefitError)]


def count_unknown_words(examples: list[Example]) -> int:
    unknown = Counter(word.spelling for example in examples for word in example.words if not word.pronunciations)
    total = sum(len(example.words) for example in examples)
    if unknown.total() == total:
        raise VoicefitError("no word of the transcripts is in the lexicon.\nCheck that it is the right lexicon.")
    if unknown:
        commonest = " ".join(word for word, _ in unknown.most_common(10))
        log.warning("%d of %d words are not in the lexicon, and train as noise: %s", unknown.total(), total, commonest)
    return unknown.total()
