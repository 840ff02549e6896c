from itertools import product

import numpy as np
import pytest
from toys import (
    WORDS,
    TableLikelihoods,
    naive_sentence,
    naive_viterbi,
    phone_strings,
    random_grams,
    read_arpa,
    toy_model,
    write_arpa,
)

from voicefit.model.model import SearchSettings
from voicefit.search import decoder
from voicefit.search.decoder import decode
from voicefit.search.lattice import build_lattice
from voicefit.search.network import build_network

UNPRUNED = SearchSettings(lm_weight=1.5, word_penalty=-0.5, beam=1e5, max_active=100_000)


def toy_search(tmp_path, seed, order, frames):
    rng = np.random.default_rng(seed)
    grams = random_grams(rng, WORDS, order, keep=0.35)
    model = toy_model(rng, read_arpa(write_arpa(tmp_path / "lm", grams)))
    table = 3 * rng.standard_normal((frames, model.context.states))
    table[:, ~model.context.roots[0]] -= 1.5  # or silence, with its many paths, would mostly win
    return grams, model, build_network(model, UNPRUNED), TableLikelihoods(table)


def words_of(network, decoding):
    return tuple(network.spellings[leaf] for leaf in decoding.words()["leaf"])


@pytest.mark.parametrize("order", [1, 2, 3, 4])
@pytest.mark.parametrize("seed", range(6))
def test_matches_exhaustive_search(tmp_path, seed, order):
    grams, model, network, likelihoods = toy_search(tmp_path, seed, order, frames=14)  # room for four phones
    totals = {}
    for words in (words for length in range(5) for words in product(WORDS, repeat=length)):
        if sounds := [naive_viterbi(model, said, likelihoods.table) for said in phone_strings(model, words, 4)]:
            language = naive_sentence(grams, words) - UNPRUNED.word_penalty * len(words)
            totals[words] = max(sounds) + UNPRUNED.lm_weight * language
    decoding = decode(network, likelihoods)
    assert decoding.score == pytest.approx(max(totals.values()), abs=1e-3)
    assert totals[words_of(network, decoding)] == pytest.approx(decoding.score, abs=1e-3)


def test_blocks_do_not_change_an_unpruned_result(tmp_path, monkeypatch):
    *_, network, likelihoods = toy_search(tmp_path, 0, 3, frames=250)
    whole = decode(network, likelihoods)
    monkeypatch.setattr(decoder, "_BLOCK", 31)
    pieces = decode(network, likelihoods)
    assert (words_of(network, pieces), pieces.score) == (words_of(network, whole), pytest.approx(whole.score))


@pytest.mark.parametrize("order", [1, 3])
def test_posteriors_sum_to_one_at_every_frame(tmp_path, order):
    *_, network, likelihoods = toy_search(tmp_path, 1, order, frames=60)
    lattice = build_lattice(network, decode(network, likelihoods))
    frames = np.arange(60)[:, None]
    np.testing.assert_allclose(((lattice.starts <= frames) & (frames < lattice.stops)) @ lattice.posteriors, 1)


def test_homophones_share_their_posterior_as_the_language_model_does(tmp_path, rng):
    logs = {"<s>": -99, "</s>": 0, "see": np.log10(0.3), "sea": np.log10(0.1)}
    unigrams = {(word,): (log, 0) for word, log in logs.items()}
    path = write_arpa(tmp_path / "lm", unigrams | {("see", "</s>"): (-0.2, 0), ("sea", "</s>"): (-0.2, 0)})
    model = toy_model(rng, read_arpa(path))
    table = np.zeros((3, model.context.states))
    table[:, ~model.context.roots[0]] = -100
    network = build_network(model, UNPRUNED)
    lattice = build_lattice(network, decode(network, TableLikelihoods(table)))
    assert lattice.confidence(network.ngram.index["see"], 0, 3) == pytest.approx(0.75, abs=1e-4)
