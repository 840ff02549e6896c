import json

import kaldialign
import pytest
from toys import save_textgrid

from voicefit import Distances, VoicefitError, score, score_boundaries


def test_counts_each_kind_of_error():
    said = {"a": "One, two three.", "b": "four five", "c": "six [cough]", "d": ""}
    result = score(said, {"a": "one too three four", "c": "Six", "d": "um"})
    assert (result.substitutions, result.deletions, result.insertions, result.missing) == (1, 2, 2, 1)
    assert (result.errors, result.words, result.wer) == (5, 6, pytest.approx(500 / 6))


def test_names_that_never_match_are_refused():
    with pytest.raises(VoicefitError, match="share no utterance"):
        score({"mina/a": "x", "jo/a": "x"}, {"a": "x"})


def test_the_bootstrap_is_paired(rng):
    said = {str(i): "w " * 10 for i in range(300)}
    wrong, extra = rng.integers(9, size=300), rng.random(300) < 0.3
    ours, theirs = (
        {name: "x " * count + "w " * (10 - count) for name, count in zip(said, counts, strict=True)}
        for counts in (wrong, wrong + extra)
    )
    comparison = score(said, ours, against=theirs).against
    half_width = 1.96 * 10 * extra.std() / 300**0.5  # far under either system's own spread
    assert comparison.difference == pytest.approx(-10 * extra.mean())
    assert comparison.interval == pytest.approx([comparison.difference + s * half_width for s in (-1, 1)], abs=0.05)


def test_the_chance_of_being_better_matches_kaldi(rng):
    said, ours, theirs = ([list(rng.choice(["a", "b"], 12)) for _ in range(200)] for _ in range(3))
    texts = ({str(i): " ".join(words) for i, words in enumerate(side)} for side in (said, ours, theirs))
    expected = kaldialign.bootstrap_wer_ci(said, theirs, ours, seed=1)["p_s2_improv_over_s1"]
    assert score(*texts).against.probability_better == pytest.approx(expected, abs=0.03)


def test_errors_match_kaldis(rng):
    said, heard = ([list(rng.choice(["a", "bb", "c"], rng.integers(1, 15))) for _ in range(50)] for _ in range(2))
    texts = ({str(i): " ".join(words) for i, words in enumerate(side)} for side in (said, heard))
    assert score(*texts).errors == sum(
        kaldialign.edit_distance(*pair)["total"] for pair in zip(said, heard, strict=True)
    )


@pytest.mark.parametrize(
    ("digits", "words"),
    [
        ("In 1905, $5.50!", "in nineteen oh five five dollars and fifty cents"),
        ("the 21st of 105", "The twenty-first of a hundred and five"),
        ("$5", "5 dollars"),
    ],
)
def test_numbers_are_normalised_on_both_sides(digits, words):
    assert score({"a": digits}, {"a": words}).errors == score({"a": words}, {"a": digits}).errors == 0
    assert score({"a": digits.replace("5", "6")}, {"a": words}).errors > 0


def test_other_recognisers_folders_are_scored_by_speaker(tmp_path):
    files = {
        "said/mina/a.txt": "one two",
        "said/mina/b.lab": "three",
        "said/jo/day 1.txt": "four five",
        "heard/a.json": json.dumps({"text": " One, too.", "segments": []}),
        "heard/b.wav.json": json.dumps({"transcription": [{"text": " 3"}]}),
        "heard/day 1.txt": "Four\nfive six seven",
        "heard/day 1.srt": "not read",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    result = score(tmp_path / "said", tmp_path / "heard")
    assert {name: (each.errors, each.words) for name, each in result.speakers.items()} == {"mina": (1, 3), "jo": (2, 2)}


def test_a_whole_recording_is_scored_against_its_turns(tmp_path):
    save_textgrid(tmp_path / "a.TextGrid", {"A": [(0, 1, "one"), (2, 3, "three")], "B": [(1, 2, "two")]}, 3)
    result = score(
        tmp_path, {"a": "one two three"}, against={"a-A-0001": "one", "a-B-0001": "too", "a-A-0002": "three"}
    )
    assert (result.errors, result.words, result.against.errors) == (0, 3, 1)


def test_boundaries_are_compared_with_vowels_apart(tmp_path):
    ours = {"words": [(1, 2, "Yes"), (3, 4, "no")], "phones": [(1, 1.2, "Y"), (1.2, 1.6, "EH1"), (1.6, 2, "S")]}
    theirs = {
        "Al - phones": [(0, 1.01, "sil"), (1.01, 1.22, "y"), (1.22, 1.7, "EH0"), (1.7, 2.01, "s")],
        "Al - words": [(1.01, 2.01, "yes")],
    }
    save_textgrid(tmp_path / "ours/x/a.TextGrid", ours, 4)
    save_textgrid(tmp_path / "theirs/x/a.TextGrid", theirs, 4)
    assert score_boundaries(tmp_path / "ours", tmp_path / "theirs") == {
        "words": Distances(2, 1, 10, 100, 10),
        "phones": Distances(6, 0, 20, 66.67, 20),
        "vowels": Distances(2, 0, 60, 50, 60),
    }
