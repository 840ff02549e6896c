"""Reading a corpus for training."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain

import numpy as np

from voicefit.base.archive import digest
from voicefit.base.arrays import Floats, Ints, offsets_of, run_spans
from voicefit.base.cache import cached_array, code_digest
from voicefit.base.errors import VoicefitError
from voicefit.base.progress import counted
from voicefit.base.workers import Resident, Workers, attempted
from voicefit.corpus.audio import Audio
from voicefit.corpus.reading import by_speaker
from voicefit.corpus.utterance import Utterance
from voicefit.features.front_end import FrontEnd
from voicefit.features.restoring import is_narrow
from voicefit.language.lexicon import Lexicon
from voicefit.language.pronouncing import spell_out

log = logging.getLogger(__name__)
_BATCH_FRAMES = 100_000
_GROUP = 50  # utterances read in one task


@dataclass(frozen=True, slots=True)
class Example:
    """An utterance that could be read. Its features are in the cache, or can be made again."""

    utterance: Utterance
    text: str
    sound: str  # a digest of its samples
    frames: int
    narrow: bool


def cepstra_of(examples: Iterable[Example], front_end: FrontEnd) -> Iterator[Floats]:
    def reread(example: Example) -> Audio:
        audio = example.utterance.load(front_end.framing.rate)
        if digest(audio.samples) != example.sound:
            raise VoicefitError(f"{audio.name} changed during training.\nStart again.")
        return audio

    key = _key_of(front_end)
    return (_heard(front_end, key, example.sound, partial(reread, example)) for example in examples)


def _key_of(front_end: FrontEnd) -> str:
    return digest((code_digest("features"), front_end))


def _heard(front_end: FrontEnd, key: str, sound: str, audio: Callable[[], Audio]) -> Floats:
    return cached_array((key, sound), lambda: front_end(audio()))


def read_examples(
    utterances: list[Utterance],
    front_ends: tuple[FrontEnd, ...],
    lexicon: Lexicon,
    workers: Workers,
    on_error: Callable[[VoicefitError], None],
) -> tuple[list[Example], int]:
    """The utterances that can be read, by speaker, and how many of their words are unknown."""
    keys, rate = list(map(_key_of, front_ends)), front_ends[0].framing.rate

    def read(utterance: Utterance) -> tuple[Example, int, list[str]]:
        words, audio = spell_out(lexicon, text := utterance.text(), guess=False), utterance.load(rate)
        sound = digest(audio.samples)
        heard = [_heard(*pair, sound, lambda: audio) for pair in zip(front_ends, keys, strict=True)]
        example = Example(utterance, text, sound, len(heard[0]), is_narrow(audio.samples, rate))
        return example, len(words), [word.spelling for word in words if not word.pronunciations]

    ordered = list(chain(*by_speaker(utterances).values()))
    groups = (ordered[first : first + _GROUP] for first in range(0, len(ordered), _GROUP))
    outcomes = chain.from_iterable(workers.map_pinned(lambda group: [attempted(read, each) for each in group], groups))
    examples, total, unknown = [], 0, Counter[str]()
    for outcome, utterance in zip(counted(outcomes, len(ordered), "reading"), ordered, strict=True):
        if isinstance(outcome, VoicefitError):
            on_error(outcome)
        else:
            examples.append(replace(outcome[0], utterance=utterance))  # a cluster's copy has other paths
            total += outcome[1]
            unknown.update(outcome[2])
    if not examples:
        raise VoicefitError("no utterance could be read, so there is nothing to train on.")
    _report_unknown(unknown, total)
    return examples, unknown.total()


def _report_unknown(unknown: Counter[str], total: int) -> None:
    if unknown.total() == total:
        raise VoicefitError("no word of the transcripts is in the lexicon.\nCheck that it is the right lexicon.")
    if unknown:
        commonest = " ".join(word for word, _ in unknown.most_common(10))
        log.warning("%d of %d words are not in the lexicon, and train as noise: %s", unknown.total(), total, commonest)


@dataclass(frozen=True, eq=False)
class Batch(Resident):
    """Utterances that a worker handles together."""

    name: str
    examples: tuple[Example, ...]

    @cached_property
    def bounds(self) -> Ints:
        return offsets_of([example.frames for example in self.examples])


def make_batches(examples: list[Example], prefix: str = "", finer: int = 1) -> list[Batch]:
    """A speaker stays in one batch, unless they have enough speech to fill several. Each part then stands alone."""
    speakers = defaultdict(list)
    for example in examples:
        speakers[example.utterance.speaker].append(example)
    groups: list[list[Example]] = [[]]
    filled, most = 0, _BATCH_FRAMES // finer
    for spoken in speakers.values():
        totals = np.cumsum([example.frames for example in spoken])
        parts = (totals - 1) * -(-totals[-1] // most) // totals[-1]
        for first, stop in run_spans(parts):
            frames = sum(example.frames for example in spoken[first:stop])
            if filled and filled + frames > most:
                groups.append([])
                filled = 0
            groups[-1] += spoken[first:stop]
            filled += frames
    return [Batch(f"{prefix}{number}", tuple(group)) for number, group in enumerate(groups)]
