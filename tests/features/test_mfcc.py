import kaldi_native_fbank as knf
import numpy as np
import pytest

from voicefit.features.mfcc import Mfcc
from voicefit.features.steps import Deltas, Splice


def kaldi_mfcc(samples):
    options = knf.MfccOptions()
    options.frame_opts.dither, options.use_energy, options.mel_opts.num_bins = 0, False, 23
    computer = knf.OnlineMfcc(options)
    computer.accept_waveform(16000, (32768 * samples).tolist())
    computer.input_finished()
    return np.array([computer.get_frame(i) for i in range(computer.num_frames_ready)])


@pytest.mark.parametrize("length", [400, 559, 560, 20720, 20880, None])
def test_matches_kaldi(speech, length):
    samples = speech[0][4000:][:length] + np.float32(0.01)
    np.testing.assert_allclose(Mfcc()(samples), kaldi_mfcc(samples), atol=0.02)


def test_gain_moves_only_the_first_coefficient(speech):
    change = Mfcc()(speech[0][8000:16000] * 10) - Mfcc()(speech[0][8000:16000])
    np.testing.assert_allclose(change[:, 0], 20 * Mfcc().decibel, atol=0.01)
    np.testing.assert_allclose(change[:, 1:], 0, atol=0.01)


def test_deltas_are_the_derivatives_of_a_parabola():
    time = np.arange(20, dtype=np.float32)
    expected = np.stack([time**2, 2 * time, np.full(20, 2)], axis=1)
    np.testing.assert_allclose(Deltas()(time[:, None] ** 2)[4:-4], expected[4:-4], atol=1e-4)


def test_splicing_repeats_the_edges():
    assert Splice(1)(np.array([[1.0], [2], [3]])).tolist() == [[1, 1, 2], [1, 2, 3], [2, 3, 3]]


@pytest.mark.parametrize("warp", [0.88, 1.12])
def test_a_warp_hears_a_tone_at_a_scaled_frequency(warp):
    def tone(hertz):
        return np.sin(2 * np.pi * hertz * np.arange(4000) / 16000).astype(np.float32)

    def loudest_band(mfcc, samples):
        return np.linalg.solve(mfcc._cosines.T, mfcc(samples).mean(axis=0)).argmax()

    plain = Mfcc(cepstra=40, bands=40)
    heard = loudest_band(Mfcc(cepstra=40, bands=40, warp=warp), tone(2000))
    assert heard == loudest_band(plain, tone(2000 * warp)) != loudest_band(plain, tone(2000))
