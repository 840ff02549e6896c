"""Errors, CPU seconds and memory beside Kaldi's standard GMM recipe and PocketSphinx, one thread each.

usage: uv run --with pocketsphinx benchmarks/against_kaldi.py CORPORA KALDI_SCRIPT WORK [CORPUS ...]

Kaldi's programs must be on PATH, and the script that runs PocketSphinx beside Kaldi's. This takes one or two hours,
nearly all of it the peers'. A second run with the same WORK keeps their long steps, and measures the rest afresh.
"""

import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median_low

from experiments import kept, with_interval
from kaldi_side import aligning_seconds, enrolling_seconds, recipe_seconds, run_recipe
from measure import KALDI_SIZES, VOICEFIT, Cost, compile_bytecode, measure, print_table

import voicefit

READY = "import sys, voicefit; voicefit.Recognizer(voicefit.load_model(sys.argv[1], lm=sys.argv[2])).prepare()"
TRAININGS, TRIES = 3, 7  # of which the median counts; a job of seconds varies most


def sphinx_figures(script: Path, corpus: Path) -> dict[str, float]:
    told = subprocess.run(
        [sys.executable, script, corpus], stdout=subprocess.PIPE, text=True, check=True
    ).stdout.split()
    return dict(zip(told[::2], map(float, told[1::2]), strict=True))


class Comparison:
    def __init__(self, corpus: Path, script: Path, work: Path) -> None:
        self.script = script
        self.corpus, self.work, self.kaldi, self.costs, self.errors = corpus, work, work / "kaldi", [], []

    def ours(self, *command: object) -> Cost:
        settings = {"OPENBLAS_NUM_THREADS": "1", "VOICEFIT_CACHE": str(self.work / "cache")}
        return measure(*command, **settings)

    def with_model(self, command: str, subset: str, *options: object) -> Cost:
        return self.ours(
            *VOICEFIT, command, self.corpus / subset, "--model", self.work / "model", "--jobs", 1, *options
        )

    def note(self, job: str, ours: Cost, theirs: float) -> None:
        self.costs.append(
            [job, f"{ours.cpu:.1f}", f"{theirs:.1f}", f"{theirs / ours.cpu:.1f}", f"{ours.megabytes:.0f}"]
        )

    def train(self) -> None:
        states, gaussians = KALDI_SIZES[self.corpus.name]
        sources = self.corpus / "train", "--lexicon", self.corpus / "lexicon.txt", "--lm", self.corpus / "lm.arpa"
        sizes = "--recipe", "triphone", "--states", states, "--gaussians", gaussians

        def afresh() -> Cost:
            shutil.rmtree(self.work / "cache", ignore_errors=True)  # so that features are made too
            return self.ours(*VOICEFIT, "train", *sources, *sizes, "-o", self.work / "model", "--jobs", 1)

        ours = median_low(afresh() for _ in range(TRAININGS))
        self.note(
            "training `triphone`", ours, recipe_seconds(self.kaldi, "lang", "train", "mono", "tri1", "tri2", "tri3")
        )
        ready = self.ours(sys.executable, "-c", READY, self.work / "model", self.corpus / "lm.arpa")
        self.note("from ARPA text to ready", ready, recipe_seconds(self.kaldi, "tri2/graph"))

    def decode(self, job: str, peer: str, *options: object) -> Cost:
        ours = self.with_model("transcribe", "eval", "-o", heard := self.work / "heard.txt", *options)
        self.note(f"decoding, {job}", ours, recipe_seconds(self.kaldi, "eval", f"decode {peer}"))
        theirs = next(self.kaldi.glob(f"*/{peer.replace(' ', '_')}_*/hypotheses"))
        score = voicefit.score(self.corpus / "eval", heard, against=theirs)
        difference = with_interval(score.against.difference, score.against.interval)
        self.errors.append([job, f"{score.wer:.2f}", f"{score.against.wer:.2f}", difference])
        return ours

    def in_turns(self, job: str, ours: Callable[[], Cost], theirs: Callable[[], float], tries: int = TRIES) -> None:
        """So that a change in the machine's speed meets both sides."""
        turns = [(ours(), theirs()) for _ in range(tries)]
        self.note(job, *map(median_low, zip(*turns, strict=True)))

    def align(self, job: str, *options: str) -> None:
        ours = partial(self.with_model, "align", "eval", "-o", self.work / "aligned.ctm", *options)
        self.in_turns(job, ours, partial(aligning_seconds, self.kaldi, self.corpus))

    def enrol(self, job: str, peer: str, tries: int, *options: str) -> None:
        ours = partial(self.with_model, "adapt", "enrol_10", "-o", profiles := self.work / "profiles", *options)
        self.in_turns(
            f"enrolling, {job}", ours, partial(enrolling_seconds, self.script, self.kaldi, self.corpus, peer), tries
        )
        self.decode(job, f"tri3 {peer} 10s", "--profile", profiles)


def compare(corpus: Path, script: Path, work: Path) -> None:
    both = Comparison(corpus, script, work)
    both.train()
    unadapted = both.decode("no profile", "tri2")
    if corpus.name == "books":
        sphinx = kept(work / "sphinx.json", lambda: sphinx_figures(script.with_name("sphinx.py"), corpus))
        both.note("the same, beside PocketSphinx", unadapted, sphinx["cpu_s"])
        both.errors.append(["the same, beside PocketSphinx", both.errors[-1][1], f"{sphinx['wer']:.2f}", ""])
    both.align("aligning, with confidences")
    both.align("aligning, `--trust-transcripts`", "--trust-transcripts")
    both.enrol("`basis-fmllr`", "basis", TRIES, "--method", "basis-fmllr", "--no-check", "--trust-transcripts")
    both.enrol("`auto`", "basis+map", 1)
    print_table([f"`{corpus.name}`, word errors %", "voicefit", "peer", "difference (95% interval)"], both.errors)
    print_table([f"`{corpus.name}`, CPU seconds", "voicefit", "peer", "times faster", "peak MB"], both.costs)


def main(corpora: Path, script: Path, work: Path, names: list[str]) -> None:
    # Compile the kernels first: that happens once after installing, and benchmarks/latency.py times it.
    work.mkdir(parents=True, exist_ok=True)
    compile_bytecode()
    measure(*VOICEFIT, "demo")
    measure(*VOICEFIT, "train", corpora / "an4/train", "--lexicon", corpora / "an4/lexicon.txt", "-o", work / "warm")
    for name in names:
        run_recipe(script, corpora / name, work / name / "kaldi")
        compare(corpora / name, script, work / name)


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:4]), sys.argv[4:] or ["learners", "books"])
