"""Finding the words in a transcript, and counting how two transcripts differ."""

import re
import unicodedata

from kaldialign import edit_distance

_APOSTROPHES = str.maketrans("’‘ʼ", "'''")  # noqa: RUF001
_TOKEN = re.compile(r"\[[^\]\n]*\]|<[^>\s]*>|\{[^}\n]*\}|[^\s—–…]+")
_BRACKETS = ("[]", "<>", "{}")
_SPOKEN_SIGNS = "%&#@"  # filed under punctuation by Unicode, but read aloud


def fold(word: str) -> str:
    """The form in which spellings are compared."""
    if word.isascii():
        return word.lower()
    return unicodedata.normalize("NFC", word.translate(_APOSTROPHES).lower())


def is_mark(token: str) -> bool:
    """Whether this notes a sound, as `[laughter]` does, and is no word."""
    return token[:1] + token[-1:] in _BRACKETS


def trim(token: str, keep: str = "") -> str:
    """`token` without the punctuation at its ends, other than the characters in `keep`."""
    if is_mark(token):
        return token
    loose = [c for c in token if unicodedata.category(c)[0] == "P" and fold(c) not in keep + _SPOKEN_SIGNS]
    return token.strip("".join(loose))


def tokens(text: str) -> list[str]:
    """Words and marks, with their punctuation still on."""
    return [token for token in _TOKEN.findall(text.replace("--", " ")) if trim(token)]


def plain_words(text: str) -> list[str]:
    """The words alone, with no case, punctuation or marks."""
    parts = (part for token in tokens(text) if not is_mark(token) for part in token.split("-"))
    return [fold(word) for word in map(trim, parts) if word]


def word_edits(said: list[str], heard: list[str]) -> tuple[int, int, int]:
    """(substitutions, deletions, insertions)."""
    if not said:
        return 0, 0, len(heard)
    counts = edit_distance(said, heard)
    return counts["sub"], counts["del"], counts["ins"]
