"""Fit the weights of a command's confidence, and show how many of each kind of sound they accept.

usage: command_weights.py MODEL COMMANDS OTHER

COMMANDS and OTHER are corpora from hold_out.py, and MODEL is trained on the first. OTHER gives unrelated speech.
"""

import sys
import tempfile
from dataclasses import replace
from functools import cache
from itertools import cycle
from pathlib import Path

import numpy as np
from commands import cut_words, noises
from measure import print_table
from sklearn.linear_model import LogisticRegression

import voicefit
from voicefit.corpus.utterance import Utterance
from voicefit.language.pronouncing import spell_out
from voicefit.model.scoring import scorer_for
from voicefit.search.commands import command_evidence
from voicefit.search.hearing import Hearing
from voicefit.search.placing import place_strictly

WEIGHTS = {
    "sentences": 6,
    "words": 0.5,
    "one word wrong": 0,
    "noise": 8,
    "noise, bundled model": 8,
}  # of each example; the others have 1
rng = np.random.default_rng(0)


@cache
def enrolled(recognizer: voicefit.Recognizer) -> dict[str, voicefit.Profile]:
    return {p.speaker: p for p in voicefit.adapt_speakers(recognizer.model, corpus / "enrol_10", check=False)}


def evidence(
    recognizer: voicefit.Recognizer, tests: list[Utterance], phrases: list[str] | None, right: bool
) -> np.ndarray:
    """With no `phrases`, each test is held to its own transcript."""
    rows, model, profiles = [], recognizer.model, enrolled(recognizer)
    scorers = {name: scorer_for(profile.apply(model)) for name, profile in profiles.items()}
    for test, other in zip(tests, cycle(profiles.values()), strict=False):
        profile, text = profiles.get(test.speaker, other), test.transcript
        if phrases:
            text = recognizer.transcribe(test, profile, grammar=phrases, threshold=0).text
        if text and (text == test.transcript or not right):
            recording = model.front_end.leaning(model.front_end.listen(test.blocks(16000)), profile.cepstral_mean)
            hearing = Hearing(model, scorers[profile.speaker], recording)
            placing = place_strictly(hearing, spell_out(model.lexicon, text), hushed=True)
            rows += [command_evidence(placing)] if placing and placing.counted[placing.spoken].any() else []
    return np.array(rows)


def one_word_wrong(test: Utterance, pool: list[str]) -> Utterance:
    words = test.text().split()
    words[max(range(len(words)), key=lambda i: len(words[i]))] = pool[rng.integers(len(pool))]
    return replace(test, transcript=" ".join(words))


def excerpts(speech: list[Utterance], shortest: float, longest: float) -> list[Utterance]:
    spans = rng.uniform(0, 0.8, (300, 1)) + [0, 1] * rng.uniform(shortest, longest, (300, 1))
    return [replace(speech[rng.integers(len(speech))], span=tuple(span)) for span in spans]


if __name__ == "__main__":
    model, corpus = voicefit.load_model(sys.argv[1]), Path(sys.argv[2])
    recognizer, speech = voicefit.Recognizer(model), voicefit.read_corpus(Path(sys.argv[3], "eval"))
    used = {utterance.name for utterance in voicefit.read_corpus(corpus / "enrol_10")}
    sentences = [u for u in voicefit.read_corpus([corpus / "eval", corpus / "enrol_40"]) if u.name not in used]
    words = cut_words(recognizer, sentences)
    long, short = (sorted({test.text() for test in tests}) for tests in (sentences, words))
    with tempfile.TemporaryDirectory() as folder:
        found = {
            "sentences": evidence(recognizer, sentences, None, True),
            "words": evidence(recognizer, words, short, True),
            "other speech": evidence(recognizer, excerpts(speech, 1.5, 4), long, False),
            "other speech, as words": evidence(recognizer, excerpts(speech, 0.5, 2), short, False),
            "other sentences": evidence(
                recognizer, [u for u in sentences if u.text() in long[1::2]][:150], long[::2], False
            ),
            "one word wrong": evidence(recognizer, [one_word_wrong(test, short) for test in sentences], None, False),
            "noise": evidence(recognizer, noises(Path(folder), seed=1), long, False),
            "noise, bundled model": evidence(voicefit.Recognizer(), noises(Path(folder), seed=1), long, False),
        }
    kinds = [kind for kind, rows in found.items() for _ in rows]
    truth, weights = np.isin(kinds, ["sentences", "words"]), [WEIGHTS.get(kind, 1) for kind in kinds]
    fit = LogisticRegression(C=30, fit_intercept=False, max_iter=3000).fit(np.vstack([*found.values()]), truth, weights)
    print_table(["", "accepted, %"], [[kind, f"{100 * fit.predict(rows).mean():.1f}"] for kind, rows in found.items()])
    print(tuple(fit.coef_[0].round(1).tolist()))
