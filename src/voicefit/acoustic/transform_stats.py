"""Statistics for a linear map of the features, and the update that fMLLR and MLLT share (Gales 1998).

The map W has rows wᵢ and square part A. The auxiliary function is β log|det A| + Σᵢ (wᵢ·kᵢ - ½ wᵢᵀ Gᵢ wᵢ).
"""

import math
from dataclasses import dataclass

import numpy as np

from voicefit.acoustic.gmm import Gmm
from voicefit.acoustic.posteriors import Posteriors
from voicefit.acoustic.symmetric import weighted_scatters, with_ones
from voicefit.base.arrays import Floats, run_starts
from voicefit.base.kernels import vector_kernel

_RIDGE = 1e-6


@dataclass(frozen=True)
class TransformStats:
    count: float  # β
    linear: Floats  # (dim, width) the kᵢ
    quadratic: Floats  # (dim, width, width) the Gᵢ

    @classmethod
    def gather(cls, gmm: Gmm, features: Floats, posteriors: Posteriors) -> "TransformStats":
        """For fMLLR, which maps (x, 1)."""
        starts = run_starts(posteriors.frames)
        extended = with_ones(features[posteriors.frames[starts]])
        weighted = gmm.precisions[posteriors.gaussians] * posteriors.shares[:, None]
        precisions = np.add.reduceat(weighted, starts)
        targets = np.add.reduceat(weighted * gmm.means[posteriors.gaussians], starts)
        linear = targets.T.astype(np.float64) @ extended
        return cls(float(len(starts)), linear, weighted_scatters(extended, precisions))

    @classmethod
    def gather_centred(cls, gmm: Gmm, features: Floats, posteriors: Posteriors) -> "TransformStats":
        """For MLLT, which maps the means along with the features, and so maps x - μ."""
        residuals = features[posteriors.frames] - gmm.means[posteriors.gaussians]
        precisions = gmm.precisions[posteriors.gaussians] * posteriors.shares[:, None]
        count = float(posteriors.shares.sum(dtype=np.float64))
        return cls(count, np.zeros((gmm.dim, gmm.dim)), weighted_scatters(residuals, precisions))

    def __add__(self, other: "TransformStats") -> "TransformStats":
        return TransformStats(self.count + other.count, self.linear + other.linear, self.quadratic + other.quadratic)

    def with_prior(self, frames: float) -> "TransformStats":
        """Add imagined frames, spread like the real ones but uncorrelated, for which the identity is the best map."""
        identity = np.eye(*self.linear.shape)
        spreads = frames / max(self.count, 1) * np.einsum("ijj->ij", self.quadratic)
        return self + TransformStats(
            frames, (spreads - frames) * identity, spreads[..., None] * np.eye(identity.shape[1])
        )

    def auxiliary(self, matrix: Floats) -> float:
        fit = np.vdot(matrix, self.linear) - 0.5 * np.einsum("ij,ijk,ik", matrix, self.quadratic, matrix)
        return float(self.count * np.linalg.slogdet(matrix[:, : len(matrix)])[1] + fit)

    def maximise(self, sweeps: int, coupling: Floats | None = None) -> Floats:
        """Start from the identity and update each row in turn, `sweeps` times.

        Full covariances add -½ wᵢᵀ Gᵢⱼ wⱼ for each i ≠ j. `coupling` is (dim, width, dim × width): those Gᵢⱼ in rows.
        """
        dim, width = self.linear.shape
        matrix = np.eye(dim, width)
        # A faint pull towards the identity keeps singular statistics solvable.
        ridge = _RIDGE * (1 + np.einsum("ijj->i", self.quadratic) / width)
        inverses = np.linalg.inv(self.quadratic + ridge[:, None, None] * np.eye(width))
        anchors = np.einsum("ijk,ik->ij", inverses, self.linear + ridge[:, None] * matrix)
        cofactors, steps = np.eye(dim), sweeps * dim * (self.count > 0)
        if coupling is None:
            _update_rows(matrix, cofactors, inverses, anchors, self.count, 0, steps)
            return matrix
        uncoupled = anchors.copy()
        for step in range(steps):
            i = step % dim
            anchors[i] = uncoupled[i] - inverses[i] @ (coupling[i] @ matrix.ravel().astype(coupling.dtype))
            _update_rows(matrix, cofactors, inverses, anchors, self.count, step, step + 1)
        return matrix


@vector_kernel
def _update_rows(
    matrix: Floats, cofactors: Floats, inverses: Floats, anchors: Floats, count: float, first: int, stop: int
) -> None:
    """`cofactors` is A⁻ᵀ, kept current by rank-one updates. `anchors` holds the Gᵢ⁻¹kᵢ."""
    dim, width = matrix.shape
    direction = np.empty(width)
    for step in range(first, stop):
        i = step % dim
        cofactor = cofactors[i]
        for j in range(width):
            total = 0.0
            for k in range(dim):
                total += inverses[i, j, k] * cofactor[k]
            direction[j] = total
        curvature, offset = 0.0, 0.0
        for k in range(dim):
            curvature += cofactor[k] * direction[k]
            offset += cofactor[k] * anchors[i, k]
        # Of the quadratic's two roots, the one with the offset's sign gives the larger determinant and the better fit.
        root = math.sqrt(offset * offset + 4 * curvature * count)
        scale = 2 * count / (offset + root if offset >= 0 else offset - root)
        for j in range(width):
            matrix[i, j] = scale * direction[j] + anchors[i, j]
        ratio = scale * curvature + offset  # of the new determinant to the old
        for k in range(dim):
            cofactor[k] /= ratio
        for j in range(dim):
            if j != i:
                overlap, other = 0.0, cofactors[j]
                for k in range(dim):
                    overlap += matrix[i, k] * other[k]
                for k in range(dim):
                    other[k] -= overlap * cofactor[k]
