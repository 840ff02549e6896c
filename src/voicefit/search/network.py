"""What the decoder searches: the lexicon's state graph, and the n-gram indexed by that graph's leaves.

The two are never composed. An arc that narrows the words a path can become carries a query, which the decoder puts to
the n-gram under the path's own history. All scores here are already weighted, to be added to log-likelihoods.
"""

import logging
import math
import threading
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from voicefit.base.arrays import Floats, Ints, Records, group_offsets, members
from voicefit.base.cache import cached
from voicefit.base.errors import UsageError, VoicefitError
from voicefit.language.lexicon import MOST_PHONES
from voicefit.language.ngram import UNKNOWN, Ngram
from voicefit.language.text import fold, is_mark
from voicefit.model.model import Model, SearchSettings, reading_name
from voicefit.search.beam_kernel import NO_QUERY, PAUSE_QUERY
from voicefit.search.foresight import PhoneLoop
from voicefit.search.lexicon_graph import ENDS, HIGH, LEAF, LOW, NO_LEAF, PAUSE, SAID, START, lexicon_table
from voicefit.search.state_graph import TRANSITION_WEIGHT, StateGraph, expand

log = logging.getLogger(__name__)

# A range of leaves, with its best unigram. `leaf` is set where a word is told apart, and `target` is then its state.
QUERY = np.dtype([("low", "i4"), ("high", "i4"), ("leaf", "i4"), ("unigram", "f4"), ("target", "i4")])
HISTORY = np.dtype([("first", "i4"), ("stop", "i4"), ("backoff", "f4"), ("shorter", "i4"), ("best", "f4")])
_PHONE_CREDIT, _CREDITED_PHONES = 0.7, 6
_FEWEST_CACHED = 5000  # words; a smaller network is quicker to build than to look up


@dataclass(frozen=True)
class Network:
    nodes: Records
    arcs: Records  # the tag is twice the query's number, plus one if a word or pause ends there
    finals: Floats
    start: int  # a node
    queries: Records
    ngram: Ngram
    settings: SearchSettings
    histories: Records  # one for each n-gram state, with its range in the next three arrays
    next_leaves: Ints  # rising within a history
    next_scores: Floats
    next_targets: Ints
    spellings: tuple[str, ...]  # of each leaf
    lm_words: Ints  # of each leaf
    phone_loop: PhoneLoop
    unsayable: tuple[str, ...]  # the n-gram's words that the lexicon lacks
    toll: float = 0.0  # for every change of state

    def paced(self, factor: float) -> Network:
        return self if factor == 1 else replace(self, toll=TRANSITION_WEIGHT * math.log(factor))


_built: WeakKeyDictionary[Model, Network] = WeakKeyDictionary()
_building = threading.Lock()


def network_for(model: Model, settings: SearchSettings) -> Network:
    """A model's latest network is kept while the model lives, so recognisers and enrolments share it."""
    with _building:
        if model not in _built or _built[model].settings != settings:
            is_large = model.language_model is not None and len(model.language_model.vocabulary) >= _FEWEST_CACHED
            _built[model] = build_network(model, settings, stored=is_large)
        return _built[model]


def build_network(model: Model, settings: SearchSettings, stored: bool = False) -> Network:
    """If `stored`, by way of the cache folder."""
    types = Network, Ngram, SearchSettings, PhoneLoop
    network = (
        cached("networks", (model, settings), lambda pair: _build(*pair), types) if stored else _build(model, settings)
    )
    if network.unsayable:
        log.warning(
            "%d words of the language model are not in the lexicon, and cannot be recognised: %s",
            len(network.unsayable),
            " ".join(network.unsayable[:10]),
        )
    return network


def _build(model: Model, settings: SearchSettings) -> Network:
    ngram = model.language_model
    if ngram is None:
        raise UsageError("this model has no language model.\nGive --lm, with text or an ARPA file, or --grammar.")
    wanted = _wanted_words(model, ngram)
    leaf_odds = _leaves(model, wanted)
    phones, spellings, words = zip(*leaf_odds, strict=True)
    lm_words = np.array(words)
    table = lexicon_table(phones, open_ends=ngram.is_grammar)
    graph = expand(table, model.topology, model.context)
    weight = settings.lm_weight
    costs = [
        model.reading_costs.get(reading_name(fold(word), said), 0) for word, said in zip(spellings, phones, strict=True)
    ]
    readings = np.log(list(leaf_odds.values())) - costs
    bonuses = weight * (_credit(np.array(list(map(len, phones)))) - settings.word_penalty + readings)
    said = np.where(graph.arcs["tag"] >= 0, table[graph.arcs["tag"], SAID], 0)
    graph.arcs["score"] -= weight * (_credit(said + 1) - _credit(said))
    queries = _attach_queries(graph, table, weight * ngram.log_probs[lm_words] + bonuses, ngram.targets[lm_words])

    # Repeat each n-gram for every pronunciation of its last word.
    longer = np.arange(ngram.first_arc[1], len(ngram.words))
    place, at = members(group_offsets(lm_words, len(ngram.vocabulary)), ngram.words[longer])
    grams, leaves = longer[place], np.argsort(lm_words, kind="stable")[at]
    order = np.argsort(ngram.sources[grams] * len(lm_words) + leaves)
    grams, leaves = grams[order], leaves[order]
    offsets = group_offsets(ngram.sources[grams], len(ngram.shorter))
    histories = np.empty(len(ngram.shorter), HISTORY)
    histories["first"], histories["stop"] = offsets[:-1], offsets[1:]
    histories["backoff"], histories["shorter"] = weight * ngram.backoffs, ngram.shorter
    scores = (weight * ngram.log_probs[grams] + bonuses[leaves]).astype(np.float32)
    best = np.full(len(histories), -np.inf, np.float32)
    np.maximum.at(best, ngram.sources[grams], scores)
    best[0] = queries["unigram"][queries["leaf"] >= 0].max()
    while not np.array_equal(
        best, backed := np.maximum(best, np.append(-np.inf, (histories["backoff"] + best[ngram.shorter])[1:]))
    ):
        best = backed
    histories["best"] = best
    return Network(
        nodes=graph.nodes,
        arcs=graph.arcs,
        finals=graph.finals,
        start=int(graph.entries[START]),
        queries=queries,
        ngram=ngram,
        settings=settings,
        histories=histories,
        next_leaves=leaves.astype(np.int32),
        next_scores=scores,
        next_targets=ngram.targets[grams].astype(np.int32),
        spellings=spellings,
        lm_words=lm_words,
        phone_loop=PhoneLoop.of(graph, table, model.topology, model.context),
        unsayable=tuple(sorted(wanted.keys() - set(spellings))),
    )


