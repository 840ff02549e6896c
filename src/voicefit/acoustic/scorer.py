"""The one seam between acoustic models and the search."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from voicefit.base.arrays import Floats, Ints


class Likelihoods(Protocol):
    """One utterance, prepared for scoring."""

    @property
    def frames(self) -> int: ...

    @property
    def states(self) -> int: ...

    def block(self, start: int, stop: int, states: Ints | None = None) -> Floats:
        """(frames, states) float32 log-likelihoods, of all states if none are given."""


class Scorer(Protocol):
    def prepare(self, features: Floats) -> Likelihoods: ...


@dataclass(frozen=True)
class Wrapped:
    """Likelihoods that change others."""

    plain: Likelihoods

    @property
    def frames(self) -> int:
        return self.plain.frames

    @property
    def states(self) -> int:
        return self.plain.states


@dataclass(frozen=True)
class Scaled(Wrapped):
    scale: float

    def block(self, start: int, stop: int, states: Ints | None = None) -> Floats:
        scores = self.plain.block(start, stop, states)
        return scores if self.scale == 1 else np.multiply(scores, self.scale, out=scores)
