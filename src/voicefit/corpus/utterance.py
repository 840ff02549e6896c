"""A recording in a corpus, or one speaker's stretch of it."""

import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from voicefit.base.errors import VoicefitError
from voicefit.base.files import MOST_TYPED_BYTES, read_text
from voicefit.corpus.audio import Audio, audio_blocks, whole
from voicefit.corpus.audio_files import Span


@dataclass(frozen=True)
class Utterance:
    name: str  # unique in its corpus, with no white space
    speaker: str
    audio: Path
    transcript: str | Path | None  # the text itself, or the file that holds it
    place: str  # where its recording's outputs go under an output folder, less the extension
    fault: str = ""  # why its audio must not be opened
    files: tuple[Path, ...] = ()  # all that it is read from, which no output may replace
    span: Span | None = None  # None for the whole recording
    channel: int | None = None  # from 1; None mixes them
    part_of: str = ""  # with a span, the recording's name
    tier: str = ""  # with a span, its tier of the recording's outputs
    annotation: Path | None = None  # the TextGrid or ELAN file that it is from
    overlaps: tuple[Span, ...] = ()  # when another speaker talks too, from its own start

    @property
    def recording(self) -> str:
        return self.part_of or self.name

    @property
    def start(self) -> float:
        return self.span[0] if self.span else 0.0

    def blocks(self, rate: int) -> Iterator[Audio]:
        if self.fault:
            raise VoicefitError(self.fault)
        return audio_blocks(self.audio, rate, self.span, self.channel)

    def load(self, rate: int) -> Audio:
        return whole(self.blocks(rate))

    def text(self) -> str:
        if self.transcript is None:
            raise VoicefitError(
                self.fault
                or f"{self.audio} has no transcript.\n"
                "Put its words in a .txt, .lab, .TextGrid or .eaf file of the same name, or in the `text` of its "
                "manifest or Kaldi data folder."
            )
        return read_text(self.transcript, MOST_TYPED_BYTES) if isinstance(self.transcript, Path) else self.transcript


def files_of(utterances: Iterable[Utterance]) -> list[Path]:
    return list(dict.fromkeys(path for utterance in utterances for path in utterance.files))


def as_name(text: str) -> str:
    return "_".join(unicodedata.normalize("NFC", text).split())


def with_overlaps(parts: list[Utterance]) -> list[Utterance]:
    """`parts` are of one recording."""
    starts, ends = np.array([part.span or (0, 0) for part in parts]).reshape(-1, 2).T
    speakers = np.unique([part.speaker for part in parts], return_inverse=True)[1]

    def overlaps(i: int) -> tuple[Span, ...]:
        others = np.flatnonzero((starts < ends[i]) & (ends > starts[i]) & (speakers != speakers[i]))
        shared = np.column_stack([starts[others], ends[others]]).clip(starts[i], ends[i]) - starts[i]
        return tuple(map(tuple, shared.tolist()))

    return [replace(part, overlaps=overlaps(i)) for i, part in enumerate(parts)]
