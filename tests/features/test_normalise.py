import numpy as np
import pytest

from voicefit.features.mfcc import Mfcc
from voicefit.features.normalise import Normalise

mfcc, normalise = Mfcc(), Normalise(Mfcc().decibel)


@pytest.mark.parametrize("noise", [0, 3e-4])
@pytest.mark.parametrize("seconds", [2, 60])
def test_padding_does_not_move_the_speech(speech, rng, noise, seconds):
    pad = (noise * rng.standard_normal(16000 * seconds)).astype(np.float32)
    plain, padded = normalise(mfcc(speech[0])), normalise(mfcc(np.concatenate([pad, speech[0], pad])))
    np.testing.assert_allclose(padded[100 * seconds :][: len(plain)], plain, atol=0.5)


def test_gain_does_not_matter(speech):
    np.testing.assert_allclose(normalise(mfcc(speech[0] / 30)), normalise(mfcc(speech[0])), atol=0.05)


def test_a_long_recording_follows_a_change_of_channel(speech):
    cepstra = mfcc(speech[0])
    channel = np.array([-8, *[8] * 12], np.float32)
    joined = normalise(np.concatenate([cepstra] * 30 + [cepstra + channel] * 30))
    for piece in (joined[: len(cepstra)], joined[-len(cepstra) :]):
        np.testing.assert_allclose(piece, normalise(cepstra), atol=1)


def test_variance_is_a_setting(speech):
    cepstra = mfcc(speech[0])
    spoken = Normalise(mfcc.decibel, variance=True)(cepstra)[normalise.speech(cepstra)]
    np.testing.assert_allclose([spoken.mean(axis=0), spoken.std(axis=0) - 1], 0, atol=1e-3)
