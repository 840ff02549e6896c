"""A language model from a file: ARPA, Sphinx's binary, or plain text to count."""

import re
from pathlib import Path

import numpy as np

from voicefit.base.arrays import offsets_of
from voicefit.base.errors import VoicefitError
from voicefit.base.files import PathLike, read_text
from voicefit.formats.sphinx.trie import read_trie
from voicefit.language.arpa import parse_arpa
from voicefit.language.counting import count_ngram
from voicefit.language.ngram import Ngram
from voicefit.language.text import plain_words

_ARPA = re.compile(r"^[ \t]*\\(data\\|1-grams:)", re.MULTILINE)
_SENTENCE_END = re.compile(r"\n|[.!?]\s+(?![a-z])|。")
_ORDER = 3


def read_language_model(path: PathLike, language: str) -> tuple[Ngram, bool]:
    """The n-gram, and whether it was counted from text, with its numbers read in `language`."""
    if Path(path).suffix.lower() in (".bin", ".dmp"):
        return read_trie(path), False
    text = read_text(path)
    if _ARPA.search(text) or ".arpa" in Path(path).suffixes:
        return parse_arpa(text, path), False
    sentences = [words for line in _SENTENCE_END.split(text) if (words := plain_words(line, language=language))]
    if not sentences:
        raise VoicefitError(f"{path} holds no words to make a language model from.")
    numbers: dict[str, int] = {}
    items = np.array([numbers.setdefault(word, len(numbers)) for words in sentences for word in words])
    return count_ngram(list(numbers), items, offsets_of(list(map(len, sentences))), _ORDER), True
