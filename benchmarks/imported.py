"""Imported models and exported profiles, beside the tools that they come from.

usage: uv run --with pocketsphinx benchmarks/imported.py CORPORA KALDI_WORK WORK [--only PART ...]

KALDI_WORK is the WORK of against_kaldi.py. PATH needs Kaldi's programs for `kaldi`, SphinxTrain's and sphinx_fe for
`exported`, and mfa for `mfa`. The peers' results are kept in WORK; voicefit's are measured afresh.
"""

import shutil
from functools import partial
from pathlib import Path

from experiments import arguments, kept, with_interval
from measure import VOICEFIT, measure, print_table
from peers import kaldi_hears, likelihood_gap, sphinx_folder, sphinx_hears, sphinxtrain_enrols

import voicefit
from voicefit.base.files import write_lines
from voicefit.language.lexicon import read_lexicon
from voicefit.model.changes import Adapted

KALDI_WEIGHTS = {"learners": 17, "books": 14}
MLLR = "mllr:classes=1,threshold=0,tau=30"


def command(*arguments: object) -> float:
    return measure(*VOICEFIT, *arguments, *("--jobs", 1) * (arguments[0] != "export")).cpu


def imported(tool: str, source: Path, corpus: Path, *options: object) -> Path:
    words = "--lexicon", corpus / "lexicon.txt", "--lm", corpus / "lm.arpa"
    command("import", tool, source, *words, *options, "-o", path := given.work / f"{source.name}-{corpus.name}.model")
    return path


def versus(corpus: Path, ours: object, theirs: object) -> list[str]:
    score = voicefit.score(corpus / "eval", ours, theirs)
    other = score.against
    return [f"{score.wer:.2f}", f"{other.wer:.2f}", with_interval(other.difference, other.interval)]


def kaldi() -> None:
    rows, heard = [], given.work / "kaldi.txt"
    for name, weight in KALDI_WEIGHTS.items():
        corpus, work, profiles = given.corpora / name, given.kaldi / name / "kaldi", given.work / f"kaldi-{name}"
        path = imported("kaldi", work / "tri2", corpus, "--lm-weight", weight)
        gap = likelihood_gap(Adapted.unchanged(voicefit.load_model(path)), work, "tri2", "tri2/mdl")
        print(f"{name}: log-likelihoods differ by at most {gap[0]:.5f} over -200, and {gap[1]:.5f} anywhere")
        command("transcribe", corpus / "eval", "--model", path, "-o", heard)
        rows.append([f"`{name}`, no profile", *versus(corpus, heard, next(work.glob("tri2/*unadapted*/hypotheses")))])
        model = "--model", imported("kaldi", work / "tri3", corpus, "--lm-weight", weight)
        command("adapt", corpus / "enrol_40", *model, "--method", "map-fmllr", "--no-check", "-o", profiles)
        command("export", "kaldi", profiles, *model, "-o", ark := profiles / "trans.ark")
        command("transcribe", corpus / "eval", *model, "--profile", profiles, "-o", heard)
        theirs = kept(profiles / "heard.json", partial(kaldi_hears, corpus, work, ark, weight))
        rows.append([f"`{name}`, `map-fmllr`, 40 s", *versus(corpus, heard, theirs)])
    print_table(["errors %", "voicefit's decoder", "Kaldi's", "difference"], rows)


def unadapted(corpus: Path) -> dict:
    return kept(given.work / f"sphinx-{corpus.name}.json", partial(sphinx_hears, corpus, given.work))


def sphinx() -> None:
    rows, heard = [], given.work / "sphinx.txt"
    for corpus in (given.corpora / "learners", given.corpora / "books"):
        theirs = unadapted(corpus)
        seconds = command(
            "transcribe", corpus / "eval", "--model", imported("sphinx", sphinx_folder(), corpus), "-o", heard
        )
        rows.append(
            [f"`{corpus.name}`", *versus(corpus, heard, theirs["heard"]), f"{seconds:.0f}", f"{theirs['seconds']:.0f}"]
        )
    print_table(["errors %", "voicefit's decoder", "PocketSphinx's", "difference", "our CPU s", "its"], rows)


