from types import SimpleNamespace

import numpy as np
import pytest
from toys import auxiliary, draw, draw_sgmm, random_gmm, random_sgmm, toy_model

from voicefit.acoustic.gmm_scorer import GmmScorer
from voicefit.acoustic.sgmm_scorer import SgmmScorer
from voicefit.acoustic.statistics import GmmStats
from voicefit.acoustic.transform_stats import TransformStats
from voicefit.adaptation.blending import Blending
from voicefit.adaptation.feature_stats import FeatureStats
from voicefit.adaptation.fmllr import BasisFmllr, MapFmllr
from voicefit.adaptation.means import TreeMeans
from voicefit.adaptation.transform_learning import (
    _expected_curvature,
    flat_prior,
    gradient_at_identity,
    learn_basis,
    learn_prior,
)
from voicefit.model.changes import Adapted
from voicefit.model.tree_offsets import shrunk_down

EYE = np.eye(8, 9)


@pytest.fixture
def gmm(rng):
    return random_gmm(rng, 60, 8, most=1)


@pytest.fixture
def voice(rng):
    """Transforms that differ along two directions."""
    directions = 0.04 * rng.standard_normal((2, 8, 9))
    return lambda: EYE + np.tensordot(rng.standard_normal(2), directions, 1)


def spoken(rng, gmm, truth, frames):
    clean, states = draw(rng, gmm, frames)
    heard = np.linalg.solve(truth[:, :-1], (clean - truth[:, -1]).T).T.astype(np.float32)
    return heard, GmmScorer(gmm).share(clean, states)


@pytest.mark.parametrize("full", [False, True])
def test_climbing_reaches_the_row_updates_optimum(rng, full):
    acoustic = random_sgmm(rng, 20) if full else random_gmm(rng, 20, 4)
    features, states = (draw_sgmm if full else draw)(rng, acoustic, 3000)
    posteriors = (SgmmScorer if full else GmmScorer)(acoustic).share(features, states)
    stats = FeatureStats.gather(acoustic, 1.2 * features + 0.3 * features[:, ::-1] + 0.5, posteriors)
    inverses, best = np.linalg.inv(stats.quadratic), stats.maximise(300)
    found = stats.climb(lambda gradient: np.einsum("ijk,ik->ij", inverses, gradient))
    assert auxiliary(stats, found) == pytest.approx(auxiliary(stats, best), abs=1e-3 * stats.count)


def test_the_priors_pull_and_ease_are_inverses_with_no_frames(rng, gmm, voice):
    prior, step = learn_prior(gmm, [voice() for _ in range(20)]), rng.standard_normal((8, 9))
    np.testing.assert_allclose(prior.ease(prior.pull(step, 500, 2), 500, 2, 0), step, atol=1e-6)


def test_a_learned_prior_needs_far_fewer_frames_than_a_flat_one(rng, gmm, voice):
    learned, misses = learn_prior(gmm, [voice() for _ in range(40)]), np.zeros(2)
    for truth in (voice() for _ in range(10)):
        stats = TransformStats.gather(gmm, *spoken(rng, gmm, truth, 30))
        misses += [np.linalg.norm(MapFmllr(weight=1).matrix(p, stats) - truth) for p in (learned, flat_prior(gmm))]
    assert misses[0] < 0.4 * misses[1]


def test_the_estimate_goes_from_no_change_to_the_truth(rng, gmm, voice):
    prior, truth = learn_prior(gmm, [voice() for _ in range(40)]), EYE + 0.1 * rng.standard_normal((8, 9))
    none, few, many = (
        MapFmllr().matrix(prior, TransformStats.gather(gmm, *spoken(rng, gmm, truth, n))) for n in (0, 300, 100_000)
    )
    np.testing.assert_array_equal(none, EYE)
    assert np.linalg.norm(EYE - truth) > np.linalg.norm(few - truth) > 5 * np.linalg.norm(many - truth)


def test_a_basis_puts_the_speakers_directions_first(rng, gmm, voice):
    gradients = np.array([gradient_at_identity(gmm, *spoken(rng, gmm, voice(), 500)) for _ in range(100)])
    model, truth = SimpleNamespace(priors={"plain-transform-basis": learn_basis(gmm, gradients)}), voice()
    stats = TransformStats.gather(gmm, *spoken(rng, gmm, truth, 2000))
    found = BasisFmllr(eta=3 / 2000).estimate(Adapted(model, "plain", gmm), stats).transform.matrix
    assert np.linalg.norm(found - truth) < 0.3 * np.linalg.norm(EYE - truth)


@pytest.mark.parametrize(("count", "rank"), [(30, 30), (100, 72), (30, 5)])
def test_a_basis_is_the_principal_axes_of_the_whitened_gradients(rng, gmm, count, rank):
    gradients = rng.standard_normal((count, rank)) @ rng.standard_normal((rank, EYE.size))
    whiten = np.linalg.inv(np.linalg.cholesky(_expected_curvature(gmm)))
    expected, found = np.linalg.svd(gradients @ whiten.T)[2][:rank] @ whiten, learn_basis(gmm, gradients).steps
    np.testing.assert_allclose(found * np.sign(np.vecdot(found, expected))[:, None], expected, rtol=2e-3, atol=1e-4)


def test_shrinking_down_a_tree_is_the_gaussian_posterior(rng):
    parents, taus = [np.sort(rng.integers(0, 5, 20)), np.array([0, 0, 1, 1, 1])], (3.0, 7.0, 2.0)
    counts = rng.uniform(0, 9, 20) * (rng.random(20) < 0.6)
    sums = counts[:, None] * rng.standard_normal((20, 2))
    levels = (np.arange(20), parents[0], parents[1][parents[0]])
    covariance = sum((level[:, None] == level) / tau for level, tau in zip(levels, taus, strict=True))
    expected = np.linalg.solve(np.linalg.inv(covariance) + np.diag(counts), sums)
    seen = rng.permutation(np.flatnonzero(counts))
    found = shrunk_down(seen, counts[seen], sums[seen], [*parents, np.zeros(2, int)], taus)
    np.testing.assert_allclose(found, expected, atol=1e-9)


def test_a_phones_offset_reaches_its_unseen_states_and_no_other_phone(rng):
    base = Adapted.unchanged(toy_model(rng))
    gmm, phones = base.gmm, base.model.context.phones_of_states()
    features, states = draw(rng, gmm, 40_000)
    seen = np.where((phones[states] == 2) & (states % 2 == 0), states, -1)
    stats = GmmStats.gather(gmm, features + 0.5, GmmScorer(gmm).share(features, seen))
    moves = TreeMeans(phone=5).estimate(base, stats).apply(base).gmm.means - gmm.means
    assert moves[(phones[gmm.owners] == 2) & (gmm.owners % 2 == 1)].mean() == pytest.approx(0.5, abs=0.06)
    assert not moves[phones[gmm.owners] != 2].any()


def test_blending_starts_at_the_companion_and_leaves_it_as_speech_grows(model):
    base = Adapted.unchanged(model, "adaptive")
    none, much = (Blending().estimate(base, GmmStats(np.array([[0, 0, n]]))).apply(base).gmm for n in (0, 1e9))
    np.testing.assert_allclose(none.means, model.plain.means, atol=1e-4)
    np.testing.assert_allclose(much.variances, model.adaptive.variances, rtol=0.01)
