from dataclasses import replace
from itertools import pairwise

import numpy as np
from toys import draw_sgmm, random_sgmm

from voicefit.acoustic.selection import Voices
from voicefit.acoustic.sgmm_scorer import SgmmScorer
from voicefit.acoustic.sgmm_statistics import SgmmStats, SharedFrames
from voicefit.training.sgmm_updates import Priors, average_curvature, grow, initial_sgmm, reestimate, renormalised


def gathered(sgmm, features, states):
    return SgmmStats.gather(sgmm, features, SgmmScorer(sgmm).share(features, states))


def em_step(sgmm, features, states):
    """By maximum likelihood. Returns the new model and the old one's statistics."""
    shared = SharedFrames(features, Voices.one(sgmm, len(states)), SgmmScorer(sgmm).share(features, states))
    stats = shared.vector_stats(sgmm)
    return reestimate(sgmm, stats, shared.moments, sgmm.subspace.projections, Priors(0, 0, 0, 0, 0)), stats


def test_em_never_lowers_the_likelihood_and_nears_the_truths(rng):
    truth = random_sgmm(rng, 30, most=1)
    speech, sgmm, values = draw_sgmm(rng, truth, 20_000), initial_sgmm(truth.background, 30, 3, 0), []
    for _ in range(30):
        sgmm, stats = em_step(sgmm, *speech)
        values.append(stats.log_likelihood / 20_000)
        sgmm = renormalised(sgmm, stats.occupancies)[0]
    assert all(later > earlier - 1e-4 for earlier, later in pairwise(values))
    best = gathered(truth, *speech).log_likelihood / 20_000
    assert values[0] + 0.5 < best < values[-1] + 0.03


def test_split_substates_learn_a_mixture(rng):
    truth = random_sgmm(rng, 10)
    speech = draw_sgmm(rng, truth, 10_000)
    sgmm = replace(truth, offsets=np.arange(11), weights=np.ones(10), vectors=truth.vectors[truth.offsets[:-1]])
    values = []
    for i in range(40):
        sgmm, stats = em_step(sgmm, *speech)
        values.append(stats.log_likelihood / 10_000)
        if i in (8, 12):
            sgmm = grow(sgmm, stats, 2 * len(sgmm.vectors), rng)
    assert len(sgmm.vectors) > 30
    assert values[8] + 0.05 < gathered(truth, *speech).log_likelihood / 10_000 < values[-1] + 0.02


def test_renormalising_keeps_the_likelihoods_and_whitens_the_vectors(rng):
    sgmm = random_sgmm(rng, 20)
    features, occupancies = draw_sgmm(rng, sgmm, 50)[0], rng.uniform(1, 9, 5)
    new = renormalised(sgmm, occupancies)[0]
    np.testing.assert_allclose(*(SgmmScorer(s).prepare(features).block(0, 50) for s in (sgmm, new)), atol=0.01)
    np.testing.assert_allclose(new.vectors.T @ new.vectors / len(new.vectors), np.eye(3), atol=1e-3)
    curvature = average_curvature(new.subspace, occupancies)
    np.testing.assert_allclose(curvature, np.diag(np.sort(curvature.diagonal())[::-1]), atol=1e-3)
