from dataclasses import replace

import numpy as np
import pytest
import soundfile
from toys import ENROL, TEST

import voicefit
from voicefit.acoustic.gmm import Gmm
from voicefit.adaptation.chains import METHODS
from voicefit.base.archive import archive_size
from voicefit.model.changes import Adapted
from voicefit.model.scoring import scorer_for
from voicefit.model.speech import Speech
from voicefit.search.forced import TranscribedSpeech


@pytest.fixture(scope="module")
def takes():
    return voicefit.read_corpus(ENROL)


def test_auto_moves_further_with_more_speech_and_stays_small(model, profile, takes):
    short = voicefit.adapt(model, takes[:1])
    moves = [np.linalg.norm(made.apply(model).transform.matrix - np.eye(40, 41)) for made in (short, profile)]
    assert 0 < moves[0] < moves[1]
    assert archive_size(short) < 20_000


def test_the_check_can_say_yes_or_no(model, profile, takes):
    assert profile.helped is True
    assert voicefit.adapt(model, takes[:2], "fmllr:tau=0").helped is False


@pytest.mark.parametrize(
    "method",
    ["fmllr", "map", "map+fmllr", "fmllr+fmllr", "mllr", "mllr-ica", "fmllr+mllr-pca", "l1", "basis-fmllr", "auto"],
)
def test_each_chain_makes_new_speech_likelier(model, takes, method):
    made = voicefit.adapt(model, takes, method, check=False)
    tests = [
        TranscribedSpeech(model, Speech.of(model, test.load(16000), test.text())) for test in voicefit.read_corpus(TEST)
    ]
    before, after = (
        sum(test.align(scorer_for(adapted)).totals[-1] for test in tests)
        for adapted in (Adapted.unchanged(model), made.apply(model))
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


@pytest.mark.parametrize(
    "name", [*METHODS[Gmm], "mllr:threshold=0", "mllr-ica:threshold=0,dims=40,over=classes,classes=3"]
)
def test_one_word_or_none_never_breaks_a_method(model, recognizer, speech, tmp_path, name):
    soundfile.write(tmp_path / "please.wav", speech[0][:6000], 16000)
    for text in ("please", "please " * 50):
        (tmp_path / "please.txt").write_text(text)
        voicefit.adapt(model, tmp_path / "please.wav", name).save(tmp_path / "p")
        made = voicefit.load_profile(tmp_path / "p")
        assert np.isfinite(made.apply(model).gmm.coefficients).all()
        assert recognizer.transcribe(tmp_path / "please.wav", made).duration == 0.375
    assert made.changes == ()


def test_an_mllr_profile_stores_transforms_and_not_means(model, takes, tmp_path):
    made = voicefit.adapt(model, takes[:3], "mllr-pca:dims=10,classes=2", check=False)
    made.save(tmp_path / "p")
    assert (tmp_path / "p").stat().st_size < 6000
    assert (made.apply(model).gmm.means != model.plain.means).any(axis=1).all()
