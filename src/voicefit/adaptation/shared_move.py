"""One linear map that moves all state vectors, visited or not."""

import numpy as np

from voicefit.acoustic.sgmm_equations import Quadratics
from voicefit.base.arrays import Floats
from voicefit.base.linear import conjugate_gradients

_OWN_PRECISION = 0.5  # of a vector's own move, which keeps a much-visited substate from ruling the map


def shared_move(equations: Quadratics, regressors: Floats, variance: float) -> Floats:
    """The best A, where each step is its row of `regressors` times A, and A's entries have a prior of `variance`."""
    eye = np.eye(equations.gradients.shape[1], dtype=np.float32)
    left = _OWN_PRECISION * np.linalg.inv(equations.curvatures + _OWN_PRECISION * eye)
    gradients, curvatures = (left @ equations.gradients[..., None])[..., 0], left @ equations.curvatures

    def bend(matrix: Floats) -> Floats:
        return matrix / variance + regressors.T @ (curvatures @ (regressors @ matrix)[..., None])[..., 0]

    diagonal = 1 / variance + (regressors**2).T @ np.einsum("nss->ns", curvatures)
    return conjugate_gradients(bend, regressors.T @ gradients, lambda residual: residual / diagonal)
