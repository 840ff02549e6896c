import numpy as np
import pytest
import soundfile

from voicefit import VoicefitError, read_corpus
from voicefit.corpus.audio import audio_blocks, whole


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(name)


def test_a_folder_names_speakers_by_subfolder(tmp_path):
    touch(
        tmp_path / "all", "x.flac", "mina/day 1.WAV", "mina/day 1.lab", "mina/._a.wav", "jo/b/a.1.wav", "jo/b/a.1.txt"
    )
    (tmp_path / "all/jo/loop").symlink_to(tmp_path / "all")
    found = read_corpus(tmp_path / "all")
    assert [(u.name, u.speaker, u.place) for u in found] == [
        ("jo/b/a.1", "jo", "jo/b/a.1"),
        ("mina/day_1", "mina", "mina/day 1"),
        ("x", "all", "x"),
    ]
    assert [u.text() for u in found[:2]] == ["jo/b/a.1.txt", "mina/day 1.lab"]
    with pytest.raises(VoicefitError, match=r"x\.flac has no transcript"):
        found[2].text()


def test_a_file_alone_is_named_by_its_stem(tmp_path):
    touch(tmp_path, "mina/a.wav", "jo/a.wav")
    assert [(u.name, u.speaker) for u in read_corpus(tmp_path / "mina/a.wav")] == [("a", "mina")]
    both = read_corpus([tmp_path / "mina/a.wav", tmp_path / "jo/a.wav"])
    assert [(u.name, u.place) for u in both] == [("mina/a", "mina/a"), ("jo/a", "jo/a")]
    touch(tmp_path, "mina/a.flac")
    assert ["both be named 'a'" in u.fault for u in read_corpus(tmp_path / "mina")] == [False, True]


def test_a_kaldi_folder_and_its_commands(tmp_path):
    (tmp_path / "wav.scp").write_text(f"u1 /my audio/1.wav\nu2 touch {tmp_path}/ran |\n")
    (tmp_path / "text").write_text("u1 hello  there\nu2\n")
    (tmp_path / "utt2spk").write_text("u1 s\nu2 s\n")
    first, second = read_corpus(tmp_path)
    assert (first.audio.as_posix(), first.speaker, first.text()) == ("/my audio/1.wav", "s", "hello  there")
    with pytest.raises(VoicefitError, match="commands are not run"):
        second.load(16000)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(("rate", "gains"), [(8000, [1]), (44100, [1, 1]), (48000, [1, -1]), (22050, [0, 2])])
def test_any_rate_and_channels_give_the_same_tone(tmp_path, rate, gains):
    def tone(rate):
        return 0.4 * np.sin(2 * np.pi * 440 * np.arange(rate) / rate)

    soundfile.write(tmp_path / "a.flac", np.outer(tone(rate), gains), rate)
    audio = whole(audio_blocks(tmp_path / "a.flac", 16000))
    assert audio.seconds == 1
    np.testing.assert_allclose(audio.samples[500:-500], tone(16000)[500:-500], atol=2e-3)


@pytest.mark.parametrize("content", [b"", b"RIFF", b"not audio at all" * 9])
def test_what_is_not_audio_is_named(tmp_path, content):
    (tmp_path / "bad.wav").write_bytes(content)
    with pytest.raises(VoicefitError, match=r"bad\.wav"):
        whole(audio_blocks(tmp_path / "bad.wav", 16000))


def test_a_mistyped_path_is_named_as_missing(tmp_path):
    with pytest.raises(VoicefitError, match="mina does not exist"):
        read_corpus(tmp_path / "mina")
    with pytest.raises(VoicefitError, match=r"a\.wav does not exist"):
        read_corpus(tmp_path / "a.wav")[0].text()
