import json
import shutil

import numpy as np
import pytest
from toys import ENROL

import voicefit


@pytest.fixture(scope="module")
def takes():
    return voicefit.read_corpus(ENROL)


def test_an_update_equals_enrolling_at_once(model, takes, tmp_path):
    voicefit.adapt(model, takes[:1], "fmllr:min_frames=1500+map", keep=True, check=False).save(tmp_path / "p")
    first = voicefit.load_profile(tmp_path / "p")
    updated = voicefit.adapt(model, takes, update=first)  # the first recording comes again, and counts once
    whole = voicefit.adapt(model, takes, "fmllr+map", check=False)
    assert (first.method, len(updated.kept.speech), whole.kept) == ("map", len(takes), None)
    assert updated.speech_seconds == pytest.approx(whole.speech_seconds, abs=0.05)
    np.testing.assert_allclose(updated.apply(model).transform.matrix, whole.apply(model).transform.matrix, atol=0.03)


def test_a_profile_that_kept_nothing_is_not_overwritten(model, profile, takes, run, tmp_path):
    profile.save(tmp_path / "enrol.profile")
    before = (tmp_path / "enrol.profile").read_bytes()
    status, _, said = run("adapt", ENROL, "--update", tmp_path, "--no-check")
    assert (status, (tmp_path / "enrol.profile").read_bytes()) == (1, before)
    assert "--keep" in said


def test_the_command_updates_without_the_old_audio(takes, run, tmp_path):
    voice, profiles = tmp_path / "mina", tmp_path / "profiles"
    for take, options in zip(
        takes, (["-o", profiles, "--keep", "--method", "map"], ["--update", profiles]), strict=False
    ):
        shutil.rmtree(voice, ignore_errors=True)
        voice.mkdir()
        for file in (take.audio, take.audio.with_suffix(".txt")):
            shutil.copy(file, voice)
        assert run("adapt", voice, *options, "--no-check")[0] == 0
    facts = json.loads(run("info", profiles / "mina.profile", "--json")[1])
    assert (facts["kept_utterances"], facts["method"]) == (2, "map")
