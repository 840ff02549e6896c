"""Pairing each letter of a lexicon's words with none, one or two of its phones, by expectation-maximisation."""

import unicodedata

import numpy as np

from voicefit.base.arrays import Floats, Ints, offsets_of
from voicefit.base.kernels import kernel

_ITERATIONS = 6
_PAIR_PRIOR = 0.05  # at the start; or pairs, which can memorise neighbours, would crowd out single phones
LONGEST_WORD = 60  # letters


def letters_of(word: str) -> str:
    """Accents and the parts of a Hangul syllable are letters of their own."""
    return unicodedata.normalize("NFD", word)


def pair_up(entries: list[tuple[str, list[str]]]) -> tuple[list[str], Ints, Ints]:
    """(graphones, each a letter and then its phones; the entries' graphones in turn; where each entry starts)."""
    spelled = [(letters_of(word), said) for word, said in entries]
    spelled = [(word, said) for word, said in spelled if len(said) <= 2 * len(word) <= 2 * LONGEST_WORD]
    codes = np.frombuffer("".join(word for word, _ in spelled).encode("utf-32-le"), np.int32)
    alphabet, letters = np.unique(codes, return_inverse=True)
    labels: dict[str, int] = {}
    phones = np.array([labels.setdefault(label, len(labels)) for _, said in spelled for label in said], np.int64)
    pairs, pair_at = np.unique(phones * len(labels) + np.roll(phones, -1), return_inverse=True)
    names = list(labels)
    sounds = ["", *names, *(f"{names[pair // len(names)]} {names[pair % len(names)]}" for pair in pairs.tolist())]
    # By a phone's place: the sound that takes 0, 1 or 2 phones from there.
    sound_at = np.column_stack([np.zeros_like(phones), 1 + phones, 1 + len(names) + pair_at])
    sound_at = np.vstack([sound_at, np.zeros((1, 3), np.int64)])
    offsets = offsets_of([len(word) for word, _ in spelled]), offsets_of([len(said) for _, said in spelled])

    chances, chosen = np.ones((len(alphabet), len(sounds))), np.empty(len(letters), np.int64)
    chances[:, 1 + len(names) :] = _PAIR_PRIOR
    for _ in range(_ITERATIONS):
        counts = np.full_like(chances, 1e-4)
        _expect(letters, sound_at, *offsets, chances, counts, chosen)
        chances = counts / counts.sum(axis=1, keepdims=True)
    kinds, items = np.unique(letters * len(sounds) + chosen, return_inverse=True)
    return [chr(alphabet[kind // len(sounds)]) + sounds[kind % len(sounds)] for kind in kinds], items, offsets[0]


@kernel
def _expect(
    letters: Ints, sound_at: Ints, words: Ints, sayings: Ints, chances: Floats, counts: Floats, chosen: Ints
) -> None:
    """Add each pairing's expected count, and choose each letter's sound."""
    onward = np.empty((LONGEST_WORD + 1, 2 * LONGEST_WORD + 1))
    reached = np.empty_like(onward)
    for w in range(len(words) - 1):
        first, length, said, phones = words[w], words[w + 1] - words[w], sayings[w], sayings[w + 1] - sayings[w]
        for i in range(length, -1, -1):
            for j in range(phones + 1):
                total = 1.0 if i == length and j == phones else 0.0
                for k in range(min(3, phones - j + 1) if i < length else 0):
                    total += chances[letters[first + i], sound_at[said + j, k]] * onward[i + 1, j + k]
                onward[i, j], reached[i, j] = total, 0
        reached[0, 0], at = 1 / max(onward[0, 0], 1e-300), 0
        for i in range(length):
            letter, best, step = letters[first + i], -1.0, 0
            for j in range(phones + 1):
                for k in range(min(3, phones - j + 1) if reached[i, j] else 0):
                    flow = reached[i, j] * chances[letter, sound_at[said + j, k]]
                    reached[i + 1, j + k] += flow
                    counts[letter, sound_at[said + j, k]] += flow * onward[i + 1, j + k]
                    if j == at and flow * onward[i + 1, j + k] > best:
                        best, step = flow * onward[i + 1, j + k], k
            chosen[first + i] = sound_at[said + at, step]
            at += step
