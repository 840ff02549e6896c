"""Streams beside whole files, the cost of listening, and a model of graphemes.

usage: live.py CORPORA WORK [--only PART ...]

`errors` gives each eval utterance a stream of its own, with a profile from enrol_10 and the corpus's language model.
`cost` feeds 20 ms at a time. `hours` pipes ten hours into `listen`, with a command about every two minutes.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from experiments import arguments, transcribed
from measure import VOICEFIT, measure, print_table

import voicefit

RATE, PIECE = 16000, 320


def profiles_for(model: voicefit.Model, corpus: Path) -> dict[str, voicefit.Profile]:
    return {p.speaker: p for p in voicefit.adapt_speakers(model, corpus, check=False, jobs=given.jobs)}


def errors() -> None:
    rows = []
    for corpus in (given.corpora / "learners", given.corpora / "books"):
        model, tests = voicefit.load_model(lm=corpus / "lm.arpa"), voicefit.read_corpus(corpus / "eval")
        profiles, recognizer, heard = profiles_for(model, corpus / "enrol_10"), voicefit.Recognizer(model), {}
        for test in tests:
            stream = recognizer.stream(profiles[test.speaker])
            heard[test.name] = " ".join(r.text for r in stream.feed(test.load(RATE).samples) + stream.finish())
        score = voicefit.score(tests, heard, transcribed(model, tests, profiles))
        interval = "{:+.2f} to {:+.2f}".format(*score.against.interval)
        rows.append([f"`{corpus.name}`", f"{score.wer:.2f}", f"{score.against.wer:.2f}", interval])
    print_table(["errors %", "stream", "whole files", "95% interval of the difference"], rows)


def hiss(seconds: float) -> np.ndarray:
    return 3e-4 * np.random.default_rng(0).standard_normal(int(RATE * seconds), np.float32)


def cost() -> None:
    recognizer, rows = voicefit.Recognizer(), []
    books = voicefit.read_corpus(given.corpora / "books/eval")[::12]
    for label, grammar, tests in (
        ("silence", phrases, []),
        ("commands", phrases, commands[::12]),
        ("dictation", None, books),
    ):
        stream, clips = recognizer.stream(grammar=grammar), [test.load(RATE).samples for test in tests]
        stream.feed(np.concatenate([commands[0].load(RATE).samples, hiss(2)]))  # loads the kernels
        samples = np.concatenate([part for clip in clips for part in (clip, hiss(1.5))] or [hiss(300)])
        started, waits = time.process_time(), []
        for at in range(0, len(samples), PIECE):
            before = time.perf_counter()
            if stream.feed(samples[at : at + PIECE]):
                waits.append(1000 * (time.perf_counter() - before))
        share = 100 * (time.process_time() - started) * RATE / (sum(map(len, clips)) or len(samples))
        rows.append([label, f"{share:.1f}", *(f"{np.percentile(waits, q):.0f}" if waits else "" for q in (50, 100))])
    print_table(["", "% of a core", "median wait, ms", "longest"], rows)


def hours() -> None:
    (grammar := given.work / "commands.txt").write_text("\n".join(phrases), "utf-8")
    sizes, quiet = [], hiss(120)
    with (given.work / "heard.jsonl").open("wb") as heard:
        process = subprocess.Popen([*VOICEFIT, "listen", "--grammar", grammar], stdin=subprocess.PIPE, stdout=heard)
        for test in commands[:300]:
            samples, clip = quiet.copy(), test.load(RATE).samples
            samples[RATE : RATE + len(clip)] += clip
            process.stdin.write((32767 * samples.clip(-1, 1)).astype("<i2").tobytes())
            sizes.append(
                int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") >> 20
            )
        process.communicate()
    row = [sizes[29], sizes[149], sizes[-1], max(sizes), len((given.work / "heard.jsonl").read_bytes().splitlines())]
    print_table(["MB after 1 hour", "5", "10", "most", "results for 300 commands"], [row])


def graphemes() -> None:
    corpus, path = given.corpora / "books", given.work / "graphemes.model"
    if not path.exists():
        sources = "--lexicon", "graphemes", "--lm", corpus / "lm.arpa", "--recipe", "triphone"
        measure(
            *VOICEFIT, "train", corpus / "train", *sources, "-o", path, "--jobs", given.jobs or os.process_cpu_count()
        )
    model, tests = voicefit.load_model(path), voicefit.read_corpus(corpus / "eval")
    rows = []
    for label, profiles in (("no profile", {}), ("`auto`, 40 s", profiles_for(model, corpus / "enrol_40"))):
        heard = transcribed(model, tests, profiles)
        rows.append([label, *(f"{voicefit.score(tests, heard, unit=unit).wer:.2f}" for unit in ("word", "char"))])
    print_table(["graphemes, errors %", "words", "characters"], rows)
    for name, options in (("letters", ["--model", path]), ("phones", [])):
        subprocess.run([*VOICEFIT, "align", corpus / "enrol_20", "-o", given.work / name, *options], stdout=sys.stderr)
    print(
        "word boundaries, beside the bundled model's:",
        voicefit.score_boundaries(given.work / "phones", given.work / "letters")["words"],
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (cost, hours, errors, graphemes)}
    given = arguments(__doc__, list(parts), "corpora", "work")
    given.work.mkdir(parents=True, exist_ok=True)
    commands = voicefit.read_corpus(given.corpora / "learners/eval")
    phrases = sorted({command.text() for command in commands})
    for name in given.only:
        parts[name]()
