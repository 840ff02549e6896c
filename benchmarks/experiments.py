"""Training and comparing with every result kept, so that a second run only prints. The benchmarks share these."""

import argparse
import json
import logging
from collections.abc import Callable
from pathlib import Path

import numpy as np

import voicefit
from voicefit.corpus.utterance import Utterance
from voicefit.evaluation.chart import errors_chart
from voicefit.evaluation.scoring import paired_bootstrap

LENGTHS = {"learners": (5, 10, 20, 40), "books": (10, 20, 40, 80, 160)}
PAPER_BEAM = 8  # narrower than the default, as the papers' experiments make hundreds of passes of decoding


def arguments(usage: str, parts: list[str], *paths: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=usage, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in paths:
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    return parser.parse_args()


def recipe_file(path: Path, **settings: object) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{name} = {json.dumps(value)}\n" for name, value in settings.items()), "utf-8")
    return path


def trained(corpus: Path, path: Path, jobs: int | None, **settings: object) -> voicefit.Model:
    if not path.exists():
        recipe = recipe_file(path.with_suffix(".toml"), **settings)
        voicefit.train(corpus / "train", corpus / "lexicon.txt", recipe=recipe, lm=corpus / "lm.arpa", jobs=jobs).save(
            path
        )
    return voicefit.load_model(path)


def nested_enrolment(corpus: Path) -> list[Utterance]:
    """The enrolment speech, ordered so that a speaker's first N seconds are their enrol_N."""
    folders = sorted(corpus.glob("enrol_*"), key=lambda folder: int(folder.name.removeprefix("enrol_")))
    return list({u.name: u for folder in folders for u in voicefit.read_corpus(folder)}.values())


def compared(path: Path, model: Callable[[], voicefit.Model], corpus: Path, **options: object) -> dict:
    if not path.exists():
        report = voicefit.compare(model(), nested_enrolment(corpus), corpus / "eval", **options)
        voicefit.write_report(path.with_suffix(".html"), report)
        path.with_suffix(".svg").write_text(errors_chart(report.unadapted_wer, report.cells), "utf-8")
        voicefit.write_report(path, report)
    return json.loads(path.read_text("utf-8"))


def kept(path: Path, work: Callable[[], dict]) -> dict:
    if not path.exists():
        path.write_text(json.dumps(work()), "utf-8")
    return json.loads(path.read_text("utf-8"))


def transcribed(model: voicefit.Model, tests: list[Utterance], profiles: dict[str, voicefit.Profile]) -> dict[str, str]:
    recognizer = voicefit.Recognizer(model)
    return {u.name: recognizer.transcribe(u, profiles.get(u.speaker), confidence=False).text for u in tests}


def with_interval(difference: float, interval: tuple[float, float]) -> str:
    return "{:+.2f} ({:+.2f} to {:+.2f})".format(difference, *interval)


def paired(errors: list[int], others: list[int], words: list[int]) -> str:
    comparison = paired_bootstrap(np.array(errors), np.array(others), np.array(words))
    return with_interval(comparison.difference, comparison.interval)
