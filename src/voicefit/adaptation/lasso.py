"""Maximising r·d - ½ dᵀ H d - Σ λₛ |dₛ| for a batch of problems. Both solvers give the same answer."""

import numpy as np

from voicefit.acoustic.sgmm_equations import Quadratics
from voicefit.base.arrays import Floats
from voicefit.base.kernels import vector_kernel

_TOLERANCE = 1e-6  # of a problem's largest gradient, in its optimality conditions
_MOST_STEPS = 5000


def coordinate_descent(problems: Quadratics, penalties: Floats) -> Floats:
    steps = np.zeros(problems.gradients.shape)
    _descend(problems.curvatures.astype(np.float64), problems.gradients.astype(np.float64), penalties, steps)
    return steps


@vector_kernel
def _descend(curvatures: Floats, gradients: Floats, penalties: Floats, steps: Floats) -> None:
    for n in range(len(steps)):
        step, gradient, scale = steps[n], gradients[n], 0.0
        for s in range(len(step)):
            scale = max(scale, abs(gradient[s]))
        for _ in range(_MOST_STEPS):
            largest = 0.0
            for s in range(len(step)):
                row = curvatures[n, s]
                pull = gradient[s] + row[s] * step[s]
                excess = pull - min(max(pull, -penalties[n, s]), penalties[n, s])
                move = (excess / row[s] if excess else 0.0) - step[s]
                if move:
                    step[s] += move
                    largest = max(largest, abs(move) * row[s])
                    for other in range(len(step)):
                        gradient[other] -= move * row[other]
            if largest <= _TOLERANCE * scale:
                break


def gpsr(problems: Quadratics, penalties: Floats) -> Floats:
    """Gradient projection on d = x - y with x, y ≥ 0, by Barzilai-Borwein steps (Figueiredo et al. 2007)."""
    curvatures, gradients = problems.curvatures.astype(np.float64), problems.gradients.astype(np.float64)
    signs = np.array([1, -1])[:, None, None]
    parts = np.zeros((2, *gradients.shape))  # x and y
    rates, bars = 1 / (np.einsum("nss->n", curvatures) + 1e-30), _TOLERANCE * np.abs(gradients).max(axis=1)
    unsolved = np.arange(len(gradients))
    for _ in range(_MOST_STEPS):
        current, slopes = parts[:, unsolved], penalties[unsolved] - signs * gradients[unsolved]
        violations = np.where(current > 0, np.abs(slopes), -slopes).max(axis=(0, 2))
        going = violations > bars[unsolved]
        unsolved, current, slopes = unsolved[going], current[:, going], slopes[:, going]
        if not len(unsolved):
            break
        moves = np.maximum(current - rates[unsolved, None] * slopes, 0) - current
        bent = np.einsum("nst,nt->ns", curvatures[unsolved], moves[0] - moves[1])
        curvature = np.maximum(np.vecdot(bent, moves[0] - moves[1]), 1e-300)
        lengths = np.minimum(-np.vecdot(moves, slopes).sum(axis=0), curvature) / curvature
        moved = current + lengths[:, None] * moves
        parts[:, unsolved] = moved - moved.min(axis=0)  # what x and y have in common only costs
        gradients[unsolved] -= lengths[:, None] * bent
        rates[unsolved] = np.minimum(np.vecdot(moves, moves).sum(axis=0), 1e10 * curvature) / curvature
    return parts[0] - parts[1]
