"""Transcriptions and alignments as text, JSON, CTM or CSV."""

import csv
import io
import json
from collections.abc import Iterable, Iterator

from voicefit.corpus.utterance import Utterance
from voicefit.search.results import Phone, Result, Word

Spoken = tuple[Utterance, Result]


def text_lines(spoken: Iterable[Spoken], aligned: bool) -> Iterator[str]:
    return (f"{utterance.name} {result.text}".rstrip() for utterance, result in spoken)


def ctm_lines(spoken: Iterable[Spoken], aligned: bool) -> Iterator[str]:
    for utterance, result in spoken:
        for word in result.words:
            times = f"{word.start:.3f} {word.end - word.start:.3f}"
            sure = 1 if word.confidence is None else word.confidence
            yield f"{utterance.recording} {utterance.channel or 1} {times} {'_'.join(word.text.split())} {sure:.3f}"


def word_fields(word: Word, aligned: bool = False) -> dict[str, object]:
    """A word as all JSON output has it."""

    def timed(item: Word | Phone) -> dict[str, object]:
        return {"start": item.start, "end": item.end, "confidence": item.confidence}

    phones = [{"label": phone.label} | timed(phone) for phone in word.phones]
    return {"text": word.text} | timed(word) | ({"guessed": word.guessed, "phones": phones} if aligned else {})


def json_lines(spoken: Iterable[Spoken], aligned: bool) -> Iterator[str]:
    utterances = [
        {
            "utterance": utterance.name,
            "recording": utterance.recording,
            "speaker": utterance.speaker,
            "text": result.text,
            **({} if result.confidence is None else {"confidence": result.confidence}),
            "start": utterance.start,
            "duration": result.duration,
            "words": [word_fields(word, aligned) for word in result.words],
            **({"doubts": list(map(vars, result.doubts))} if aligned else {}),
        }
        for utterance, result in spoken
    ]
    yield json.dumps(utterances, ensure_ascii=False, indent=1)


def csv_lines(spoken: Iterable[Spoken], aligned: bool) -> Iterator[str]:
    """A row for each word or, in an alignment, for each phone."""
    of_phones = ["phone", "phone_start", "phone_end", "phone_confidence"]
    yield _row(["recording", "utterance", "speaker", "word", "start", "end", "confidence", *of_phones * aligned])
    for utterance, result in spoken:
        names = utterance.recording, utterance.name, utterance.speaker
        for word in result.words:
            phones = [[phone.label, phone.start, phone.end, phone.confidence] for phone in word.phones]
            yield from (_row([*names, word.text, word.start, word.end, word.confidence, *p]) for p in phones or [[]])


def _row(cells: Iterable[object]) -> str:
    """A spreadsheet would run a cell that starts as a formula does, unless an apostrophe comes first."""
    line = io.StringIO()
    csv.writer(line).writerow(
        f"'{c}" if isinstance(c, str) and c.lstrip().startswith(tuple("=+-@")) else c for c in cells
    )
    return line.getvalue().removesuffix("\r\n")
