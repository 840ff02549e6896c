"""Cepstral mean and variance normalisation that pauses, padding and length do not disturb."""

from dataclasses import dataclass

import numpy as np

from voicefit.base.arrays import Flags, Floats, running_totals
from voicefit.base.errors import require

_SHARPNESS = 0.15  # weight per dB when finding the loud level: quiet frames count for almost nothing
_FAINT_DB = 18.0
_QUIETEST_SPEAKER_DB = 10.0  # under the recording's loud level; a quieter stretch is a long pause
_PEAK_DB, _PEAK_REACH = 10.0, 25  # speech is within so many frames of one that is this near the loud level
_PRIOR_FRAMES = 200


def lean(own: Floats, usual: Floats, frames: int) -> Floats:
    """How far to move a mean of so many frames towards the speaker's usual one. The level stays its own."""
    return np.append(0, (usual - own)[1:] * _PRIOR_FRAMES / (_PRIOR_FRAMES + frames)).astype(np.float32)


@dataclass(frozen=True)
class Normalise:
    """Subtract the mean of the nearest `window` speech frames. The first coefficient must be a log level."""

    decibel: float  # of the first coefficient
    variance: bool = False
    window: int = 2000
    speech_db: float = 32.0  # frames within this of the loud level are speech
    floor_db: float = 50.0  # no frame is left further under the mean, as digital silence would be
    counted_from: float | None = None  # if set, pauses count too: every frame whose first coefficient reaches it

    @classmethod
    def over_all(cls, decibel: float, variance: bool, least: float = -1e30) -> Normalise:
        """As Kaldi and Sphinx do it."""
        return cls(decibel, variance, window=1 << 20, floor_db=1000.0, counted_from=least)

    def __post_init__(self) -> None:
        require(self.decibel > 0 and self.window > 0 and self.speech_db > 0, "bad normalisation settings")

    def __call__(self, frames: Floats, is_speech: Flags | None = None) -> Floats:
        is_speech = self.speech(frames) if is_speech is None else is_speech
        speech = frames[is_speech].astype(np.float64)
        if len(speech) <= (width := self.window):
            return self.against(frames, speech)
        first = np.clip(np.cumsum(is_speech) - width // 2, 0, len(speech) - width)

        def nearby_mean(values: Floats) -> Floats:
            totals = running_totals(values)
            return ((totals[width:] - totals[:-width]) / width)[first]

        mean = nearby_mean(speech)
        return self._shifted(frames, mean, nearby_mean(speech**2) - mean**2 if self.variance else None)

    def against(self, frames: Floats, speech: Floats) -> Floats:
        """By the frames given as `speech`."""
        return self._shifted(frames, speech.mean(axis=0), speech.var(axis=0) if self.variance else None)

    def _shifted(self, frames: Floats, mean: Floats, variance: Floats | None) -> Floats:
        centred = frames - mean
        centred[:, 0] = np.maximum(centred[:, 0], -self.floor_db * self.decibel)
        if variance is not None:
            centred /= np.sqrt(np.maximum(variance, 1e-4))
        return centred.astype(np.float32)

    def speech(self, frames: Floats) -> Flags:
        """Which frames are speech, judged by level alone. The loudest always is."""
        if self.counted_from is not None:
            return frames[:, 0] >= min(self.counted_from, float(frames[:, 0].max()))
        level = frames[:, 0].astype(np.float64) / self.decibel
        level -= level.max()
        weight = np.exp(_SHARPNESS * np.maximum(level, -150))
        weight[level < np.average(level, weights=weight) - _FAINT_DB] = 0  # or minutes of them would add up
        totals = running_totals(np.stack([weight * level, weight], axis=1))
        nearby = _within(totals, self.window)
        overall = totals[-1, 0] / totals[-1, 1]
        loud = np.divide(nearby[:, 0], nearby[:, 1], out=np.full(len(level), overall), where=nearby[:, 1] > 0)
        loud = np.maximum(loud, overall - _QUIETEST_SPEAKER_DB)
        near_peak = _within(running_totals(level > loud - _PEAK_DB), _PEAK_REACH) > 0
        return near_peak & (level > loud - self.speech_db)


def _within(totals: Floats, reach: int) -> Floats:
    """From running totals, the sum within `reach` of each frame."""
    time = np.arange(len(totals) - 1)
    return totals.take(time + reach + 1, axis=0, mode="clip") - totals.take(time - reach, axis=0, mode="clip")
