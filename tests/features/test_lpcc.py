import numpy as np

from voicefit.features.lpcc import Lpcc


def test_matches_the_cepstrum_of_a_directly_solved_predictor(speech):
    samples = speech[0][8000:9200].astype(float)
    for t, found in enumerate(Lpcc()(speech[0][8000:9200])):
        frame = samples[160 * t :][:400] - samples[160 * t :][:400].mean()
        frame = 32768 * (frame - 0.97 * np.roll(frame, 1)) * np.hanning(400) ** 0.85
        lags = np.correlate(frame, frame, "full")[399:418]
        lags[0] *= 1 + 1e-6
        weights = np.linalg.solve(lags[np.abs(np.subtract.outer(range(18), range(18)))], lags[1:])
        cepstrum = np.fft.irfft(-np.log(np.abs(np.fft.rfft(np.append(1, -weights), 8192)) ** 2))
        np.testing.assert_allclose(found, [np.log(lags[0] - weights @ lags[1:]), *cepstrum[1:19]], atol=0.01)


def test_digital_silence_and_a_pure_tone_stay_finite():
    samples = np.concatenate([np.zeros(800), np.sin(np.arange(800))]).astype(np.float32)
    assert np.isfinite(Lpcc()(samples)).all()
