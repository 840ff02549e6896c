"""An utterance as a model hears it."""

from dataclasses import dataclass, replace

import numpy as np

from voicefit.base.arrays import Floats, are_finite
from voicefit.base.errors import require
from voicefit.corpus.audio import Audio
from voicefit.model.model import Model


@dataclass(frozen=True, eq=False)
class Speech:
    name: str
    seconds: float
    text: str | None
    features: Floats  # (frames, dim), under no profile's transform
    overlaps: tuple[tuple[int, int], ...] = ()  # stretches of frames in which another speaker talks too
    mean: tuple[float, ...] = ()  # of its recording's cepstra

    def __post_init__(self) -> None:
        shaped = self.features.ndim == 2 and all(list(map(type, span)) == [int, int] for span in self.overlaps)
        require(shaped and isinstance(self.text, str | None) and are_finite(self.features), "bad speech")

    @classmethod
    def of(cls, model: Model, audio: Audio, text: str | None) -> Speech:
        return cls(audio.name, audio.seconds, text, model.front_end(audio))

    def to_keep(self, name: str) -> Speech:
        """At half the size, and under a name that does not tell where the recording lay."""
        return replace(self, name=name, features=self.features.astype(np.float16))

    def sounds_like(self, other: Speech) -> bool:
        """Whether the two are one recording. Rounding differs between machines."""
        return self.features.shape == other.features.shape and np.allclose(self.features, other.features, 0.01, 0.01)
