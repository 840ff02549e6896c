"""The energy of frames in bands of frequency."""

import numpy as np

from voicefit.base.arrays import Floats


class Bands:
    def __init__(self, filters: Floats) -> None:
        """`filters` is (bins, bands)."""
        self.filters = filters.astype(np.float32)
        # One for a bin's real part and one for its imaginary part, each undoing the transform's scale.
        self._weights = np.repeat(self.filters.T, 2, axis=1) * (2 * len(filters) - 2) ** 2
        used = self._weights > 0
        self._spans = np.column_stack([used.argmax(axis=1), used.shape[1] - used[:, ::-1].argmax(axis=1)])

    def __call__(self, frames: Floats) -> Floats:
        from voicefit.features.spectrum_kernel import sum_bands  # only now, as it imports Numba

        # With no scale, NumPy would work in double precision, and take twice as long.
        return sum_bands(np.fft.rfft(frames, norm="forward").view(np.float32), self._weights, self._spans)
