"""`auto` and the recipe `default` beside Kaldi's best, where the gain comes from, and enrolments that go wrong.

usage: headline.py CORPORA KALDI_SCRIPT KALDI_WORK AGES WORK [--jobs N] [--only CORPUS/PART ...]

KALDI_WORK is the WORK of against_kaldi.py, and Kaldi's programs must be on PATH. AGES is speakers.tsv of `learners`.
Finished steps are kept in WORK, so a second run only prints the tables. It also draws WORK/CORPUS/chart.svg.
"""

import csv
import sys
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from experiments import arguments, kept, transcribed, with_interval
from kaldi_side import recipe_seconds
from measure import VOICEFIT, measure, print_table
from spoiling import rewritten, slowed

import voicefit
from voicefit.base.archive import archive_size
from voicefit.corpus.reading import by_speaker
from voicefit.corpus.utterance import Utterance
from voicefit.evaluation.chart import errors_chart

LENGTHS = {"learners": (5, 10, 20, 40), "books": (5, 10, 20, 40, 160)}
KALDI_BEST = {10: "basis+map", 40: "fmllr+map", 160: "fmllr+map"}
OLDEST_CHILD = 15

Heard = dict[str, str]


class Bench:
    def __init__(self, name: str) -> None:
        self.name, self.corpus, self.work = name, given.corpora / name, given.work / name
        self.lengths, self.tests = LENGTHS[name], voicefit.read_corpus(self.corpus / "eval")
        self.work.mkdir(parents=True, exist_ok=True)
        sources = ("--lexicon", self.corpus / "lexicon.txt", "--lm", self.corpus / "lm.arpa")
        command = (*VOICEFIT, "train", self.corpus / "train", *sources, "-o", self.work / "model", "--jobs", 1)
        self.training = kept(self.work / "training.json", lambda: vars(measure(*command, OPENBLAS_NUM_THREADS="1")))
        self.model = voicefit.load_model(self.work / "model")

    def enrolment(self, seconds: int) -> list[Utterance]:
        return voicefit.read_corpus(self.corpus / f"enrol_{seconds}")

    def run(self, label: str, enrolment: list[Utterance], method: str = "auto", tests: list | None = None) -> dict:
        def work() -> dict:
            made = {
                p.speaker: p
                for p in voicefit.adapt_speakers(self.model, enrolment, method, check=False, jobs=given.jobs)
            }
            return {
                "heard": transcribed(self.model, tests or self.tests, made),
                "bytes": [archive_size(profile) for profile in made.values()],
                "left out": [name for profile in made.values() for name in profile.left_out],
            }

        return kept(self.work / f"{label}.json", work)

    def heard(self, method: str = "none", seconds: int = 5) -> Heard:
        return self.run(f"{method} {seconds}", self.enrolment(seconds), method)["heard"]

    def kaldi(self, seconds: int = 0) -> Path:
        work, call = given.kaldi / self.name / "kaldi", ("tri3", KALDI_BEST[seconds], seconds) if seconds else ("tri2",)
        pattern = f"tri3/tri3_{KALDI_BEST[seconds]}_{seconds}s_*" if seconds else "tri2/tri2_unadapted_*"
        if not any(work.glob(f"{pattern}/hypotheses")):
            measure(sys.executable, given.script, self.corpus, work, "test", *call)
        return next(work.glob(f"{pattern}/hypotheses"))

    def score(
        self, heard: Heard | Path, against: Heard | Path | None = None, tests: list | None = None
    ) -> voicefit.Score:
        said = {u.name: u.text() for u in tests or self.tests}

        def some(texts: Heard | Path) -> Heard:
            lines = (
                texts.items()
                if isinstance(texts, dict)
                else (f"{line} ".split(" ", 1) for line in texts.read_text().splitlines())
            )
            return {name: text for name, text in lines if name in said}

        return voicefit.score(said, some(heard), against and some(against))

    def versus(self, heard: Heard | Path, against: Heard | Path, tests: list | None = None) -> list[str]:
        score = self.score(heard, against, tests)
        other = score.against
        return [f"{score.wer:.2f}", f"{other.wer:.2f}", with_interval(other.difference, other.interval)]

    def rates(self, heard: Heard | Path) -> np.ndarray:
        return np.array([self.score(heard, tests=spoken).wer for spoken in by_speaker(self.tests).values()])

    def table(self, first: str, rows: list) -> None:
        print_table([f"`{self.name}`, {first}", "errors %", "the other's", "difference (95% interval)"], rows)


