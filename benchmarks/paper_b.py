"""Goo, Kim and Kim's three tables and their curve, what goes past them, and the SGMM's speed beside Kaldi.

usage: paper_b.py CORPORA KALDI_WORK WORK [--jobs N] [--only PART ...]

KALDI_WORK is the WORK of against_kaldi.py, run on this machine; only the part `speed` reads it. Finished parts are kept
in WORK, so a second run only prints the tables.
"""

import time
from functools import partial
from itertools import product
from statistics import mean

import hold_out
import soundfile
from experiments import (
    LENGTHS,
    PAPER_BEAM,
    arguments,
    compared,
    kept,
    paired,
    recipe_file,
    trained,
    transcribed,
    with_interval,
)
from kaldi_side import recipe_seconds
from measure import KALDI_SIZES, VOICEFIT, measure, print_table

import voicefit
from voicefit.corpus.reading import by_speaker
from voicefit.corpus.utterance import Utterance
from voicefit.model.describe import sparsity

MODELS = {
    "lda-mllt": {"base": "lda-mllt"},
    "lda-mllt-warped": {"base": "lda-mllt", "warp": 0.12, "lm_weight": 12},
    "sgmm": {"base": "sgmm"},
    "sgmm-39": {"base": "sgmm", "lda": False, "normalise_variance": True},
}
# The paper's word error rates: alone, and with fMLLR last.
PAPER = {
    "lda-mllt": {"none": (14.48, 12.55), "ml": (12.70, 11.29), "map": (12.39, 11.37), "l1": (13.32, 11.62)},
    "sgmm": {
        "none": (11.85, 10.96),
        "all-ml": (18.91, None),
        "state-ml": (12.71, 12.43),
        "state-map": (10.07, 9.56),
        "state-map:prior=diagonal": (11.36, None),
        "state-map:prior=full": (11.28, None),
        "state-l1": (10.22, 9.81),
        "projection-ml": (10.53, 10.88),
        "projection-map": (9.85, 9.88),
        "state-map+projection-map": (10.10, 10.46),
        "state-l1+projection-map": (9.83, 9.76),
        "speaker-vector": (None, None),
    },
}
BOTH_ORDERS = ("map", "state-map", "state-l1", "state-l1+projection-map")
ADDITIONS = {"state-l1:weighted=true": (10,), "state-l1:reweight=2": (10,), "state-l1:share=true": (10, 20)}
TUNED = ("state-map:tau=0.3,1,3,20", "state-l1:lambda=0.25,0.5,1,20", "projection-map:tau=10,200")
AS_IN_PAPER = {"beam": PAPER_BEAM, "trust_transcripts": True}
KALDI_SGMM_COST = 7.3  # times its LDA+MLLT step, measured on learners with a build from source


def model(name: str, corpus: str) -> voicefit.Model:
    return trained(given.corpora / corpus, given.work / f"{name}-{corpus}.model", given.jobs, **MODELS[name])


def tests(corpus: str) -> list[Utterance]:
    return voicefit.read_corpus(given.corpora / corpus / "eval")


def grid(part: str, name: str, corpus: str, methods: list[tuple[str, tuple[int, ...]]]) -> dict:
    """The report, with its cells by (method, seconds)."""
    path, made = given.work / f"{part}-{name}-{corpus}.json", partial(model, name, corpus)
    report = compared(path, made, given.corpora / corpus, methods=methods, **AS_IN_PAPER, jobs=given.jobs)
    return report | {(cell["method"], cell["seconds"]): cell for cell in report["cells"]}


def tuning() -> None:
    columns = []
    for corpus in LENGTHS:
        hold_out.main(given.corpora / corpus, held := given.work / f"held-out-{corpus}")
        made, options = partial(trained, held, held / "sgmm.model", given.jobs, base="sgmm"), AS_IN_PAPER
        report = compared(held / "tuning.json", made, held, methods=TUNED, seconds=[40], jobs=given.jobs, **options)
        columns.append({"none": report["unadapted_wer"]} | {cell["method"]: cell["wer"] for cell in report["cells"]})
    rows = ([f"`{spec}`", *(f"{column[spec]:.1f}" for column in columns)] for spec in columns[0])
    print_table(["held-out speakers, 40 s", *LENGTHS], rows)


