import csv
import json
import re
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from toys import joined, open_textgrid, save_textgrid

import voicefit
from voicefit import Result, Word


@pytest.fixture
def study(tmp_path, corpus, rng):
    """One interview. B speaks second and is the first tier."""
    samples, starts = joined(corpus[:4], rng)
    ends = [*starts[1:], len(samples) / 16000]
    turns = [(start, end, piece.text()) for start, end, piece in zip(starts, ends, corpus, strict=False)]
    tiers = {"B": turns[1::2], "notes": [(1.0, 2.0, 'a "note"')], "A": turns[::2], "clicks": [(1.0, "door")]}
    save_textgrid(tmp_path / "study/one.TextGrid", tiers, ends[-1])
    soundfile.write(tmp_path / "study/one.flac", samples, 16000)
    return tmp_path / "study"


def test_one_textgrid_a_recording_with_the_original_tiers(run, study, tmp_path, recognizer, corpus):
    for _ in range(2):
        assert run("align", study, "-o", tmp_path / "out", "--skip-tier", "notes")[:2] == (0, "")
    given, made = open_textgrid(study / "one.TextGrid"), open_textgrid(tmp_path / "out/one.TextGrid")
    assert list(made) == ["B - words", "B - phones", "A - words", "A - phones", *given]
    assert {name: made[name] for name in given} == given
    alone = recognizer.align(corpus[1], corpus[1].text()).words
    found = made["B - words"][: len(alone)]
    np.testing.assert_allclose([w[0] - given["B"][0][0] for w in found], [w.start for w in alone], atol=0.03)
    scored = json.loads(run("score", tmp_path / "out", tmp_path / "out", "--boundaries", "--json")[1])
    assert scored["words"]["boundaries"] == 2 * len(made["A - words"] + made["B - words"])


def test_an_alignment_may_be_corrected_and_aligned_again_but_not_in_place(run, study, tmp_path):
    run("align", study, "-o", tmp_path / "out", "--skip-tier", "notes")
    (study / "one.TextGrid").write_bytes(first := (tmp_path / "out/one.TextGrid").read_bytes())
    assert run("align", study, "-o", study)[0] == 2
    assert run("align", study, "-o", tmp_path / "again", "--skip-tier", "notes")[0] == 0
    assert (tmp_path / "again/one.TextGrid").read_bytes() == (study / "one.TextGrid").read_bytes() == first


def test_an_omission_is_marked_and_guesses_can_be_corrected(run, study, corpus, tmp_path):
    text = " ".join(corpus[i].text() for i in (0, 2, 3)).replace("Please", "Pleeze").replace("conference", "confrense")
    (study / "one.txt").write_text(text)
    status, printed, _ = run("align", study, "-o", out := tmp_path / "out")
    assert (status, printed.split("\t")[:4:3]) == (0, ["one", "untranscribed"])
    made, guesses = open_textgrid(out / "one.TextGrid"), out / "guessed-words.txt"
    assert (list(made), made["check"][0][2]) == (["words", "phones", "check"], "untranscribed")
    assert "pleeze\tP L IY1 Z\n" in guesses.read_text()
    guesses.write_text("pleeze P L IY2 Z\n")
    assert run("align", study, "-o", out, "--extra-lexicon", guesses)[0] == 0
    assert [phone[2] for phone in open_textgrid(out / "one.TextGrid")["phones"][:4]] == ["P", "L", "IY2", "Z"]
    assert re.fullmatch(r"#.*\nconfrense\t.*\n", guesses.with_name("more-guessed-words.txt").read_text())


def test_overlapped_speech_is_left_out_of_an_enrolment(model, study):
    def seconds(**rules):
        own = [u for u in voicefit.read_corpus(study, **rules) if u.tier == "A"]
        return voicefit.adapt(model, own, "map", check=False).speech_seconds

    assert seconds(skip_tiers=["notes"]) - seconds() == pytest.approx(0.9, abs=0.11)


def test_every_format_holds_the_same_words(run, study, tmp_path):
    def written(suffix, command="transcribe"):
        path = tmp_path / f"{command}.{suffix}"
        assert run(command, study, "--skip-tier", "notes", "-o", path)[0] == 0
        return open_textgrid(path) if suffix == "TextGrid" else path.read_text("utf-8")

    words = [word for utterance in json.loads(written("json")) for word in utterance["words"]]
    texts = [word["text"] for word in words]
    assert [word for line in written("txt").splitlines() for word in line.split()[1:]] == texts
    rows = [line.split() for line in written("ctm").splitlines()]
    assert [(row[0], float(row[2]), row[4]) for row in rows] == [
        ("one", round(w["start"], 3), w["text"]) for w in words
    ]
    table = list(csv.DictReader(written("csv").splitlines()))
    assert [(row["word"], float(row["confidence"])) for row in table] == [(w["text"], w["confidence"]) for w in words]
    tiers = written("TextGrid")
    assert sorted(tiers["A - words"] + tiers["B - words"]) == [(w["start"], w["end"], w["text"]) for w in words]
    for suffix, heading in (
        ("srt", r"\d+\n[\d:]{8},\d{3} --> [\d:,]{12}\n[AB]: "),
        ("vtt", r"[\d:.]{12} --> .*\n<v [AB]>"),
    ):
        assert re.sub(heading, "", written(suffix)).removeprefix("WEBVTT").split() == texts
    phones = [p["label"] for u in json.loads(written("json", "align")) for w in u["words"] for p in w["phones"]]
    assert [row["phone"] for row in csv.DictReader(written("csv", "align").splitlines())] == phones


def test_a_format_of_one_recording_needs_a_folder_for_several(run, corpus, tmp_path):
    files = [piece.audio for piece in corpus[:2]]
    status, _, warned = run("transcribe", *files, "-o", tmp_path / "a.srt")
    assert (status, "--format srt" in warned) == (2, True)
    assert run("transcribe", *files, "-o", tmp_path, "--format", "srt")[0] == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == [f"{file.stem}.srt" for file in files]


def test_users_text_stays_text(tmp_path, corpus):
    words = ("=1+1", '<b>"x"', "{\\an8}", "-->")
    spoken = [
        (replace(corpus[0], speaker="@me"), Result(tuple(Word(w, i, i + 1, 0.5) for i, w in enumerate(words)), 4))
    ]
    for suffix in ("csv", "srt", "vtt", "TextGrid"):
        voicefit.write_results(tmp_path / f"a.{suffix}", spoken)
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))
    assert [(row["speaker"], row["word"]) for row in rows[:2]] == [("'@me", "'=1+1"), ("'@me", words[1])]
    assert (tmp_path / "a.srt").read_text().split("\n")[2] == '=1+1 [b]"x" [\\an8] --]'
    assert (tmp_path / "a.vtt").read_text().split("\n")[3] == '=1+1 &lt;b&gt;"x" {\\an8} --&gt;'
    assert tuple(entry[2] for entry in open_textgrid(tmp_path / "a.TextGrid")["words"]) == words