def exported() -> None:
    corpus, rows = given.corpora / "learners", []
    model = "--model", imported("sphinx", sphinx_folder(), corpus)

    def heard_with(adapted: Path) -> dict[str, str]:
        return kept(adapted / "heard.json", partial(sphinx_hears, corpus, given.work, adapted))["heard"]

    for length, method, suffix in ((10, MLLR, ".mllr"), (40, MLLR, ".mllr"), (10, "stepwise", "")):
        if method == "stepwise":
            model = "--model", imported("sphinx", sphinx_folder(), corpus, "--corpus", corpus / "train")
        peer, own, profiles = (given.work / f"{n}-{length}" for n in ("sphinxtrain", method[:4], "sphinx-profiles"))
        cost = kept(given.work / f"{peer.name}.json", partial(sphinxtrain_enrols, corpus, f"enrol_{length}", peer))
        enrol = "adapt", corpus / f"enrol_{length}", *model, "--method", method, "--no-check", "-o", profiles
        costs = [command(*enrol, *flags) for flags in (["--trust-transcripts"], [])]
        writing = command("export", "sphinx", profiles, *model, "-o", own := own.with_suffix(suffix))
        seconds = (f"{each:.1f}" for each in (costs[1] + writing, costs[0] + writing, cost["seconds"]))
        rows.append([f"`{method}`, {length} s", *versus(corpus, heard_with(own), heard_with(peer)), *seconds])
    print(f"unadapted: {voicefit.score(corpus / 'eval', unadapted(corpus)['heard']).wer:.2f}")
    print_table(
        ["PocketSphinx's errors %", "ours", "SphinxTrain's", "difference", "our CPU s", "trusting", "its"], rows
    )


def mfa() -> None:
    """MFA trains on each `books` speaker's 80 s of enrolment, and both align their eval speech."""
    corpus, model, lexicon = given.corpora / "books", given.work / "mfa.zip", given.work / "mfa.dict"
    write_lines(lexicon, map("\t".join, read_lexicon(corpus / "lexicon.txt").entries()))
    for subset in ("enrol_80", "eval"):
        for u in voicefit.read_corpus(corpus / subset):
            write_lines(path := given.work / subset / u.speaker / f"{u.name}.lab", [u.text()])
            shutil.copyfile(u.audio, path.with_suffix(".wav"))
    options, speech = ("--clean", "-j", 1, "--quiet"), given.work / "eval"
    if not model.exists():
        measure(
            "mfa", "train", given.work / "enrol_80", lexicon, model, *options, MFA_ROOT_DIR=str(given.work / "root")
        )
    cost = measure(
        "mfa", "align", speech, lexicon, model, given.work / "by-mfa", *options, MFA_ROOT_DIR=str(given.work / "root")
    )
    command("import", "mfa", model, "--lexicon", lexicon, "-o", path := given.work / "mfa.model")
    rows = []
    for flags in ((), ("--adapt",)):
        seconds = command("align", speech, "--model", path, *flags, "-o", grids := given.work / f"by-us{len(flags)}")
        gaps = voicefit.score_boundaries(given.work / "by-mfa", grids)["words"]
        rows.append(
            [" ".join(["align", *flags]), gaps.median_ms, gaps.within_20_ms, f"{seconds:.0f}", f"{cost.cpu:.0f}"]
        )
    print_table(["word boundaries against MFA's", "median ms", "% within 20 ms", "our CPU s", "its"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (kaldi, sphinx, exported, mfa)}
    given = arguments(__doc__, list(parts), "corpora", "kaldi", "work")
    given.work.mkdir(parents=True, exist_ok=True)
    for name in given.only:
        parts[name]()