def kaldi(b: Bench) -> None:
    pairs = [(5, 10), (10, 10), (10, 40), (40, 40), *([(40, 160), (160, 160)] if 160 in b.lengths else [])]
    rows = [
        ["no profile / Kaldi's", *b.versus(b.heard(), b.kaldi())],
        ["5 s / no profile", *b.versus(b.heard("auto", 5), b.heard())],
    ]
    rows += [
        [f"{ours} s / Kaldi at {theirs} s", *b.versus(b.heard("auto", ours), b.kaldi(theirs))] for ours, theirs in pairs
    ]
    b.table("`auto`", rows)
    for n in (10, 40):
        ours, theirs = (
            (b.rates(after) > b.rates(before)).mean()
            for after, before in ((b.heard("auto", n), b.heard()), (b.kaldi(n), b.kaldi()))
        )
        sizes = np.array(b.run(f"auto {n}", b.enrolment(n))["bytes"]) / 1000
        print(
            f"{n} s: {ours:.0%} of speakers worse, Kaldi {theirs:.0%}; {sizes.mean():.1f} kB, at most {sizes.max():.1f}"
        )
    theirs = recipe_seconds(given.kaldi / b.name / "kaldi", "lang", "train", "mono", "tri1", "tri2", "tri3")
    print(f"training: {b.training['cpu']:.0f} CPU s and {b.training['megabytes']:.0f} MB; Kaldi {theirs:.0f} s")
    if b.name == "learners":
        ages = {
            row["speaker"]: int(row["age"])
            for row in csv.DictReader(given.ages.read_text().splitlines(), delimiter="\t")
        }
        groups = {
            label: [u for u in b.tests if (ages[u.speaker] <= OLDEST_CHILD) == young]
            for label, young in (("children", True), ("adults", False))
        }
        systems = b.heard(), b.heard("auto", 10), b.heard("auto", 40), b.kaldi(), b.kaldi(10), b.kaldi(40)
        rows = [
            [label, *(f"{b.score(each, tests=tests).wer:.1f}" for each in systems)] for label, tests in groups.items()
        ]
        print_table(["errors %", "no profile", "10 s", "40 s", "Kaldi", "Kaldi, 10 s", "Kaldi, 40 s"], rows)


def methods(b: Bench) -> None:
    lengths = {
        "auto": b.lengths,
        "blend+map-fmllr": (10,),
        "basis-fmllr+map": b.lengths[:3],
        "fmllr+map": b.lengths[2:],
        "mllr-pca": (10, 40),
        "l1": (10, 40),
    }
    cells = {(spec, n): b.heard(spec, n) for spec in lengths for n in lengths[spec]}
    rows = [
        [f"`{spec}`", *(f"{b.score(cells[spec, n]).wer:.2f}" if (spec, n) in cells else "" for n in b.lengths)]
        for spec in lengths
    ]
    print_table([f"`{b.name}`, errors %", *(f"{n} s" for n in b.lengths)], rows)
    drawn = {key: heard for key, heard in cells.items() if key[0] in ("auto", "mllr-pca", "l1")}
    drawn |= {("Kaldi's best", n): b.kaldi(n) for n in KALDI_BEST if n in b.lengths}
    scores = {key: b.score(heard, b.heard()) for key, heard in drawn.items()}
    points = [
        SimpleNamespace(method=spec, seconds=n, wer=s.wer, interval=s.against.interval)
        for (spec, n), s in scores.items()
    ]
    (b.work / "chart.svg").write_text(errors_chart(b.score(b.heard()).wer, points), "utf-8")


