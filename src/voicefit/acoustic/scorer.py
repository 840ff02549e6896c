"""The one seam between acoustic models and the search."""

from typing import Protocol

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
