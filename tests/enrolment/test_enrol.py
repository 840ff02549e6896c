from dataclasses import replace

import numpy as np
import pytest
from toys import ENROL, TEST

import voicefit


@pytest.fixture(scope="module")
def takes():
    return voicefit.read_corpus(ENROL)


def test_auto_transforms_only_with_enough_speech(model, profile, takes):
    short = voicefit.adapt(model, takes[:1])
    assert (short.method, short.gaussian_set) == ("map", "plain")
    assert ([type(change).__name__ for change in profile.changes], profile.gaussian_set) == (
        ["FeatureTransform", "MeanOffsets"],
        "adaptive",
    )


def test_the_check_can_say_yes_or_no(model, profile, takes):
    assert profile.helped is True
    assert voicefit.adapt(model, takes[:2], "fmllr").helped is False


@pytest.mark.parametrize("method", ["fmllr", "map", "map+fmllr", "fmllr+fmllr"])
def test_each_chain_fits_new_speech_better(model, recognizer, takes, method):
    made = voicefit.adapt(model, takes, method, check=False)
    tests = voicefit.read_corpus(TEST)[:8]
    before, after = (
        np.mean([word.confidence for test in tests for word in recognizer.transcribe(test, given).words])
        for given in (None, made)
    )
    assert after > before


def test_speech_that_does_not_align_gives_an_empty_profile(model, recognizer, takes, caplog):
    empty = voicefit.adapt(model, [replace(takes[0], transcript="too many words " * 99)])
    assert (empty.changes, empty.helped) == ((), None)
    assert "too short to hold them" in caplog.text
    assert recognizer.transcribe(takes[0], empty) == recognizer.transcribe(takes[0])


def test_several_speakers_are_not_pooled_unasked(model):
    with pytest.raises(voicefit.UsageError, match="2 speakers"):
        voicefit.adapt(model, [ENROL, TEST])
