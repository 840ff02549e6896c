"""Where live audio comes from: a pipe, or a microphone. Either gives pieces of 16-bit mono samples."""

import io
import itertools
from collections.abc import Iterator

import numpy as np

from voicefit.base.arrays import Ints
from voicefit.base.errors import VoicefitError

_MOST_BYTES = 1 << 14
_PIECE_SECONDS = 0.02


def piped(pipe: io.BufferedIOBase, rate: int) -> Iterator[Ints]:
    """Raw little-endian samples, as soon as they come. A WAV header is passed over, if it agrees."""
    held = pipe.read(4)
    if held == b"RIFF":
        _pass_header(pipe, rate)
        held = b""
    for data in itertools.chain([b""], iter(lambda: pipe.read1(_MOST_BYTES), b"")):
        held += data
        yield np.frombuffer(held, "<i2", len(held) // 2)
        held = held[len(held) // 2 * 2 :]


def _pass_header(pipe: io.BufferedIOBase, rate: int) -> None:
    pipe.read(8)
    while len(head := pipe.read(8)) == 8 and head[:4] != b"data":
        size = int.from_bytes(head[4:], "little")
        body = pipe.read(min(size + size % 2, _MOST_BYTES))
        found = tuple(int.from_bytes(body[low:high], "little") for low, high in ((2, 4), (4, 8), (14, 16)))
        if head[:4] == b"fmt " and found != (1, rate, 16):
            raise VoicefitError(
                "the audio piped in has {} channels of {} samples a second, at {} bits.\n".format(*found)
                + f"Send one channel at 16 bits, and give its rate with --rate if that is not {rate}."
            )


def microphone(rate: int) -> Iterator[Ints]:
    """The system's default input."""
    try:
        import sounddevice
    except (ImportError, OSError) as error:
        lacking = "voicefit[microphone]" if isinstance(error, ImportError) else "your system's PortAudio package"
        raise VoicefitError(
            f"a microphone needs sounddevice and PortAudio ({error}).\n"
            f"Install {lacking}, or pipe audio in: arecord -f S16_LE -r 16000 | voicefit ..."
        ) from error
    try:
        with sounddevice.InputStream(rate, channels=1, dtype="int16", latency="high") as stream:
            while True:
                yield stream.read(round(rate * _PIECE_SECONDS))[0][:, 0]
    except sounddevice.PortAudioError as error:
        raise VoicefitError(
            f"cannot record: {error}.\nCheck the default input, or give its own rate with --rate."
        ) from error
