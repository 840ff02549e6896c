"""A back-off n-gram of any order, as an automaton in arrays."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from voicefit.base.arrays import Floats, Ints, are_finite, are_indices, are_offsets, group_offsets
from voicefit.base.errors import require
from voicefit.language.text import fold

BEGIN, END, UNKNOWN = "<s>", "</s>", "<unk>"
BARRED = -1e4  # the log-probability of leaving a grammar


@dataclass(frozen=True)
class Grams:
    """The n-grams of one order, in natural logarithms."""

    words: Ints  # (count, order)
    log_probs: Floats
    backoffs: Floats


@dataclass(frozen=True, eq=False)
class Ngram:
    """A state is a history. State 0 is the empty one, and has an arc for every word."""

    order: int  # 0 for a grammar
    vocabulary: tuple[str, ...]
    first_arc: Ints  # (states + 1,)
    backoffs: Floats  # (states,)
    shorter: Ints  # (states,) the state to back off to
    words: Ints  # (arcs,) rising within a state
    log_probs: Floats  # (arcs,)
    targets: Ints  # (arcs,)

    def __post_init__(self) -> None:
        states, size = len(self.shorter), len(self.vocabulary)
        require(
            are_offsets(self.first_arc, len(self.words))
            and self.words.shape == self.log_probs.shape == self.targets.shape == (len(self.words),)
            and self.shorter.shape == self.backoffs.shape == (len(self.first_arc) - 1,)
            and are_indices(self.words, size)
            and are_indices(self.targets, states)
            and are_indices(self.shorter, states)
            and are_finite(self.log_probs, self.backoffs)
            and (self.shorter[1:] < np.arange(1, states)).all()
            and np.array_equal(self.words[: self.first_arc[1]], np.arange(size))
            and {BEGIN, END, UNKNOWN} <= set(self.vocabulary),
            "bad language model",
        )

    @cached_property
    def index(self) -> dict[str, int]:
        return {word: i for i, word in enumerate(self.vocabulary)}

    @cached_property
    def folded_index(self) -> dict[str, int]:
        return {fold(word): i for word, i in self.index.items()}

    @property
    def is_grammar(self) -> bool:
        return not self.order

    @property
    def start(self) -> int:
        return int(self.targets[self.index[BEGIN]])

    @cached_property
    def sources(self) -> Ints:
        """The state that each arc leaves."""
        return np.repeat(np.arange(len(self.shorter)), np.diff(self.first_arc))

    def step(self, states: Ints, words: Ints) -> tuple[Floats, Ints]:
        """The log-probability of each word in its state, and the state that follows."""
        from voicefit.language.ngram_kernel import take_steps  # only now, as it imports Numba

        asked = (np.ascontiguousarray(each, np.int64) for each in (states, words))
        backoffs = self.backoffs.astype(np.float32, copy=False)
        paid, arcs = take_steps(self.first_arc, backoffs, self.shorter, self.words, *asked)
        return paid + self.log_probs[arcs], self.targets[arcs].astype(np.int64)


def build_ngram(vocabulary: tuple[str, ...], orders: list[Grams]) -> Ngram:
    """Arcs are sorted by order, history and word, and arc `i` ends in the history numbered `i + 1`."""
    size, keys, ranked = len(vocabulary), np.zeros(0, np.int64), []

    def history_of(words: Ints) -> Ints:
        """Negative where these words are no n-gram."""
        history = np.zeros(len(words), np.int64)
        for column in words.T:
            arcs = _search(keys, history * size + column)
            history = np.where(arcs >= 0, arcs + 1, -1)
        return history

    for n, grams in enumerate(orders):
        history = history_of(grams.words[:, :-1])
        if (history < 0).any():
            # Some pruning tools drop an n-gram and keep its extensions. Put it back, to be scored by backing off.
            lost, lower = np.unique(grams.words[history < 0, :-1], axis=0), orders[n - 1]
            mended = Grams(
                np.concatenate([lower.words, lost]),
                np.append(lower.log_probs, np.full(len(lost), np.nan)),
                np.append(lower.backoffs, np.zeros(len(lost))),
            )
            return build_ngram(vocabulary, [*orders[: n - 1], mended, *orders[n:]])
        new_keys, rank = np.unique(history * size + grams.words[:, -1], return_index=True)
        keys = np.concatenate([keys, new_keys])
        ranked.append(Grams(grams.words[rank], grams.log_probs[rank], grams.backoffs[rank]))

    # Only a history that changes some probability becomes a state, so that more hypotheses merge.
    backoffs = np.concatenate([[0], *(grams.backoffs for grams in ranked[:-1]), np.zeros(len(ranked[-1].words))])
    is_state = backoffs != 0
    is_state[keys // size] = True
    state_of = np.cumsum(is_state) - 1
    longest_suffix = [np.zeros(1, np.int64)]
    for grams in ranked:
        suffix = np.zeros(len(grams.words), np.int64)
        for start in range(grams.words.shape[1] - 1, 0, -1):
            history = history_of(grams.words[:, start:])
            suffix = np.where((history >= 0) & is_state[history], history, suffix)
        longest_suffix.append(suffix)
    shorter = state_of[np.concatenate(longest_suffix)]
    log_probs = np.concatenate([grams.log_probs for grams in ranked]).astype(np.float32)
    model = Ngram(
        order=len(orders),
        vocabulary=vocabulary,
        first_arc=group_offsets(state_of[keys // size], int(is_state.sum())),
        backoffs=backoffs[is_state].astype(np.float32),
        shorter=shorter[is_state].astype(np.int32),
        words=(keys % size).astype(np.int32),
        log_probs=np.nan_to_num(log_probs),
        targets=np.where(is_state, state_of, shorter)[1:].astype(np.int32),
    )
    return _score_restored(model, np.flatnonzero(np.isnan(log_probs)))


def _score_restored(model: Ngram, arcs: Ints) -> Ngram:
    """One restored arc may back off to another, so repeat until the longest have settled."""
    for _ in range(model.order if len(arcs) else 0):
        states, log_probs = model.sources[arcs], model.log_probs.copy()
        log_probs[arcs] = model.backoffs[states] + model.step(model.shorter[states], model.words[arcs])[0]
        model = replace(model, log_probs=log_probs)
    return model


def _search(keys: Ints, wanted: Ints) -> Ints:
    at = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return np.where(keys[at] == wanted, at, -1)
