"""How each word of a transcript may be said: by the lexicon, as a number, as its parts, cut short, or by a guess."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, islice, product, zip_longest

from voicefit.language.letter_to_sound import guess_pronunciations
from voicefit.language.lexicon import Lexicon, Odds, Pronunciation
from voicefit.language.numbers import number_readings
from voicefit.language.text import fold, is_mark, tokens, trim

_MOST_JOINED = 4  # ways to say one row of words
_MOST_WAYS = 16
_MOST_PARTS = 40
_LONGEST_ACRONYM = 5
_JOINTS = re.compile(r"[-/_]"), re.compile(r"[.,:+]|(?<=\d)(?=[^\W\d])|(?<=[^\W\d])(?=\d)")

Ways = tuple[Pronunciation, ...]


@dataclass(frozen=True, slots=True)
class SpokenWord:
    spelling: str  # as the transcript has it
    pronunciations: Ways  # none for a mark, or a word that nothing could pronounce
    guessed: bool = False
    odds: tuple[Odds, ...] = ()  # of each pronunciation, if the lexicon has them


def spell_out(lexicon: Lexicon, text: str, guess: bool = True) -> list[SpokenWord]:
    found = tokens(text)
    known = {token: _Pronouncer(lexicon, guess).word(token) for token in dict.fromkeys(found)}
    words = [known[token] for token in found]
    for i in reversed(range(len(words) - 1)):
        if words[i].spelling.endswith("-"):
            words[i] = _false_start(words[i], words[i + 1])
    return words


def _false_start(fragment: SpokenWord, following: SpokenWord) -> SpokenWord:
    """In "th- think", the next word shows which sound was meant."""
    letters = fold(fragment.spelling.rstrip("-"))
    if not fold(following.spelling).startswith(letters):
        return fragment
    sizes = sorted({len(way) for way in fragment.pronunciations} or {max(1, len(letters) - 1)})
    starts = (way[:size] for way in following.pronunciations[:2] for size in sizes)
    return SpokenWord(fragment.spelling, _distinct(starts, fragment.pronunciations))


def _distinct(*ways: Iterable[Pronunciation]) -> Ways:
    return tuple(dict.fromkeys(chain(*ways)))[:_MOST_WAYS]


@dataclass
class _Pronouncer:
    lexicon: Lexicon
    may_guess: bool
    guessed: bool = False

    def word(self, token: str) -> SpokenWord:
        bare, cut = trim(token), trim(token, keep="-").lstrip("-")
        if cut.endswith("-") and cut[:-1].isalpha():
            guesses = guess_pronunciations(self.lexicon, fold(bare), True) if self.may_guess else ()
            return SpokenWord(cut, self.lexicon.pronounce(cut) or _distinct(guesses, self.lexicon.pronounce(bare)))
        # An apostrophe may belong to the word ('em). A final stop is the sentence's, unless only "etc." is known.
        for spelling in (trim(token, keep="'"), bare, trim(token, keep=".")):
            if known := self.lexicon.pronounce(spelling):
                odds = () if self.lexicon.odds is None else tuple(self.lexicon.odds_of(spelling, way) for way in known)
                return SpokenWord(spelling, known, odds=odds)
        ways = () if is_mark(bare) else self._ways(bare)
        return SpokenWord(bare, ways, self.guessed and bool(ways))

    def _ways(self, word: str) -> Ways:
        if known := self.lexicon.pronounce(word):
            return known
        if readings := number_readings(fold(word), self.lexicon.language):
            each = [_joined(map(self.lexicon.pronounce, reading)) for reading in readings]
            return _distinct(filter(None, chain(*zip_longest(*each))))
        for joint in _JOINTS:
            if 1 < len(parts := [part for part in map(trim, joint.split(word)) if part]) <= _MOST_PARTS:
                return _joined(map(self._ways, parts))
        if not self.may_guess or self.lexicon.alphabet:
            return ()
        self.guessed = True
        spelled = _joined(map(self.lexicon.pronounce, word)) if word.isupper() and len(word) <= _LONGEST_ACRONYM else ()
        return _distinct(guess_pronunciations(self.lexicon, fold(word), False), spelled)


def _joined(parts: Iterable[Ways]) -> Ways:
    return tuple(sum(chosen, ()) for chosen in islice(product(*parts), _MOST_JOINED))
