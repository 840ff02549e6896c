"""Growing the binary regression tree by splitting centroids."""

import numpy as np

from voicefit.acoustic.gmm import Gmm
from voicefit.acoustic.regression import SILENCE_NODE, SPEECH_NODE, RegressionTree
from voicefit.base.arrays import Flags, Floats

CLASSES = 32
_OFFSET = 0.2  # standard deviations between a leaf's mean and each new centre
_MOST_ITERATIONS = 50


def grow_regression_tree(gmm: Gmm, is_silence: Flags) -> RegressionTree:
    """The first split parts silence, which stays whole, from speech. Each later one takes the most scattered leaf."""
    parents, leaves = [-1, 0, 0], np.where(is_silence, SILENCE_NODE, SPEECH_NODE).astype(np.int32)
    scatter = {SPEECH_NODE: _scatter(gmm.means[~is_silence])}
    while len(parents) < 2 * CLASSES - 1 and max(scatter.values(), default=0) > 0:
        leaf = max(scatter, key=scatter.__getitem__)
        del scatter[leaf]
        members = np.flatnonzero(leaves == leaf)
        side = _two_means(gmm.means[members].astype(np.float64))
        if side.any() and not side.all():
            for child in (members[~side], members[side]):
                leaves[child], scatter[len(parents)] = len(parents), _scatter(gmm.means[child])
                parents.append(leaf)
    return RegressionTree(np.array(parents, np.int32), leaves)


def _scatter(means: Floats) -> float:
    return float(means.var(axis=0).sum() * len(means))


def _two_means(points: Floats) -> Flags:
    first, second = (points.mean(axis=0) + sign * _OFFSET * points.std(axis=0) for sign in (-1, 1))
    side = np.zeros(len(points), bool)
    for _ in range(_MOST_ITERATIONS):
        before, side = side, (points - (first + second) / 2) @ (second - first) > 0
        if np.array_equal(side, before) or side.all() or not side.any():
            break
        first, second = points[~side].mean(axis=0), points[side].mean(axis=0)
    return side