def heard(name: str, corpus: str) -> dict[str, str]:
    path = given.work / f"heard-{name}-{corpus}.json"
    return kept(path, lambda: transcribed(model(name, corpus), tests(corpus), {}))


def unadapted() -> None:
    def cell(name: str, corpus: str) -> str:
        score = voicefit.score(given.corpora / corpus / "eval", heard(name, corpus), heard("lda-mllt", corpus))
        change = f"{score.wer / score.against.wer - 1:+.1%}"
        return f"{score.wer:.2f}, {change}, {with_interval(score.against.difference, score.against.interval)}"

    names = ("lda-mllt", "lda-mllt-warped", "sgmm")
    print_table(["no profile", *LENGTHS], ([name, *(cell(name, corpus) for corpus in LENGTHS)] for name in names))


def orders(name: str, spec: str) -> list[str | None]:
    """Alone, with fMLLR last and with it first; None where that is not run."""
    last = "fmllr" if spec == "none" else f"{spec}+fmllr"
    return [spec, last if PAPER[name][spec][1] else None, f"fmllr+{spec}" if spec in BOTH_ORDERS else None]


def tables() -> None:
    for name, paper in PAPER.items():
        rows = [[f"`{spec}`", " / ".join(f"{rate:.2f}" for rate in rates if rate)] for spec, rates in paper.items()]
        for corpus, lengths in LENGTHS.items():
            methods = [(chain, lengths[-1:]) for spec in paper for chain in orders(name, spec) if chain]
            cells = grid("tables", name, corpus, methods)
            for row, spec in zip(rows, paper, strict=True):
                row.append(" / ".join(f"{cells[c, lengths[-1]]['wer']:.1f}" for c in orders(name, spec) if c))
        print_table([f"`{name}`: alone / fMLLR last / first", "paper", "learners, 40 s", "books, 160 s"], rows)


def curve_grid(corpus: str) -> dict:
    methods = [(spec, LENGTHS[corpus]) for spec in ("state-map", "state-l1")] + list(ADDITIONS.items())
    return grid("curve", "sgmm", corpus, methods)


def sparsities(corpus: str) -> dict[str, float]:
    sgmm, found = model("sgmm", corpus), {}
    for spec, n in product(("state-map", "state-l1"), LENGTHS[corpus]):
        profiles = voicefit.adapt_speakers(
            sgmm, given.corpora / corpus / f"enrol_{n}", spec, check=False, trust_transcripts=True, jobs=given.jobs
        )
        found[f"{spec} {n}"] = mean(sparsity(profile) or 100 for profile in profiles)
    return found


def curve() -> None:
    for corpus, lengths in LENGTHS.items():
        cells, unchanged = curve_grid(corpus), kept(given.work / f"sparsity-{corpus}.json", partial(sparsities, corpus))
        rows = []
        for n in lengths:
            dense, sparse = pair = cells["state-map", n], cells["state-l1", n]
            rows.append(
                [
                    n,
                    " / ".join(f"{cell['wer']:.2f}" for cell in pair),
                    paired(sparse["utterance_errors"], dense["utterance_errors"], cells["utterance_words"]),
                    with_interval(sparse["difference"], sparse["interval"]),
                    " / ".join(f"{unchanged[cell['method'] + f' {n}']:.0f}" for cell in pair),
                    " / ".join(f"{cell['profile_bytes'] / 1000:.0f}" for cell in pair),
                ]
            )
        header = ["errors %, MAP / L1", "L1 less MAP", f"L1 less no profile ({cells['unadapted_wer']:.2f})"]
        print_table([f"`{corpus}`, s", *header, "entries unchanged %", "profile kB"], rows)


