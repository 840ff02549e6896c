import logging
from dataclasses import replace

import pytest
from toys import ENROL, TEST

import voicefit
from voicefit.language.text import plain_words
from voicefit.training import chunks


@pytest.fixture(scope="module")
def corpus():
    return voicefit.read_corpus([ENROL, TEST])


@pytest.fixture(scope="module")
def lexicon(tmp_path_factory, model, corpus):
    path = tmp_path_factory.mktemp("lexicon") / "lexicon.txt"
    words = sorted({word for utterance in corpus for word in plain_words(utterance.text())} - {"conference"})
    path.write_text("".join(f"{w} {' '.join(labels)}\n" for w in words for labels in model.lexicon.pronounce(w)))
    return path


@pytest.mark.parametrize("recipe", ["monophone-lpcc", "lda-mllt", "triphone"])
def test_one_worker_or_two_train_the_same_model(corpus, lexicon, recipe, monkeypatch, caplog):
    monkeypatch.setattr(chunks, "_CHUNK_FRAMES", 4000)
    with caplog.at_level(logging.INFO):
        one, two = (voicefit.train(corpus, lexicon, recipe=recipe, jobs=jobs) for jobs in (1, 2))
    assert one.fingerprint == two.fingerprint
    assert (one.adaptive is not None) == (recipe == "triphone")
    assert (one.plain.dim, one.front_end.blocks) == ((36, 2) if recipe == "monophone-lpcc" else (40, 1))
    assert one.about["unknown_words"] >= sum(utterance.text().count("conference") for utterance in corpus) > 0
    assert "train as noise: conference" in caplog.text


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
