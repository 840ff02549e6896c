"""Suppressing slowly changing noise in mel bands (after Kim and Stern 2016), with Sphinx's constants."""

import numpy as np

from voicefit.base.arrays import Floats
from voicefit.base.kernels import inlined, kernel

_MOST_GAIN = 20.0
_NEIGHBOURS = 4  # bands on each side, over which gains are averaged


class NoiseRemover:
    def __init__(self, bands: int) -> None:
        self._levels: Floats | None = None
        near = np.abs(np.subtract.outer(np.arange(bands), np.arange(bands))) <= _NEIGHBOURS
        self._averaging = (near / near.sum(axis=0)).astype(np.float32)

    def __call__(self, energies: Floats) -> Floats:
        """The next (frames, bands)."""
        if self._levels is None:
            self._levels = np.outer(energies[0], [1, 1 / _MOST_GAIN, 1 / _MOST_GAIN, 0])
        gains = np.empty_like(energies)
        _follow(energies, self._levels, gains)
        return energies * (gains @ self._averaging)


@inlined
def _envelope(level: float, value: float) -> float:
    """It rises slowly and falls fast."""
    return level + (0.005 if value >= level else 0.5) * (value - level)


@kernel
def _follow(energies: Floats, levels: Floats, gains: Floats) -> None:
    for band in range(len(levels)):
        power, noise, floor, peak = levels[band]
        for t in range(len(energies)):
            power += 0.3 * (energies[t, band] - power)
            noise = _envelope(noise, power)
            signal = max(power - noise, 1.0)
            floor, peak = _envelope(floor, signal), 0.85 * peak
            masked = signal if signal >= 0.85 * peak else 0.2 * peak
            peak = max(peak, signal)
            gains[t, band] = min(max(max(masked, floor) / power, 1 / _MOST_GAIN), _MOST_GAIN)
        levels[band, 0], levels[band, 1], levels[band, 2], levels[band, 3] = power, noise, floor, peak
