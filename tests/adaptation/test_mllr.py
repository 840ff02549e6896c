from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from toys import random_gmm

from voicefit import UsageError
from voicefit.acoustic.regression import regressors
from voicefit.acoustic.statistics import GmmStats
from voicefit.adaptation.components import independent_components, learn_reduction, principal_components
from voicefit.adaptation.means import L1Means, MlMeans
from voicefit.adaptation.mllr import Mllr
from voicefit.adaptation.mllr_priors import principal_directions
from voicefit.adaptation.reduced_mllr import IcaMllr, PcaMllr
from voicefit.adaptation.regression_tree import grow_regression_tree
from voicefit.model.changes import Adapted

DIM, BLOCKS, SILENT = 12, 2, 20
SHAPES = [Mllr(shape=shape) for shape in ("full", "block", "diagonal", "bias")]
REDUCED = [kind(dims=6, form=form) for kind in (PcaMllr, IcaMllr) for form in ("square", "rows", "input")]


@pytest.fixture(scope="module")
def base():
    rng = np.random.default_rng(1)
    gmm = random_gmm(rng, 400, DIM)
    gmm = replace(gmm, means=rng.laplace(size=gmm.means.shape) @ rng.standard_normal((DIM, DIM)) / 2)
    priors = {
        "plain-tree": grow_regression_tree(gmm, np.arange(len(gmm.means)) < SILENT),
        "plain-pca-means": learn_reduction(gmm.means, BLOCKS, principal_components),
        "plain-ica-means": learn_reduction(gmm.means, BLOCKS, independent_components),
    }
    return Adapted(SimpleNamespace(priors=priors, front_end=SimpleNamespace(blocks=BLOCKS)), "plain", gmm)


def stats_at(targets, counts):
    counts = np.broadcast_to(counts, len(targets))[:, None].astype(float)
    return GmmStats(np.hstack([counts * targets, counts * (targets**2 + 1), counts]))


def noisy_stats(rng, base, seen=1.0):
    counts = rng.uniform(0.1, 5, len(base.gmm.means)) * (rng.random(len(base.gmm.means)) < seen)
    return stats_at(1.2 * base.gmm.means + rng.standard_normal(base.gmm.means.shape), counts)


def adapted_means(method, base, stats, **settings):
    change = replace(method, **settings).estimate(base, stats)
    return change.apply(base).gmm.means if change else base.gmm.means


def auxiliary(base, stats, means):
    return float(((means * stats.sums - 0.5 * stats.counts[:, None] * means**2) / base.gmm.variances).sum())


@pytest.mark.parametrize("method", SHAPES, ids=str)
def test_a_known_transform_of_each_shape_is_recovered(base, rng, method):
    mask = {"full": 1, "block": np.kron(np.eye(2), np.ones((6, 6))), "diagonal": np.eye(DIM), "bias": 0}[method.shape]
    targets = base.gmm.means @ (np.eye(DIM) + 0.3 * rng.standard_normal((DIM, DIM)) * mask).T + rng.normal(size=DIM)
    np.testing.assert_allclose(adapted_means(method, base, stats_at(targets, 3), tau=0), targets, atol=1e-3)


@pytest.mark.parametrize("method", REDUCED, ids=str)
def test_a_known_reduced_transform_is_recovered(base, rng, method):
    reduction, halves = base.model.priors[f"plain-{method.analysis}-means"], []
    for b, half in enumerate(np.split(base.gmm.means, 2, axis=1)):
        moved = (half - reduction.centres[b]) @ reduction.analysis[b, :3].T @ rng.normal(size=(3, 3)) + rng.normal(
            size=3
        )
        halves.append(half + moved @ reduction.synthesis[b, :, :3].T)
    targets = np.hstack(halves)
    found = adapted_means(method, base, stats_at(targets, 3), threshold=600, tau=0)
    np.testing.assert_allclose(found, targets, atol=2e-3)


@pytest.mark.parametrize("method", [method for method in REDUCED if method.form != "rows"], ids=str)
def test_all_dimensions_kept_equals_plain_mllr(base, rng, method):
    stats, same = noisy_stats(rng, base), {"threshold": 300, "tau": 0}
    plain = adapted_means(Mllr(), base, stats, **same)
    np.testing.assert_allclose(adapted_means(method, base, stats, dims=DIM, **same), plain, atol=2e-3)


def test_the_solution_is_weighted_least_squares(base, rng):
    stats, means = noisy_stats(rng, base), base.gmm.means
    found = adapted_means(Mllr(shape="full", classes=1, tau=0), base, stats)
    extended, targets = np.column_stack([np.ones(len(means)), means]), stats.sums / stats.counts[:, None]
    for i, roots in enumerate(np.sqrt(stats.counts / base.gmm.variances.T)):
        row = np.linalg.lstsq(extended * roots[:, None], targets[:, i] * roots)[0]
        np.testing.assert_allclose(found[:, i], extended @ row, atol=1e-3)


@pytest.mark.parametrize("method", [*SHAPES, *REDUCED], ids=str)
def test_no_data_changes_nothing(base, method):
    assert replace(method, threshold=0).estimate(base, stats_at(base.gmm.means, 0)) is None


