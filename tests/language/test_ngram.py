import gzip

import numpy as np
import pytest
from toys import naive_log_prob, random_grams, read_arpa, write_arpa

from voicefit import VoicefitError


@pytest.mark.parametrize("closed", [True, False], ids=["whole", "prefixes-pruned"])
@pytest.mark.parametrize("order", [1, 2, 3, 4, 5])
def test_scores_match_a_naive_back_off(tmp_path, rng, order, closed):
    grams = random_grams(rng, "abc", order, closed=closed)
    ngram = read_arpa(write_arpa(tmp_path / "lm", grams))
    for _ in range(40):
        state, history = np.array([ngram.start]), ("<s>",)
        for word in [*map(str, rng.choice(list("abc"), rng.integers(8))), "</s>"]:
            log_prob, state = ngram.step(state, np.array([ngram.index[word]]))
            assert log_prob[0] == pytest.approx(naive_log_prob(grams, history, word), abs=1e-5)
            history += (word,)


def test_gzip_spaces_and_crlf_read_alike(tmp_path, rng):
    clean = write_arpa(tmp_path / "lm", random_grams(rng, "abc", 3))
    saved = clean.read_text().replace("\t", "  ").replace("\n", "\r\n").encode("utf-8-sig")
    (tmp_path / "lm.gz").write_bytes(gzip.compress(saved))
    np.testing.assert_array_equal(read_arpa(tmp_path / "lm.gz").log_probs, read_arpa(clean).log_probs)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("just some words", "not an ARPA"),
        ("\\1-grams:\n-1 a\n", "cut short"),
        ("ngram 1=2\n\\1-grams:\n-1 a\n\\end\\", "promises 2 1-grams and holds 1"),
        ("\\1-grams:\n-1 a\nnan b\n\\end\\", "line 3: not a 1-gram"),
        ("\\1-grams:\n-1 a\n\\2-grams:\n-1 a b\n\\end\\", "line 4: 'b' is not among"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, text, message):
    (tmp_path / "lm").write_text(text)
    with pytest.raises(VoicefitError, match=message):
        read_arpa(tmp_path / "lm")


def test_damage_gives_a_model_or_our_own_error(tmp_path, rng):
    path = write_arpa(tmp_path / "lm", random_grams(rng, "ab", 3))
    clean, outcomes = path.read_bytes(), set()
    for _ in range(300):
        damaged = bytearray(clean)
        damaged[rng.integers(len(clean))] = rng.choice(list(b"\n -9e\\ab\xff"))
        path.write_bytes(damaged)
        try:
            outcomes.add(read_arpa(path).order)
        except VoicefitError:
            outcomes.add("refused")
    assert outcomes == {3, "refused"}


def test_a_bigram_may_use_a_mark_that_is_not_listed(tmp_path):
    (tmp_path / "lm").write_text("\\1-grams:\n-1 a\n-2 <UNK>\n\\2-grams:\n-0.5 <s> a\n\\end\\\n")
    ngram = read_arpa(tmp_path / "lm")
    assert ngram.vocabulary == ("a", "<unk>", "<s>", "</s>")
    assert ngram.step(np.array([ngram.start]), np.array([0]))[0] == pytest.approx(-0.5 * np.log(10))
