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
_GUESSES, _GUESS_MARGIN = 3, 2.0  # the audio picks among so many, within so many nats of the best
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

    def guess(self, word: str, cut_off: bool = False) -> tuple[Pronunciation, ...]:
        """The likeliest first, or none if a letter is strange. A word that was `cut_off` need not end as words do."""
        letters = [c for c in letters_of(word) if c in self._graphones or unicodedata.category(c)[0] not in "MP"]
        if not 0 < len(letters) <= LONGEST_WORD or not set(letters) <= self._graphones.keys():
            return ()
        scores, states, paths = np.zeros(1), np.array([self.ngram.start]), np.zeros((1, 0), np.int64)
        for letter in letters:
            choices = self._graphones[letter]
            origins, steps = np.repeat(np.arange(len(states)), len(choices)), np.tile(choices, len(states))
            log_probs, states = self.ngram.step(states[origins], steps)
            scores = scores[origins] + log_probs
            kept = np.flatnonzero(scores > scores.max() - _BEAM)
            kept = kept[np.argsort(-scores[kept], kind="stable")[:_MOST_FOLLOWED]]
            scores, states, paths = scores[kept], states[kept], np.column_stack([paths[origins[kept]], steps[kept]])
        if not cut_off:
            scores += self.ngram.step(states, np.full(len(states), self.ngram.index[END]))[0]
        totals: dict[Pronunciation, float] = defaultdict(lambda: -np.inf)
        for path, score in zip(paths.tolist(), scores.tolist(), strict=True):
            if said := tuple(label for step in path for label in self.ngram.vocabulary[step][1:].split()):
                stressed = min(sum(label.endswith(_MAIN_STRESS) for label in said), len(self.stresses) - 1)
                totals[said] = np.logaddexp(totals[said], score + (0 if cut_off else self.stresses[stressed]))
        ranked = sorted(totals, key=lambda said: -totals[said])[:_GUESSES]
        return tuple(said for said in ranked if totals[said] > totals[ranked[0]] - _GUESS_MARGIN)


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
