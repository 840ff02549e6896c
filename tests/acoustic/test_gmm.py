import os
import subprocess
import sys

import numpy as np
import pytest
from toys import draw, naive_densities, random_gmm

from voicefit.acoustic.affine import Affine
from voicefit.acoustic.gmm_scorer import GmmScorer
from voicefit.acoustic.posteriors import gaussian_posteriors
from voicefit.acoustic.statistics import GmmStats


def naive_scores(gmm, features):
    return np.logaddexp.reduceat(naive_densities(gmm, features), gmm.offsets[:-1], axis=1)


@pytest.mark.parametrize("spread", [0.2, 3.0])
def test_likelihoods_match_the_formula(rng, spread):
    gmm = random_gmm(rng, 200, 13, most=12, spread=spread)
    features = draw(rng, gmm, 70)[0]
    likelihoods, expected, some = GmmScorer(gmm).prepare(features), naive_scores(gmm, features), np.array([199, 0, 7])
    np.testing.assert_allclose(likelihoods.block(3, 100), expected[3:], atol=2e-4, rtol=1e-5)
    np.testing.assert_allclose(likelihoods.block(5, 6, some), expected[5:6, some], atol=2e-4, rtol=1e-5)


def test_they_match_when_compiled_for_narrow_registers(tmp_path):
    command = (
        sys.executable,
        "-m",
        "pytest",
        "-n0",
        "-pno:cacheprovider",
        f"{__file__}::test_likelihoods_match_the_formula",
    )
    settings = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    assert subprocess.run([*command, f"--basetemp={tmp_path / 'inner'}"], env=os.environ | settings).returncode == 0


def test_a_transformed_density_still_integrates_to_one(rng):
    grid = np.linspace(-20, 20, 4001, dtype=np.float32)[:, None]
    scores = GmmScorer(random_gmm(rng, 3, 1), Affine(np.array([[2.5, 1.0]]))).prepare(grid).block(0, len(grid))
    np.testing.assert_allclose(np.exp(scores).sum(axis=0) * 0.01, 1, atol=1e-3)


def test_statistics_match_the_formula_and_add(rng):
    gmm = random_gmm(rng, 6, 5, spread=0.5)
    features, states = draw(rng, gmm, 400)
    states[::7] = -1
    shares = np.exp(naive_densities(gmm, features)) * (gmm.owners == states[:, None])
    totals = shares.sum(axis=1, keepdims=True)
    shares /= np.where(totals > 0, totals, 1)
    halves = [
        GmmStats.gather(gmm, features[half], gaussian_posteriors(gmm, features[half], states[half]))
        for half in (slice(150), slice(150, None))
    ]
    stats = halves[0] + halves[1]
    np.testing.assert_allclose(stats.counts, shares.sum(axis=0), atol=0.05)
    np.testing.assert_allclose(stats.sums, shares.T @ features, atol=0.1)
    np.testing.assert_allclose(stats.moments[:, features.shape[1] : -1], shares.T @ features**2, atol=0.3)
    assert stats.log_likelihood == pytest.approx(np.log(totals[states >= 0]).sum(), rel=1e-3)


def test_transforms_compose_in_order(rng):
    first, second = (Affine(rng.standard_normal((3, 4))) for _ in range(2))
    frames = rng.standard_normal((5, 3)).astype(np.float32)
    np.testing.assert_allclose(second.after(first)(frames), second(first(frames)), atol=1e-5)