def _credit(phones: Ints) -> Floats:
    """Lent to a word by its length when it starts, and paid back a phone at a time.

    Look-ahead charges a long, rare word in full at once, while its rivals pay for their several short words as they
    go. The loan evens that out for pruning, and changes no finished word's score.
    """
    return _PHONE_CREDIT * np.clip(phones - 1, 0, _CREDITED_PHONES)


def _wanted_words(model: Model, ngram: Ngram) -> dict[str, int]:
    """Each with the n-gram's word that stands for it."""
    words = {word: i for word, i in ngram.index.items() if not is_mark(word)}
    if model.added_words and not ngram.is_grammar:
        listed = set(map(fold, words))
        words |= {word: ngram.index[UNKNOWN] for word in model.added_words if word not in listed and not is_mark(word)}
    return words


def _leaves(model: Model, words: dict[str, int]) -> dict[tuple[tuple[int, ...], str, int], float]:
    """(phones, spelling, the n-gram's word) for each pronunciation that can be recognised, sorted; with its odds."""
    leaves = {
        (model.topology.phones_of(labels), word, number): model.lexicon.odds_of(word, labels).reading
        for word, number in words.items()
        for labels in model.lexicon.pronounce(word)
        if len(labels) <= MOST_PHONES
    }
    if not leaves:
        raise VoicefitError("no word of the language model is in the lexicon.\nCheck that they share a language.")
    return dict(sorted(leaves.items()))


def _attach_queries(graph: StateGraph, table: Ints, unigrams: Floats, targets: Ints) -> Records:
    """Rewrite the arcs' tags, and return the queries that they name."""
    size = len(unigrams) + 1
    rows, depths = np.nonzero(graph.row_nodes >= 0)
    lows, highs = np.full(len(graph.nodes), size, np.int32), np.zeros(len(graph.nodes), np.int32)
    np.minimum.at(lows, graph.row_nodes[rows, depths], table[rows, LOW])
    np.maximum.at(highs, graph.row_nodes[rows, depths], table[rows, HIGH])
    spans, span_of = np.unique(lows.astype(np.int64) * size + highs, return_inverse=True)

    # After the two fixed queries comes one for each leaf, then one for each range.
    first_leaf, first_span = PAUSE_QUERY + 1, PAUSE_QUERY + size
    queries = np.zeros(first_span + len(spans), QUERY)
    queries["leaf"] = NO_LEAF
    queries["leaf"][PAUSE_QUERY] = PAUSE
    of_leaves, of_spans = queries[first_leaf:first_span], queries[first_span:]
    of_leaves["low"] = of_leaves["leaf"] = np.arange(size - 1)
    of_leaves["high"], of_leaves["unigram"], of_leaves["target"] = np.arange(1, size), unigrams, targets
    of_spans["low"], of_spans["high"] = bounds = np.divmod(spans, size)
    of_spans["unigram"] = np.maximum.reduceat(np.append(unigrams, 0), np.column_stack(bounds).ravel())[::2]

    arcs = graph.arcs
    source_span = np.repeat(span_of, graph.nodes["stop"] - graph.nodes["first"])
    narrows = (span_of[arcs["target"]] != source_span) & (highs[arcs["target"]] > 0)
    leaf = np.where(arcs["tag"] >= 0, table[arcs["tag"], LEAF], NO_LEAF)
    choices: list[Ints | int] = [first_leaf + leaf, PAUSE_QUERY, first_span + span_of[arcs["target"]]]
    query = np.select([leaf >= 0, leaf == PAUSE, narrows], choices, NO_QUERY)
    arcs["tag"] = 2 * query + (arcs["tag"] >= 0) * table[arcs["tag"], ENDS]
    return queries
