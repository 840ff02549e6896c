import numpy as np
import pytest
from sklearn.decomposition import PCA, FastICA

from voicefit.adaptation.components import independent_components, principal_components


@pytest.fixture
def mixed(rng):
    """Centred mixtures of four independent sources, and the sources."""
    count = 20_000
    draws = [
        rng.laplace(size=count),
        rng.uniform(-2, 2, count),
        rng.exponential(size=count),
        rng.integers(2, size=count),
    ]
    sources = np.column_stack(draws)
    return (sources - sources.mean(axis=0)) @ rng.standard_normal((4, 4)), sources


def matches(ours, theirs):
    """How well each of their columns is matched by one of ours, whatever the sign and order."""
    return np.abs(np.corrcoef(ours.T, theirs.T)[: ours.shape[1], ours.shape[1] :]).max(axis=0)


def test_pca_agrees_with_scikit_learn(mixed):
    ours = mixed[0] @ principal_components(mixed[0])[0].T
    np.testing.assert_allclose(np.abs(ours), np.abs(PCA(whiten=True).fit_transform(mixed[0])), atol=1e-3)


def test_fast_ica_agrees_with_scikit_learn_and_finds_the_sources(mixed):
    points, sources = mixed
    ours = points @ independent_components(points)[0].T
    theirs = FastICA(algorithm="deflation", fun="cube", random_state=0).fit_transform(points)
    assert matches(ours, theirs).min() > 0.998
    assert matches(ours, sources).min() > 0.998


@pytest.mark.parametrize("analyse", [principal_components, independent_components])
@pytest.mark.parametrize("count", [1, 3, 500])
def test_any_number_of_points_gives_an_invertible_reduction(rng, analyse, count):
    points = rng.laplace(size=(count, 6)) * np.arange(1, 7)
    analysis, synthesis = analyse(points - points.mean(axis=0))
    np.testing.assert_allclose(analysis @ synthesis, np.eye(6), atol=1e-8)
    explained = np.linalg.norm(synthesis, axis=0)[: count - 1]
    assert (np.diff(explained) <= 0).all()
