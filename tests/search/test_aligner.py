import numpy as np
import pytest
from toys import WORDS, TableLikelihoods, naive_viterbi, phone_strings, toy_model

from voicefit.acoustic.gmm_scorer import GmmScorer
from voicefit.corpus.audio import audio_blocks, whole
from voicefit.language.pronouncing import spell_out
from voicefit.search.aligner import align
from voicefit.search.state_graph import expand
from voicefit.search.transcript_graph import TranscriptGraph


def graph_of(model, *texts):
    phones = TranscriptGraph([spell_out(model.lexicon, text) for text in texts], model.topology)
    return expand(phones.table, model.topology, model.context), phones.starts[-1]


def total(graph, path):
    return path.totals[-1] + graph.finals[path.nodes[-1]]


@pytest.mark.parametrize("skips", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_matches_exhaustive_search(seed, skips):
    rng = np.random.default_rng(seed)
    model, words = toy_model(rng, skips=skips), list(rng.choice(list(WORDS), 3))
    likelihoods = TableLikelihoods(4 * rng.standard_normal((rng.integers(30, 130), model.context.states)))
    graph, start = graph_of(model, "ab a", " ".join(words))
    best = max(naive_viterbi(model, said, likelihoods.table) for said in phone_strings(model, words, 99))
    assert total(graph, align(graph, start, likelihoods, (np.inf,))) == pytest.approx(best, abs=1e-3)


def test_speech_that_outruns_the_scored_states_is_still_exact(rng):
    model = toy_model(rng)
    graph, start = graph_of(model, "abc " * 20)
    likelihoods = TableLikelihoods(rng.standard_normal((180, model.context.states)))  # one frame a state, no pause
    best = naive_viterbi(model, [(2, 1), (3, 0), (4, 2)] * 20, likelihoods.table)
    assert total(graph, align(graph, start, likelihoods, (np.inf,))) == pytest.approx(best, abs=1e-3)


def test_widens_its_beam_before_it_gives_up(rng):
    model = toy_model(rng)
    graph, start = graph_of(model, "abc ab")
    table = np.full((40, model.context.states), -20.0)
    table[:, ~model.context.roots[0]] = 0  # silence fits best throughout
    assert align(graph, start, TableLikelihoods(table), (100.0,)) is None
    assert len(align(graph, start, TableLikelihoods(table), (100.0, 1000.0)).nodes) == 40
    assert align(graph, start, TableLikelihoods(table[:14]), (np.inf,)) is None  # five phones need 15 frames


def test_scores_only_states_near_its_beam(model, speech):
    features = model.front_end(whole(audio_blocks((speech[0], 16000), 16000)))
    likelihoods = TableLikelihoods(GmmScorer(model.plain).prepare(features).block(0, len(features)))
    graph, start = graph_of(model, speech[1])
    assert align(graph, start, likelihoods)
    assert likelihoods.asked < 0.5 * len(features) * len(set(graph.nodes["state"]))
