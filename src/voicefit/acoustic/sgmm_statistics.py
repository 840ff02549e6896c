"""Sufficient statistics of an SGMM. Training and enrolment gather them with the same code."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from voicefit.acoustic.posteriors import Posteriors
from voicefit.acoustic.selection import Voices
from voicefit.acoustic.sgmm import Sgmm, Subspace
from voicefit.acoustic.sgmm_posteriors import SubstatePosteriors
from voicefit.acoustic.statistics import sum_moments
from voicefit.base.arrays import Floats, Ints, group_offsets
from voicefit.base.kernels import vector_kernel


def by_gaussian(posteriors: Posteriors) -> Iterator[tuple[int, Ints]]:
    """Each Gaussian that has a share of anything, with its entries."""
    order = np.argsort(posteriors.gaussians.astype(np.int16), kind="stable")
    offsets = group_offsets(posteriors.gaussians, 0).tolist()
    return ((i, order[offsets[i] : offsets[i + 1]]) for i in range(len(offsets) - 1) if offsets[i] < offsets[i + 1])


@dataclass(frozen=True)
class SgmmStats:
    """With u = x - Nᵢ s, and u⁺ = (u, 1)."""

    counts: Floats  # (substates, I) γⱼₘᵢ
    readings: Floats  # (substates, S) Σ γ Mᵢᵀ Σᵢ⁻¹ u
    moments: Floats  # (I, D + 1, D + 1 + S) Σ γ u⁺ (u⁺, v)ᵀ
    log_likelihood: float = 0.0

    @classmethod
    def gather(cls, sgmm: Sgmm, features: Floats, posteriors: SubstatePosteriors) -> SgmmStats:
        speech = SharedFrames(features, Voices.one(sgmm, len(features)), posteriors)
        return replace(speech.vector_stats(sgmm), moments=speech.moments(sgmm))

    def __add__(self, other: SgmmStats) -> SgmmStats:
        sums = self.counts + other.counts, self.readings + other.readings, self.moments + other.moments
        return SgmmStats(*sums, self.log_likelihood + other.log_likelihood)

    @property
    def dim(self) -> int:
        return self.moments.shape[1] - 1

    @cached_property
    def occupancies(self) -> Floats:
        """(I,) γᵢ."""
        return self.counts.sum(axis=0, dtype=np.float64)

    @property
    def scatters(self) -> Floats:
        """(I, D + 1, D + 1) Σ γ u⁺ u⁺ᵀ."""
        return self.moments[..., : self.dim + 1]

    @property
    def crosses(self) -> Floats:
        """(I, D + 1, S) Σ γ u⁺ vᵀ."""
        return self.moments[..., self.dim + 1 :]

    def residuals(self, subspace: Subspace) -> Floats:
        """(I, D) Σ γ (u - Mᵢ v)."""
        return self.scatters[:, -1, :-1] - np.einsum("ids,is->id", subspace.projections, self.crosses[:, -1])


@dataclass(frozen=True)
class SharedFrames:
    """Frames with their posteriors."""

    features: Floats
    voices: Voices
    posteriors: SubstatePosteriors

    def vector_stats(self, sgmm: Sgmm) -> SgmmStats:
        """With no moments. Training gathers those once the vectors have moved, as moving both at once overshoots."""
        p, (substates, size) = self.posteriors, sgmm.vectors.shape
        counts, readings = np.zeros((substates, sgmm.gaussians), np.float32), np.zeros((substates, size))
        for i, entries, _, weighted in self._rows(sgmm.vectors[:, :0].copy()):
            read = weighted[:, :-1] @ sgmm.subspace.readers[i, :, :size]
            _add_rows(read, p.substates[entries], p.shares[entries], readings, counts, i)
        return SgmmStats(counts, readings, np.zeros(0), p.log_likelihood)

    def moments(self, sgmm: Sgmm) -> Floats:
        moments = np.zeros((sgmm.gaussians, sgmm.dim + 1, sgmm.dim + 1 + sgmm.vectors.shape[1]))
        for i, _, rows, weighted in self._rows(sgmm.vectors):
            moments[i] = weighted.T @ rows
        return moments

    def _rows(self, vectors: Floats) -> Iterator[tuple[int, Ints, Floats, Floats]]:
        p, features = self.posteriors, np.ascontiguousarray(self.features, np.float32)
        for i, entries in by_gaussian(p):
            shifts, chosen = self.voices.shifts[:, i].copy(), (p.frames[entries], p.substates[entries])
            yield i, entries, *_rows(features, shifts, self.voices.numbers, vectors, *chosen, p.shares[entries])

    def voice_residuals(self, sgmm: Sgmm) -> tuple[Floats, Floats]:
        """For each voice and Gaussian, γ and Σ γ (x - Mᵢ v): far cheaper than each voice's own `SgmmStats`."""
        p, shape = self.posteriors, self.voices.shifts.shape[:2]
        groups, count = self.voices.numbers[p.frames] * sgmm.gaussians + p.gaussians, shape[0] * shape[1]
        frames = sum_moments(self.features, p.frames, groups, p.shares, count).reshape(*shape, -1)
        vectors = sum_moments(sgmm.vectors, p.substates, groups, p.shares, count).reshape(*shape, -1)
        means = vectors[..., : sgmm.vectors.shape[1]].swapaxes(0, 1) @ sgmm.subspace.projections.mT
        return frames[..., -1], frames[..., : sgmm.dim] - means.swapaxes(0, 1)


@vector_kernel
def _rows(
    features: Floats, shifts: Floats, numbers: Ints, vectors: Floats, frames: Ints, substates: Ints, shares: Floats
) -> tuple[Floats, Floats]:
    """(u⁺, v) and γ u⁺ for each entry."""
    dim, size = features.shape[1], vectors.shape[1]
    rows, weighted = np.empty((len(frames), dim + 1 + size), np.float32), np.empty((len(frames), dim + 1), np.float32)
    for e in range(len(frames)):
        frame, shift, vector, share = features[frames[e]], shifts[numbers[frames[e]]], vectors[substates[e]], shares[e]
        row, scaled = rows[e], weighted[e]
        for d in range(dim):
            row[d] = frame[d] - shift[d]
        for d in range(dim):
            scaled[d] = share * row[d]
        row[dim], scaled[dim] = 1, share
        tail = row[dim + 1 :]
        for s in range(size):
            tail[s] = vector[s]
    return rows, weighted


@vector_kernel
def _add_rows(rows: Floats, substates: Ints, shares: Floats, readings: Floats, counts: Floats, gaussian: int) -> None:
    for e in range(len(rows)):
        row, total = rows[e], readings[substates[e]]
        for s in range(len(row)):
            total[s] += row[s]
        counts[substates[e], gaussian] += shares[e]
