"""Kaldi data folders, and their `KEY value` tables."""

import math
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from voicefit.base.errors import VoicefitError
from voicefit.base.files import PathLike, file_name, read_text
from voicefit.corpus.audio_files import Span
from voicefit.corpus.utterance import Utterance, with_overlaps


def read_table(path: PathLike) -> dict[str, str]:
    table: dict[str, str] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if parts := line.split(maxsplit=1):
            if parts[0] in table:
                raise VoicefitError(f"{path}, line {number}: '{parts[0]}' is listed twice.\nGive each one line.")
            table[parts[0]] = "".join(parts[1:]).strip()
    return table


def is_kaldi_folder(path: Path) -> bool:
    return (path / "wav.scp").is_file()


def read_kaldi_folder(folder: Path) -> list[Utterance]:
    """As in Kaldi, relative paths start at the working folder, and with no `utt2spk` each utterance is a speaker."""
    tables = [folder / name for name in ("wav.scp", "text", "utt2spk", "segments", "spk2utt")]
    recordings, texts, speakers, segments = (read_table(path) if path.exists() else {} for path in tables[:4])

    def utterance(name: str, recording: str) -> Utterance:
        audio, fault = recordings.get(recording, ""), ""
        if not audio:
            fault = f"{tables[0]} gives no audio for {recording or name}."
        elif audio.endswith("|"):
            fault = f"{tables[0]} gives a command for {recording}, and commands are not run.\nList an audio file."
        elif speakers and not speakers.get(name):
            fault = f"{tables[2]} gives no speaker for {name}."
        speaker, files = speakers.get(name) or name, (Path(audio), *tables)
        return Utterance(name, speaker, files[0], texts.get(name), file_name(recording or name), fault, files)

    if not segments:
        return [utterance(name, name) for name in recordings]
    parts = defaultdict(list)
    for name, line in segments.items():
        recording, *times = line.split() or [""]
        part = replace(utterance(name, recording), part_of=recording, tier=speakers.get(name, "speech"))
        try:
            part = replace(part, span=_span(*times[:2]), channel=1 + _channel(*times[2:]) if times[2:] else None)
        except ValueError, TypeError:
            part = replace(part, fault=f"{tables[3]} has '{line}' for {name}.\nWrite `UTTERANCE RECORDING START END`.")
        parts[recording].append(part)
    in_order = [sorted(some, key=lambda part: part.start) for some in parts.values()]
    return [part for some in in_order for part in (with_overlaps(some) if speakers else some)]


def _span(start: str, end: str) -> Span:
    span = float(start), math.inf if float(end) == -1 else float(end)
    if not 0 <= span[0] < span[1]:
        raise ValueError
    return span


def _channel(number: str) -> int:
    """Kaldi counts them from 0."""
    if not number.isdecimal():
        raise ValueError
    return int(number)
