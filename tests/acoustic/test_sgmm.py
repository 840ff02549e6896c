from dataclasses import replace

import numpy as np
import pytest
from toys import draw_sgmm, naive_sgmm_densities, random_sgmm

from voicefit.acoustic.affine import Affine
from voicefit.acoustic.selection import select
from voicefit.acoustic.sgmm_equations import projection_equations, vector_equations
from voicefit.acoustic.sgmm_scorer import SgmmScorer
from voicefit.acoustic.sgmm_statistics import SgmmStats


def state_scores(sgmm, densities):
    return np.log(np.add.reduceat(densities.sum(axis=2), sgmm.offsets[:-1], axis=1))


@pytest.mark.parametrize(("dim", "size"), [(4, 3), (39, 40), (60, 45)])
@pytest.mark.parametrize("speaker", [None, np.array([0.4, -0.3], np.float32)])
def test_likelihoods_follow_the_papers_equations(rng, dim, size, speaker):
    sgmm = replace(random_sgmm(rng, 70, dim, 3, size), speaker=speaker)
    sgmm = sgmm.with_subspace(covariances=sgmm.subspace.covariances + 8 * np.eye(dim))
    features, _ = draw_sgmm(rng, sgmm, 140)
    expected, likelihoods = state_scores(sgmm, naive_sgmm_densities(sgmm, features)), SgmmScorer(sgmm).prepare(features)
    np.testing.assert_allclose(likelihoods.block(0, 140), expected, atol=0.02)
    np.testing.assert_allclose(likelihoods.block(9, 20, np.array([5, 2, 69])), expected[9:20, [5, 2, 69]], atol=0.02)


def test_only_the_background_models_best_gaussians_are_summed(rng):
    sgmm = random_sgmm(rng, 6, gaussians=12, selected=3)
    features, background = draw_sgmm(rng, sgmm, 600)[0], sgmm.background
    gaps = features[:, None] - background.means
    costs = np.einsum("tid,ide,tie->ti", gaps, np.linalg.inv(background.covariances), gaps)
    best = np.argsort(costs + np.linalg.slogdet(background.covariances)[1], axis=1)[:, :3]
    np.testing.assert_array_equal(select(background, features), best)
    kept = np.take_along_axis(naive_sgmm_densities(sgmm, features), best[:, None], axis=2)
    np.testing.assert_allclose(SgmmScorer(sgmm).prepare(features).block(0, 600), state_scores(sgmm, kept), atol=0.02)


def test_a_transform_counts_its_determinant(rng):
    sgmm = random_sgmm(rng, 3)
    features, _ = draw_sgmm(rng, sgmm, 20)
    plain = SgmmScorer(sgmm).prepare(features).block(0, 20)
    doubled = SgmmScorer(sgmm, Affine(2 * np.eye(4, 5, dtype=np.float32))).prepare(features / 2).block(0, 20)
    np.testing.assert_allclose(doubled, plain + 4 * np.log(2), atol=1e-4)


def test_moving_some_vectors_equals_building_the_model_afresh(rng):
    sgmm = random_sgmm(rng, 8)
    moved = sgmm.moved(np.array([1, 4]), rng.standard_normal((2, 3)).astype(np.float32))
    np.testing.assert_allclose(moved.normalisers, replace(moved).normalisers, atol=1e-4)
    assert np.flatnonzero((moved.normalisers != sgmm.normalisers).any(axis=1)).tolist() == [1, 4]


def auxiliary_and_stats(rng, sgmm):
    """EM's auxiliary function of a model, with the frames shared out under `sgmm`."""
    features, states = draw_sgmm(rng, sgmm, 200)
    features += 0.3
    p = SgmmScorer(sgmm).share(features, states)

    def auxiliary(changed):
        return p.shares @ np.log(naive_sgmm_densities(changed, features)[p.frames, p.substates, p.gaussians])

    return auxiliary, SgmmStats.gather(sgmm, features, p)


def slopes(function, size, step):
    return np.array([(function(step * unit) - function(-step * unit)) / (2 * step) for unit in np.eye(size)])


def with_step(sgmm, substate, step):
    vectors = sgmm.vectors.astype(float)
    vectors[substate] += step
    return replace(sgmm, vectors=vectors)


def test_the_vectors_gradient_matches_finite_differences(rng):
    sgmm = random_sgmm(rng, 3)
    auxiliary, stats = auxiliary_and_stats(rng, sgmm)
    for n, gradient in enumerate(vector_equations(sgmm, stats, np.arange(len(sgmm.vectors))).gradients):
        expected = slopes(lambda step, n=n: auxiliary(with_step(sgmm, n, step)), 3, 1e-4)
        np.testing.assert_allclose(gradient, expected, rtol=1e-3, atol=0.02)


def test_the_vectors_curvature_is_exact_without_weight_projections(rng):
    sgmm = random_sgmm(rng, 3).with_subspace(weight_projections=np.zeros((5, 3)))
    auxiliary, stats = auxiliary_and_stats(rng, sgmm)
    hessian = slopes(lambda one: slopes(lambda two: auxiliary(with_step(sgmm, 0, one + two)), 3, 0.01), 3, 0.01)
    np.testing.assert_allclose(vector_equations(sgmm, stats, np.array([0])).curvatures[0], -hessian, rtol=1e-3)


def test_the_projections_step_reaches_the_auxiliary_functions_peak(rng):
    sgmm = random_sgmm(rng, 12, gaussians=2)
    auxiliary, stats = auxiliary_and_stats(rng, sgmm)

    def steepest(projections):
        def moved(step):
            subspace = replace(sgmm.subspace, projections=projections + step.reshape(projections.shape))
            return auxiliary(replace(sgmm, subspace=subspace))

        return np.abs(slopes(moved, projections.size, 1e-3)).max()

    before = sgmm.subspace.projections
    assert steepest(before + projection_equations(sgmm, stats).solve().mT) < 1e-3 * steepest(before)
