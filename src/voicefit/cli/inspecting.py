"""`score` and `info`."""

import json
from dataclasses import asdict
from pathlib import Path

import voicefit
from voicefit.cli.options import AsJson


def score(reference: Path, hypotheses: Path, /, *, against: Path | None = None, as_json: AsJson = False) -> None:
    """Count word errors.

    Parameters
    ----------
    reference
        A corpus, or a file of `UTTERANCE word word ...` lines.
    hypotheses
        What `transcribe` printed.
    against
        Other hypotheses, to compare with by the paired bootstrap.
    """
    result = voicefit.score(reference, hypotheses, against)
    if as_json:
        print(json.dumps(asdict(result), indent=1))
        return
    print(
        f"{result.wer:.2f}% word errors: {result.errors} in {result.words} words "
        f"({result.substitutions} substituted, {result.deletions} deleted, {result.insertions} inserted)"
    )
    if other := result.against:
        low, high = other.interval
        verdict = "fewer errors" if high < 0 else "more errors" if low > 0 else "no clear difference"
        print(f"{other.wer:.2f}% for {against}")
        print(f"{other.difference:+.2f} points, 95% interval {low:+.2f} to {high:+.2f}: {verdict}")


def info(file: Path | None = None, /, *, as_json: AsJson = False) -> None:
    """Describe a model or a profile.

    Parameters
    ----------
    file
        Left out, the bundled model.
    """
    from voicefit.model.describe import describe
    from voicefit.model.loading import BUNDLED_MODEL, load_either

    path = file or BUNDLED_MODEL
    facts = describe(load_either(path)) | {"bytes": path.stat().st_size}
    if as_json:
        print(json.dumps(facts, indent=1, ensure_ascii=False))
        return
    for name, value in facts.items():
        print(f"{name.replace('_', ' '):18} {_shown(value)}")


def _shown(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name.replace('_', ' ')} {_shown(item)}" for name, item in value.items())
    if isinstance(value, list):
        return " ".join(value) or "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "-" if value is None else f"{value:g}" if isinstance(value, float) else str(value)
