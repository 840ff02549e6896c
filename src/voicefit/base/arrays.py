"""Array types, checks, and ragged indexing."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.signedinteger[Any]]
Flags = NDArray[np.bool_]
Records = NDArray[Any]

PANEL = 96  # columns, whose sums fit in the registers of AVX2 and of NEON


def are_indices(values: NDArray[Any], limit: int, lowest: int = 0) -> bool:
    return values.dtype.kind == "i" and bool(((values >= lowest) & (values < limit)).all())


def are_offsets(offsets: NDArray[Any], total: int) -> bool:
    """Whether `offsets` cuts `total` items into consecutive runs."""
    rising = offsets.ndim == 1 and len(offsets) > 1 and bool((np.diff(offsets) >= 0).all())
    return offsets.dtype.kind == "i" and rising and offsets[0] == 0 and offsets[-1] == total


def are_finite(*arrays: NDArray[Any]) -> bool:
    return all(array.dtype.kind == "f" and np.isfinite(array).all() for array in arrays)


def offsets_of(lengths: Ints | list[int]) -> Ints:
    """Where each run starts, and then where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, dtype=np.int64, out=offsets[1:])
    return offsets


def running_totals(values: NDArray[Any]) -> Floats:
    """The sum of the rows before each, and then of them all."""
    totals = np.zeros((len(values) + 1, *values.shape[1:]))
    np.add.accumulate(values, dtype=np.float64, out=totals[1:])
    return totals


def group_offsets(groups: Ints, count: int) -> Ints:
    """Where each of `count` groups starts, once items are sorted by group."""
    return offsets_of(np.bincount(groups, minlength=count))


def run_starts(*columns: NDArray[Any]) -> Ints:
    """The rows at which any column differs from the row before."""
    changed = np.arange(len(columns[0])) == 0
    for column in columns:
        changed[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(changed)


def members(offsets: Ints, groups: Ints) -> tuple[Ints, Ints]:
    """Every item of the given groups, as (its group's place in `groups`, the item)."""
    first = offsets[groups]
    sizes = offsets[groups + 1] - first
    place = np.repeat(np.arange(len(groups)), sizes)
    return place, np.arange(len(place)) + (first - offsets_of(sizes)[:-1])[place]


def panels(matrices: Floats) -> Floats:
    """(matrices, panels, rows, PANEL): each one's columns in groups, padded with zeros."""
    count, rows, columns = matrices.shape
    padded = np.pad(matrices, ((0, 0), (0, 0), (0, -columns % PANEL))).reshape(count, rows, -1, PANEL)
    room = np.empty(padded.size + 16, np.float32)
    aligned = room[-room.ctypes.data % 64 // 4 :][: padded.size].reshape(count, -1, rows, PANEL)  # to cache lines
    aligned[...] = padded.swapaxes(1, 2)
    return aligned


def grown(array: Records, needed: int) -> Records:
    """`array` if it holds `needed` items, or else a roomier copy."""
    if len(array) >= needed:
        return array
    roomier = np.empty(2 * needed, array.dtype)
    roomier[: len(array)] = array
    return roomier


def linked(items: Ints, ties: Ints, count: int = 0) -> Ints:
    """For each of at least `count` items, the first that it is linked to, where pairs say which has which tie."""
    groups = np.arange(max(count, int(items.max()) + 1))
    while True:
        before, firsts = groups.copy(), np.full(ties.max() + 1, len(groups))
        np.minimum.at(firsts, ties, groups[items])
        np.minimum.at(groups, items, firsts[ties])
        if np.array_equal(before, groups):
            return groups


def percentiles(values: Floats, ranks: list[int]) -> Floats:
    """As NumPy's, which takes ten times as long on a few values."""
    return np.interp(np.multiply(ranks, (len(values) - 1) / 100), np.arange(len(values)), np.sort(values))


def run_spans(values: NDArray[Any]) -> list[tuple[int, int]]:
    """Where each run of equal values starts and stops."""
    return list(pairwise([*run_starts(values).tolist(), len(values)]))
