from types import SimpleNamespace

import numpy as np
import pytest
from toys import draw, random_gmm

from voicefit import UsageError
from voicefit.acoustic.gmm import Gmm
from voicefit.acoustic.posteriors import gaussian_posteriors
from voicefit.acoustic.statistics import GmmStats
from voicefit.acoustic.topology import standard_topology
from voicefit.acoustic.transform_stats import TransformStats
from voicefit.training.lda_mllt import discriminant
from voicefit.training.mixtures import grow, reestimate
from voicefit.training.recipes import Recipe, find_recipe
from voicefit.training.split_kernel import FEWEST_FRAMES, best_question
from voicefit.training.tying import context_moments, grow_tree


def test_splitting_and_em_recover_a_known_mixture(rng):
    truth = Gmm(np.array([0, 2]), np.array([0.3, 0.7]), np.array([[-3.0, 1], [2, -1]]), np.array([[1, 0.5], [0.7, 2]]))
    features, states = draw(rng, truth, 10_000)
    gmm = grow(Gmm(np.array([0, 1]), np.ones(1), np.zeros((1, 2)), np.full((1, 2), 4.0)), np.array([1e4]), 2, rng, 0.25)
    for _ in range(60):
        gmm = reestimate(gmm, GmmStats.gather(gmm, features, gaussian_posteriors(gmm, features, states)))
    order = np.argsort(gmm.weights)
    for name in ("weights", "means", "variances"):
        np.testing.assert_allclose(getattr(gmm, name)[order], getattr(truth, name), atol=0.08)


def test_growth_follows_the_data(rng):
    gmm = random_gmm(rng, 3, 2, most=1)
    for _ in range(6):
        gmm = grow(gmm, np.array([16_000.0, 1000, 25]), 13, rng, 0.25)
    assert gmm.sizes.tolist() == [8, 4, 1]


def test_lda_finds_the_direction_that_parts_the_classes(rng):
    mixing, classes = rng.standard_normal((4, 4)), rng.integers(5, size=20_000)
    frames = (rng.standard_normal((20_000, 4)) + np.outer(classes, [2, 0, 0, 0])) @ mixing.T + 3
    members = np.eye(5)[classes]
    best = discriminant(frames.T @ frames, members.T @ frames, members.sum(axis=0))[0]
    np.testing.assert_allclose(np.abs(best @ mixing), [1, 0, 0, 0], atol=0.03)


def test_mllt_undoes_a_rotation(rng):
    gmm = random_gmm(rng, 30, 3, most=1)
    clean, states = draw(rng, gmm, 50_000)
    mixing = np.eye(3) + 0.2 * rng.standard_normal((3, 3))
    features = (clean @ mixing.T).astype(np.float32)
    mixed = Gmm(gmm.offsets, gmm.weights, gmm.means @ mixing.T, gmm.variances)
    stats = TransformStats.gather_centred(mixed, features, gaussian_posteriors(mixed, features, states))
    np.testing.assert_allclose(stats.maximise(200) @ mixing, np.eye(3), atol=0.03)


def test_the_tree_splits_where_context_matters(rng):
    topology = standard_topology("ABCD")
    contexts = np.column_stack([rng.integers(2, 6, (9000, 3)), rng.integers(4, size=9000), rng.integers(3, size=9000)])
    left, phone, _, position, state = contexts.T
    coloured, final = (phone == 2) & (state == 0) & (left >= 4), (phone == 3) & (state == 2) & (position >= 2)
    features = rng.standard_normal((9000, 2)) + np.column_stack([5 * (phone >= 4), 3 * (coloured | final)])
    chunk = SimpleNamespace(contexts=contexts, lengths=np.ones(9000, int), features=features.astype(np.float32))
    states = grow_tree(context_moments(topology, chunk), topology, 5 + 1 + 12 + 2).states_of(contexts)
    classes = np.column_stack([phone, state, coloured, final])
    assert len(np.unique(np.column_stack([classes, states]), axis=0)) == len(set(states)) == 14


@pytest.mark.parametrize("dim", [3, 160])  # the product of 160 variances would overflow
def test_the_best_question_is_that_of_the_frames_themselves(rng, dim):
    values = rng.permutation(np.repeat(np.arange(6), [3, 20, 50, 60, 70, 97]))
    frames = rng.standard_normal((300, dim)) + rng.standard_normal((6, dim))[values]
    frames[:, 0] *= values > 2  # so that some parts meet the floor
    floor, rows, questions = np.full(dim, 1e-3), np.arange(20, 300), rng.random((40, 6)) < 0.4

    def fit(part):
        return -len(part) / 2 * np.log(np.maximum(part.var(axis=0), floor)).sum()

    def gain(yes):
        if min(yes.sum(), (~yes).sum()) < FEWEST_FRAMES:
            return 0
        return fit(frames[rows[yes]]) + fit(frames[rows[~yes]]) - fit(frames[rows])

    gains = [gain(question[values[rows]]) for question in questions]
    found, chosen = best_question(np.hstack([frames, frames**2, np.ones((300, 1))]), rows, values, questions, floor)
    assert 0 in gains
    assert found == pytest.approx(max(gains)) == gains[chosen]


def test_a_recipe_file_starts_from_a_named_one(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text('base = "lda-mllt"\nstates = 200\ngaussians = 900\nnormalise_variance = true\n')
    expected = Recipe(states=300, gaussians=900, last_stage="lda-mllt", normalise_variance=True, max_active=1500)
    assert find_recipe(path, states=300, gaussians=None) == expected
    path.write_text("stats = 200")
    with pytest.raises(UsageError, match="no setting 'stats'"):
        find_recipe(path)
