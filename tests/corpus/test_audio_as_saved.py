import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from saving import LOSSLESS, LOSSY, TELEPHONE, m4a

import voicefit
from voicefit.corpus.audio import audio_blocks, whole


@pytest.mark.parametrize("form", LOSSLESS | LOSSY)
def test_every_form_is_heard_alike(recognizer, profile, speech, tmp_path, form):
    path = (LOSSLESS | LOSSY)[form](tmp_path / "a", speech[0])
    clean, saved = (recognizer.transcribe(audio, profile).text for audio in ((speech[0], 16000), path))
    assert voicefit.score({"a": clean}, {"a": saved}).errors <= 3 * (form in LOSSY)
    words, padding = recognizer.align(path, speech[1], profile).words, 5 * ("each end" in form)
    right = recognizer.align((speech[0], 16000), speech[1], profile).words
    assert np.median([abs(a.start - padding - b.start) for a, b in zip(words, right, strict=True)]) < 0.03
    assert words[-1].end <= voicefit.read_corpus(path)[0].load(16000).seconds


@pytest.mark.parametrize("form", ["16-bit WAV", "FLAC", "MP3", "Ogg", "Opus", "M4A"])
def test_a_truncated_file_is_named(speech, tmp_path, form):
    path = (LOSSLESS | LOSSY)[form](tmp_path / "cut", speech[0])
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(voicefit.VoicefitError, match=path.name):
        whole(audio_blocks(path, 16000))


def test_empty_and_silent_files_are_named(recognizer, tmp_path):
    for name, count in (("empty", 0), ("silent", 16000)):
        soundfile.write(tmp_path / f"{name}.wav", np.zeros(count), 16000)
        with pytest.raises(voicefit.VoicefitError, match=rf"{name}\.wav"):
            recognizer.transcribe(tmp_path / f"{name}.wav")


def test_a_span_of_an_m4a_is_that_part_of_it(speech, tmp_path):
    path = m4a(tmp_path / "a", speech[0])
    part, everything = (whole(audio_blocks(path, 44100, span)).samples for span in ((1.5, 2.0), None))
    np.testing.assert_allclose(part, everything[66150:88200], atol=0.02)


def test_a_playlist_named_as_audio_opens_nothing(speech, tmp_path):
    m4a(tmp_path / "a", speech[0])
    (tmp_path / "list.m4a").write_text("ffconcat version 1.0\nfile a.m4a\n")
    with pytest.raises(voicefit.VoicefitError, match=r"list\.m4a"):
        whole(audio_blocks(tmp_path / "list.m4a", 16000))


def test_a_channel_can_be_picked(run, corpus, tmp_path):
    sides = [utterance.load(16000).samples[:32000] for utterance in corpus[:2]]
    soundfile.write(tmp_path / "a.wav", np.column_stack(sides), 16000)
    (utterance,) = voicefit.read_corpus(tmp_path, channel=2)
    np.testing.assert_allclose(utterance.load(16000).samples, sides[1], atol=1e-4)
    assert "no channel 3" in run("transcribe", tmp_path, "--channel", 3)[2]


@pytest.mark.parametrize("form", list(TELEPHONE)[1:])
def test_telephone_speech_is_restored_or_else_warned_of(model, corpus, tmp_path, caplog, form):
    bare, tests = replace(model, front_end=replace(model.front_end, widening=None)), corpus[15:25]
    paths = [TELEPHONE[form](tmp_path / u.name, u.load(16000).samples) for u in tests]
    errors = []
    for each in (model, bare):
        assert "telephone" not in caplog.text
        recognizer = voicefit.Recognizer(each)
        heard = {u.name: recognizer.transcribe(path).text for u, path in zip(tests, paths, strict=True)}
        errors.append(voicefit.score(tests, heard).errors)
    assert errors[0] < 0.9 * errors[1]
    assert paths[0].name in caplog.text
    assert not any(model.listen(u.blocks(16000)).narrow for u in corpus)


def test_one_bad_file_of_each_kind_is_listed_by_check(run, corpus, tmp_path):
    (folder := tmp_path / "my 말뭉치" / "미나").mkdir(parents=True)
    for name, text in {"good": corpus[0].text() + " zorblat", "untold": None, "long": "word " * 400}.items():
        shutil.copy(corpus[0].audio, folder / f"{name}.opus")
        text and (folder / f"{name}.TXT").write_text(text)
    for name in ("broken.wav", "broken.txt", "lone.txt", "._good.opus", ".DS_Store"):
        (folder / name).write_text("hello")
    status, printed, _ = run("check", folder.parent, "--json")
    found = json.loads(printed)
    assert (status, found["unknown_words"], found["speakers"]["미나"]["utterances"]) == (1, {"zorblat": 1}, 3)
    assert found["speakers"]["미나"]["seconds"] == pytest.approx(3 * corpus[0].load(16000).seconds)
    names = "broken.wav", "long.opus", "untold.opus", "lone.txt"
    assert [name in problem for name, problem in zip(names, found["problems"], strict=True)] == [True] * 4
    assert run("check", folder / "good.opus")[0] == 0


@pytest.mark.parametrize("kind", [np.uint8, np.uint16])
def test_unsigned_samples_are_centred(kind):
    middle = np.iinfo(kind).max // 2 + 1
    given = np.array([0, middle, middle // 2 * 3], kind), 16000
    assert whole(audio_blocks(given, 16000)).samples.tolist() == [-1, 0, 0.5]
