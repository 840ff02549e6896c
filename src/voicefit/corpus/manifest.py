"""Manifests: CSV, TSV or JSON Lines, with a row for each utterance."""

import csv
import json
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any, cast

from voicefit.base.errors import VoicefitError, require
from voicefit.base.files import file_name, read_text
from voicefit.corpus.utterance import Utterance, as_name, with_overlaps

MANIFEST_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json")
# The names that each column may have, the most telling first.
_COLUMNS = {
    "audio": (
        "audiofilepath",
        "audiopath",
        "audiofile",
        "audio",
        "wavfilename",
        "wav",
        "path",
        "filepath",
        "file",
        "filename",
        "recording",
    ),
    "text": ("text", "transcript", "transcription", "sentence", "words"),
    "speaker": ("speaker", "speakerid", "speakername", "spk", "spkid", "clientid"),
    "name": ("id", "utterance", "utteranceid", "uttid", "utt"),
    "start": ("start", "starttime", "begin", "offset"),
    "end": ("end", "endtime", "stop"),
    "duration": ("duration",),
    "channel": ("channel",),
}
_MOST_TITLE_LINES = 50

Row = tuple[int, dict[str, str] | str]  # its line; and its cells by column, or else what is wrong with it


def read_manifest(path: Path) -> list[Utterance]:
    """Relative paths start at the manifest. With no speaker column, a file's folder names its speaker."""
    text = read_text(path)
    rows = list(_json_rows(text) if path.suffix.lower() not in (".csv", ".tsv") else _table_rows(text, path))
    audio = {n: _found(path.parent, row["audio"]) for n, row in rows if isinstance(row, dict) and row.get("audio")}
    if not audio:
        raise VoicefitError(f"{path} lists no audio.\nGive it a column called `audio`, and one called `text`.")
    root, parts = Path(os.path.commonpath([file.parent for file in audio.values()])), defaultdict(list)
    for number, row in rows:
        try:
            require(number in audio, row if isinstance(row, str) else "it names no audio")
            utterance = _utterance(cast(dict[str, str], row), audio[number], root, path)
        except ValueError as error:
            name = as_name(f"{path.stem}-line-{number}")
            utterance = Utterance(name, "", path, None, file_name(name), f"{path}, line {number}: {error}.", (path,))
        parts[utterance.audio].append(utterance)
    in_order = (sorted(some, key=lambda part: part.start) for some in parts.values())
    return [part for some in in_order for part in (with_overlaps(some) if all(u.span for u in some) else some)]


def _utterance(row: dict[str, str], audio: Path, root: Path, manifest: Path) -> Utterance:
    place, span = audio.relative_to(root).with_suffix("").as_posix(), None
    speaker = unicodedata.normalize("NFC", row.get("speaker") or audio.parent.name or "speaker")
    require(row.get("speaker", True), "it names no speaker")
    if row.get("start") or row.get("end"):
        start, length = _seconds(row.get("start") or "0"), _seconds(row.get("duration") or "inf")
        span = start, _seconds(row["end"]) if row.get("end") else start + length
        require(0 <= span[0] < span[1], "it does not end after its start")
    channel = row.get("channel", "")
    require(not channel or (channel.isdecimal() and int(channel)), "its channel is not a number from 1")
    name = as_name(row.get("name") or (f"{place}-{span[0]:09.3f}" if span else place))
    files = audio, manifest
    whole = Utterance(name, speaker, audio, row.get("text") or None, place, "", files, span, int(channel or 0) or None)
    return replace(whole, part_of=as_name(place), tier=speaker) if span else whole


def _seconds(text: str) -> float:
    """A number with a point or a comma, or a time such as 1:02.5."""
    require(not re.fullmatch(r"[1-9]\d{0,2},\d{3}", text), f"'{text}' may have a decimal comma or not; use a point")
    try:
        return reduce(lambda total, part: 60 * total + part, map(float, text.replace(",", ".").split(":")))
    except ValueError:
        raise ValueError(f"'{text[:40]}' is not a time in seconds") from None


def _found(folder: Path, written: str) -> Path:
    """Windows writes its own slashes, and macOS its own accents."""
    slashed = written.replace("\\", "/")
    forms = (written, slashed, *(unicodedata.normalize(form, slashed) for form in ("NFC", "NFD")))
    found = next((folder / form for form in forms if os.path.exists(folder / form)), folder / slashed)  # noqa: PTH110 (never raises)
    return Path(os.path.normpath(found.absolute())) if ".." not in found.parts else Path(os.path.realpath(found))


def _columns(headings: Iterable[str]) -> dict[str, int]:
    plain = [re.sub(r"\(.*\)|[\W_]", "", heading.lower()) for heading in headings]
    named = {column: next((name for name in names if name in plain), None) for column, names in _COLUMNS.items()}
    return {column: plain.index(name) for column, name in named.items() if name}


def _json_rows(text: str) -> Iterator[Row]:
    lines = text.split("\n")
    if text.lstrip().startswith("["):  # one list, whose items count as the lines
        with suppress(ValueError, RecursionError):
            lines = list(map(json.dumps, json.loads(text)))
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                record = json.loads(line)
                cells = ["" if value is None else str(value).strip() for value in record.values()]
                require(b"\0" not in "".join(cells).encode(), "not text")
                yield number, {column: cells[at] for column, at in _columns(record).items()}
        except ValueError, AttributeError, RecursionError:
            yield number, "it is not one JSON object of plain text and numbers"


def _table_rows(text: str, path: Path) -> Iterator[Row]:
    lines = text.split("\n")
    tried = ((at, mark, _cells(line, mark)) for at, line in enumerate(lines[:_MOST_TITLE_LINES]) for mark in "\t;,")
    headers = [(len(_columns(cells)), -at, mark, cells) for at, mark, cells in tried if "audio" in _columns(cells)]
    if not headers:
        return
    _, above, mark, headings = max(headers)
    columns, first = _columns(headings), 1 - above
    # Spreadsheets quote a cell with tabs too, but published lists leave a sentence's own quotes bare.
    bare = mark == "\t" and re.search(r'(?m)(?:^|\t)"(?:[^"\t\n]|"")*(?:"[^"\t\n]|\t)', text)
    quoting: Any = csv.QUOTE_NONE if bare else csv.QUOTE_MINIMAL
    reader = csv.reader(
        (f"{line}\n" for line in lines[first:]), delimiter=mark, quoting=quoting, skipinitialspace=True, strict=True
    )
    try:
        for row in reader:
            cells = [cell.strip() for cell in row] + [""] * len(headings)
            if any(cells[len(headings) :]):
                yield first + reader.line_num, f"it has more cells than the header; quote any text that holds '{mark}'"
            elif any(cells) and row != headings:
                yield first + reader.line_num, {column: cells[at] for column, at in columns.items()}
    except csv.Error as error:
        raise VoicefitError(f"{path}, line {first + reader.line_num}: {error}.\nCheck its quotation marks.") from error


def _cells(line: str, mark: str) -> list[str]:
    return next(csv.reader([line[:10_000]], delimiter=mark, skipinitialspace=True), [])
