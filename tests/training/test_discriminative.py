from itertools import product

import numpy as np
from toys import draw, random_gmm

from voicefit.acoustic.gmm import Gmm
from voicefit.acoustic.gmm_scorer import GmmScorer
from voicefit.acoustic.statistics import sum_moments
from voicefit.training.discriminative import StateBigram, count_pairs, extended_baum_welch


def test_the_rivals_posteriors_equal_a_sum_over_every_path(rng):
    alignment = rng.integers(0, 3, 40)
    moves = np.zeros((3, 3))
    np.add.at(moves, (alignment[:-3], alignment[3:]), 1)
    moves /= moves.sum(axis=1, keepdims=True)
    likelihoods, steps, expected = rng.uniform(0.05, 1, (5, 3)).astype(np.float32), np.arange(5), np.zeros((5, 3))
    for path in product(range(3), repeat=5):
        expected[steps, path] += likelihoods[steps, path].prod() * moves[path[:-1], path[1:]].prod()
    found = StateBigram.of(count_pairs(alignment, 3), 3).posteriors(likelihoods)
    np.testing.assert_allclose(found, expected / expected.sum(axis=1, keepdims=True), atol=1e-4)


def test_each_update_raises_the_right_states_posterior(rng):
    truth = random_gmm(rng, 6, 3, spread=1)
    features, states = draw(rng, truth, 6000)
    frames, values = np.arange(6000), []

    def moments(groups, shares):
        return sum_moments(features, frames, groups, shares, 6)

    own = moments(states, np.ones(6000))
    means, squares = np.split(own[:, :-1] / own[:, -1:], 2, axis=1)
    gmm = Gmm(np.arange(7), np.ones(6), means, squares - means**2)  # the likeliest, of too simple a form
    for _ in range(5):
        posteriors = np.exp(GmmScorer(gmm).prepare(features).block(0, 6000))
        posteriors /= posteriors.sum(axis=1, keepdims=True)
        values.append(np.log(posteriors[frames, states]).mean())
        gmm = extended_baum_welch(gmm, own, sum(moments(np.full(6000, s), posteriors[:, s]) for s in range(6)))
    assert (np.diff(values) > 0).all()
