"""Beam decoding: likelihoods in blocks, the search kernel over each, then the best path."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from voicefit.acoustic.scorer import Likelihoods
from voicefit.base.arrays import Floats, Records, grown
from voicefit.language.ngram import END
from voicefit.search.beam_kernel import ANSWER, TOKEN, WORD_END, advance
from voicefit.search.lexicon_graph import PAUSE
from voicefit.search.network import Network

_BLOCK = 256  # frames
_HORIZON = 20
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
    settings = network.settings
    room = 1 << max(14, (4 * settings.max_active).bit_length())
    pools, count = np.empty((2, room), TOKEN), 1
    pools[0, 0] = (0, network.start, network.ngram.start, 0, 0, PAUSE, 0)
    ends, ended = np.empty(room, WORD_END), 1
    ends[0] = (0, PAUSE, 0, network.ngram.start, 0)
    table, answers = np.empty(2 * room, np.int32), np.zeros(_ANSWERS, ANSWER)
    for frame, scores, foresight in _blocks(network, likelihoods):
        while len(scores):
            ends = grown(ends, ended + count)
            done, count, ended = advance(
                network.nodes,
                network.arcs,
                network.queries,
                network.histories,
                network.next_leaves,
                network.next_scores,
                network.next_targets,
                scores,
                foresight,
                frame,
                float(settings.beam * settings.lm_weight),
                settings.max_active,
                pools,
                count,
                ends,
                ended,
                table,
                answers,
            )
            frame, scores, foresight = frame + done, scores[done:], foresight[done:]
    return _finish(network, pools[likelihoods.frames & 1, :count], ends[:ended], likelihoods.frames)


def _blocks(network: Network, likelihoods: Likelihoods) -> Iterator[tuple[int, Floats, Floats]]:
    """(first frame, scores, foresight). The last frames of a block wait for the next, to see far enough ahead."""
    waiting = np.zeros((0, likelihoods.states), np.float32)
    for start in range(0, likelihoods.frames, _BLOCK):
        scores = np.concatenate([waiting, likelihoods.block(start, start + _BLOCK)])
        ready = len(scores) - (_HORIZON if start + _BLOCK < likelihoods.frames else 0)
        foresight = network.phone_loop.foresee(scores, network.settings.lm_weight)
        yield start - len(waiting), scores[:ready], foresight[:ready]
        waiting = scores[ready:]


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
    at, best = len(ends) + int(totals.argmax()) if len(last) else 0, []
    ends = np.concatenate([ends, last])
    while at:
        best.append(at)
        at = int(ends["previous"][at])
    return Decoding(ends, best[::-1], float(totals.max(initial=-np.inf)), frames)
