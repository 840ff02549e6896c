"""The log of a sum of densities, for each state."""

import numpy as np

from voicefit.base.arrays import Floats, Ints
from voicefit.base.kernels import inlined, vector_kernel
from voicefit.base.wide_product import TILE_COLUMNS

F = np.float32
U = np.uint64


# Numba calls the C library for exp and log, one value at a time. These inline into SIMD code, good to 1e-5.
@inlined
def _exp(x: np.float32) -> np.float32:
    """For x ≤ 0."""
    twos = max(x, F(-60)) * F(1.44269504)
    whole = np.int32(twos - F(0.5))
    r = (twos - F(whole)) * F(0.69314718)
    series = F(1) + r * (F(1) + r * (F(1 / 2) + r * (F(1 / 6) + r * (F(1 / 24) + r * F(1 / 120)))))
    return series * np.int32((whole + 127) << 23).view(F)


@inlined
def _log(x: np.float32) -> np.float32:
    bits = F(x).view(np.int32)
    twos = np.int32((bits - 0x3F3504F3) >> 23)  # leaves a mantissa between √½ and √2
    mantissa = np.int32(bits - (twos << 23)).view(F)
    z = (mantissa - F(1)) / (mantissa + F(1))
    return F(twos) * F(0.69314718) + z * (F(2) + z * z * (F(2 / 3) + z * z * F(2 / 5)))


@vector_kernel
def log_sum(densities: Floats, sizes: Ints, shift: np.float32, scores: Floats, column: int) -> None:
    """Reduce (gaussians, frames) over each state's run of rows, into the columns of `scores` from `column` on."""
    _reduce(densities, densities.shape[1], sizes, shift, scores, column)


@vector_kernel
def log_sum_tile(densities: Floats, sizes: Ints, shift: np.float32, scores: Floats, column: int) -> None:
    """The same for one tile of frames, whose known number lets the compiler unroll the loops."""
    _reduce(densities, TILE_COLUMNS, sizes, shift, scores, column)


@inlined
def _reduce(densities: Floats, frames: int, sizes: Ints, shift: np.float32, scores: Floats, column: int) -> None:
    peak, total = np.empty(frames, F), np.empty(frames, F)
    first = 0
    for state in range(len(sizes)):
        for t in range(frames):
            peak[t], total[t] = F(-1e30), F(0)
        for g in range(first, first + sizes[state]):
            for t in range(frames):
                peak[t] = max(peak[t], densities[U(g), t])
        for g in range(first, first + sizes[state]):
            for t in range(frames):
                total[t] += _exp(densities[U(g), t] - peak[t])
        for t in range(frames):
            peak[t] += _log(total[t]) + shift
        for t in range(min(frames, len(scores))):
            scores[t, U(column + state)] = peak[t]
        first += sizes[state]
