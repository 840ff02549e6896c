"""Any audio, as mono samples at a model's rate."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from voicefit.base.arrays import Floats
from voicefit.base.errors import UsageError, VoicefitError
from voicefit.base.files import PathLike, reason

AudioLike = PathLike | tuple[NDArray[Any], int]

LOWEST_RATE = 4000
_READ_FRAMES = 1 << 20


@dataclass(frozen=True)
class Audio:
    name: str  # for messages
    samples: Floats  # mono, with full scale at 1
    seconds: float  # before resampling, so that no interval outlasts its file


def load_audio(source: AudioLike, rate: int) -> Audio:
    """Read a file, or take (samples, rate): floats with full scale at 1, or integers; one column a channel."""
    if isinstance(source, tuple):
        name, samples, given_rate = "the audio given", _as_floats(np.asarray(source[0])), source[1]
    elif isinstance(source, np.ndarray):
        raise UsageError("samples were given with no rate.\nPass (samples, rate).")
    else:
        name, (samples, given_rate) = str(source), _read(source)
    if not given_rate >= LOWEST_RATE:
        raise VoicefitError(f"{name} has {given_rate} samples a second; speech needs {LOWEST_RATE} or more.")
    if not len(samples):
        raise VoicefitError(f"{name} holds no samples.")
    if not np.abs(samples).max() < 1e10:
        raise VoicefitError(f"{name} holds samples that are infinite or not numbers.")
    mono = _mix(samples)
    return Audio(name, mono if given_rate == rate else soxr.resample(mono, given_rate, rate), len(mono) / given_rate)


def _read(path: PathLike) -> tuple[Floats, int]:
    try:
        with Path(path).open("rb") as file, soundfile.SoundFile(file.fileno(), closefd=False) as sound:
            # In pieces, because a header's length may be missing or wrong.
            pieces = [sound.read(_READ_FRAMES, "float32", always_2d=True)]
            while len(pieces[-1]) == _READ_FRAMES:
                pieces.append(sound.read(_READ_FRAMES, "float32", always_2d=True))
            return np.concatenate(pieces), sound.samplerate
    except OSError as error:
        raise VoicefitError(f"cannot read {path}: {reason(error)}.") from error
    except soundfile.LibsndfileError as error:
        raise VoicefitError(
            f"cannot read {path} as audio: {error.error_string}\nWAV, FLAC, MP3, Ogg and Opus all work."
        ) from error


def _as_floats(samples: NDArray[Any]) -> Floats:
    if samples.ndim == 1:
        samples = samples[:, None]
    if samples.ndim != 2 or samples.dtype.kind not in "fiu" or samples.shape[1] > max(len(samples), 1):
        raise UsageError(f"samples must be numbers shaped (time,) or (time, channels), not {samples.shape}.")
    if samples.dtype.kind == "f":
        return samples.astype(np.float32, copy=False)
    return samples.astype(np.float32) / np.float32(2.0 ** (8 * samples.itemsize - 1))


def _mix(samples: Floats) -> Floats:
    """Average the channels, turning over any that would cancel the loudest."""
    if samples.shape[1] == 1:
        return np.ascontiguousarray(samples[:, 0])
    centred = samples - samples.mean(axis=0)
    covariance = centred.T @ centred
    signs = np.where(covariance[np.argmax(covariance.diagonal())] < 0, -1, 1)
    return samples @ (signs / len(signs)).astype(np.float32)
