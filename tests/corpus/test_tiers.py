import numpy as np
import pytest
import soundfile
from toys import save_textgrid

import voicefit
from voicefit import UsageError, VoicefitError
from voicefit.corpus.tiers import read_textgrid

TIERS = {
    "Interviewer": [(0.5, 2.0, 'the item [1] says "hi"\nsize = 3 ! no'), (5.0, 6.0, "mhm")],
    "Interviewee 1": [(1.5, 4.0, "café"), (4.2, 4.4, " ... ")],
    "notes": [(0.0, 7.0, "noisy room")],
    "clicks": [(1.0, "door")],
}
EAF = """<?xml version="1.0" encoding="UTF-8"?><ANNOTATION_DOCUMENT>
<HEADER><MEDIA_DESCRIPTOR MEDIA_URL="file:///v.mp4" MIME_TYPE="video/mp4" TIME_ORIGIN="9000"/>
<MEDIA_DESCRIPTOR MEDIA_URL="file:///a.wav" MIME_TYPE="audio/x-wav" TIME_ORIGIN="500"/></HEADER>
<TIME_ORDER><TIME_SLOT TIME_SLOT_ID="t1" TIME_VALUE="1000"/><TIME_SLOT TIME_SLOT_ID="t2"/>
<TIME_SLOT TIME_SLOT_ID="t3" TIME_VALUE="2500"/></TIME_ORDER>
<TIER TIER_ID="ref"><ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a1" TIME_SLOT_REF1="t1" TIME_SLOT_REF2="t3">
<ANNOTATION_VALUE>you &amp; me</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION></TIER>
<TIER TIER_ID="tx" PARENT_REF="ref"><ANNOTATION><REF_ANNOTATION ANNOTATION_ID="a2" ANNOTATION_REF="a1">
<ANNOTATION_VALUE>toi et moi</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION></TIER>
<TIER TIER_ID="parts" PARENT_REF="ref">
<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a3" TIME_SLOT_REF1="t1" TIME_SLOT_REF2="t2">
<ANNOTATION_VALUE>you</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>
<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a4" TIME_SLOT_REF1="t2" TIME_SLOT_REF2="t3">
<ANNOTATION_VALUE>me</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION></TIER></ANNOTATION_DOCUMENT>"""


@pytest.fixture
def study(tmp_path):
    ramp = np.arange(7 * 16000) / (8 * 16000)
    for name in ("mina/a", "jo/b"):
        save_textgrid(tmp_path / f"{name}.TextGrid", TIERS, 7)
        soundfile.write(tmp_path / f"{name}.wav", np.column_stack([ramp, ramp / 2]), 16000, "FLOAT")
    return tmp_path


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_form_of_textgrid_reads_alike(tmp_path, form, encoding):
    save_textgrid(path := tmp_path / "a.TextGrid", TIERS, 7, form)
    path.write_text(path.read_text("utf-8"), encoding, newline="\r\n")
    read = {tier.name: [entry[tier.of_points :] for entry in tier.entries] for tier in read_textgrid(path)}
    assert read == TIERS | {"Interviewee 1": [(1.5, 4.0, "café"), (4.2, 4.4, "...")]}


@pytest.mark.parametrize("suffix", [".TextGrid", ".eaf"])
def test_a_damaged_transcript_gives_our_own_error_and_spares_the_rest(study, rng, suffix):
    whole = EAF.encode() if suffix == ".eaf" else (study / "jo/b.TextGrid").read_bytes()
    (study / "jo/b.TextGrid").unlink()
    for trial in range(200):
        data = bytearray(whole if trial % 2 else whole[: rng.integers(len(whole) - 20)])
        for at in rng.integers(len(data), size=3) if trial % 2 else ():
            data[at] = rng.choice(list(b'"0-9 \n<e\xff'))
        (study / f"jo/b{suffix}").write_bytes(data)
        found = voicefit.read_corpus(study)
        assert sum(u.recording == "mina/a" for u in found) == 4
        assert trial % 2 or f"b{suffix}" in found[0].fault


def test_a_tier_belongs_to_its_recording_unless_it_is_mapped(study):
    assert len({u.speaker for u in voicefit.read_corpus(study)}) == 6
    rules = {"Interviewer": "anna", "Interviewee*": "{folder}", "jo/b:Interviewer": "bob"}
    found = voicefit.read_corpus(study, speakers=rules, skip_tiers=["notes"], channels={"Interviewee 1": 2})
    assert [u.speaker for u in found] == ["bob", "jo", "bob", "anna", "mina", "anna"]
    assert [u.overlaps for u in found[:3]] == [((1.0, 1.5),), ((0.0, 0.5),), ()]
    assert (found[1].name, found[1].text()) == ("jo/b-Interviewee_1-0001", "café")
    np.testing.assert_allclose(found[1].load(16000).samples, np.arange(24000, 64000) / (16 * 16000), atol=1e-6)
    with pytest.raises(UsageError, match="no tier is called 'Notes'"):
        voicefit.read_corpus(study, skip_tiers=["Notes"])
    with pytest.raises(VoicefitError, match="no channel 3"):
        voicefit.read_corpus(study, channels={"*": 3})[0].load(16000)


def test_elan_tiers_that_depend_on_another_are_speech_only_if_named(study):
    (study / "mina/a.TextGrid").unlink()
    (study / "mina/a.eaf").write_text(EAF)

    def read(**rules):
        return [(u.speaker, u.span, u.text()) for u in voicefit.read_corpus(study / "mina", **rules)]

    assert read() == [("a-ref", (1.5, 3.0), "you & me")]
    assert read(speakers={"tx": "x", "parts": "y"}, skip_tiers="ref") == [
        ("x", (1.5, 3), "toi et moi"),
        ("y", (1.5, 3), "you me"),
    ]


def test_kaldi_segments(study):
    (data := study / "data").mkdir()
    (data / "wav.scp").write_text(f"r {study / 'jo/b.wav'}\n")
    (data / "segments").write_text("late r 6 -1\nearly r 1 2.5\nbad r 2 1\nlost q 0 1\npast r 8 9\n")
    found = {u.name: u for u in voicefit.read_corpus(data)}
    assert [(found[name].load(16000).seconds, found[name].recording) for name in ("early", "late")] == [
        (1.5, "r"),
        (1, "r"),
    ]
    for name, message in {"bad": "START END", "lost": "no audio for q", "past": "holds no samples"}.items():
        with pytest.raises(VoicefitError, match=message):
            found[name].load(16000)