@pytest.mark.parametrize("method", [*SHAPES, *REDUCED], ids=str)
@pytest.mark.parametrize("seen", [0.003, 0.05, 1])
def test_the_auxiliary_function_never_falls(base, rng, method, seen):
    for threshold in (0, 5, 50, 400):
        stats = noisy_stats(rng, base, seen)
        after = auxiliary(base, stats, adapted_means(method, base, stats, threshold=threshold))
        assert after >= auxiliary(base, stats, base.gmm.means) - 1e-6


def test_freer_readings_fit_better(base, rng):
    stats = noisy_stats(rng, base)
    rows, square, free = (
        auxiliary(base, stats, adapted_means(PcaMllr(dims=6, classes=1, tau=0), base, stats, form=form))
        for form in ("rows", "square", "input")
    )
    assert rows < square < free


def test_the_prior_counts_as_frames_that_call_for_no_change(base):
    flat = replace(base, acoustic=replace(base.gmm, variances=np.ones_like(base.gmm.variances)))
    stats = stats_at(1.5 * flat.gmm.means, 300 / len(flat.gmm.means))
    found = adapted_means(Mllr(threshold=0, classes=1, tau=200), flat, stats)
    np.testing.assert_allclose(found, 1.3 * flat.gmm.means, atol=1e-3)


@pytest.mark.parametrize("method", REDUCED, ids=str)
def test_a_speaker_like_the_training_ones_is_recovered_from_a_few_gaussians(base, rng, method):
    axes, means = 0.3 * rng.standard_normal((2, BLOCKS, 6, 7)), base.gmm.means
    speakers = np.tensordot(rng.standard_normal((30, 2)), axes, 1)
    directions = principal_directions(speakers, base.model.priors["plain-pca-means"])
    learned = replace(base, model=SimpleNamespace(priors=base.model.priors | {"plain-directions": directions}))
    targets = means + np.hstack(regressors(means, BLOCKS, 6, None) @ (axes[0] - axes[1]).mT)
    stats = stats_at(targets, 60 * (np.arange(len(means)) % 200 == 50))
    blind, helped = (
        np.abs(adapted_means(method, learned, stats, dims=DIM, directions=count) - targets).mean() for count in (0, 2)
    )
    assert helped < 0.05 * blind


def test_ica_differs_from_pca(base, rng):
    stats = noisy_stats(rng, base)
    pca, ica = (adapted_means(kind(dims=6, classes=1), base, stats) for kind in (PcaMllr, IcaMllr))
    assert np.abs(pca - ica).mean() > 0.1 * np.abs(pca - base.gmm.means).mean()


def test_a_class_under_the_threshold_uses_its_parent(base):
    silent = np.arange(len(base.gmm.means)) < SILENT
    stats = stats_at(base.gmm.means + np.where(silent, -1, 1)[:, None], 2)  # 40 frames of silence

    def shifts(**settings):
        moved = adapted_means(Mllr(shape="bias", tau=0), base, stats, **settings) - base.gmm.means
        return moved[silent].mean(), moved[~silent].mean()

    assert shifts(threshold=40) == pytest.approx((-1, 1), abs=1e-3)
    assert shifts(threshold=41) == pytest.approx((shifts(classes=1)[0], 1), abs=1e-3)
    assert shifts(classes=1) == pytest.approx((0.96, 0.96), abs=0.02)
    assert shifts(threshold=1e6) == (0, 0)


def test_the_tree_finds_clusters_and_keeps_silence_whole(rng):
    gmm = random_gmm(rng, 300, 2, most=1, spread=0.1)
    cluster = np.arange(300) % 3
    tree = grow_regression_tree(replace(gmm, means=gmm.means + 5 * cluster[:, None]), cluster == 1)
    assert set(tree.leaves[cluster == 1]) == {1}
    assert (tree.nearest(np.arange(5))[tree.leaves] == np.array([3, 1, 4])[cluster]).all()


def test_dims_must_divide_among_the_blocks(base, rng):
    with pytest.raises(UsageError, match="multiple of 2 up to 12"):
        PcaMllr(dims=5).estimate(base, noisy_stats(rng, base))


def test_l1_meets_its_optimality_conditions(base, rng):
    stats = noisy_stats(rng, base)
    offsets = adapted_means(L1Means(3), base, stats) - base.gmm.means
    slopes = (stats.sums - stats.counts[:, None] * (base.gmm.means + offsets)) / base.gmm.variances
    assert 0.2 < np.mean(offsets == 0) < 0.8
    np.testing.assert_allclose(slopes[offsets != 0], 3 * np.sign(offsets[offsets != 0]), atol=0.05)
    assert np.abs(slopes[offsets == 0]).max() <= 3.001
    np.testing.assert_array_equal(adapted_means(L1Means(0), base, stats), adapted_means(MlMeans(), base, stats))
    np.testing.assert_allclose(adapted_means(MlMeans(), base, stats), stats.sums / stats.counts[:, None], atol=0.01)
