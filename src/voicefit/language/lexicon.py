"""Pronunciations, in the labels that the lexicon itself uses."""

import logging
import re
import unicodedata
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import islice, takewhile
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from voicefit.base.errors import VoicefitError, require
from voicefit.base.files import PathLike, read_text
from voicefit.base.workers import Resident
from voicefit.language.text import fold, is_mark, trim

log = logging.getLogger(__name__)

Pronunciation = tuple[str, ...]

_VARIANT = re.compile(r"(?<=.)\(\d+\)$")
_PROBABILITY = re.compile(r"\d*\.\d+([eE]-?\d+)?|[01]|\d[eE]-\d+")
MOST_PHONES = 200  # in a word
_MOST_DROPPED = 0.1  # of the words; more means the wrong lexicon
_SURELY_ENGLISH = ("one", "two", "three", "eight", "twenty")


class Odds(NamedTuple):
    """A lexicon's probability columns (Chen et al. 2015)."""

    reading: float = 1.0
    pause_after: float = 0.5
    after_pause: float = 1.0  # a factor, for following a pause
    after_word: float = 1.0


@dataclass(frozen=True, eq=False)
class Lexicon(Resident):
    """Held as text, because a model's lexicon is large and most commands need little of it."""

    text: NDArray[np.uint8]  # UTF-8 lines: a word, then each of its pronunciations, with tabs between
    language: str = "en"  # in which numbers are read; with none, they are unknown words
    alphabet: str = ""  # if letters are the phones, those that a word not listed may use
    odds: NDArray[np.uint8] | None = None  # UTF-8 lines: a word, a pronunciation and its `Odds`, with tabs between

    def __post_init__(self) -> None:
        require(self.text.dtype == np.uint8 and self.text.tobytes().decode(), "bad lexicon")

    @classmethod
    def of(cls, entries: Mapping[str, list[str]]) -> Lexicon:
        lines = ("\t".join([word, *dict.fromkeys(variants)]) for word, variants in entries.items())
        return cls(np.frombuffer("\n".join(lines).encode(), np.uint8))

    @classmethod
    def of_graphemes(cls, words: Iterable[str]) -> Lexicon:
        spelled = {fold(word): [" ".join(letters)] for word in words if (letters := _graphemes(word))}
        if not spelled:
            raise VoicefitError("the transcripts hold no words to take letters from.")
        lexicon = cls.of(spelled)
        return replace(lexicon, alphabet="".join(sorted(lexicon.labels())))

    @cached_property
    def _entries(self) -> dict[str, str]:
        return dict(line.partition("\t")[::2] for line in self.text.tobytes().decode().split("\n"))

    def __len__(self) -> int:
        return int(np.count_nonzero(self.text == ord("\n"))) + 1

    def __add__(self, other: Lexicon) -> Lexicon:
        entries = {word: variants.split("\t") for word, variants in self._entries.items()}
        for word, variants in other._entries.items():
            entries.setdefault(word, []).extend(variants.split("\t"))
        odds = [each.odds for each in (self, other) if each.odds is not None]
        return replace(self, text=Lexicon.of(entries).text, odds=np.concatenate(odds) if odds else None)

    @cached_property
    def _odds(self) -> dict[str, str]:
        lines = [] if self.odds is None else self.odds.tobytes().decode(errors="replace").split("\n")
        return dict(line.rpartition("\t")[::2] for line in lines)

    def odds_of(self, word: str, said: Pronunciation) -> Odds:
        listed = self._odds and self._odds.get(f"{fold(word)}\t{' '.join(said)}")
        numbers = filter(_PROBABILITY.fullmatch, listed.split()[:4]) if listed else ()
        return Odds(*(min(max(float(number), 1e-3), 1e3) for number in numbers))

    def evident_language(self) -> str:
        return "en" if all(word in self._entries for word in _SURELY_ENGLISH) else ""

    def words(self) -> list[str]:
        return list(self._entries)

    def entries(self) -> Iterator[tuple[str, str]]:
        """Each word with each of its pronunciations."""
        return ((word, said) for word, variants in self._entries.items() for said in variants.split("\t"))

    def labels(self) -> set[str]:
        return set(" ".join(self._entries.values()).split())

    def pronounce(self, word: str) -> tuple[Pronunciation, ...]:
        listed = tuple(tuple(variant.split()) for variant in self._entries.get(fold(word), "").split("\t") if variant)
        if listed or not self.alphabet:
            return listed
        letters = _graphemes(word)
        return (letters,) if letters and set(letters) <= set(self.alphabet) else ()


def _graphemes(word: str) -> Pronunciation:
    """Hangul is split into jamo. Inner punctuation is silent; a word that has any at its ends, or digits, has none."""
    letters = "".join(unicodedata.normalize("NFD", c) if "가" <= c <= "힣" else c for c in fold(word))
    kinds = [unicodedata.category(letter)[0] for letter in letters]
    if trim(word) != word or is_mark(word) or not set(kinds) <= set("LMPC"):
        return ()
    return tuple(letter for letter, kind in zip(letters, kinds, strict=True) if kind in "LM")


def without_stress(label: str) -> str:
    return label.rstrip("0123456789") or label


def read_lexicon(path: PathLike, phones: Container[str] | None = None, lenient: bool = False) -> Lexicon:
    """Read `word PHONE PHONE ...` lines. If `phones` is given, every label must be among them.

    If `lenient`, a few lines that break that rule are left out: published dictionaries often have some.
    """
    entries: dict[str, list[str]] = {}
    strangers: dict[str, int] = {}
    odds, dropped, is_known = [], 0, cache(lambda label: phones is None or label in phones)
    for number, line in enumerate(read_text(path).split("\n"), 1):
        word, *labels = line.split() or ["#"]
        if (
            word == "#"
            or word.startswith((";;", "##", "//"))
            or (word[0] == "#" and not (labels and all(map(is_known, labels))))
        ):
            continue
        labels = list(takewhile(lambda label: label[0] != "#", labels)) if "#" in line else labels
        columns = list(takewhile(_PROBABILITY.fullmatch, labels[:-1]))
        del labels[: len(columns)]
        if not labels:
            raise VoicefitError(f"{path}, line {number}: '{word}' has no phones.\nWrite `word PHONE PHONE ...`.")
        if len(labels) > MOST_PHONES:
            raise VoicefitError(f"{path}, line {number}: '{word[:40]}' has over {MOST_PHONES} phones.")
        if lacking := [label for label in labels if not is_known(label)]:
            strangers |= {label: number for label in lacking if label not in strangers}
            dropped += 1
            continue
        entries.setdefault(word := fold(_VARIANT.sub("", word)), []).append(said := " ".join(labels))
        if columns:
            odds.append(f"{word}\t{said}\t{' '.join(columns)}\n")
    if strangers:
        listed = ", ".join(f"{label} (line {number})" for label, number in islice(strangers.items(), 10))
        problem = f"{path} uses phones that the model lacks: {listed}."
        if not lenient or dropped > _MOST_DROPPED * len(entries):
            raise VoicefitError(f"{problem}\n`voicefit info` lists its phones.")
        log.warning("%s\n%d pronunciations are left out.", problem, dropped)
    if not entries:
        raise VoicefitError(f"{path} holds no pronunciations.")
    return replace(Lexicon.of(entries), odds=np.frombuffer("".join(odds).encode(), np.uint8) if odds else None)
