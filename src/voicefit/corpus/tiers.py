"""Tiers of timed labels, and reading them from Praat's TextGrids."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from voicefit.base.errors import VoicefitError
from voicefit.base.files import read_bytes

# The long and short forms hold the same quoted texts and free-standing numbers, and all else is comment.
_VALUE = re.compile(r'"([^"]*(?:""[^"]*)*)"|(?<![^\s=])(-?\d+(?:\.\d*)?(?:[eE][-+]?\d{1,2})?)(?!\S)|![^\n]*')
_ALIGNED = re.compile(r"(?:(.*) - )?(words|phones)", re.DOTALL)
CHECK_TIER = "check"


class Entry(NamedTuple):
    start: float
    end: float  # for a point, the same
    label: str


@dataclass(frozen=True)
class Tier:
    name: str
    entries: list[Entry]  # in order of time, with the empty ones left out
    of_points: bool = False
    dependent: bool = False  # in ELAN, as a translation is on its speech

    @property
    def aligned(self) -> tuple[str, str] | None:
        """(whose, "words" or "phones"), if it is named as an aligner names its tiers."""
        match = _ALIGNED.fullmatch(self.name)
        return match and (match[1] or "", match[2])


def read_textgrid(path: Path) -> list[Tier]:
    data = read_bytes(path)
    if data.startswith(b"ooBinaryFile"):
        raise VoicefitError(f"{path} is a binary TextGrid.\nIn Praat, save it as a text file.")
    try:
        text = data.decode(json.detect_encoding(data))  # Praat writes UTF-16 as well as UTF-8
    except UnicodeError as error:
        raise VoicefitError(f"{path} is not UTF-8 or UTF-16 text.\nSave it again with the encoding UTF-8.") from error
    values = (match for match in _VALUE.finditer(text.replace("\r\n", "\n")) if match.lastindex)

    def number() -> float:
        return float(next(values)[2])

    def label() -> str:
        return next(values)[1].replace('""', '"')

    def tier() -> Tier:
        of_points, name, _, _, entries = label() != "IntervalTier", label(), number(), number(), []
        for _ in range(int(number())):
            start = number()
            entries.append(Entry(start, start if of_points else number(), label()))
        return Tier(name, sorted(entry for entry in entries if entry.label.strip()), of_points)

    try:
        if not label().startswith("ooTextFile") or label() != "TextGrid":
            raise TypeError
        _, _, count = number(), number(), number()
        return [tier() for _ in range(int(count))]
    except (StopIteration, TypeError, AttributeError, OverflowError) as error:
        raise VoicefitError(f"{path} is cut short, or is not a TextGrid.\nCheck that Praat opens it.") from error
