"""Statistics for a linear map of the features, and the update that fMLLR and MLLT share (Gales 1998).

The map W has rows wᵢ and square part A. The auxiliary function is β log|det A| + Σᵢ (wᵢ·kᵢ - ½ wᵢᵀ Gᵢ wᵢ).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from voicefit.acoustic.gmm import Gmm
from voicefit.acoustic.posteriors import Posteriors
from voicefit.acoustic.symmetric import weighted_scatters, with_ones
from voicefit.base.arrays import Floats, Ints, run_starts
from voicefit.base.kernels import vector_kernel

_RIDGE = 1e-6
_CLIMBS = 60
_SMALLEST_GAIN = 1e-4  # a frame


@dataclass(frozen=True)
class TransformStats:
    count: float  # β
    linear: Floats  # (dim, width) the kᵢ
    quadratic: Floats  # (dim, width, width) the Gᵢ
    # Full covariances add -½ wᵢᵀ Gᵢⱼ wⱼ for each i ≠ j. (dim, width, dim × width): those Gᵢⱼ, in rows.
    coupling: Floats | None = None

    @classmethod
    def gather(cls, gmm: Gmm, features: Floats, posteriors: Posteriors) -> TransformStats:
        """For fMLLR, which maps (x, 1)."""
        starts = run_starts(posteriors.frames)
        extended = with_ones(features[posteriors.frames[starts]])
        shares = posteriors.by_dimension(gmm.dim) * np.ones(gmm.dim, np.float32)
        precisions, targets = np.zeros((2, len(starts), gmm.dim), np.float32)
        bounds = np.append(starts, len(shares))
        _blend(gmm.precisions, gmm.means, posteriors.gaussians, shares, bounds, precisions, targets)
        linear = targets.T.astype(np.float64) @ extended
        return cls(posteriors.count, linear, weighted_scatters(extended, precisions))

    @classmethod
    def gather_centred(cls, gmm: Gmm, features: Floats, posteriors: Posteriors) -> TransformStats:
        """For MLLT, which maps the means along with the features, and so maps x - μ."""
        residuals = features[posteriors.frames] - gmm.means[posteriors.gaussians]
        precisions = gmm.precisions[posteriors.gaussians] * posteriors.shares[:, None]
        return cls(posteriors.count, np.zeros((gmm.dim, gmm.dim)), weighted_scatters(residuals, precisions))

    def __add__(self, other: TransformStats) -> TransformStats:
        sums = self.count + other.count, self.linear + other.linear, self.quadratic + other.quadratic
        couplings = [each for each in (self.coupling, other.coupling) if each is not None]
        return TransformStats(*sums, np.sum(couplings, axis=0) if couplings else None)

    def bend(self, matrix: Floats) -> Floats:
        """How the quadratic terms' gradient falls with W."""
        bent = (self.quadratic @ matrix[..., None])[..., 0]
        return bent if self.coupling is None else bent + self.coupling @ matrix.ravel().astype(self.coupling.dtype)

    def climb(self, ease: Callable[[Floats], Floats], pull: Callable[[Floats], Floats] = np.zeros_like) -> Floats:
        """By conjugate gradients from the identity, within the steps that `ease` makes of gradients.

        `pull` is the precision of a prior at the identity, times a step.
        """
        matrix = np.eye(*self.linear.shape)
        quadratic = self.linear - self.bend(matrix)  # the gradient, but for the determinant's
        direction, last, size = np.zeros_like(matrix), np.zeros_like(matrix), math.inf
        for _ in range(_CLIMBS):
            inverse, gradient = np.linalg.inv(matrix[:, :-1]), quadratic.copy()
            gradient[:, :-1] += self.count * inverse.T
            eased = ease(gradient)
            direction = eased + max(0, np.vdot(eased, gradient - last) / size) * direction
            last, size = gradient, float(np.vdot(eased, gradient))
            if size <= 0:
                break
            bent, turn = self.bend(direction) + pull(direction), inverse @ direction[:, :-1]
            curvature, slope = np.vdot(direction, bent), np.vdot(gradient, direction)
            length = slope / (max(curvature + self.count * np.vdot(turn, turn.T), curvature / 2) + 1e-30)
            length /= max(1, 1.5 * abs(length) * np.linalg.norm(turn))  # so that A never passes through a singular one
            matrix, quadratic = matrix + length * direction, quadratic - length * bent
            if length * slope < _SMALLEST_GAIN * self.count:
                break
        return matrix

    def with_prior(self, frames: float) -> TransformStats:
        """Add imagined frames, spread like the real ones but uncorrelated, for which the identity is the best map."""
        identity = np.eye(*self.linear.shape)
        spreads = frames / max(self.count, 1) * np.einsum("ijj->ij", self.quadratic)
        return self + TransformStats(
            frames, (spreads - frames) * identity, spreads[..., None] * np.eye(identity.shape[1])
        )

    def maximise(self, sweeps: int) -> Floats:
        """Start from the identity and update each row in turn, `sweeps` times."""
        dim, width = self.linear.shape
        matrix = np.eye(dim, width)
        # A faint pull towards the identity keeps singular statistics solvable.
        ridge = _RIDGE * (1 + np.einsum("ijj->i", self.quadratic) / width)
        inverses = np.linalg.inv(self.quadratic + ridge[:, None, None] * np.eye(width))
        anchors = np.einsum("ijk,ik->ij", inverses, self.linear + ridge[:, None] * matrix)
        cofactors, steps = np.eye(dim), sweeps * dim * (self.count > 0)
        if (coupling := self.coupling) is None:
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


@vector_kernel
def _blend(
    precisions: Floats, means: Floats, gaussians: Ints, shares: Floats, bounds: Ints, blended: Floats, targets: Floats
) -> None:
    """For each frame, the sums over its shares of the Gaussians' precisions, and of those times their means."""
    for t in range(len(blended)):
        for i in range(bounds[t], bounds[t + 1]):
            precision, mean = precisions[gaussians[i]], means[gaussians[i]]
            for d in range(len(mean)):
                blended[t, d] += shares[i, d] * precision[d]
                targets[t, d] += shares[i, d] * precision[d] * mean[d]
