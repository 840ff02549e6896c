"""One recording's words as SRT or WebVTT subtitles."""

import html
import textwrap
from collections.abc import Iterable, Iterator

from voicefit.formats.transcripts import Spoken
from voicefit.search.results import Word

_WIDTH, _MOST_LETTERS = 42, 76  # of a line, and of a cue
_LONGEST, _PAUSE = 7.0, 0.6  # seconds
_NO_TAGS = str.maketrans("<>{}", "[][]")  # SRT has no way to escape them


def srt_lines(spoken: Iterable[Spoken], aligned: bool) -> Iterator[str]:
    for number, (start, end, speaker, text) in enumerate(_cues(list(spoken)), 1):
        said = f"{speaker}: {text}" if speaker else text
        yield f"{number}\n{_clock(start, ',')} --> {_clock(end, ',')}\n{said.translate(_NO_TAGS)}\n"


def vtt_lines(spoken: Iterable[Spoken], aligned: bool) -> Iterator[str]:
    yield "WEBVTT\n"
    for start, end, speaker, text in _cues(list(spoken)):
        voice = f"<v {html.escape(speaker, quote=False)}>" if speaker else ""
        yield f"{_clock(start, '.')} --> {_clock(end, '.')}\n{voice}{html.escape(text, quote=False)}\n"


def _cues(spoken: list[Spoken]) -> list[tuple[float, float, str, str]]:
    several = len({utterance.tier for utterance, _ in spoken}) > 1
    return sorted(
        (cue[0].start, cue[-1].end, " ".join(utterance.tier.split()) * several, _wrapped(cue))
        for utterance, result in spoken
        for cue in _parted(result.words)
    )


def _parted(words: Iterable[Word]) -> list[list[Word]]:
    cues: list[list[Word]] = []
    for word in words:
        if cues and word.start - cues[-1][-1].end < _PAUSE and _fits([*cues[-1], word]):
            cues[-1].append(word)
        else:
            cues.append([word])
    return cues


def _fits(cue: list[Word]) -> bool:
    return cue[-1].end - cue[0].start <= _LONGEST and sum(len(word.text) + 1 for word in cue) <= _MOST_LETTERS


def _wrapped(cue: list[Word]) -> str:
    return textwrap.fill(" ".join(word.text for word in cue), _WIDTH, break_long_words=False, break_on_hyphens=False)


def _clock(seconds: float, point: str) -> str:
    whole, thousandths = divmod(round(1000 * seconds), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{point}{thousandths:03}"
