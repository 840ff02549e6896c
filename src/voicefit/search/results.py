"""What transcription and alignment return. Times are in seconds."""

from dataclasses import dataclass

from voicefit.acoustic.topology import NOISE_LABEL
from voicefit.language.text import is_mark


@dataclass(frozen=True)
class Phone:
    label: str
    start: float
    end: float


@dataclass(frozen=True)
class Word:
    text: str
    start: float
    end: float
    confidence: float | None = None  # from transcription: the word's posterior in the lattice
    phones: tuple[Phone, ...] = ()  # from alignment


@dataclass(frozen=True)
class Result:
    words: tuple[Word, ...]  # pauses are left out
    duration: float

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)

    @property
    def matched(self) -> bool:
        return bool(self.words)

    @property
    def unknown_words(self) -> list[str]:
        """From alignment: the words that were aligned as noise, for want of a pronunciation."""
        noise = (word.text for word in self.words if [phone.label for phone in word.phones] == [NOISE_LABEL])
        return [text for text in noise if not is_mark(text)]
