"""Errors, CPU seconds and memory beside Kaldi's standard GMM recipe, one thread each, in one run.

usage: against_kaldi.py CORPORA KALDI_SCRIPT WORK [CORPUS ...]

Kaldi's programs must be on PATH. This takes about an hour, nearly all of it Kaldi's. A second run with the same WORK
keeps Kaldi's side and measures voicefit's afresh.
"""

import shutil
import sys
from pathlib import Path

from experiments import with_interval
from measure import KALDI_SIZES, VOICEFIT, measure, print_table

import voicefit

READY = "import sys, voicefit; voicefit.Recognizer(voicefit.load_model(sys.argv[1], lm=sys.argv[2])).prepare()"


def run_kaldi(script: Path, corpus: Path, work: Path) -> None:
    for action in (["train"], ["test", "tri2"], ["test", "tri3", "fmllr+map", 40]):
        measure(sys.executable, script, corpus, work, *action)


def kaldi_seconds(work: Path, *steps: str) -> float:
    """The CPU seconds of these steps. A step's name may go on after a space."""
    rows = (line.split("\t") for line in (work / "results.tsv").read_text().splitlines())
    wanted = tuple(f"{step} " for step in steps)
    return sum(float(value) for name, kind, value in rows if kind == "cpu_s" and f"{name} ".startswith(wanted))


def compare(corpus: Path, kaldi: Path, work: Path) -> None:
    states, gaussians = KALDI_SIZES[corpus.name]
    sources = ("--lexicon", corpus / "lexicon.txt", "--lm", corpus / "lm.arpa")
    sizes, one_job = ("--states", states, "--gaussians", gaussians), ("--jobs", 1)
    costs, errors = [], []

    def cost(job: str, steps: list[str], *command: object) -> None:
        ours, theirs = measure(*command, OPENBLAS_NUM_THREADS="1"), kaldi_seconds(kaldi, *steps)
        costs.append([job, f"{ours.cpu:.1f}", f"{theirs:.0f}", f"{theirs / ours.cpu:.1f}", f"{ours.megabytes:.0f}"])

    def decode(job: str, recipe: str, peer: str, *options: object) -> None:
        heard = work / f"{recipe}-{peer.split()[0]}.txt"
        command = ("transcribe", corpus / "eval", "--model", work / recipe, "-o", heard, *options, *one_job)
        cost(f"decoding, {job}", ["eval", f"decode {peer}"], *VOICEFIT, *command)
        ours = voicefit.score(
            corpus / "eval", heard, against=next(kaldi.glob(f"*/{peer.replace(' ', '_')}_*/hypotheses"))
        )
        difference = with_interval(ours.against.difference, ours.against.interval)
        errors.append([job, f"{ours.wer:.2f}", f"{ours.against.wer:.2f}", difference])

    stages = ["lang", "train", "mono", "tri1", "tri2", "tri3"]
    for recipe, steps in (("lda-mllt", stages[:-1]), ("triphone", stages)):
        command = ("train", corpus / "train", *sources, *sizes, "--recipe", recipe, "-o", work / recipe, *one_job)
        cost(f"training `{recipe}`", steps, *VOICEFIT, *command)
        decode(f"`{recipe}`, no profile", recipe, "tri2")
    command = ("adapt", corpus / "enrol_40", "--model", work / "triphone", "-o", work / "profiles", *one_job)
    for job, *options in (["enrolling, 40 s, `--no-check`", "--no-check"], ["enrolling, 40 s, and checking"]):
        cost(job, ["enrol_40", "enrol tri3 fmllr+map 40s"], *VOICEFIT, *command, "--method", "fmllr+map", *options)
    decode("`triphone`, `fmllr+map`, 40 s", "triphone", "tri3 fmllr+map 40s", "--profile", work / "profiles")
    cost("from ARPA text to ready", ["tri2/graph"], sys.executable, "-c", READY, work / "triphone", corpus / "lm.arpa")
    print_table([f"`{corpus.name}`, word errors %", "voicefit", "Kaldi", "difference (95% interval)"], errors)
    print_table([f"`{corpus.name}`, CPU seconds", "voicefit", "Kaldi", "times faster", "voicefit's peak MB"], costs)


def main(corpora: Path, script: Path, work: Path, names: list[str]) -> None:
    for name in names:
        if not (finished := work / name / "kaldi.done").exists():
            shutil.rmtree(work / name / "kaldi", ignore_errors=True)  # or its times would be counted twice
            run_kaldi(script, corpora / name, work / name / "kaldi")
            finished.touch()
    # Compile the kernels first: that happens once after installing, and benchmarks/latency.py times it.
    measure(*VOICEFIT, "demo")
    measure(*VOICEFIT, "train", corpora / "an4/train", "--lexicon", corpora / "an4/lexicon.txt", "-o", work / "warm")
    for name in names:
        compare(corpora / name, work / name / "kaldi", work / name)


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:4]), sys.argv[4:] or ["learners", "books"])
