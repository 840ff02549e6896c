import json
import re
import shutil
from dataclasses import replace

import pytest
from praatio.textgrid import openTextgrid
from toys import ENROL, TEST, toy_model

from voicefit.base.archive import write_archive


@pytest.fixture
def corpus(tmp_path):
    """Two speakers, whose files have the same names."""
    for speaker, source in (("민아 1", ENROL), ("jo", TEST)):
        (tmp_path / "corpus" / speaker).mkdir(parents=True)
        for i, audio in enumerate(sorted(source.glob("*.opus"))[:2]):
            for path in (audio, audio.with_suffix(".txt")):
                shutil.copy(path, tmp_path / "corpus" / speaker / f"take {i}{path.suffix}")
    return tmp_path / "corpus"


def test_the_demo_makes_fewer_errors_after(run, tmp_path):
    status, out, _ = run("demo", "-o", tmp_path)
    before, after = map(int, re.findall(r"(\d+) errors", out))
    assert (status, after < before) == (0, True)
    scored = json.loads(run("score", TEST, tmp_path / "after.txt", "--against", tmp_path / "before.txt", "--json")[1])
    assert (scored["errors"], scored["against"]["errors"]) == (after, before)
    facts = json.loads(run("info", tmp_path / "allison.profile", "--json")[1])
    assert f"profile: {facts['bytes'] / 1000:.0f} kB" in out


def test_info_follows_a_model_that_changes(run, model, tmp_path):
    path, small = tmp_path / "my.model", replace(model, adaptive=None, priors={}, language_model=None)
    for hours in (1, 2):
        write_archive(path, replace(small, about={"hours": hours}), compressed=False)
        first, again = run("info", path, "--json"), run("info", path, "--json")
        assert first == again
        assert json.loads(again[1])["training"] == {"hours": hours}
    path.write_bytes(path.read_bytes().replace(model.plain.means[0].tobytes(), model.plain.means[1].tobytes()))
    status, _, error = run("info", path)
    assert (status, "damaged" in error) == (1, True)


def test_workers_and_batches_do_not_change_results(run, corpus, tmp_path):
    for jobs in (1, 2):
        assert run("adapt", corpus, "-o", tmp_path / f"p{jobs}", "--jobs", jobs)[0] == 0
        run("transcribe", corpus, "--profile", tmp_path / f"p{jobs}", "--jobs", jobs, "-o", tmp_path / f"{jobs}.json")
    assert (tmp_path / "p1/jo.profile").read_bytes() == (tmp_path / "p2/jo.profile").read_bytes()
    assert (tmp_path / "1.json").read_text() == (tmp_path / "2.json").read_text()
    run(
        "transcribe",
        corpus / "민아 1/take 1.opus",
        "--profile",
        tmp_path / "p1/민아 1.profile",
        "-o",
        tmp_path / "a.json",
    )
    (alone,), batch = (json.loads((tmp_path / name).read_text("utf-8")) for name in ("a.json", "1.json"))
    assert (alone["utterance"], batch[-1]["utterance"]) == ("take_1", "민아_1/take_1")
    assert alone["words"] == batch[-1]["words"]


def test_align_mirrors_the_input_and_spares_other_textgrids(run, corpus, tmp_path):
    assert run("align", corpus, "-o", tmp_path / "out")[0] == run("align", corpus, "-o", tmp_path / "out")[0] == 0
    path = tmp_path / "out/jo/take 0.TextGrid"
    grid = openTextgrid(str(path), includeEmptyIntervals=False)
    assert grid.tierNames == ("words", "phones")
    assert [entry.label for entry in grid.getTier("words").entries] == re.findall(
        r"[\w']+", (corpus / "jo/take 0.txt").read_text()
    )
    path.write_text(annotated := path.read_text().replace('"phones"', '"notes"'))
    assert (run("align", corpus, "-o", tmp_path / "out")[0], path.read_text()) == (1, annotated)


@pytest.mark.parametrize("command", ["transcribe", "align", "adapt"])
def test_one_bad_file_does_not_cost_the_batch(run, corpus, tmp_path, command):
    (corpus / "jo/take 0.opus").write_text("not audio")
    status, _, err = run(command, corpus, "-o", tmp_path / "out")
    assert (status, "error: cannot read" in err, "take 0.opus" in err) == (1, True, True)
    out = tmp_path / "out"
    written = out.read_text("utf-8").splitlines() if out.is_file() else list(out.rglob("*.*"))
    assert len(written) == (2 if command == "adapt" else 3)


def test_a_profile_for_another_model_is_refused(run, corpus, tmp_path, profile, rng):
    profile.save(tmp_path / "a.profile")
    toy_model(rng).save(tmp_path / "toy")
    status, _, err = run(
        "align", corpus, "-o", tmp_path, "--model", tmp_path / "toy", "--profile", tmp_path / "a.profile"
    )
    assert (status, err.count("error:"), "enrol again" in err) == (1, 1, True)


def test_an_input_is_never_overwritten(run, corpus):
    transcript = corpus / "jo/take 0.txt"
    before = transcript.read_text()
    assert (run("transcribe", corpus, "-o", transcript)[0], transcript.read_text()) == (2, before)


@pytest.mark.parametrize(
    "arguments",
    [
        ["listen-hard"],
        ["adapt", TEST],
        ["adapt", TEST, "-o", "unused", "--method", "magic"],
        ["transcribe", TEST, "--jobs", "0"],
        ["transcribe", TEST, "--beam", "nan"],
        ["train", TEST, "-o", "unused", "--lexicon", "unused", "--recipe", "magic"],
    ],
)
def test_wrong_calls_exit_with_two(run, arguments):
    status, out, err = run(*arguments)
    assert (status, out, err.startswith("error: ")) == (2, "", True)
