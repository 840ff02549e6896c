"""Sums for only those of very many things that were seen."""

from dataclasses import dataclass

import numpy as np

from voicefit.base.arrays import Floats, Ints


@dataclass(frozen=True)
class SparseSums:
    keys: Ints  # rising
    sums: Floats  # a row for each

    def __add__(self, other: SparseSums) -> SparseSums:
        keys, places = np.unique(np.concatenate([self.keys, other.keys]), return_inverse=True)
        sums = np.zeros((len(keys), *self.sums.shape[1:]))
        sums[places[: len(self.keys)]] = self.sums
        sums[places[len(self.keys) :]] += other.sums
        return SparseSums(keys, sums)
