"""Selecting each frame's Gaussians in an SGMM, and reading the frame through them."""

from dataclasses import dataclass

import numpy as np

from voicefit.acoustic.sgmm import Background, Sgmm, Subspace
from voicefit.acoustic.symmetric import outer_products, with_ones
from voicefit.base.arrays import PANEL, Floats, Ints
from voicefit.base.kernels import kernel, vector_kernel
from voicefit.base.wide_product import panel_product

_BLOCK = 512  # frames


@dataclass(frozen=True)
class Voices:
    """Who speaks each frame, and how each speaker shifts the means."""

    numbers: Ints  # (frames,)
    shifts: Floats  # (voices, I, D)

    @classmethod
    def one(cls, sgmm: Sgmm, frames: int) -> Voices:
        return cls(np.zeros(frames, np.int32), sgmm.shifts[None])

    def __getitem__(self, frames: slice | Ints) -> Voices:
        return Voices(self.numbers[frames], self.shifts)


def select(background: Background, features: Floats) -> Ints:
    """(frames, selected): the likeliest Gaussians, best first."""
    return select_scored(background, features)[0]


def select_scored(background: Background, features: Floats) -> tuple[Ints, Floats]:
    """The likeliest Gaussians, and their weighted log-densities."""
    shape = len(features), background.selected
    gaussians, densities = np.zeros(shape, np.int16), np.full(shape, -np.inf, np.float32)
    for start in range(0, len(features), _BLOCK):
        rows = slice(start, start + _BLOCK)
        _keep_best(outer_products(with_ones(features[rows])).T @ background.forms.T, gaussians[rows], densities[rows])
    return gaussians, densities


@kernel
def _keep_best(densities: Floats, gaussians: Ints, best: Floats) -> None:
    last = best.shape[1] - 1
    for t in range(len(densities)):
        row, kept, names = densities[t], best[t], gaussians[t]
        bar = kept[last]
        if t:  # the last frame's choices show how good this frame's must be, which spares most insertions
            bar = row[gaussians[t - 1, 0]]
            for k in range(last + 1):
                bar = min(bar, row[gaussians[t - 1, k]])
        for i in range(len(row)):
            if row[i] >= bar and row[i] > kept[last]:
                k = last
                while k and kept[k - 1] < row[i]:
                    kept[k], names[k] = kept[k - 1], names[k - 1]
                    k -= 1
                kept[k], names[k] = row[i], i


def read_frames(subspace: Subspace, voices: Voices, features: Floats, selection: Ints) -> Floats:
    """(selected, frames, S + 1). With u = x - shiftsᵢ, a row is (Mᵢᵀ Σᵢ⁻¹ u, -½ uᵀ Σᵢ⁻¹ u).

    So its product with (v, 1), plus a normaliser, is a log-density.
    """
    readings = np.empty((*selection.shape[::-1], subspace.projections.shape[2] + 1), np.float32)
    features = np.ascontiguousarray(features, np.float32)
    _read(subspace.reader_panels, voices.shifts, voices.numbers, features, selection, readings)
    return readings


@vector_kernel
def _read(readers: Floats, shifts: Floats, voices: Ints, features: Floats, selection: Ints, readings: Floats) -> None:
    dim, width, size = features.shape[1], readers.shape[1] * PANEL, readings.shape[2] - 1
    # Chain each Gaussian's uses together, so that its matrix is fetched once.
    uses, selected = selection.reshape(-1), selection.shape[1]
    firsts, nexts = np.empty(len(readers), np.int32), np.empty(len(uses), np.int32)
    for i in range(len(readers)):
        firsts[i] = -1
    for use in range(len(uses)):
        nexts[use], firsts[uses[use]] = firsts[uses[use]], use
    centred, product = np.empty(dim, np.float32), np.empty(width, np.float32)
    whitened = product[size:]
    for i in range(len(readers)):
        reader, use = readers[i], firsts[i]
        while use >= 0:
            t = use // selected
            frame, shift, reading = features[t], shifts[voices[t], i], readings[use % selected, t]
            use = nexts[use]
            for d in range(dim):
                centred[d] = frame[d] - shift[d]
            for p in range(len(reader)):
                panel_product(centred, reader[p], product[p * PANEL :])
            distance = np.float32(0)
            for d in range(dim):
                distance += whitened[d] * centred[d]
            for s in range(size):
                reading[s] = product[s]
            reading[size] = np.float32(-0.5) * distance
