"""Ways to save audio, which the tests use too. Each writes 16 kHz samples to a path with no extension."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import soundfile
import soxr

from voicefit.training.restoring import through_a_line

RATE = 16000
Saver = Callable[[Path, np.ndarray], Path]


def saved(suffix: str, subtype: str, rate: int = RATE, change: Callable = lambda x: x) -> Saver:
    def save(path: Path, samples: np.ndarray) -> Path:
        kind = {".opus": "OGG"}.get(suffix, suffix[1:].upper())
        resampled = samples if rate == RATE else soxr.resample(0.9 * samples, RATE, rate)
        soundfile.write(path := path.with_name(path.name + suffix), change(resampled), rate, subtype, format=kind)
        return path

    return save


def piped(length: int) -> Saver:
    def save(path: Path, samples: np.ndarray) -> Path:
        data, size = (path := saved(".wav", "PCM_16")(path, samples)).read_bytes(), length.to_bytes(4, "little")
        path.write_bytes(data[:4] + size + data[8:40] + size + data[44:])
        return path

    return save


def m4a(path: Path, samples: np.ndarray) -> Path:
    import av

    frame = av.AudioFrame.from_ndarray(soxr.resample(samples, RATE, 44100)[None], "fltp", "mono")
    frame.rate, frame.pts = 44100, 0
    with av.open(path := path.with_name(f"{path.name}.m4a"), "w") as file:
        stream = file.add_stream("aac", 44100, layout="mono")
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def hiss(count: int, level: float) -> np.ndarray:
    return level * np.random.default_rng(0).standard_normal(count, np.float32)


def full_scale(samples: np.ndarray) -> np.ndarray:
    return 0.99 * samples / np.abs(samples).max()


LOSSLESS = {
    "16-bit WAV": saved(".wav", "PCM_16"),
    "24-bit, 48 kHz, `.WAV`": saved(".WAV", "PCM_24", 48000),
    "32-bit, 44.1 kHz": saved(".wav", "PCM_32", 44100),
    "float, 22.05 kHz": saved(".wav", "FLOAT", 22050),
    "FLAC": saved(".flac", "PCM_16"),
    "piped, length 0": piped(0),
    "piped, length unknown": piped(0xFFFFFFFF),
    "stereo, one channel": saved(".wav", "PCM_16", change=lambda x: np.outer(x, [0, 1])),
    "stereo, opposite phase": saved(".wav", "PCM_16", change=lambda x: np.outer(x, [1, -1])),
    "60 dB quieter, float": saved(".wav", "FLOAT", change=lambda x: x / 1000),
    "DC offset": saved(".wav", "FLOAT", change=lambda x: x + 0.1),
}
LOSSY = {
    "8-bit WAV": saved(".wav", "PCM_U8"),
    "8-bit WAV, at full scale": saved(".wav", "PCM_U8", change=full_scale),
    "30 dB quieter, 16-bit": saved(".wav", "PCM_16", change=lambda x: x / 32),
    "MP3": saved(".mp3", "MPEG_LAYER_III", 44100),
    "Ogg": saved(".ogg", "VORBIS", 44100),
    "Opus": saved(".opus", "OPUS", 48000),
    "M4A": m4a,
    "5 s of zeros at each end": saved(".wav", "PCM_16", change=lambda x: np.pad(x, 5 * RATE)),
    "5 s of room noise at each end": saved(
        ".wav", "PCM_16", change=lambda x: np.concatenate([hiss(5 * RATE, 2e-3), x, hiss(5 * RATE, 2e-3)[::-1]])
    ),
}
TELEPHONE = {
    "wideband": LOSSLESS["16-bit WAV"],
    "8 kHz": saved(".wav", "PCM_16", 8000),
    "300 to 3400 Hz, μ-law, upsampled": saved(".wav", "PCM_16", change=lambda x: through_a_line(x, 300, 3400, True)),
}
