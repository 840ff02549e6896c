import logging
from dataclasses import replace

import numpy as np
import pytest
from toys import ENROL

import voicefit
from voicefit.acoustic.topology import NOISE
from voicefit.model.model import reading_name
from voicefit.training import examples


@pytest.mark.parametrize("recipe", ["monophone-lpcc", "lda-mllt", "default", "sgmm"])
def test_one_worker_or_two_train_the_same_model(corpus, lexicon, recipe, monkeypatch, caplog):
    monkeypatch.setattr(examples, "_BATCH_FRAMES", 4000)
    with caplog.at_level(logging.INFO):
        one, two = (voicefit.train(corpus, lexicon, recipe=recipe, jobs=jobs) for jobs in (1, 2))
    assert one.fingerprint == two.fingerprint
    assert (one.adaptive is not None) == (recipe == "default")
    assert (one.plain.dim, one.front_end.blocks) == ((36, 2) if recipe == "monophone-lpcc" else (40, 1))
    assert one.about["unknown_words"] >= sum(utterance.text().count("conference") for utterance in corpus) > 0
    assert "train as noise: conference" in caplog.text


def test_an_adaptive_sgmm_trains_on_plain_cepstra(corpus, lexicon, tmp_path):
    (tmp_path / "r.toml").write_text('base = "sgmm"\nlda = false\nlast_stage = "adaptive"\nshared_gaussians = 8')
    trained = voicefit.train(corpus, lexicon, recipe=tmp_path / "r.toml")
    assert trained.adaptive.subspace.projections.shape == trained.plain.subspace.projections.shape == (8, 39, 40)
    assert voicefit.adapt(trained, ENROL, "fmllr+speaker-vector").gaussian_set == "adaptive"


def test_a_pronunciation_that_is_never_said_costs_most(corpus, lexicon, tmp_path):
    (tmp_path / "lexicon.txt").write_text(f"{lexicon.read_text()}please K AA1 M AH0 N D UW1 S K\n")
    trained = voicefit.train(corpus, tmp_path / "lexicon.txt")
    ways = [trained.topology.phones_of(labels) for labels in trained.lexicon.pronounce("please")]
    right, wrong = (trained.reading_costs.get(reading_name("please", phones), 0) for phones in ways)
    assert right == 0 < 1 < wrong


def test_discriminative_training_leaves_the_noise_phone_alone(corpus, lexicon, tmp_path):
    trained = []
    for iterations in (0, 2):
        (tmp_path / "r.toml").write_text(f'base = "lda-mllt"\ndiscriminative = {iterations}')
        trained.append(voicefit.train(corpus, lexicon, recipe=tmp_path / "r.toml"))
    moved = np.abs(trained[0].plain.means - trained[1].plain.means).max(axis=1) > 1e-4
    is_noise = trained[0].context.phones_of_states()[trained[0].plain.owners] == NOISE
    assert moved[~is_noise].mean() > 0.2
    assert not moved[is_noise].any()


def test_a_floor_raises_the_narrow_variances_and_changes_nothing_else(corpus, lexicon, tmp_path):
    trained = []
    for floor in (0, 1.4):
        (tmp_path / "r.toml").write_text(f'base = "triphone"\nvariance_floor = {floor}')
        trained.append(voicefit.train(corpus[:12], lexicon, recipe=tmp_path / "r.toml"))
    for which in ("plain", "adaptive"):
        before, after = (each.gaussians(which) for each in trained)
        assert np.array_equal(after.means, before.means)
        np.testing.assert_allclose(after.variances, before.variances.clip(1.4 * np.median(before.variances, axis=0)))


def test_two_minutes_train_an_aligner_that_agrees_with_the_bundled_one(corpus, lexicon, recognizer, caplog):
    impossible = replace(corpus[0], name="impossible", transcript="please " * 200)
    own = voicefit.Recognizer(voicefit.train([*corpus, impossible], lexicon))
    assert "did not align, and were left out: impossible" in caplog.text
    gaps = [
        abs(ours.end - theirs.end)
        for u in corpus
        for ours, theirs in zip(own.align(u, u.text()).words, recognizer.align(u, u.text()).words, strict=True)
    ]
    assert sum(gap < 0.055 for gap in gaps) > 0.75 * len(gaps)
