import io
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from toys import toy_model

import voicefit
from voicefit import VoicefitError
from voicefit.corpus.audio import audio_blocks, whole
from voicefit.language.lexicon import Lexicon
from voicefit.model.changes import MeanOffsets


def rewrite(path, change):
    arrays = dict(np.load(io.BytesIO(path.read_bytes())))
    change(arrays)
    with path.open("wb") as file:
        np.savez(file, **arrays)


@pytest.fixture
def saved(tmp_path, rng):
    toy_model(rng).save(tmp_path / "toy.model")
    return tmp_path / "toy.model"


def test_a_profile_comes_back_whole(tmp_path, model, profile):
    profile.save(tmp_path / "p")
    loaded = voicefit.load_profile(tmp_path / "p")
    assert repr(loaded) == repr(profile)
    np.testing.assert_array_equal(loaded.apply(model).gmm.means, profile.apply(model).gmm.means)
    np.testing.assert_array_equal(loaded.apply(model).transform.matrix, profile.apply(model).transform.matrix)


def test_a_profile_outlives_a_new_lexicon_but_not_new_gaussians(model, profile):
    assert profile.apply(replace(model, lexicon=Lexicon.of({"a": ["AH"]}), language_model=None)).transform
    with pytest.raises(VoicefitError, match=r"another model(.|\n)*enrol again"):
        profile.apply(replace(model, plain=replace(model.plain, means=model.plain.means + 1)))


def test_a_profile_that_does_not_fit_is_refused(model, profile):
    stray = MeanOffsets(np.array([10**7]), np.zeros((1, 40)))
    with pytest.raises(VoicefitError, match="damaged"):
        replace(profile, changes=(stray,)).apply(model)


@pytest.mark.parametrize("kept", [0, 0.01, 0.5, 0.999])
def test_a_truncated_file_is_refused(saved, kept):
    saved.write_bytes(saved.read_bytes()[: int(kept * saved.stat().st_size)])
    with pytest.raises(VoicefitError, match=r"toy\.model is truncated"):
        voicefit.load_model(saved)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("content.plain.offsets", lambda array: array + 1),
        ("content.plain.variances", lambda array: array * np.nan),
        ("content.plain.means", lambda array: array[:, :5]),
        ("content.plain.weights", lambda array: array.astype(object)),  # a pickle
        ("content.context.roots", lambda array: array - 1000),
        ("content.context.children", np.zeros_like),  # a loop
    ],
)
def test_bad_arrays_never_reach_a_kernel(saved, name, damage):
    rewrite(saved, lambda arrays: arrays.update({name: damage(arrays[name])}))
    with pytest.raises(VoicefitError, match="damaged"):
        voicefit.load_model(saved)


def test_a_later_format_asks_for_an_upgrade(saved):
    rewrite(saved, lambda arrays: arrays.update(header=np.frombuffer(json.dumps({"version": 99}).encode(), np.uint8)))
    with pytest.raises(VoicefitError, match="Upgrade voicefit"):
        voicefit.load_model(saved)


def test_a_model_is_not_a_profile(saved):
    with pytest.raises(VoicefitError, match="is a model, and a profile is needed"):
        voicefit.load_profile(saved)


def test_files_of_format_one_open_whole():
    """Never write these files again: they stand for what users have stored. Between them they hold every type."""
    folder = Path(__file__).parent / "format-1"
    stored = voicefit.load_model(folder / "toy.model")
    adapted = voicefit.load_profile(folder / "toy.profile").apply(stored)
    expected = np.load(folder / "expected.npz")
    features = stored.front_end(whole(audio_blocks((expected["samples"], 16000), 16000)))
    np.testing.assert_allclose(adapted.transform(features), expected["features"], atol=0.01)
    np.testing.assert_allclose(adapted.gmm.means, expected["means"], atol=1e-4)
    assert (stored.lexicon.pronounce("a"), stored.language_model.order) == ((("A",), ("B1",)), 3)
    assert voicefit.load_model(folder / "lpcc.model").front_end.dim == 4
