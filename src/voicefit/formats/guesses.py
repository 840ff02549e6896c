"""Guessed pronunciations, as a lexicon that a user can correct."""

from collections import Counter
from pathlib import Path

from voicefit.base.files import read_text, write_lines
from voicefit.language.text import fold

Guesses = Counter[tuple[str, str]]  # how often each word was aligned with each row of phones

_HEADING = "# Guessed pronunciations. Correct them, and give this file to --extra-lexicon."


def add_guesses(path: Path, guesses: Guesses) -> None:
    """Each word gets the guess that the audio picked most. Lines already there are the user's, and stay."""
    lines = read_text(path).splitlines() if path.exists() else [_HEADING]
    listed = {fold(word) for line in lines for word in line.split()[:1]}
    best = {word: phones for (word, phones), _ in reversed(guesses.most_common()) if word not in listed}
    if best:
        write_lines(path, [*lines, *map("\t".join, sorted(best.items()))])