def transcripts(b: Bench) -> None:
    right, rows = b.enrolment(40), []
    # Each takes the transcript of another speaker's recording.
    others = [right[(i + len(right) // 2) % len(right)].text() for i in range(len(right))]
    wrong = [replace(u, transcript=text) for u, text in zip(right, others, strict=True)]
    mixed = [bad if i % 5 == 2 else good for i, (good, bad) in enumerate(zip(right, wrong, strict=True))]
    by_hand = b.run("fifth left out", [u for i, u in enumerate(right) if i % 5 != 2])["heard"]
    for label, enrolment, other, against in (
        ("all wrong", wrong, "no profile", b.heard()),
        ("a fifth wrong", mixed, "those left out", by_hand),
        ("no transcripts", [replace(u, transcript=None) for u in right], "no profile", b.heard()),
        ("auto 40", right, "no profile", b.heard()),
    ):
        run = b.run(label, enrolment)
        rows.append(
            [f"{label} ({len(run['left out'])} of {len(right)} left out) / {other}", *b.versus(run["heard"], against)]
        )
    b.table("40 s", rows)


def voices(b: Bench) -> None:
    speakers, right, rng = list(by_speaker(b.tests)), b.enrolment(40), np.random.default_rng(0)

    def of(utterances: list[Utterance], chosen: list[str]) -> list[Utterance]:
        return [u for u in utterances if u.speaker in chosen]

    def row(label: str, run: dict, enrolment: list[Utterance], before: Heard, tests: list[Utterance]) -> list[str]:
        left_out = sum(u.name in run["left out"] for u in enrolment)
        return [f"{label} ({left_out} of {len(enrolment)} left out)", *b.versus(run["heard"], before, tests)]

    worst, some = [speakers[i] for i in np.argsort(-b.rates(b.heard()))[: len(speakers) // 10]], speakers[::4]
    rows = [row("the worst tenth", b.run("auto 40", right), of(right, worst), b.heard(), of(b.tests, worst))]
    slow, slow_tests = (rewritten(of(each, some), b.work / "slow", slowed) for each in (right, b.tests))
    before = b.run("slow none", slow, "none", slow_tests)["heard"]
    rows.append(row("half speed", b.run("slow", slow, "auto", slow_tests), slow, before, slow_tests))
    firsts, recognizer = [spoken[0] for spoken in by_speaker(of(right, some)).values()], voicefit.Recognizer(b.model)
    words = [(u, recognizer.align(u, u.text()).words[1]) for u in firsts]
    one = [
        rewritten(
            [replace(u, transcript=w.text)],
            b.work / "word",
            lambda x, w=w: x[int(16000 * w.start) : int(16000 * w.end) + 800],
        )[0]
        for u, w in words
    ]
    noise = rewritten(firsts, b.work / "noise", lambda x: x.std() * rng.standard_normal(len(x)))
    for label, enrolment in (
        ("one word", one),
        ("silence", rewritten(firsts, b.work / "silence", lambda x: 1e-4 * rng.standard_normal(len(x)))),
        ("noise", noise),
        ("noise, no transcript", [replace(u, transcript=None) for u in noise]),
    ):
        rows.append(
            row(label, b.run(label, enrolment, "auto", of(b.tests, some)), enrolment, b.heard(), of(b.tests, some))
        )
    b.table("`auto` / no profile", rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (kaldi, transcripts, voices, methods)}
    choices = [f"{corpus}/{part}" for corpus, part in product(LENGTHS, parts)]
    given, bench = arguments(__doc__, choices, "corpora", "script", "kaldi", "ages", "work"), cache(Bench)
    for corpus, part in (chosen.split("/") for chosen in given.only):
        parts[part](bench(corpus))
