"""Learning, at training time, the prior and the basis of feature transforms."""

from dataclasses import replace

import numpy as np

from voicefit.acoustic.gmm import Gmm
from voicefit.acoustic.posteriors import Posteriors
from voicefit.acoustic.symmetric import with_ones
from voicefit.acoustic.transform_priors import TransformBasis, TransformPrior
from voicefit.base.arrays import Floats

_PRIOR_RANK = 100
_BASIS_RANK = 240
_MOST_VOICES = 2000
_NEGLIGIBLE = 1e-10


def thinned(voices: list[Floats]) -> list[Floats]:
    """An even sample, enough to show how speakers differ."""
    return voices[:: 1 + len(voices) // _MOST_VOICES]


def _average_frame(gmm: Gmm) -> tuple[Floats, Floats, Floats]:
    """With every mixture as likely: each Gaussian's weight, its (μ, 1), and its variances with a 0 for that 1."""
    return gmm.weights / np.float64(len(gmm.sizes)), with_ones(gmm.means), np.pad(gmm.variances, ((0, 0), (0, 1)))


def flat_prior(gmm: Gmm) -> TransformPrior:
    """With no directions."""
    weights, means, variances = _average_frame(gmm)
    scatter = (means.T * weights) @ means + np.diag(weights @ variances)
    scales, none = np.sqrt(weights @ gmm.precisions)[:, None], np.zeros((0, gmm.dim * (gmm.dim + 1)), np.float16)
    return TransformPrior(scales, np.linalg.inv(np.linalg.cholesky(scatter)), none, np.zeros(0))


def learn_prior(gmm: Gmm, transforms: list[Floats]) -> TransformPrior:
    prior = flat_prior(gmm)
    if not transforms:
        return prior
    white = np.array([prior.whitened(each - np.eye(*each.shape)).ravel() for each in thinned(transforms)])
    spreads, axes = (each[:_PRIOR_RANK] for each in np.linalg.svd(white, full_matrices=False)[1:])
    return replace(prior, directions=axes.astype(np.float16), variances=spreads**2 / len(white))


def gradient_at_identity(gmm: Gmm, features: Floats, posteriors: Posteriors) -> Floats:
    """Flattened, and over the root of the count, so that short and long utterances are as noisy."""
    p, count = posteriors, posteriors.count
    pulls = p.by_dimension(gmm.dim) * gmm.precisions[p.gaussians] * (gmm.means[p.gaussians] - features[p.frames])
    return (pulls.T @ with_ones(features[p.frames]) + count * np.eye(gmm.dim, gmm.dim + 1)).ravel() / np.sqrt(count + 1)


def learn_basis(gmm: Gmm, gradients: Floats) -> TransformBasis:
    """The principal axes of the whitened gradients, found as mixtures of their Newton steps, which are fewer."""
    steps = np.linalg.solve(_expected_curvature(gmm), gradients.T)
    gains, mixes = (each[..., ::-1][..., :_BASIS_RANK] for each in np.linalg.eigh(gradients @ steps))
    spanned = gains > _NEGLIGIBLE * gains[0]
    return TransformBasis((steps @ (mixes[:, spanned] / np.sqrt(gains[spanned]))).T.astype(np.float16, "C"))


def _expected_curvature(gmm: Gmm) -> Floats:
    """Of an average frame's likelihood in the flattened W: the rows' own, plus the determinant's."""
    (weights, means, variances), dim = _average_frame(gmm), gmm.dim
    curvature, rows = np.zeros((dim, dim + 1, dim, dim + 1)), np.arange(dim)
    for i, weighted in enumerate(weights * gmm.precisions.T):
        curvature[i, :, i] = (means.T * weighted) @ means + np.diag(weighted @ variances)
    curvature[rows[:, None], rows, rows, rows[:, None]] += 1
    return curvature.reshape(dim * (dim + 1), -1) + 1e-3 * np.eye(dim * (dim + 1))
