"""Voice commands with the bundled model, beside PocketSphinx with its own model and default settings.

usage: uv run --with pocketsphinx benchmarks/commands.py CORPORA WORK [--only PART ...]

The list is the eval prompts of `learners` or, as in the paper on reduced MLLR, 445 words cut from them by alignment.
Profiles are from enrol_10. PocketSphinx has no threshold, so its curve cuts its score for a frame. Finished steps are
kept in WORK, and the plot is WORK/commands.svg.
"""

import math
import time
from dataclasses import replace
from functools import cache
from itertools import cycle
from pathlib import Path

import numpy as np
import soundfile
from experiments import arguments, kept
from measure import print_table

import voicefit
from voicefit.corpus.utterance import Utterance
from voicefit.search.commands import DEFAULT_THRESHOLD

METHODS = ("none", "mllr", "mllr-pca", "mllr-ica", "auto")
EVERY = 5  # PocketSphinx hears one in so many of the longer recordings, as it is slow on such a list
COLOURS = "#0072b2", "#d55e00"
RATE, WORDS, NOISES = 16000, 445, 200


@cache
def profiles(method: str) -> dict[str, voicefit.Profile]:
    made = voicefit.adapt_speakers(model, given.corpora / "learners/enrol_10", method, check=False, jobs=given.jobs)
    return {profile.speaker: profile for profile in made}


def cut_words(recognizer: voicefit.Recognizer, sentences: list[Utterance]) -> list[Utterance]:
    """The first of each, from words of three or more phones, with 30 ms on each side."""
    found = {}
    for utterance in (sentences[i] for i in np.random.default_rng(0).permutation(len(sentences))):
        for word in recognizer.align(utterance, utterance.text()).words if len(found) < WORDS else ():
            span, name = (max(0, word.start - 0.03), word.end + 0.03), f"{utterance.name}-{word.text}"
            if len(word.phones) >= 3:
                found.setdefault(word.text, replace(utterance, name=name, transcript=word.text, span=span))
    return list(found.values())[:WORDS]


def noises(folder: Path, seed: int = 0) -> list[Utterance]:
    """Three seconds each of coloured noise or of a buzz, in bursts at about the rate of syllables."""
    rng, made, times = np.random.default_rng(seed), [], np.arange(3 * RATE) / RATE
    for i in range(NOISES):
        source = rng.standard_normal(len(times)) if i % 2 else times * rng.uniform(60, 400) % 1 - 0.5
        ring = rng.uniform(0.5, 0.98) ** np.arange(200) * np.cos(rng.uniform(0, 1.5) * np.arange(200))
        sound = np.convolve(source, ring, "same") * np.interp(times, np.linspace(0, 3, 20), rng.random(20) ** 3)
        soundfile.write(path := folder / f"noise{i}.wav", 0.3 * sound / np.abs(sound).max(), RATE)
        made.append(Utterance(path.stem, "", path, "", path.stem))
    return made


def ours(label: str, tests: list[Utterance], phrases: list[str], method: str) -> list[tuple[str, float]]:
    """Speech by others is heard with each learner's profile in turn."""

    def work() -> dict:
        pairs = zip(tests, cycle(profiles(method).values()), strict=False)
        results = (
            recognizer.transcribe(u, profiles(method).get(u.speaker, p), grammar=phrases, threshold=0) for u, p in pairs
        )
        return {"heard": [(result.text, result.confidence) for result in results]}

    return kept(given.work / f"{label} {method}.json", work)["heard"]


def sphinx(label: str, tests: list[Utterance], phrases: list[str]) -> list[tuple[str, float]]:
    def work() -> dict:
        from pocketsphinx import Decoder

        decoder, heard = Decoder(lm=None, loglevel="FATAL", compallsen=True), []
        for word in {word for phrase in phrases for word in phrase.split() if not decoder.lookup_word(word)}:
            said = voicefit.load_model(lexicon=given.corpora / "learners/lexicon.txt").lexicon.pronounce(word)[0]
            decoder.add_word(word, " ".join(label.rstrip("012") for label in said), False)
        decoder.add_jsgf_string("list", f"#JSGF V1.0; grammar list; public <command> = {' | '.join(phrases)};")
        decoder.activate_search("list")
        for test in tests:
            decoder.start_utt()
            decoder.process_raw((32767 * test.load(RATE).samples.clip(-1, 1)).astype("<i2").tobytes(), full_utt=True)
            decoder.end_utt()
            text = best.hypstr if (best := decoder.hyp()) and best.hypstr in phrases else ""
            heard.append((text, math.log(max(best.score, 1e-300)) / decoder.n_frames() if text else 0))
        return {"heard": heard}

    return kept(given.work / f"{label} sphinx.json", work)["heard"]


def right_scores(heard: list, tests: list[Utterance]) -> np.ndarray:
    return np.array([score if text == u.text() else -np.inf for (text, score), u in zip(heard, tests, strict=True)])


def accepted_scores(heard: list) -> np.ndarray:
    return np.array([score if text else -np.inf for text, score in heard])


