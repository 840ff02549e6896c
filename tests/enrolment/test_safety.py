import shutil
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import soundfile
from toys import ENROL, TEST

import voicefit


@pytest.fixture(scope="module")
def takes():
    return voicefit.read_corpus(ENROL)


def errors(recognizer, profile):
    return voicefit.score(
        TEST, {u.name: recognizer.transcribe(u, profile).text for u in voicefit.read_corpus(TEST)}
    ).errors


def test_a_wrong_transcript_is_left_out_unless_trusted(model, takes, caplog):
    spoiled = [replace(takes[0], transcript=takes[1].text()), *takes[1:]]
    made, by_hand = (voicefit.adapt(model, each, check=False) for each in (spoiled, takes[1:]))
    assert (made.left_out, by_hand.left_out) == ((takes[0].name,), ())
    assert (made.apply(model).gmm.means == by_hand.apply(model).gmm.means).all()
    assert "does not sound like its transcript" in caplog.text
    assert voicefit.adapt(model, spoiled, check=False, trust_transcripts=True).left_out == ()


def test_with_every_transcript_wrong_nothing_changes(model, takes):
    spoiled = [replace(take, transcript=other.text()) for take, other in pairwise(takes)]
    assert voicefit.adapt(model, spoiled).changes == ()


def test_the_wrong_part_of_a_long_transcript_is_not_enrolled(model, takes, tmp_path):
    soundfile.write(tmp_path / "long.wav", [x for take in takes for x in take.load(16000).samples], 16000)
    seconds = []
    for wrong in (0, 7, len(takes)):
        texts = ["Seventeen yellow giraffes wandered by"] * wrong + [take.text() for take in takes[wrong:]]
        (tmp_path / "long.txt").write_text(" ".join(texts))
        seconds.append(voicefit.adapt(model, tmp_path / "long.wav", check=False).speech_seconds)
    right = [voicefit.adapt(model, some, check=False).speech_seconds for some in (takes, takes[7:])]
    assert seconds == pytest.approx([*right, 0], rel=0.05)


@pytest.mark.parametrize("text", [None, "please hold the line"])
@pytest.mark.parametrize("level", [0, 0.1])
def test_silence_or_noise_gives_an_empty_profile_and_a_message(run, rng, tmp_path, text, level):
    soundfile.write(tmp_path / "hiss.wav", level * rng.standard_normal(64_000), 16000)
    if text:
        (tmp_path / "hiss.txt").write_text(text)
    status, printed, warned = run("adapt", tmp_path / "hiss.wav", "-o", tmp_path / "out")
    assert status == 0
    assert "changes nothing" in printed
    assert "left out: hiss" in printed
    assert "hiss.wav" in warned


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("text", [None, "nine", "she is his sister"])
def test_words_that_seem_to_fit_noise_are_not_enrolled(model, tmp_path, seed, text):
    if text:
        (tmp_path / "rumble.txt").write_text(text)
    noise = np.random.default_rng(seed).standard_normal(16000 * (6 + 2 * seed))
    soundfile.write(tmp_path / "rumble.wav", 0.01 * np.convolve(noise, (0.3 * seed) ** np.arange(99)), 16000)
    assert voicefit.adapt(model, tmp_path / "rumble.wav", "map").left_out == ("rumble",)


def test_one_word_is_too_little_for_auto_but_not_for_a_named_method(model, speech, tmp_path):
    soundfile.write(tmp_path / "please.wav", speech[0][:6000], 16000)
    (tmp_path / "please.txt").write_text("please")
    assert voicefit.adapt(model, tmp_path / "please.wav").changes == ()
    assert voicefit.adapt(model, tmp_path / "please.wav", "map").changes


@pytest.mark.parametrize("word", ["a", "enter"])
def test_a_short_right_transcript_is_kept_even_if_it_is_its_own_reverse(model, recognizer, takes, tmp_path, word):
    take = next(take for take in takes if take.text().startswith("Please enter a"))
    said = next(each for each in recognizer.align(take, take.text()).words if each.text == word)
    samples = take.load(16000).samples[int(16000 * said.start) - 400 : int(16000 * said.end) + 400]
    soundfile.write(tmp_path / "word.wav", samples, 16000)
    (tmp_path / "word.txt").write_text(word)
    assert voicefit.adapt(model, tmp_path / "word.wav", "map").left_out == ()


def test_long_pauses_do_not_hide_a_right_transcript_or_a_wrong_one(model, rng, takes, tmp_path):
    samples = np.pad(takes[0].load(16000).samples, 90_000)
    soundfile.write(tmp_path / "slow.wav", samples + 3e-4 * rng.standard_normal(len(samples)), 16000)
    for take, left_out in ((takes[0], ()), (takes[1], ("slow",))):
        (tmp_path / "slow.txt").write_text(take.text())
        assert voicefit.adapt(model, tmp_path / "slow.wav", "map").left_out == left_out


def test_audio_alone_cuts_errors(model, recognizer, takes):
    made = voicefit.adapt(model, [replace(take, transcript=None) for take in takes])
    assert (made.helped, made.check.errors_before) == (True, None)
    assert errors(recognizer, made) < 0.9 * errors(recognizer, None)


def test_aligning_with_adapt_equals_enrolling_and_then_aligning(run, takes, tmp_path):
    (voice := tmp_path / "mina").mkdir()
    for file in (file for take in takes[:3] for file in (take.audio, take.transcript)):
        shutil.copy(file, voice)
    assert run("adapt", voice, "-o", tmp_path / "p", "--no-check")[0] == 0
    grids = []
    for options in (["--adapt"], ["--profile", tmp_path / "p"], []):
        assert run("align", voice, "-o", tmp_path / "grids", *options)[0] == 0
        grids.append([path.read_text() for path in sorted((tmp_path / "grids").iterdir())])
    assert grids[0] == grids[1] != grids[2]
    assert run("align", voice, "-o", tmp_path / "grids", "--adapt", "--profile", tmp_path / "p")[0] == 2
