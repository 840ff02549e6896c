"""Principal and independent components of mean vectors. Each gives (P, P⁻¹) for centred points."""

from collections.abc import Callable

import numpy as np

from voicefit.acoustic.regression import Reduction, in_blocks
from voicefit.base.arrays import Floats

Analysis = Callable[[Floats], tuple[Floats, Floats]]

_MOST_ITERATIONS = 200
_TOLERANCE = 1e-9
_NEGLIGIBLE = 1e-10  # of the largest variance


def learn_reduction(points: Floats, blocks: int, analyse: Analysis) -> Reduction:
    values = in_blocks(points.astype(np.float64), blocks)
    centres = values.mean(axis=1)
    analysis, synthesis = zip(*map(analyse, values - centres[:, None]), strict=True)
    return Reduction(*(np.array(part, np.float32) for part in (centres, analysis, synthesis)))


def principal_components(points: Floats) -> tuple[Floats, Floats]:
    """Largest variance first, each scaled to a variance of one. Directions that the points do not span come last."""
    variances, directions = np.linalg.eigh(points.T @ points / len(points))
    scales = np.sqrt(np.where(variances > _NEGLIGIBLE * variances[-1], variances, 1))
    return (directions / scales).T[::-1], (directions * scales)[:, ::-1]


def independent_components(points: Floats) -> tuple[Floats, Floats]:
    """Whitening keeps every dimension; after whitening down to m, ICA would only rotate PCA's m components.

    FastICA finds components in no useful order, so they are ranked by how much of the points' variance each explains.
    """
    whiten, colour = principal_components(points)
    white = points @ whiten.T
    spanned = int(np.count_nonzero(white.var(axis=0) > 0.5))
    rotation = np.eye(len(whiten))
    found = fast_ica(white[:, :spanned], np.random.default_rng(0).standard_normal((spanned, spanned)))
    explained = np.linalg.norm(colour[:, :spanned] @ found.T, axis=0)
    rotation[:spanned, :spanned] = found[np.argsort(-explained, kind="stable")]
    return rotation @ whiten, colour @ rotation.T


def fast_ica(white: Floats, starts: Floats) -> Floats:
    """Hyvärinen's fixed point with g(y) = y³, one row at a time, each kept orthogonal to those before it."""
    rows = np.zeros_like(starts)
    for p, start in enumerate(starts):
        row = start / np.linalg.norm(start)
        for _ in range(_MOST_ITERATIONS):
            y = white @ row
            before, row = row, (y * y * y) @ white / len(white) - 3 * np.mean(y * y) * row
            row -= rows[:p].T @ (rows[:p] @ row)
            row /= np.linalg.norm(row)
            if 1 - abs(row @ before) < _TOLERANCE:
                break
        rows[p] = row
    return rows