def curve(right: np.ndarray, wrong: np.ndarray, others: list[Utterance]) -> list[tuple[float, float]]:
    """(false accepts an hour, commands missed in per cent), for each number of false accepts."""
    hours = sum(soundfile.info(other.audio).duration for other in others) / 3600
    cuts = [*np.sort(wrong[np.isfinite(wrong)])[::-1], -np.inf]
    return [(count / hours, 100 * np.mean(right <= cut)) for count, cut in enumerate(cuts)]


def accuracy() -> None:
    rows = []
    for label, tests, every in (("sentences", sentences, EVERY), ("words", cut_words(recognizer, sentences), 1)):
        listed = sorted({test.text() for test in tests})
        right = [np.isfinite(right_scores(ours(label, tests, listed, method), tests)) for method in METHODS]
        theirs = np.isfinite(right_scores(sphinx(label, tests[::every], listed), tests[::every]))
        if every > 1:
            rows.append([f"{len(listed)} {label}", *(f"{100 * each.mean():.1f}" for each in right), ""])
        shared = [*(each[::every] for each in right), theirs]
        rows.append([f"{len(theirs)} {label}", *(f"{100 * each.mean():.1f}" for each in shared)])
    print_table(["right, %", *METHODS, "PocketSphinx"], rows)
    started = time.process_time()
    recognizer.stream(grammar=phrases[:500])
    print(f"a new list of 500 is ready in {time.process_time() - started:.2f} s")


def neural() -> None:
    """The same cut words, with the other bundled model."""
    other, tests = voicefit.Recognizer(voicefit.load_model("en-neural")), cut_words(recognizer, sentences)
    own = {p.speaker: p for p in voicefit.adapt_speakers(other.model, given.corpora / "learners/enrol_10", check=False)}
    listed = sorted({test.text() for test in tests})
    right = [other.transcribe(u, own[u.speaker], grammar=listed, threshold=0).text == u.text() for u in tests]
    print(f"en-neural with auto gets {100 * np.mean(right):.1f}% of the cut words right")


def rejection() -> None:
    own_right = right_scores(ours("sentences", sentences, phrases, "auto"), sentences)
    their_right = right_scores(sphinx("sentences", sentences[::EVERY], phrases), sentences[::EVERY])
    rows, curves = [], {}
    for label, tests in (("books", voicefit.read_corpus(given.corpora / "books/eval")), ("noise", noises(given.work))):
        wrong = accepted_scores(ours(label, tests, phrases, "auto"))
        own = curves[f"voicefit, {label}"] = curve(own_right, wrong, tests)
        their_wrong = accepted_scores(sphinx(label, tests[::EVERY], phrases))
        theirs = curves[f"PocketSphinx, {label}"] = curve(their_right, their_wrong, tests[::EVERY])
        accepted = int(np.sum(wrong >= DEFAULT_THRESHOLD))
        default = own[accepted][0], 100 * np.mean(own_right < DEFAULT_THRESHOLD)
        points = {
            f"voicefit's default ({accepted} of {len(tests)})": default,
            "PocketSphinx's default": theirs[-1],
            "voicefit at that rate or less": max(point for point in own if point[0] <= theirs[-1][0]),
        }
        rows += [[label, name, f"{rate:.0f}", f"{missed:.1f}"] for name, (rate, missed) in points.items()]
    print_table(["other sound", "", "false accepts an hour", "commands missed, %"], rows)
    (given.work / "commands.svg").write_text(plot(curves), "utf-8")


def plot(curves: dict[str, list[tuple[float, float]]]) -> str:
    def x(rate: float) -> str:
        return f"{60 + 440 * math.log1p(rate) / math.log1p(1200):.0f}"

    parts = [
        f'<text x="{x(rate)}" y="330" text-anchor="middle">{rate}</text>' for rate in (0, 1, 3, 10, 30, 100, 300, 1000)
    ]
    for missed in range(0, 101, 20):
        parts.append(
            f'<path d="M60 {310 - 3 * missed}H500" stroke="#e4e4e4"/>'
            f'<text x="30" y="{314 - 3 * missed}">{missed}</text>'
        )
    for i, (name, points) in enumerate(curves.items()):
        style = f'fill="none" stroke="{COLOURS[i % 2]}" stroke-dasharray="7 {4 * (i // 2)}"'
        places = " ".join(f"{x(rate)},{310 - 3 * missed:.0f}" for rate, missed in [*points, (1200, points[-1][1])])
        parts.append(f'<polyline points="{places}" {style}/><path d="M515 {20 + 20 * i}h26" {style}/>')
        parts.append(f'<text x="548" y="{24 + 20 * i}">{name}</text>')
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 700 360" font-family="sans-serif" font-size="13">'
        f'<rect width="100%" height="100%" fill="#fff"/>{"".join(parts)}'
        '<text x="220" y="352">false accepts an hour</text>'
        '<text transform="rotate(-90)" x="-230" y="16">commands missed, %</text></svg>'
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, rejection, neural)}
    given, model = arguments(__doc__, list(parts), "corpora", "work"), voicefit.load_model()
    given.work.mkdir(parents=True, exist_ok=True)
    recognizer, sentences = voicefit.Recognizer(model), voicefit.read_corpus(given.corpora / "learners/eval")
    phrases = sorted({sentence.text() for sentence in sentences})
    for name in given.only:
        parts[name]()
