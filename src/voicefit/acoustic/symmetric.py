"""Symmetric matrices packed as their lower triangles, so that many quadratic forms are one matrix product."""

import math
from functools import cache

import numpy as np

from voicefit.base.arrays import Floats, Ints


@cache
def _triangle(size: int) -> tuple[Ints, Ints, Ints]:
    """The row and column of each packed entry, and the packed place of each entry of the square."""
    rows, columns = np.tril_indices(size)
    places = np.empty((size, size), np.int64)
    places[rows, columns] = places[columns, rows] = np.arange(len(rows))
    return rows, columns, places


def pack(matrices: Floats) -> Floats:
    rows, columns, _ = _triangle(matrices.shape[-1])
    return np.ascontiguousarray(matrices[..., rows, columns])


def unpack(packed: Floats) -> Floats:
    return packed.take(_triangle(math.isqrt(2 * packed.shape[-1]))[2], axis=-1)


def pack_forms(matrices: Floats) -> Floats:
    """Rows whose product with `outer_products` of v is vᵀ A v."""
    return pack(matrices * (2 - np.eye(matrices.shape[-1]))).astype(np.float32)


def outer_products(vectors: Floats) -> Floats:
    """(packed entries, vectors): a column of v vᵀ for each row v."""
    columns = np.ascontiguousarray(vectors.T, np.float32)
    products = np.empty((len(columns) * (len(columns) + 1) // 2, len(vectors)), np.float32)
    for j, column in enumerate(columns):
        np.multiply(columns[: j + 1], column, out=products[j * (j + 1) // 2 :][: j + 1])
    return products


def weighted_scatters(vectors: Floats, weights: Floats, block: int = 512) -> Floats:
    """Σₜ weights[t, i] vₜ vₜᵀ for each column i. A `block` of outer products stays in cache."""
    packed = np.zeros((vectors.shape[1] * (vectors.shape[1] + 1) // 2, weights.shape[1]))
    for start in range(0, len(vectors), block):
        rows = slice(start, start + block)
        packed += outer_products(vectors[rows]) @ weights[rows].astype(np.float32, copy=False)
    return unpack(packed.T)


def with_ones(rows: Floats) -> Floats:
    return np.hstack([rows, np.ones((len(rows), 1), rows.dtype)])
