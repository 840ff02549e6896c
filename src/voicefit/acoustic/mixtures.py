"""What GMMs and SGMMs share: each tied state is a weighted run of components."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from voicefit.base.arrays import Floats, Ints, are_finite, are_offsets
from voicefit.base.errors import require


@dataclass(frozen=True, eq=False)
class Mixtures:
    offsets: Ints  # (states + 1,) each state's first component
    weights: Floats  # (components,)

    def __post_init__(self) -> None:
        runs = self.weights.ndim == 1 and are_offsets(self.offsets, len(self.weights)) and self.sizes.all()
        require(runs and are_finite(self.weights) and self.weights.min() > 0, "bad mixture weights")

    @property
    def states(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self.offsets)

    @cached_property
    def owners(self) -> Ints:
        """The state of each component."""
        return np.repeat(np.arange(self.states), self.sizes)

    def sum_by_state(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.offsets[:-1], axis=0)

    def tiles(self, size: int) -> list[tuple[int, int]]:
        """Ranges of states, each with about `size` components."""
        cuts = np.searchsorted(self.offsets, np.arange(0, self.offsets[-1], size))
        return list(pairwise(np.unique(np.append(cuts, self.states)).tolist()))
