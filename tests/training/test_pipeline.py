import logging
from dataclasses import replace

import pytest
from toys import ENROL

import voicefit
from voicefit.training import chunks


@pytest.mark.parametrize("recipe", ["monophone-lpcc", "lda-mllt", "triphone", "sgmm"])
def test_one_worker_or_two_train_the_same_model(corpus, lexicon, recipe, monkeypatch, caplog):
    monkeypatch.setattr(chunks, "_CHUNK_FRAMES", 4000)
    with caplog.at_level(logging.INFO):
        one, two = (voicefit.train(corpus, lexicon, recipe=recipe, jobs=jobs) for jobs in (1, 2))
    assert one.fingerprint == two.fingerprint
    assert (one.adaptive is not None) == (recipe == "triphone")
    assert (one.plain.dim, one.front_end.blocks) == ((36, 2) if recipe == "monophone-lpcc" else (40, 1))
    assert one.about["unknown_words"] >= sum(utterance.text().count("conference") for utterance in corpus) > 0
    assert "train as noise: conference" in caplog.text


def test_an_adaptive_sgmm_trains_on_plain_cepstra(corpus, lexicon, tmp_path):
    (tmp_path / "r.toml").write_text('base = "sgmm"\nlda = false\nlast_stage = "adaptive"\nshared_gaussians = 8')
    trained = voicefit.train(corpus, lexicon, recipe=tmp_path / "r.toml")
    assert trained.adaptive.subspace.projections.shape == trained.plain.subspace.projections.shape == (8, 39, 40)
    assert voicefit.adapt(trained, ENROL, "fmllr+speaker-vector").gaussian_set == "adaptive"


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
