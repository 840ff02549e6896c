"""Kim and Chung's three experiments, and the defaults of `mllr-pca` and `mllr-ica`, on two recipes and two corpora.

usage: paper_a.py CORPORA WORK [--jobs N] [--only RECIPE/CORPUS/PART ...]

Finished parts are kept in WORK as JSON, a page and a chart, so a second run only prints the tables.
"""

import argparse
import json
import logging
from itertools import product
from pathlib import Path
from statistics import pvariance

from measure import KALDI_SIZES, print_table

import voicefit
from voicefit.corpus.utterance import Utterance
from voicefit.evaluation.chart import errors_chart

RECIPES = ("monophone-lpcc", "lda-mllt")
LENGTHS = {"learners": (5, 10, 20, 40), "books": (10, 20, 40, 80, 160)}
THRESHOLDS = (50, 100, 200, 400, 700, 1000)
FIXED_THRESHOLD = 400  # for the paper's curves; it does not give its own
DIMS = (8, 10, 12, 14)
NAMES = ("mllr", "mllr-pca", "mllr-ica")
PAPER_BEAM = 8  # narrower than the default, as these experiments make 200 passes of decoding

Figures = dict[tuple[str, float], float]


def as_in_paper(name: str, threshold: int = FIXED_THRESHOLD, dims: int = 10) -> str:
    """Maximum likelihood with no prior, and eq. 1 solved exactly."""
    return f"{name}:threshold={threshold}" + ("" if name == "mllr" else f",dims={dims},form=square,tau=0")


def cells(part: str, corpus: str) -> list[tuple[str, tuple[int, ...]]]:
    lengths = LENGTHS[corpus]
    if part == "paper":
        return [
            *((as_in_paper(name), lengths) for name in NAMES),
            *((as_in_paper(name, threshold), (10, 40)) for name, threshold in product(NAMES, THRESHOLDS)),
            *((as_in_paper(name, dims=dims), lengths[-1:]) for name, dims in product(NAMES[1:], DIMS)),
        ]
    if part == "defaults":
        return [(name, lengths if corpus == "learners" else (10, 40, 160)) for name in NAMES]
    if part == "spread":
        return [(f"{name}:threshold={threshold}", (10,)) for name, threshold in product(NAMES[1:], THRESHOLDS)]
    changes = ("form=square", "form=rows", "over=classes", "dims=10", "dims=40", "directions=0,tau=400", "tau=0")
    return [(spec, (10,)) for spec in ("mllr-pca", *(f"mllr-pca:{change}" for change in changes), "map", "l1", "ml")]


PARTS = [
    *(f"{recipe}/{corpus}/paper" for recipe, corpus in product(RECIPES, LENGTHS)),
    *(f"lda-mllt/{corpus}/defaults" for corpus in LENGTHS),
    "lda-mllt/learners/spread",
    "lda-mllt/learners/readings",
]


def trained(corpus: Path, recipe: str, work: Path, jobs: int | None) -> voicefit.Model:
    path = work / f"{recipe}-{corpus.name}.model"
    if not path.exists():
        states, gaussians = KALDI_SIZES[corpus.name] if recipe == "lda-mllt" else (None, None)
        settings = {"recipe": recipe, "lm": corpus / "lm.arpa", "states": states, "gaussians": gaussians, "jobs": jobs}
        voicefit.train(corpus / "train", corpus / "lexicon.txt", **settings).save(path)
    return voicefit.load_model(path)


def nested_enrolment(corpus: Path) -> list[Utterance]:
    """The enrolment speech, ordered so that a speaker's first N seconds are their enrol_N."""
    folders = sorted(corpus.glob("enrol_*"), key=lambda folder: int(folder.name.removeprefix("enrol_")))
    return list({u.name: u for folder in folders for u in voicefit.read_corpus(folder)}.values())


def run(part: str, corpora: Path, work: Path, jobs: int | None) -> dict:
    recipe, name, kind = part.split("/")
    path, corpus = work / f"{part.replace('/', '-')}.json", corpora / name
    if not path.exists():
        model, beam = trained(corpus, recipe, work, jobs), None if kind == "defaults" else PAPER_BEAM
        methods = cells(kind, name)
        report = voicefit.compare(
            model, nested_enrolment(corpus), corpus / "eval", methods=methods, beam=beam, jobs=jobs
        )
        voicefit.write_report(path.with_suffix(".html"), report)
        path.with_suffix(".svg").write_text(errors_chart(report), "utf-8")
        voicefit.write_report(path, report)
    return json.loads(path.read_text("utf-8"))


def spread_row(label: str, rates: list[float]) -> list[str]:
    return [label, *(f"{rate:.1f}" for rate in rates), f"{max(rates) - min(rates):.1f}", f"{pvariance(rates):.2f}"]


def print_part(part: str, report: dict) -> None:
    _, corpus, kind = part.split("/")
    rates: Figures = {(cell["method"], cell["seconds"]): cell["wer"] for cell in report["cells"]}
    lengths, by_threshold = LENGTHS[corpus], ["threshold", *map(str, THRESHOLDS), "spread", "variance"]
    print(f"\n## {part}: {report['unadapted_wer']:.2f}% with no profile")
    if kind == "paper":
        rows = [[f"`{name}`", *(f"{rates[as_in_paper(name), n]:.1f}" for n in lengths)] for name in NAMES]
        print_table(["seconds", *map(str, lengths)], rows)
        rows = [
            spread_row(f"`{name}`, {n} s", [rates[as_in_paper(name, threshold), n] for threshold in THRESHOLDS])
            for n, name in product((10, 40), NAMES)
        ]
        print_table(by_threshold, rows)
        rows = [
            [f"`{name}`", *(f"{rates[as_in_paper(name, dims=dims), lengths[-1]]:.1f}" for dims in DIMS)]
            for name in NAMES[1:]
        ]
        print_table([f"dimensions, {lengths[-1]} s", *map(str, DIMS)], rows)
    elif kind == "spread":
        rows = [spread_row(f"`{name}`", [rates[f"{name}:threshold={t}", 10] for t in THRESHOLDS]) for name in NAMES[1:]]
        print_table(by_threshold, rows)
    else:
        rows = [
            [
                f"`{cell['method']}`",
                f"{cell['seconds']:g}",
                f"{cell['wer']:.2f}",
                "{:+.2f} ({:+.2f} to {:+.2f})".format(cell["difference"], *cell["interval"]),
                f"{cell['profile_bytes'] / 1000:.0f}",
            ]
            for cell in report["cells"]
        ]
        print_table(["method", "seconds", "errors %", "change (95% interval)", "profile kB"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    for chosen in arguments.only:
        print_part(chosen, run(chosen, arguments.corpora, arguments.work, arguments.jobs))
