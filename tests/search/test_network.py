"""Large networks are kept in the cache folder."""

from dataclasses import replace

import numpy as np
import pytest

import voicefit
from voicefit.base.archive import digest
from voicefit.search import network


@pytest.fixture
def builds(tmp_path, monkeypatch):
    calls, build = [], network._build
    monkeypatch.setenv("VOICEFIT_CACHE", str(tmp_path))
    monkeypatch.setattr(network, "_build", lambda *given: calls.append(given) or build(*given))
    return calls


def fresh(model, **settings):
    """As a new process would see it."""
    return voicefit.Recognizer(replace(model), **settings)


def test_a_stored_network_is_the_built_one_and_warns_again(model, speech, builds, caplog):
    entries = {word: [said] for word, said in model.lexicon.entries() if word != "house"}
    model = replace(model, lexicon=type(model.lexicon).of(entries))
    first, second = fresh(model), fresh(model)
    assert digest(first.prepare()) == digest(second.prepare())
    assert first.transcribe((speech[0], 16000)) == second.transcribe((speech[0], 16000))
    assert len(builds) == 1
    assert caplog.text.count("cannot be recognised: house") == 2


def test_other_words_settings_or_damage_meet_no_stale_network(model, builds, tmp_path):
    (tmp_path / "extra").write_text("zorblat Z AO1 R B L AE2 T\n")
    usual = fresh(model).prepare()
    (stored,) = tmp_path.glob("networks/*")
    data = bytearray(stored.read_bytes())
    data[len(data) // 2] ^= 1
    stored.write_bytes(data)
    assert digest(fresh(model).prepare()) == digest(usual)
    assert "zorblat" in fresh(voicefit.load_model(extra_lexicon=tmp_path / "extra")).prepare().spellings
    heavier = fresh(model, lm_weight=np.float32(30), max_active=np.int64(900)).prepare()
    assert not np.array_equal(heavier.next_scores, usual.next_scores)
    assert len(builds) == 4