def additions() -> None:
    grids = [curve_grid(corpus) for corpus in LENGTHS]

    def against_l1(spec: str, n: int, some: list[dict]) -> str:
        errors = ([e for cells in some for e in cells[each, n]["utterance_errors"]] for each in (spec, "state-l1"))
        return paired(*errors, [words for cells in some for words in cells["utterance_words"]])

    rows = (
        [f"`{spec}`, {n} s", *(against_l1(spec, n, some) for some in (grids[:1], grids[1:], grids))]
        for spec, lengths in ADDITIONS.items()
        for n in lengths
    )
    print_table(["less `state-l1`", *LENGTHS, "both"], rows)


def no_lda() -> None:
    cells = grid("no-lda", "sgmm-39", "books", [(spec, (160,)) for spec in ("none", "state-map", "state-l1", "auto")])
    print_table(["39 MFCCs, `books`, 160 s", "errors %"], ([c["method"], f"{c['wer']:.1f}"] for c in cells["cells"]))


def updates(corpus: str) -> dict:
    sgmm, folder, chain = model("sgmm", corpus), given.corpora / corpus, "state-l1:share=true"
    first, whole = (by_speaker(voicefit.read_corpus(folder / f"enrol_{n}")) for n in (10, 20))
    enrol = partial(voicefit.adapt, sgmm, check=False, trust_transcripts=True)
    at_once = {name: enrol(spoken, chain) for name, spoken in whole.items()}
    updated, seconds, cpu = {}, 0.0, 0.0
    for name, spoken in whole.items():
        updated[name] = enrol(first[name], chain, keep=True)
        for utterance in (u for u in spoken if u.name not in {old.name for old in first[name]}):
            started = time.process_time()
            updated[name] = enrol([utterance], update=updated[name])
            cpu, seconds = cpu + time.process_time() - started, seconds + soundfile.info(utterance.audio).duration
    score = voicefit.score(folder / "eval", *(transcribed(sgmm, tests(corpus), made) for made in (updated, at_once)))
    return {"updated": score.wer, "at once": score.against.wer, "times real time": seconds / cpu}


def update() -> None:
    found = {corpus: kept(given.work / f"update-{corpus}.json", partial(updates, corpus)) for corpus in LENGTHS}
    print_table(["10 s + 10 s", *found["books"]], ([c, *(f"{v:.2f}" for v in f.values())] for c, f in found.items()))


def costs() -> dict[str, tuple[float, float]]:
    def cpu(*command: object) -> float:
        return measure(*VOICEFIT, *command, "--jobs", 1, OPENBLAS_NUM_THREADS="1").cpu

    def training(**settings: object) -> float:
        corpus, (states, gaussians) = given.corpora / "learners", KALDI_SIZES["learners"]
        recipe = recipe_file(given.work / "timed.toml", states=states, gaussians=gaussians, **settings)
        return cpu("train", corpus / "train", "--lexicon", corpus / "lexicon.txt", "--recipe", recipe, "-o", scratch)

    scratch, sizes = given.work / "scratch", {"shared_gaussians": 400, "substates": 5000, "speaker_size": 0}
    stage = training(base="sgmm", **sizes) - training(base="lda-mllt")
    found = {
        "SGMM stage, `learners`": (stage, KALDI_SGMM_COST * recipe_seconds(given.kaldi / "learners/kaldi", "tri2"))
    }
    for corpus in LENGTHS:
        model("sgmm", corpus)
        ours = cpu(
            "transcribe", given.corpora / corpus / "eval", "--model", given.work / f"sgmm-{corpus}.model", "-o", scratch
        )
        found[f"decoding, `{corpus}`"] = ours, recipe_seconds(given.kaldi / corpus / "kaldi", "eval", "decode tri2")
    return found


def speed() -> None:
    found = kept(given.work / "speed.json", costs)
    rows = ([job, f"{ours:.0f}", f"{theirs:.0f}", f"{theirs / ours:.1f}"] for job, (ours, theirs) in found.items())
    print_table(["CPU seconds", "voicefit", "Kaldi", "times faster"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (tuning, unadapted, curve, additions, tables, no_lda, update, speed)}
    given = arguments(__doc__, list(parts), "corpora", "kaldi", "work")
    given.work.mkdir(parents=True, exist_ok=True)
    for chosen in given.only:
        parts[chosen]()
