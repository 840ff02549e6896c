from collections import Counter
from itertools import product

import numpy as np
import pytest

from voicefit.base.cache import cached
from voicefit.language.counting import count_ngram
from voicefit.language.letter_to_sound import LetterToSound
from voicefit.language.lexicon import Lexicon
from voicefit.language.numbers import number_readings
from voicefit.language.pronouncing import spell_out
from voicefit.language.text import plain_words


@pytest.mark.parametrize(
    ("written", "usual", "other"),
    [
        ("7", "seven", "seven"),
        ("1995", "nineteen ninety five", "one thousand nine hundred and ninety five"),
        ("2005", "two thousand five", "twenty oh five"),
        ("105", "one hundred five", "a hundred and five"),
        ("1,200,003", "one million two hundred thousand three", "a million two hundred thousand and three"),
        ("007", "zero zero seven", "oh oh seven"),
        ("3.04", "three point zero four", "three point oh four"),
        (".5", "point five", "zero point five"),
        ("21st", "twenty first", "twenty first"),
        ("$1", "one dollar", "a dollar"),
        ("$5.50", "five dollars and fifty cents", "five fifty"),
        ("£0.01", "one penny", "one penny"),
        ("$2.5 million", "two point five million dollars", "two point five million dollars"),
        ("12%", "twelve percent", "twelve percent"),
        ("1980s", "nineteen eighties", "nineteen eighties"),
        ("3:05", "three oh five", "three oh five"),
        ("3/4", "three quarters", "three four"),
    ],
)
def test_numbers_are_read_aloud(written, usual, other):
    assert plain_words(f"({written}).") == usual.split()
    assert plain_words(written, like=other.split()) == other.split()


def test_any_text_gives_readings_or_none(rng, model):
    for _ in range(1500):
        text = "".join(rng.choice(list("0011259$£.,:/%-s ٣²kth(){"), rng.integers(1, 9)))
        assert all(way and all(way) for way in number_readings(text, "en"))
        assert all(all(word.pronunciations) for word in spell_out(model.lexicon, text, guess=False))


def test_marks_fragments_and_guesses(model):
    words = spell_out(model.lexicon, "th- this ((not clear)) {LG}word[cough] Zorbington's COVID-19 QZX 민아")
    assert [(word.spelling, word.guessed, bool(word.pronunciations)) for word in words] == [
        ("th-", False, True),
        ("this", False, True),
        ("((not clear))", False, False),
        ("{LG}", False, False),
        ("word", False, True),
        ("[cough]", False, False),
        ("Zorbington's", True, True),
        ("COVID-19", True, True),
        ("QZX", True, True),
        ("민아", False, False),
    ]
    assert words[0].pronunciations[0] == ("DH",)
    assert " ".join(words[6].pronunciations[0]) == "Z AO1 R B IH0 NG T AH0 N Z"
    assert ("K", "Y", "UW1", "Z", "IY1", "EH1", "K", "S") in words[8].pronunciations


def test_letter_to_sound_recovers_a_known_spelling_system(rng):
    def said(word):
        sounds = word.replace("sh", "S").replace("ci", "si").replace("c", "k").replace("x", "ks")
        first = min(i for i, sound in enumerate(sounds) if sound in "ai")
        return tuple(sound + ("1" if i == first else "0") * (sound in "ai") for i, sound in enumerate(sounds))

    syllables = list(map("".join, product(["sh", "s", "c", "x", "t", "m", "h"], "ai")))
    words = list(dict.fromkeys("".join(rng.choice(syllables, rng.integers(2, 5))) for _ in range(1200)))
    learned = LetterToSound.learn(Lexicon.of({word: [" ".join(said(word))] for word in words[100:]}))
    assert [learned.guess(word)[0] for word in words[:100]] == list(map(said, words[:100]))


@pytest.mark.parametrize("order", [1, 2, 4])
def test_counted_ngrams_match_naive_kneser_ney(rng, order):
    lengths, discount = rng.integers(1, 7, 40), 0.6
    items, offsets = rng.integers(4, size=lengths.sum()), np.append(0, lengths.cumsum())
    rows = [(0, *(row + 3), 1) for row in np.split(items, offsets[1:-1])]
    seen = Counter(row[i : i + n] for row in rows for n in range(1, order + 1) for i in range(len(row) - n + 1))

    def count(gram):
        return 0 if gram == (0,) else sum((word, *gram) in seen for word in range(7)) or seen[gram]

    def chances(history):
        lower = chances(history[1:]) if history else np.full(7, 1 / 7)
        counts = np.array([count((*history, word)) for word in range(7)])
        taken = np.minimum(counts, discount)
        return (counts - taken + taken.sum() * lower) / counts.sum() if counts.any() else lower

    ngram = count_ngram("abcd", items, offsets, order, discount)
    state, history = ngram.start, (0,)
    for word in rng.integers(3, 7, 30):
        log_probs, states = ngram.step(np.full(7, state), np.arange(7))
        np.testing.assert_allclose(np.exp(log_probs), chances(history[1 - order :] if order > 1 else ()), rtol=1e-4)
        state, history = states[word], (*history, word)


def test_the_cache_is_keyed_by_content_and_survives_damage(tmp_path, monkeypatch):
    monkeypatch.setenv("VOICEFIT_CACHE", str(tmp_path))
    made = []

    def doubled(number):
        return cached("test", number, lambda given: made.append(given) or 2 * given, ())

    assert [doubled(1), doubled(2), doubled(1)] == [2, 4, 2]
    for path in tmp_path.rglob("*.npz"):
        path.write_text("damaged")
    assert list(map(doubled, range(1, 7))) == [2, 4, 6, 8, 10, 12]
    assert (made, len(list(tmp_path.rglob("*.npz")))) == ([1, 2, 1, 2, 3, 4, 5, 6], 3)
