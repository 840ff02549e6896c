"""What transcription and alignment return. Times are in seconds, from the start of the recording."""

from dataclasses import dataclass
from typing import Literal

from voicefit.acoustic.topology import NOISE_LABEL
from voicefit.language.text import is_mark

DoubtKind = Literal["untranscribed", "unspoken", "doubtful", "mismatch"]


@dataclass(frozen=True, slots=True)
class Phone:
    label: str
    start: float
    end: float
    confidence: float | None = None


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    start: float
    end: float
    confidence: float | None = None  # the probability that it is right
    phones: tuple[Phone, ...] = ()  # from alignment
    guessed: bool = False  # whether those came from letter-to-sound


@dataclass(frozen=True)
class Doubt:
    """A stretch of an alignment that is worth checking."""

    kind: DoubtKind
    start: float
    end: float
    text: str  # the transcript's words


@dataclass(frozen=True)
class Result:
    words: tuple[Word, ...]  # pauses are left out
    duration: float
    doubts: tuple[Doubt, ...] = ()
    start: float = 0.0  # of the utterance
    confidence: float | None = None  # under a grammar, that of its best phrase, matched or not

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)

    @property
    def matched(self) -> bool:
        return bool(self.words)

    @property
    def unknown_words(self) -> list[str]:
        """From alignment: the words that the lexicon lacks. Each was guessed or, failing that, aligned as noise."""
        lacking = (w.text for w in self.words if w.guessed or [phone.label for phone in w.phones] == [NOISE_LABEL])
        return [text for text in lacking if not is_mark(text)]
