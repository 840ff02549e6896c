"""Solving a positive definite system that is too large to write down."""

from collections.abc import Callable

import numpy as np

from voicefit.base.arrays import Floats

_MOST_STEPS = 100
_TOLERANCE = 1e-6  # of the first residual's squared size


def conjugate_gradients(
    apply: Callable[[Floats], Floats], target: Floats, precondition: Callable[[Floats], Floats]
) -> Floats:
    answer, residual, direction = np.zeros_like(target), target, precondition(target)
    size = first = np.vdot(residual, direction)
    for _ in range(_MOST_STEPS):
        if size <= _TOLERANCE * first:
            break
        bent = apply(direction)
        length = size / np.vdot(direction, bent)
        answer, residual = answer + length * direction, residual - length * bent
        eased = precondition(residual)
        before, size = size, np.vdot(residual, eased)
        direction = eased + size / before * direction
    return answer
