"""Beam decoding: likelihoods in blocks, the search kernel over each, then the best path."""

from dataclasses import dataclass

import numpy as np

from voicefit.acoustic.scorer import Likelihoods
from voicefit.base.arrays import Floats, Records, grown
from voicefit.language.ngram import BARRED, END
from voicefit.search.beam_kernel import ANSWER, TOKEN, WORD_END, advance
from voicefit.search.lexicon_graph import PAUSE
from voicefit.search.network import Network

_BLOCK = 288  # frames
_HORIZON = 20
_GRAMMAR_BEAM = 2.5  # times as wide: there are few paths, and no other way on if the right one is lost
_ENDING_BEAM = 0.65  # times as wide
_ANSWERS = 1 << 16


@dataclass(frozen=True)
class Decoding:
    """Every word end that the search kept, in order of time. The first stands for the start of the utterance."""

    ends: Records
    best: list[int]  # those on the best path
    score: float
    frames: int

    def words(self) -> Records:
        """The ends of the best path's words, pauses left out."""
        best = self.ends[self.best]
        return best[best["leaf"] >= 0]


def decode(network: Network, likelihoods: Likelihoods) -> Decoding:
    search = Search(network)
    for start in range(0, likelihoods.frames, _BLOCK):
        search.push(likelihoods.block(start, start + _BLOCK), is_last=start + _BLOCK >= likelihoods.frames)
    return search.finish()


class Search:
    """One utterance's search, fed scores as they come."""

    def __init__(self, network: Network) -> None:
        self.network, room = network, 1 << max(14, (4 * network.settings.max_active).bit_length())
        self._pools, self._count, self._frame = np.empty((2, room), TOKEN), 1, 0
        self._pools[0, 0] = (0, network.start, network.ngram.start, 0, 0, PAUSE, 0)
        self._ends, self._ended = np.empty(room, WORD_END), 1
        self._ends[0] = (0, PAUSE, 0, network.ngram.start, 0)
        self._table, self._answers = np.empty(2 * room, np.int32), np.zeros(_ANSWERS, ANSWER)
        self._waiting = np.zeros((0, len(network.phone_loop.places)), np.float32)

    def push(self, scores: Floats, is_last: bool = False) -> None:
        """The last frames wait for the next, to see far enough ahead."""
        network, settings, scores = self.network, self.network.settings, np.concatenate([self._waiting, scores])
        ready = len(scores) if is_last else max(0, len(scores) - _HORIZON)
        foresight = network.phone_loop.foresee(scores, settings.lm_weight)
        scores, self._waiting = scores[:ready], scores[ready:]
        beam = float(settings.beam * settings.lm_weight * (_GRAMMAR_BEAM if network.ngram.is_grammar else 1))
        while len(scores):
            self._ends = grown(self._ends, self._ended + self._count)
            done, self._count, self._ended = advance(
                network.nodes,
                network.arcs,
                network.queries,
                network.histories,
                network.next_leaves,
                network.next_scores,
                network.next_targets,
                scores,
                foresight,
                self._frame,
                beam,
                np.inf if network.ngram.is_grammar else _ENDING_BEAM * beam,
                settings.max_active,
                network.toll,
                self._pools,
                self._count,
                self._ends,
                self._ended,
                self._table,
                self._answers,
            )
            self._frame, scores, foresight = self._frame + done, scores[done:], foresight[done:]

    def so_far(self) -> Decoding:
        """The words that the best token has finished."""
        tokens = self._pools[self._frame & 1, : self._count]
        last = int(tokens["last_end"][tokens["score"].argmax()]) if len(tokens) else 0
        return Decoding(self._ends[: self._ended], _trace(self._ends, last), 0.0, self._frame)

    def finish(self) -> Decoding:
        self.push(self._waiting[:0], is_last=True)
        return _finish(
            self.network, self._pools[self._frame & 1, : self._count], self._ends[: self._ended], self._frame
        )


def _trace(ends: Records, at: int) -> list[int]:
    path = []
    while at:
        path.append(at)
        at = int(ends["previous"][at])
    return path[::-1]


def _finish(network: Network, tokens: Records, ends: Records, frames: int) -> Decoding:
    scores = tokens["score"] + network.finals[tokens["node"]]
    if not np.isfinite(scores).any():
        # The audio stops inside a word. Keep that word if it is known by now, and otherwise take it for a pause.
        scores = tokens["score"]
    tokens, scores = tokens[np.isfinite(scores)], scores[np.isfinite(scores)]
    last = np.empty(len(tokens), WORD_END)
    last["score"], last["frame"], last["previous"] = scores, frames, tokens["last_end"]
    last["leaf"] = np.where(tokens["leaf"] >= 0, tokens["leaf"], PAUSE)
    last["history"] = np.where(tokens["leaf"] >= 0, tokens["history"], ends["history"][tokens["last_end"]])
    closing, _ = network.ngram.step(last["history"], np.full(len(last), network.ngram.index[END]))
    totals = scores + network.settings.lm_weight * closing
    is_found = len(last) and closing[totals.argmax()] > BARRED  # or it stops short of a grammar's phrase
    at, ends = len(ends) + int(totals.argmax()) if is_found else 0, np.concatenate([ends, last])
    return Decoding(ends, _trace(ends, at), float(totals.max(initial=-np.inf)), frames)
