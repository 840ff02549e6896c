import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise, product

import numpy as np
import pytest
import soxr
from toys import TEST

import voicefit
from voicefit.language.text import plain_words


def test_hears_real_speech(recognizer, profile, speech):
    result = recognizer.transcribe((speech[0], 16000), profile=profile)
    assert voicefit.score({"u": speech[1]}, {"u": result.text}).errors <= 2
    assert all(0 <= word.start < word.end <= result.duration and 0 < word.confidence <= 1 for word in result.words)


def test_the_form_of_the_samples_does_not_matter(recognizer, profile, speech):
    samples = speech[0]
    forms = [
        ((samples * 20000).astype(np.int16), 16000),
        (soxr.resample(samples, 16000, 44100), 44100),
        (np.stack([samples, -samples], axis=1) / 100, 16000),
        (np.pad(samples, 16000 * 5), 16000),
    ]
    expected = recognizer.transcribe((samples, 16000), profile).text
    assert [recognizer.transcribe(form, profile).text for form in forms] == [expected] * len(forms)


@pytest.mark.parametrize("length", [400, 700, 16000])
def test_noise_has_no_words(recognizer, rng, length):
    assert not recognizer.transcribe((0.01 * rng.standard_normal(length), 16000)).matched


@pytest.mark.parametrize("samples", [np.zeros(0), np.arange(99.0), np.zeros(9000), np.full(9000, np.nan)])
def test_unusable_samples_are_refused(recognizer, samples):
    with pytest.raises(voicefit.VoicefitError):
        recognizer.transcribe((samples, 16000))


def test_threads_and_profiles_do_not_mix(recognizer, profile):
    calls = list(product(sorted(TEST.glob("*.opus"))[:5], [None, profile]))
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda call: recognizer.transcribe(*call), calls))
    assert together == [recognizer.transcribe(*call) for call in calls]
    assert together[0] != together[1]


def test_right_words_get_more_confidence_than_wrong_ones(recognizer):
    right, wrong = [], []
    for test in voicefit.read_corpus(TEST):
        for word in recognizer.transcribe(test).words:
            (right if word.text in plain_words(test.text()) else wrong).append(word.confidence)
    assert np.mean(np.subtract.outer(right, wrong) > 0) > 0.7


def test_alignment_keeps_spellings_and_stress(recognizer, speech):
    known = recognizer.align((speech[0], 16000), speech[1])
    assert known.text == "Please enter your phone number starting with the area code"
    assert [phone.label for phone in known.words[0].phones] == ["P", "L", "IY1", "Z"]
    assert all(a.end <= b.start for a, b in pairwise(phone for word in known.words for phone in word.phones))
    unknown = recognizer.align((speech[0], 16000), speech[1].replace("phone", "Fohnn"))
    assert unknown.unknown_words == ["Fohnn"]
    np.testing.assert_allclose([w.start for w in unknown.words], [w.start for w in known.words], atol=0.1)


def test_alignment_moves_with_padding(recognizer, speech):
    plain, padded = (recognizer.align((np.pad(speech[0], pad), 16000), speech[1]) for pad in (0, 48000))
    np.testing.assert_allclose([w.end - 3 for w in padded.words], [w.end for w in plain.words], atol=0.021)


def test_an_added_word_can_be_recognised(tmp_path, speech):
    (tmp_path / "extra").write_text("areacode EH1 R IY0 AH0 K OW2 D\n")
    (tmp_path / "lm").write_text("\\1-grams:\n" + "".join(f"-1 {w}\n" for w in plain_words(speech[1])[:-2]) + "\\end\\")
    model = voicefit.load_model(lm=tmp_path / "lm", extra_lexicon=tmp_path / "extra")
    assert voicefit.Recognizer(model).transcribe((speech[0], 16000)).words[-1].text == "areacode"


def test_every_public_name_exists_and_light_calls_skip_numba():
    assert all(hasattr(voicefit, name) for name in voicefit.__all__)
    code = "import sys, voicefit.cli.main as m; assert 'numpy' not in sys.modules; m.main(['info']); "
    subprocess.run(
        [sys.executable, "-c", code + "import voicefit; voicefit.load_model(); assert 'numba' not in sys.modules"],
        check=True,
        capture_output=True,
    )
