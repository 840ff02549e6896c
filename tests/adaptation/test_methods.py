from itertools import pairwise

import numpy as np
import pytest
from toys import auxiliary, draw, random_gmm

from voicefit import UsageError
from voicefit.acoustic.posteriors import gaussian_posteriors
from voicefit.acoustic.transform_stats import TransformStats
from voicefit.adaptation.chains import parse_chain
from voicefit.adaptation.fmllr import Fmllr
from voicefit.adaptation.means import MapMeans
from voicefit.model.changes import Adapted


def estimate(method, gmm, features, states):
    stats = method.statistics.gather(gmm, features, gaussian_posteriors(gmm, features, states))
    return method.estimate(Adapted(None, "plain", gmm), stats)


def test_fmllr_recovers_a_known_transform(rng):
    gmm = random_gmm(rng, 60, 8, most=1)
    clean, states = draw(rng, gmm, 30_000)
    truth = np.eye(8, 9) + 0.2 * rng.standard_normal((8, 9))
    heard = np.linalg.solve(truth[:, :-1], (clean - truth[:, -1]).T).T.astype(np.float32)
    np.testing.assert_allclose(estimate(Fmllr(tau=0), gmm, heard, states).transform.matrix, truth, atol=0.025)


def test_fmllr_climbs_to_a_stationary_point(rng):
    gmm = random_gmm(rng, 20, 4)
    features, states = draw(rng, gmm, 500)
    features = 1.5 * features[:, ::-1] + 1
    stats = TransformStats.gather(gmm, features, gaussian_posteriors(gmm, features, states))
    values = [auxiliary(stats, stats.maximise(sweeps)) for sweeps in range(6)]
    assert all(later > earlier for earlier, later in pairwise(values))
    best = stats.maximise(2000)
    gradient = stats.linear - np.einsum("ijk,ik->ij", stats.quadratic, best)
    gradient[:, :-1] += stats.count * np.linalg.inv(best[:, :-1]).T
    np.testing.assert_allclose(gradient / stats.count, 0, atol=1e-3)


@pytest.mark.parametrize("frames", [0, 1, 3])
def test_fmllr_survives_singular_statistics(rng, frames):
    gmm = random_gmm(rng, 5, 8)
    matrix = estimate(Fmllr(tau=0), gmm, *draw(rng, gmm, frames)).transform.matrix
    assert np.isfinite(matrix).all()
    assert frames or np.array_equal(matrix, np.eye(8, 9))


def test_the_fmllr_prior_pulls_towards_no_change(rng):
    gmm = random_gmm(rng, 20, 4)
    features, states = draw(rng, gmm, 300)
    moves = [
        np.abs(estimate(Fmllr(tau=tau), gmm, 1.3 * features + 1, states).transform.matrix - np.eye(4, 5)).sum()
        for tau in (0, 300, 1e7)
    ]
    assert moves[0] > 1.3 * moves[1] > 1000 * moves[2]


def test_map_moves_seen_means_by_their_share_of_the_evidence(rng):
    gmm = random_gmm(rng, 4, 3, most=1)
    change = estimate(MapMeans(tau=30), gmm, np.tile(gmm.means[2] + 2, (10, 1)), np.full(10, 2))
    moved = change.apply(Adapted(None, "plain", gmm)).gmm.means - gmm.means
    np.testing.assert_allclose(moved, np.outer([0, 0, 0.5, 0], np.ones(3)), atol=1e-3)


def test_chains_parse_in_order(model):
    assert [link.method for link in parse_chain("map:tau=2.5 + none+fmllr", model)] == [MapMeans(2.5), Fmllr()]


@pytest.mark.parametrize(
    "spec", ["", "mlr", "map+", "map:tau", "map:tau=x", "map:tau=-1", "map:tau=nan", "map:t=1", "auto:tau=1"]
)
def test_bad_chains_are_wrong_calls(model, spec):
    with pytest.raises(UsageError):
        parse_chain(spec, model)
