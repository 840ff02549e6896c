import kaldialign
import pytest

from voicefit import VoicefitError, score


def test_counts_each_kind_of_error():
    said = {"a": "One, two three.", "b": "four five", "c": "six [cough]", "d": ""}
    result = score(said, {"a": "one too three four", "c": "Six", "d": "um"})
    assert (result.substitutions, result.deletions, result.insertions, result.missing) == (1, 2, 2, 1)
    assert (result.errors, result.words, result.wer) == (5, 6, pytest.approx(500 / 6))


def test_names_that_never_match_are_refused():
    with pytest.raises(VoicefitError, match="share no utterance"):
        score({"mina/a": "x"}, {"a": "x"})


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
