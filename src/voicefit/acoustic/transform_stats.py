"""Statistics for a linear map of the features, and the update that fMLLR and MLLT share (Gales 1998).

The map W has rows wᵢ and square part A. The auxiliary function is β log|det A| + Σᵢ (wᵢ·kᵢ - ½ wᵢᵀ Gᵢ wᵢ).
"""

import math
from dataclasses import dataclass

import numpy as np

from voicefit.acoustic.gmm import Gmm
from voicefit.acoustic.posteriors import Posteriors
from voicefit.base.arrays import Floats, run_starts
from voicefit.base.kernels import kernel, vector_kernel

_BLOCK = 256  # frames; their outer products stay in cache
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
        extended = np.hstack([features[posteriors.frames[starts]], np.ones((len(starts), 1), np.float32)])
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

    def maximise(self, sweeps: int) -> Floats:
        """Start from the identity and update each row in turn, `sweeps` times."""
        dim, width = self.linear.shape
        matrix = np.eye(dim, width)
        # A faint pull towards the identity keeps singular statistics solvable.
        ridge = _RIDGE * (1 + np.einsum("ijj->i", self.quadratic) / width)
        inverses = np.linalg.inv(self.quadratic + ridge[:, None, None] * np.eye(width))
        anchors = np.einsum("ijk,ik->ij", inverses, self.linear + ridge[:, None] * matrix)
        if self.count > 0:
            _sweep_rows(matrix, np.eye(dim), inverses, anchors, self.count, sweeps)
        return matrix


def weighted_scatters(vectors: Floats, weights: Floats) -> Floats:
    """Σₜ weights[t, i] vₜ vₜᵀ for each column i, as one product with the vectors' packed outer products."""
    width = vectors.shape[1]
    rows, columns = np.tril_indices(width)
    packed = np.zeros((len(rows), weights.shape[1]))
    for start in range(0, len(vectors), _BLOCK):
        block = np.ascontiguousarray(vectors[start : start + _BLOCK].T, np.float32)
        packed += _outer_products(block) @ weights[start : start + _BLOCK].astype(np.float32, copy=False)
    scatters = np.empty((weights.shape[1], width, width))
    scatters[:, rows, columns] = scatters[:, columns, rows] = packed.T
    return scatters


@kernel
def _outer_products(columns: Floats) -> Floats:
    width, count = columns.shape
    products = np.empty((width * (width + 1) // 2, count), np.float32)
    for j in range(width):
        for k in range(j + 1):
            one, other, product = columns[j], columns[k], products[j * (j + 1) // 2 + k]
            for t in range(count):
                product[t] = one[t] * other[t]
    return products


@vector_kernel
def _sweep_rows(
    matrix: Floats, cofactors: Floats, inverses: Floats, anchors: Floats, count: float, sweeps: int
) -> None:
    """`cofactors` is A⁻ᵀ, kept current by rank-one updates. `anchors` holds the Gᵢ⁻¹kᵢ."""
    dim, width = matrix.shape
    direction = np.empty(width)
    for step in range(sweeps * dim):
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
