"""Decoding audio files, through libsndfile or, for containers such as M4A, through FFmpeg's libraries."""

import io
import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soundfile

from voicefit.base.arrays import Floats, Records
from voicefit.base.errors import VoicefitError
from voicefit.base.files import PathLike, reason

Span = tuple[float, float]  # seconds
BLOCK = 1 << 20  # samples
MOST_HOURS, MOST_CHANNELS = 48, 64
CONTAINER_SUFFIXES = (".m4a", ".aac", ".wma", ".mp4", ".mov", ".m4b", ".mkv", ".webm")
_CONTAINERS = {"format_whitelist": "mov,aac,asf,matroska"}  # a playlist could name other files, or addresses
_SHORT_CHUNK = re.compile(r"^\s*(?:data|SSND|Data Size)\s*: (\d+) \(should be (\d+)\)", re.MULTILINE)
_UNKNOWN_LENGTH = 0x7F000000  # writers to a pipe give this or more, or else 0
_SLACK = 0.1  # seconds that a file may fall short of its header
_RUN_UP = 0.5  # seconds decoded before a span, for a codec to settle


def read_blocks(path: PathLike, span: Span) -> Iterator[tuple[Records, int]]:
    """(samples, channels) floats or integers, with their rate."""
    if Path(path).suffix.lower() not in CONTAINER_SUFFIXES:
        yield from _from_sound_file(path, span)
        return
    frames = _from_container(path, span)
    while some := list(islice(frames, 1000)):
        yield np.concatenate([samples for samples, _ in some]), some[0][1]


def audio_seconds(path: PathLike) -> float:
    if Path(path).suffix.lower() in CONTAINER_SUFFIXES:
        return sum(len(block) / rate for block, rate in read_blocks(path, (0, math.inf)))
    with _opened(path) as sound:
        return sound.frames / sound.samplerate


def _cut_short(path: PathLike) -> VoicefitError:
    return VoicefitError(
        f"{path} is cut short: its end is missing.\nCopy it again, or save what is left as a new file."
    )


@contextmanager
def _opened(path: PathLike) -> Iterator[soundfile.SoundFile]:
    try:
        with Path(path).open("rb", buffering=0) as file, soundfile.SoundFile(_source(file), closefd=False) as sound:
            if sound.channels > MOST_CHANNELS or MOST_HOURS * 3600 * sound.samplerate < sound.frames < 1 << 62:
                raise VoicefitError(f"{path} claims over {MOST_HOURS} hours or {MOST_CHANNELS} channels.")
            for promised, held in (map(int, match) for match in _SHORT_CHUNK.findall(sound.extra_info)):
                if held + _SLACK * sound.samplerate < promised < _UNKNOWN_LENGTH:
                    raise _cut_short(path)
            if sound.format == "OGG" and not _ends_its_stream(path):
                raise _cut_short(path)
            yield sound
    except OSError as error:
        raise VoicefitError(f"cannot read {path}: {reason(error)}.") from error
    except soundfile.LibsndfileError as error:
        raise VoicefitError(
            f"cannot read {path} as audio: {error.error_string}\nWAV, FLAC, MP3, Ogg and Opus all work."
        ) from error


def _source(file: BinaryIO) -> int | BinaryIO:
    """A WAV that was piped may say that it holds no samples. It is read as if it did not say how many."""
    head = file.read(512)
    at = head.find(b"data\0\0\0\0") if head[:4] == b"RIFF" else -1
    if at < 0:
        file.seek(0)
        return file.fileno() if os.name == "posix" else file  # Windows' libraries do not share descriptors
    return io.BytesIO(head[: at + 4] + b"\xff\xff\xff\x7f" + head[at + 8 :] + file.read())


def _ends_its_stream(path: PathLike) -> bool:
    """Whether the last Ogg page is whole. A recorder that was stopped leaves whole pages, with no closing mark."""
    with Path(path).open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - (1 << 16)))
        tail = file.read()
    page = tail[tail.rfind(b"OggS\0") :]
    return len(page) > 26 and len(page) >= 27 + page[26] + sum(page[27 : 27 + page[26]])


def _from_sound_file(path: PathLike, span: Span) -> Iterator[tuple[Records, int]]:
    """To the end of the samples, because a header's length may be missing or wrong."""
    with _opened(path) as sound:
        at, stop = (round(min(time * sound.samplerate, 2**62)) for time in span)
        if at and (at >= sound.frames or sound.seek(at) != at):
            return
        kind = "int16" if sound.subtype == "PCM_16" else "float32"  # libsndfile converts in many small reads
        while at < stop and len(block := sound.read(min(BLOCK, stop - at), kind, always_2d=True)):
            at += len(block)
            yield block, sound.samplerate
        if at < stop and at + _SLACK * sound.samplerate < sound.frames < 1 << 62 and _states_length(path, sound):
            raise _cut_short(path)


def _states_length(path: PathLike, sound: soundfile.SoundFile) -> bool:
    """An MP3's is only an estimate, unless it has a tag that counts its frames."""
    with Path(path).open("rb") as file:
        return sound.format != "MP3" or bool(re.search(rb"(Xing|Info)\0\0\0", file.read(1 << 16)))


def _from_container(path: PathLike, span: Span) -> Iterator[tuple[Floats, int]]:
    try:
        import av
    except ImportError as error:
        raise VoicefitError(f"reading {path} needs PyAV.\nInstall voicefit[av], or save it as WAV or FLAC.") from error
    try:
        with (
            Path(path).open("rb") as file,
            av.open(file, "r", container_options=_CONTAINERS) as box,
        ):
            stream, floats, at = box.streams.audio[0], av.AudioResampler("fltp"), None
            tick, origin = float(stream.time_base or 0), stream.start_time or 0
            if span[0] > _RUN_UP:
                box.seek(origin + int((span[0] - _RUN_UP) / tick), stream=stream)
            length = stream.duration * tick if stream.duration and "mov" in box.format.name else math.inf
            for frame in box.decode(stream):
                at = round(((frame.pts or 0) - origin) * tick * frame.rate) if at is None else at
                samples: Records = np.hstack([each.to_ndarray() for each in floats.resample(frame)]).T
                first, stop = (round(min(time * frame.rate, 2**62)) - at for time in (span[0], min(span[1], length)))
                if stop <= 0:
                    return
                if first < len(samples):
                    yield samples[max(0, first) : stop], frame.rate
                at += len(samples)
            if at and at / frame.rate + _SLACK < length < math.inf:
                raise _cut_short(path)
    except (OSError, av.FFmpegError, IndexError, ValueError, ZeroDivisionError) as error:
        raise VoicefitError(f"cannot read {path} as audio: {reason(error)}.") from error
