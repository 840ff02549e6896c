"""Guessing pronunciations, with a joint-sequence n-gram (Bisani and Ney 2008) learned from a lexicon."""

import threading
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property, lru_cache
from weakref import WeakKeyDictionary

import numpy as np

from voicefit.base.arrays import Floats, Ints
from voicefit.base.cache import cached
from voicefit.language.counting import MARKS, count_ngram
from voicefit.language.graphones import LONGEST_WORD, letters_of, pair_up
from voicefit.language.lexicon import Lexicon, Pronunciation
from voicefit.language.ngram import END, Ngram

_ORDER = 7
_BEAM, _MOST_FOLLOWED = 12.0, 40
_GUESSES, _GUESS_ODDS = 3, np.exp(2)  # the audio picks among so many, at most so many times less likely than the best
_FEWEST_WORDS = 500  # a smaller lexicon's guesses would be worse than noise
_MAIN_STRESS = "1"


@dataclass(frozen=True, eq=False)
class LetterToSound:
    ngram: Ngram  # its words are graphones: a letter, and then its phones
    stresses: Floats  # the log-probability of a word's having so many main stresses, which an n-gram cannot count

    @classmethod
    def learn(cls, lexicon: Lexicon) -> LetterToSound:
        entries = [(word, said.split()) for word, said in lexicon.entries()]
        stressed = Counter(f"{said} ".count(f"{_MAIN_STRESS} ") for _, said in lexicon.entries())
        counts = np.array([stressed[number] + 1.0 for number in range(4)])
        return cls(count_ngram(*pair_up(entries), _ORDER), np.log(counts / counts.sum()))

    @cached_property
    def _graphones(self) -> dict[str, Ints]:
        found = defaultdict(list)
        for number, graphone in list(enumerate(self.ngram.vocabulary))[len(MARKS) :]:
            found[graphone[0]].append(number)
        return {letter: np.array(numbers) for letter, numbers in found.items()}

    @cached_property
    def _sounds(self) -> list[Pronunciation]:
        return [tuple(graphone[1:].split()) for graphone in self.ngram.vocabulary]

    @cached_property
    def _main_stresses(self) -> Ints:
        return np.array([sum(label.endswith(_MAIN_STRESS) for label in said) for said in self._sounds])

    def guess(self, word: str, cut_off: bool = False) -> tuple[Pronunciation, ...]:
        """The likeliest first, or none if a letter is strange. A word that was `cut_off` need not end as words do."""
        letters = [c for c in letters_of(word) if c in self._graphones or unicodedata.category(c)[0] not in "MP"]
        if not 0 < len(letters) <= LONGEST_WORD or not set(letters) <= self._graphones.keys():
            return ()
        scores, states, paths = np.zeros(1), np.array([self.ngram.start]), np.zeros((1, 0), np.int64)
        for letter in letters:
            choices = self._graphones[letter]
            log_probs, states = self.ngram.step(states.repeat(len(choices)), np.tile(choices, len(states)))
            scores = scores.repeat(len(choices)) + log_probs
            kept = np.flatnonzero(scores > scores.max() - _BEAM)
            kept = kept[np.argsort(-scores[kept], kind="stable")[:_MOST_FOLLOWED]]
            origins, steps = np.divmod(kept, len(choices))
            scores, states, paths = scores[kept], states[kept], np.hstack([paths[origins], choices[steps, None]])
        if not cut_off:
            scores += self.ngram.step(states, np.full(len(states), self.ngram.index[END]))[0]
            scores += self.stresses.take(self._main_stresses[paths].sum(axis=1), mode="clip")
        totals: dict[Pronunciation, float] = defaultdict(float)
        for path, odds in zip(paths.tolist(), np.exp(scores - scores.max()).tolist(), strict=True):
            if said := sum(map(self._sounds.__getitem__, path), ()):
                totals[said] += odds
        ranked = sorted(totals, key=lambda said: -totals[said])[:_GUESSES]
        return tuple(said for said in ranked if _GUESS_ODDS * totals[said] > totals[ranked[0]])


_learned: WeakKeyDictionary[Lexicon, LetterToSound] = WeakKeyDictionary()
_learning = threading.Lock()


def guess_pronunciations(lexicon: Lexicon, word: str, cut_off: bool) -> tuple[Pronunciation, ...]:
    """Nothing is learned until the first unknown word, and then it is kept in the user's cache."""
    with _learning:
        if lexicon not in _learned:
            if len(lexicon) < _FEWEST_WORDS:
                return ()
            _learned[lexicon] = cached("letter-to-sound", lexicon, LetterToSound.learn, (LetterToSound, Ngram))
    return _guess(_learned[lexicon], word, cut_off)


_guess = lru_cache(4096)(LetterToSound.guess)
