"""The speaking rate: one factor on the odds of staying in any state of speech."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from voicefit.acoustic.posteriors import Posteriors
from voicefit.adaptation.method import OfParameters
from voicefit.base.arrays import Floats, Ints, run_starts
from voicefit.model.changes import Adapted, Pace
from voicefit.model.model import Acoustic


@dataclass(frozen=True)
class StayStats:
    frames: Ints  # in each tied state
    stays: Ints

    @classmethod
    def gather(cls, acoustic: Acoustic, features: Floats, posteriors: Posteriors) -> StayStats:
        states = posteriors.states
        assert states is not None
        entered = states[run_starts(states)]
        return cls(*(np.bincount(each[each >= 0], minlength=acoustic.states) for each in (states, entered)))

    def __add__(self, other: StayStats) -> StayStats:
        return StayStats(self.frames + other.frames, self.stays + other.stays)


@dataclass(frozen=True)
class Pacing(OfParameters):
    """A slow speaker's long phones are otherwise heard as extra words. `tau` is the usual pace's weight, in frames."""

    tau: float = 50.0

    statistics: ClassVar = StayStats
    uses_pauses: ClassVar = False

    def estimate(self, adapted: Adapted, stats: StayStats) -> Pace:
        table = adapted.model.topology.transitions
        loops = np.einsum("pss->ps", table[..., :-1])
        odds = (loops / np.maximum(table.sum(axis=2) - loops, 1e-6)).ravel()[adapted.model.context.state_roots]
        lingered, expected = (stats.frames - stats.stays).sum(), stats.stays @ odds
        return Pace(float(np.clip((lingered + self.tau + 1) / (expected + self.tau + 1), 0.1, 10)))
