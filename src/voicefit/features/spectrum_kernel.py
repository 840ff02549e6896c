"""The loops on either side of the Fourier transform. Apart, so that opening a model does not import Numba."""

import numpy as np

from voicefit.base.arrays import Floats, Ints
from voicefit.base.kernels import vector_kernel

F = np.float32


@vector_kernel
def cut_frames(samples: Floats, shift: int, preemphasis: float, centre: bool, window: Floats, frames: Floats) -> None:
    """Fill the start of each row. A window starts at or near zero, so a frame's first sample is left out."""
    for t in range(len(frames)):
        own, total = samples[t * shift : t * shift + len(window)], F(0)
        for i in range(len(own) * centre):
            total += own[i]
        offset = F((1 - preemphasis) * total / len(own))
        for i in range(len(own) - 1):
            frames[t, i + 1] = (own[i + 1] - F(preemphasis) * own[i] - offset) * window[i + 1]


@vector_kernel
def sum_bands(parts: Floats, weights: Floats, spans: Ints) -> Floats:
    """(frames, bands): the weighted squares of `parts`, each band over its own span."""
    energies = np.empty((len(parts), len(spans)), F)
    for t in range(len(parts)):
        for band in range(len(spans)):
            total = F(0)
            for i in range(np.uint64(spans[band, 0]), np.uint64(spans[band, 1])):
                total += weights[band, i] * (parts[t, i] * parts[t, i])
            energies[t, band] = total
    return energies
