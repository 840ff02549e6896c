import numpy as np
import pytest
from toys import TEST, draw, random_gmm

import voicefit
from voicefit.acoustic import skimming
from voicefit.acoustic.gmm_scorer import GmmScorer
from voicefit.acoustic.skimming import EXACT_STATES, SkimmedLikelihoods


def test_a_merged_gaussian_has_its_mixtures_moments(rng):
    gmm = random_gmm(rng, 3, 4)
    features, states = draw(rng, gmm, 150_000)
    for state, (mean, variance) in enumerate(zip(gmm.merged.means, gmm.merged.variances, strict=True)):
        np.testing.assert_allclose(features[states == state].mean(axis=0), mean, atol=0.05)
        np.testing.assert_allclose(features[states == state].var(axis=0), variance, rtol=0.05)


@pytest.mark.parametrize("frames", [1, 5, 130])
def test_the_best_states_are_exact_and_the_rest_keep_their_merged_scores(rng, frames):
    gmm = random_gmm(rng, 3 * EXACT_STATES, 13)
    features = draw(rng, gmm, frames)[0].astype(np.float32)
    exact, rough = (GmmScorer(each).prepare(features).block(0, frames) for each in (gmm, gmm.merged))
    expected = np.where(rough >= np.sort(rough)[:, -EXACT_STATES, None], exact, rough) + 2
    skimmed = SkimmedLikelihoods(gmm, gmm.merged, features, np.float32(2))
    np.testing.assert_allclose(skimmed.block(0, 200), expected, atol=2e-3)


def test_a_doubtful_transcript_is_judged_with_no_skimming(recognizer, monkeypatch):
    heard, other = voicefit.read_corpus(TEST)[:2]
    skimmed = recognizer.align(heard, text := " ".join(other.text().split()[:6]))
    monkeypatch.setattr(skimming, "EXACT_STATES", 10_000)
    assert (skimmed, skimmed.doubts[0].kind) == (recognizer.align(heard, text), "mismatch")


def test_skimming_moves_no_boundary_and_hardly_a_confidence(recognizer, monkeypatch):
    def aligned():
        words = (w for u in voicefit.read_corpus(TEST)[:8] for w in recognizer.align(u, u.text()).words)
        return np.array([(word.start, word.end, word.confidence) for word in words])

    skimmed = aligned()
    monkeypatch.setattr(skimming, "EXACT_STATES", 10_000)
    exact = aligned()
    np.testing.assert_array_equal(skimmed[:, :2], exact[:, :2])
    assert 0 < np.abs(skimmed - exact)[:, 2].mean() < 0.01
