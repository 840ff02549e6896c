"""The arithmetic of tying: how well one Gaussian fits a set of frames, and the question that parts a set best."""

import math

import numpy as np

from voicefit.base.arrays import Flags, Floats, Ints
from voicefit.base.kernels import vector_kernel

FEWEST_FRAMES = 40  # in a tied state


@vector_kernel
def _fit(moments: Floats, floor: Floats) -> float:
    share, total, product = 1 / max(moments[-1], 1e-10), 0.0, 1.0
    for d in range(len(floor)):
        product *= max((moments[len(floor) + d] * share - (moments[d] * share) ** 2) / floor[d], 1.0)
        if product > 1e200:
            total, product = total + math.log(product), 1.0
    return float(-0.5 * moments[-1] * (total + math.log(product)))


@vector_kernel
def fits(moments: Floats, floor: Floats) -> Floats:
    """For each row's sums of (x, x², 1): the log-likelihood under their own Gaussian, less a constant a frame."""
    found = np.empty(len(moments))
    for i in range(len(moments)):
        found[i] = _fit(moments[i], floor)
    return found


@vector_kernel
def best_question(moments: Floats, rows: Ints, values: Ints, questions: Flags, floor: Floats) -> tuple[float, int]:
    """Its gain in log-likelihood, or 0 if none is of use; and its number. Questions ask of each row's value."""
    (count, choices), size = questions.shape, moments.shape[1]
    pooled, sums = np.zeros((choices, size)), np.zeros((3, size))
    total, yes, no = sums[0], sums[1], sums[2]
    for row in rows:
        for d in range(size):
            pooled[values[row], d] += moments[row, d]
            total[d] += moments[row, d]
    whole = _fit(total, floor)
    best, chosen = 0.0, 0
    for question in range(count):
        frames = 0.0
        for value in range(choices):
            frames += questions[question, value] * pooled[value, -1]
        if min(frames, total[-1] - frames) < FEWEST_FRAMES:
            continue
        for d in range(size):
            yes[d] = 0
        for value in range(choices):
            for d in range(size if questions[question, value] and pooled[value, -1] else 0):
                yes[d] += pooled[value, d]
        for d in range(size):
            no[d] = total[d] - yes[d]
        gain = _fit(yes, floor) + _fit(no, floor) - whole
        if gain > best:
            best, chosen = gain, question
    return best, chosen
