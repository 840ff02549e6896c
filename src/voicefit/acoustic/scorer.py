"""The one seam between acoustic models and the search."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from voicefit.acoustic.affine import Affine
from voicefit.acoustic.gmm import Gmm
from voicefit.acoustic.sgmm import Sgmm
from voicefit.base.arrays import Floats, Ints


class Likelihoods(Protocol):
    """One utterance, prepared for scoring."""

    @property
    def frames(self) -> int: ...

    @property
    def states(self) -> int: ...

    def block(self, start: int, stop: int, states: Ints | None = None) -> Floats:
        """(frames, states) float32 log-likelihoods, of all states if none are given."""


Preparing = Callable[[Floats], Likelihoods]


class Scorer(Protocol):
    def prepare(self, features: Floats) -> Likelihoods: ...


@dataclass(frozen=True)
class Transforming[Kind: Gmm | Sgmm]:
    """What every kind of scorer has: an acoustic model, and a speaker's transform of the features."""

    acoustic: Kind
    transform: Affine | None = None

    @property
    def shift(self) -> np.float32:
        """The transform's part of each log-likelihood."""
        return np.float32(self.transform.log_determinant if self.transform else 0)

    def transformed(self, features: Floats) -> Floats:
        if features.shape[1] != self.acoustic.dim:
            raise ValueError(f"features have {features.shape[1]} dimensions, and the model {self.acoustic.dim}")
        return self.transform(features) if self.transform else features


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
