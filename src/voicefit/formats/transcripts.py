"""Transcriptions as text, JSON or CTM."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from voicefit.base.errors import UsageError
from voicefit.search.results import Result

Named = Iterable[tuple[str, Result]]


@dataclass(frozen=True)
class TranscriptFormat:
    lines: Callable[[Named], Iterator[str]]
    needs_confidence: bool


def _text(results: Named) -> Iterator[str]:
    return (f"{name} {result.text}".rstrip() for name, result in results)


def _ctm(results: Named) -> Iterator[str]:
    for name, result in results:
        for word in result.words:
            yield f"{name} 1 {word.start:.3f} {word.end - word.start:.3f} {word.text} {word.confidence:.3f}"


def _json(results: Named) -> Iterator[str]:
    fields = ("text", "start", "end", "confidence")
    utterances = [
        {
            "utterance": name,
            "text": result.text,
            "duration": result.duration,
            "words": [{field: getattr(word, field) for field in fields} for word in result.words],
        }
        for name, result in results
    ]
    yield json.dumps(utterances, ensure_ascii=False, indent=1)


_TEXT = TranscriptFormat(_text, needs_confidence=False)
_WITH_TIMES = {".json": TranscriptFormat(_json, True), ".ctm": TranscriptFormat(_ctm, True)}
_NOT_WRITTEN = (".textgrid", ".csv", ".srt", ".vtt")  # plain lines under such a name would mislead


def format_for(path: Path | None) -> TranscriptFormat:
    suffix = path.suffix.lower() if path else ""
    if suffix in _NOT_WRITTEN:
        raise UsageError(f"cannot write transcriptions as {suffix}.\nGive a name that ends in .txt, .json or .ctm.")
    return _WITH_TIMES.get(suffix, _TEXT)
