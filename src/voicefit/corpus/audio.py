"""Any audio, as blocks of mono samples at a model's rate."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import soxr
from numpy.typing import NDArray

from voicefit.base.arrays import Floats
from voicefit.base.errors import UsageError, VoicefitError
from voicefit.base.files import PathLike
from voicefit.corpus.audio_files import BLOCK, Span, read_blocks

AudioLike = PathLike | tuple[NDArray[Any], int]

LOWEST_RATE, HIGHEST_RATE = 4000, 768_000


@dataclass(frozen=True)
class Audio:
    name: str  # for messages
    samples: Floats  # mono, with full scale at 1
    seconds: float  # before resampling, so that no interval outlasts its file


def whole(blocks: Iterable[Audio]) -> Audio:
    parts = list(blocks)
    return Audio(parts[0].name, np.concatenate([part.samples for part in parts]), parts[-1].seconds)


def audio_blocks(source: AudioLike, rate: int, span: Span | None = None, channel: int | None = None) -> Iterator[Audio]:
    """Read a file, or take (samples, rate): floats with full scale at 1, or integers; one column a channel.

    There is at least one block, and each one's `seconds` count all so far. Channels are numbered from 1.
    """
    if isinstance(source, np.ndarray):
        raise UsageError("samples were given with no rate.\nPass (samples, rate).")
    name = "the audio given" if isinstance(source, tuple) else str(source)
    name += f" from {span[0]:.2f} to {span[1]:.2f} s".replace("inf s", "its end") if span else ""
    count, converter = 0, None
    for samples, given_rate in (
        _parted(*source) if isinstance(source, tuple) else read_blocks(source, span or (0, math.inf))
    ):
        if channel and channel > samples.shape[1]:
            raise VoicefitError(f"{name} has no channel {channel}; it has {samples.shape[1]}.")
        converter, count = converter or Converter(given_rate, rate, name), count + len(samples)
        yield Audio(
            name, converter.convert(samples[:, channel - 1 : channel] if channel else samples), count / given_rate
        )
    if not converter:
        raise VoicefitError(f"{name} holds no samples." + ("\nCheck that the times are this recording's." * bool(span)))
    yield Audio(name, converter.flush(), count / given_rate)


class Converter:
    """Pieces of one sound, in turn, to mono floats at another rate."""

    def __init__(self, given_rate: int, rate: int, name: str = "the audio given") -> None:
        if not LOWEST_RATE <= given_rate <= HIGHEST_RATE:
            raise VoicefitError(
                f"{name} has {given_rate} samples a second; it must be from {LOWEST_RATE} to {HIGHEST_RATE}."
            )
        self._name, self._resampler = name, None if given_rate == rate else soxr.ResampleStream(given_rate, rate, 1)

    def convert(self, samples: NDArray[Any]) -> Floats:
        floats = _as_floats(samples := np.asarray(samples))
        if samples.dtype.kind == "f" and not np.abs(floats).max(initial=0) < 1e10:
            raise VoicefitError(f"{self._name} holds samples that are infinite or not numbers.")
        mono = _mix(floats) if len(floats) else floats.ravel()
        return self._resampler.resample_chunk(mono) if self._resampler else mono

    def flush(self) -> Floats:
        rest = np.zeros(0, np.float32)
        if self._resampler:
            rest = self._resampler.resample_chunk(rest, last=True)
            self._resampler.clear()
        return rest


def _parted(samples: NDArray[Any], rate: int) -> Iterator[tuple[Floats, int]]:
    floats = _as_floats(np.asarray(samples))
    return ((floats[first : first + BLOCK], rate) for first in range(0, len(floats), BLOCK))


def _as_floats(samples: NDArray[Any]) -> Floats:
    if samples.ndim == 1:
        samples = samples[:, None]
    if samples.ndim != 2 or samples.dtype.kind not in "fiu" or samples.shape[1] > max(len(samples), 2):
        raise UsageError(f"samples must be numbers shaped (time,) or (time, channels), not {samples.shape}.")
    if samples.dtype.kind == "f":
        return samples.astype(np.float32, copy=False)
    scaled = np.multiply(samples, 2.0 ** (1 - 8 * samples.itemsize), dtype=np.float32)
    return scaled - 1 if samples.dtype.kind == "u" else scaled


def _mix(samples: Floats) -> Floats:
    """Average the channels, turning over any that would cancel the loudest."""
    if samples.shape[1] == 1:
        return np.ascontiguousarray(samples[:, 0])
    centred = samples - samples.mean(axis=0)
    covariance = centred.T @ centred
    signs = np.where(covariance[np.argmax(covariance.diagonal())] < 0, -1, 1)
    return samples @ (signs / len(signs)).astype(np.float32)
