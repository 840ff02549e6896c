"""Kim and Chung's three experiments, and the defaults of `mllr-pca` and `mllr-ica`, on two recipes and two corpora.

usage: paper_a.py CORPORA WORK [--jobs N] [--only RECIPE/CORPUS/PART ...]

Finished parts are kept in WORK as JSON, a page and a chart, so a second run only prints the tables.
"""

from functools import partial
from itertools import product
from pathlib import Path
from statistics import pvariance

from experiments import LENGTHS, PAPER_BEAM, arguments, compared, trained, with_interval
from measure import KALDI_SIZES, print_table

RECIPES = ("monophone-lpcc", "lda-mllt")
THRESHOLDS = (50, 100, 200, 400, 700, 1000)
FIXED_THRESHOLD = 400  # for the paper's curves; it does not give its own
DIMS = (8, 10, 12, 14)
NAMES = ("mllr", "mllr-pca", "mllr-ica")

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


def run(part: str, corpora: Path, work: Path, jobs: int | None) -> dict:
    recipe, name, kind = part.split("/")
    sizes = dict(zip(("states", "gaussians"), KALDI_SIZES[name], strict=True)) if recipe == "lda-mllt" else {}
    model = partial(trained, corpora / name, work / f"{recipe}-{name}.model", jobs, base=recipe, **sizes)
    path, beam = work / f"{part.replace('/', '-')}.json", None if kind == "defaults" else PAPER_BEAM
    return compared(
        path, model, corpora / name, methods=cells(kind, name), beam=beam, trust_transcripts=True, jobs=jobs
    )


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
                with_interval(cell["difference"], cell["interval"]),
                f"{cell['profile_bytes'] / 1000:.0f}",
            ]
            for cell in report["cells"]
        ]
        print_table(["method", "seconds", "errors %", "change (95% interval)", "profile kB"], rows)


if __name__ == "__main__":
    given = arguments(__doc__, PARTS, "corpora", "work")
    for chosen in given.only:
        print_part(chosen, run(chosen, given.corpora, given.work, given.jobs))
