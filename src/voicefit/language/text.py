"""Finding the words in a transcript, and how two transcripts differ."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from voicefit.language.numbers import SCALES, number_readings

if TYPE_CHECKING:
    from rapidfuzz.distance import Editops

# Apostrophes and hyphens as editors set them, and what cannot be seen at all.
_PLAIN = str.maketrans("’‘ʼ\u00b4\u2010\u2011", "''''--", "\u00ad\u200b\u200e\u200f\u2060\ufeff")  # noqa: RUF001
_UNSEEN = {code: plain for code, plain in _PLAIN.items() if plain != ord("'")}
_MARK = r"\[[^\[\]\n]*\]|<[^<>\s]*>|\{[^{}\n]*\}|\(\([^()\n]*\)\)"
_TOKEN = re.compile(rf"{_MARK}|(?:[$£€][\d,.]*\d\s(?={SCALES})|(?!{_MARK})[^\s—–…])+", re.IGNORECASE)
# A typed dash, a terminal's codes, and punctuation between words that lacks its space.
_BREAK = re.compile(r"--|\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f]|(?<=[^\W\d][,;!?])(?=[\"“]?[^\W\d])")
_BRACKETS = ("[]", "<>", "{}")
_SPOKEN_SIGNS = "%&#@"  # filed under punctuation by Unicode, but read aloud


def fold(word: str) -> str:
    """The form in which spellings are compared."""
    if word.isascii():
        return word.lower()
    return unicodedata.normalize("NFC", word.translate(_PLAIN).lower())


def is_mark(token: str) -> bool:
    """Whether this notes a sound, as `[laughter]` and `((unclear))` do, and is no word."""
    return token[:1] + token[-1:] in _BRACKETS or token[:2] + token[-2:] == "(())"


def trim(token: str, keep: str = "") -> str:
    """`token` without the punctuation at its ends, other than the characters in `keep`."""
    if token.isalnum() or is_mark(token):
        return token
    loose = "".join(c for c in token if unicodedata.category(c)[0] == "P" and fold(c) not in keep + _SPOKEN_SIGNS)
    bare = token.strip(loose)
    return f".{bare}" if bare[:1].isdecimal() and re.match(r"[^\w.]*\.\d", token) else bare


def tokens(text: str) -> list[str]:
    """Words and marks, with their punctuation still on."""
    return [token for token in _TOKEN.findall(_BREAK.sub(" ", text.translate(_UNSEEN))) if trim(token)]


def plain_words(text: str, like: Sequence[str] = (), language: str = "en") -> list[str]:
    """The words alone, with no case, punctuation or marks. A number gets the reading most `like` those words."""
    heard = {*like, *pairwise(like)}

    def likeness(reading: tuple[str, ...]) -> tuple[float, int]:
        pieces = [*reading, *pairwise(reading)]
        shared = sum(piece in heard for piece in pieces)
        return shared / len(pieces), shared

    parts = (fold(trim(part)) for token in tokens(text) if not is_mark(token) for part in token.split("-"))
    return [word for part in parts if part for word in max(number_readings(part, language) or [(part,)], key=likeness)]


def _edits(one: Sequence[object], other: Sequence[object]) -> Editops:
    from rapidfuzz.distance import Levenshtein  # only now, as most commands compare no words

    return Levenshtein.editops(one, other)


def word_edits(said: list[str], heard: list[str]) -> tuple[int, int, int]:
    """(substitutions, deletions, insertions)."""
    counts = Counter(edit.tag for edit in _edits(said, heard))
    return counts["replace"], counts["delete"], counts["insert"]


def shared_runs(one: Sequence[object], other: Sequence[object]) -> list[tuple[int, int, int]]:
    """(start in one, start in the other, length) for each run that the fewest edits leave alone."""
    blocks = _edits(one, other).as_matching_blocks()
    return [(block.a, block.b, block.size) for block in blocks if block.size]
