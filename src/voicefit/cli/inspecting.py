"""`score` and `info`."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Literal

import voicefit
from voicefit.base.errors import UsageError
from voicefit.base.files import read_bytes
from voicefit.cli.console import print_table
from voicefit.cli.options import EVERY_TIER, AsJson, TierChoice
from voicefit.model.bundled import model_path


def score(
    reference: Path,
    hypotheses: Path,
    /,
    *,
    against: Path | None = None,
    unit: Literal["word", "char"] = "word",
    language: str = "en",
    boundaries: bool = False,
    tiers: TierChoice = EVERY_TIER,
    as_json: AsJson = False,
) -> None:
    """Count word errors, or measure how far apart two alignments are.

    Parameters
    ----------
    reference
        A corpus, a folder of transcripts, or a file of `UTTERANCE word word ...` lines.
    hypotheses
        What `transcribe` wrote, or a folder of another recogniser's text or of Whisper's JSON.
    against
        Other hypotheses, to compare with by the paired bootstrap.
    unit
        What to count. Spaces are not characters.
    language
        The code of the language in which to read numbers, or '' to leave them as they are.
    boundaries
        Compare the times in two TextGrids, or two folders of them.
    """
    if boundaries:
        if against or tiers != EVERY_TIER:
            raise UsageError(
                "--boundaries compares the `words` and `phones` tiers of two sets alone.\nGive only those."
            )
        _print_distances(voicefit.score_boundaries(reference, hypotheses), as_json)
        return
    result = voicefit.score(
        reference if tiers == EVERY_TIER else tiers.read(reference), hypotheses, against, unit=unit, language=language
    )
    name = "word" if unit == "word" else "character"
    if as_json:
        print(json.dumps(asdict(result) | ({"cer": result.wer} if unit == "char" else {}), indent=1))
        return
    print(
        f"{result.wer:.2f}% {name} errors: {result.errors} in {result.words} {name}s "
        f"({result.substitutions} substituted, {result.deletions} deleted, {result.insertions} inserted)"
    )
    if other := result.against:
        low, high = other.interval
        verdict = "fewer errors" if high < 0 else "more errors" if low > 0 else "no clear difference"
        print(f"{other.wer:.2f}% for {against}")
        print(f"{other.difference:+.2f} points, 95% interval {low:+.2f} to {high:+.2f}: {verdict}")
    if len(result.speakers) > 1:
        rows = [(who, f"{each.wer:.2f}", str(each.errors), str(each.words)) for who, each in result.speakers.items()]
        print()
        print_table([("speaker", "errors %", "errors", f"{name}s"), *rows])


def _print_distances(groups: dict[str, voicefit.Distances], as_json: bool) -> None:
    if as_json:
        print(json.dumps({name: asdict(group) for name, group in groups.items()}, indent=1))
        return
    rows = [(name, *map(_shown, asdict(group).values())) for name, group in groups.items()]
    print_table([("", "boundaries", "unmatched", "median ms", "% within 20 ms", "offset ms"), *rows])


def info(file: Path | None = None, /, *, as_json: AsJson = False) -> None:
    """Describe a model or a profile.

    Parameters
    ----------
    file
        Left out, the bundled model.
    """
    path = model_path(file)
    facts = json.loads(_remembered(path) if path.suffix == ".model" else _described(path))
    if as_json:
        print(json.dumps(facts, indent=1, ensure_ascii=False))
        return
    for name, value in facts.items():
        print(f"{name.replace('_', ' '):18} {_shown(value)}")


def _remembered(path: Path) -> str:
    """Hashing a model takes a tenth as long as unpacking it."""
    from voicefit.base.cache import cached

    return cached("facts", (str(path), hashlib.sha256(read_bytes(path)).hexdigest()), lambda _: _described(path), ())


def _described(path: Path) -> str:
    from voicefit.model.describe import describe
    from voicefit.model.loading import load_either

    return json.dumps(describe(load_either(path)) | {"bytes": path.stat().st_size})


def _shown(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name.replace('_', ' ')} {_shown(item)}" for name, item in value.items())
    if isinstance(value, list):
        return " ".join(value) or "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "-" if value is None else f"{value:g}" if isinstance(value, float) else str(value)
