"""The phones, and the HMM of each."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voicefit.base.arrays import Floats, Ints, are_finite
from voicefit.base.errors import require
from voicefit.language.lexicon import without_stress

SILENCE, NOISE = 0, 1
SILENCE_LABEL, NOISE_LABEL = "sil", "spn"
_ALIASES = {"SIL": SILENCE, "SPN": NOISE}  # as Kaldi's lexicons spell them


@dataclass(frozen=True, eq=False)
class Topology:
    """An HMM is entered at its state 0. Silence and noise are the first two phones."""

    phones: tuple[str, ...]
    transitions: Floats  # (phones, width, width + 1) probabilities; the last column leaves the phone

    def __post_init__(self) -> None:
        require(
            len(self.phones) > NOISE
            and self.transitions.shape == (len(self.phones), self.width, self.width + 1)
            and are_finite(self.transitions)
            and (self.transitions >= 0).all()
            and self.transitions[:, 0].any(axis=1).all(),
            "bad topology",
        )

    @property
    def width(self) -> int:
        """The most states in any HMM."""
        return self.transitions.shape[1]

    @cached_property
    def lengths(self) -> Ints:
        return self.transitions.any(axis=2).sum(axis=1)

    @cached_property
    def _index(self) -> dict[str, int]:
        return _ALIASES | {phone: i for i, phone in enumerate(self.phones)}

    def __contains__(self, label: object) -> bool:
        return label in self._index or without_stress(str(label)) in self._index

    def phone_of(self, label: str) -> int:
        """The phone that models a lexicon's label: `AH1` itself if there is one, or else `AH`."""
        return self._index[label if label in self._index else without_stress(label)]


def standard_topology(labels: Iterable[str]) -> Topology:
    """Three states in a row for speech and noise; five for silence, with the middle three in any order."""
    phones = (SILENCE_LABEL, NOISE_LABEL, *sorted(set(labels) - {SILENCE_LABEL, NOISE_LABEL, *_ALIASES}))
    transitions = np.zeros((len(phones), 5, 6), np.float32)
    transitions[NOISE:, [0, 1, 2], [0, 1, 2]] = 0.75
    transitions[NOISE:, [0, 1, 2], [1, 2, -1]] = 0.25
    transitions[SILENCE, 0, :4] = transitions[SILENCE, 1:4, 1:5] = 0.25
    transitions[SILENCE, 4, 4:] = 0.75, 0.25
    return Topology(phones, transitions)
