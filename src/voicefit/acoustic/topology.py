"""The phones, and the HMM of each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voicefit.base.arrays import Floats, Ints, are_finite
from voicefit.base.errors import VoicefitError, require
from voicefit.language.lexicon import without_stress

SILENCE, NOISE = 0, 1
SILENCE_LABEL, NOISE_LABEL = "sil", "spn"
_ALIASES = {"SIL": SILENCE, "SPN": NOISE}  # as Kaldi's lexicons spell them
# The positions of a phone in its word.
INSIDE, FIRST, LAST, ALONE = range(4)
POSITIONS = 4
POSITION_SUFFIXES = ("_I", "_B", "_E", "_S")


def position_in(index: int, length: int) -> int:
    return FIRST * (index == 0) + LAST * (index == length - 1)


@dataclass(frozen=True, eq=False)
class Topology:
    """An HMM is entered at its state 0. Silence and noise are the first two phones."""

    phones: tuple[str, ...]
    transitions: Floats  # (phones, width, width + 1) probabilities; the last column leaves the phone
    positional: bool = False  # whether phones are named as `AH_B` is, one for each position in a word
    lingering: Floats | None = None  # (tied states, 2) the logs of factors for staying in each, and for leaving it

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
        return self._find(str(label), ALONE) is not None

    def phones_of(self, labels: Sequence[str]) -> tuple[int, ...]:
        """The phones that model a pronunciation: for `AH1`, itself if there is one, or else `AH`."""
        return tuple(self._phone(label, position_in(i, len(labels))) for i, label in enumerate(labels))

    def _phone(self, label: str, position: int) -> int:
        if (phone := self._find(label, position)) is None:
            raise VoicefitError(f"the lexicon uses the phone {label}, which the model lacks.")
        return phone

    def _find(self, label: str, position: int) -> int | None:
        suffix = POSITION_SUFFIXES[position] * self.positional
        if (phone := self._index.get(label + suffix)) is None:
            phone = self._index.get(without_stress(label) + suffix, self._index.get(label))
        return phone


def standard_topology(labels: Iterable[str]) -> Topology:
    """Three states in a row for speech and noise; five for silence, with the middle three in any order."""
    phones = (SILENCE_LABEL, NOISE_LABEL, *sorted(set(labels) - {SILENCE_LABEL, NOISE_LABEL, *_ALIASES}))
    transitions = np.zeros((len(phones), 5, 6), np.float32)
    transitions[NOISE:, [0, 1, 2], [0, 1, 2]] = 0.75
    transitions[NOISE:, [0, 1, 2], [1, 2, -1]] = 0.25
    transitions[SILENCE, 0, :4] = transitions[SILENCE, 1:4, 1:5] = 0.25
    transitions[SILENCE, 4, 4:] = 0.75, 0.25
    return Topology(phones, transitions)
