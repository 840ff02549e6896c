"""Beam decoding: likelihoods in blocks, the search kernel over each, then the best path."""

from dataclasses import dataclass

import numpy as np

from voicefit.acoustic.scorer import Likelihoods
from voicefit.base.arrays import Records, grown
from voicefit.language.ngram import END
from voicefit.model.model import SearchSettings
from voicefit.search.beam_kernel import ANSWER, TOKEN, WORD_END, advance
from voicefit.search.lexicon_graph import PAUSE
from voicefit.search.network import Network

_BLOCK = 256  # frames
_ANSWERS = 1 << 15


@dataclass(frozen=True)
class Decoding:
    """Every word end that the search kept, in order of time. The first stands for the start of the utterance."""

    ends: Records
    best: list[int]  # those on the best path
    score: float
    frames: int


def decode(network: Network, likelihoods: Likelihoods, settings: SearchSettings) -> Decoding:
    room = 1 << max(14, (4 * settings.max_active).bit_length())
    pools, count = np.empty((2, room), TOKEN), 1
    pools[0, 0] = (0, network.start, network.ngram.start, 0, PAUSE, 0)
    ends, ended = np.empty(room, WORD_END), 1
    ends[0] = (0, PAUSE, 0, network.ngram.start, 0)
    table, answers = np.empty(2 * room, np.int32), np.zeros(_ANSWERS, ANSWER)
    for frame in range(0, likelihoods.frames, _BLOCK):
        scores = likelihoods.block(frame, frame + _BLOCK)
        while len(scores):
            ends = grown(ends, ended + count)
            done, count, ended = advance(
                network.nodes,
                network.arcs,
                network.queries,
                network.histories,
                network.next_leaves,
                network.next_log_probs,
                network.next_targets,
                scores,
                frame,
                float(settings.lm_weight),
                float(settings.word_penalty),
                float(settings.beam * settings.lm_weight),
                settings.max_active,
                pools,
                count,
                ends,
                ended,
                table,
                answers,
            )
            frame, scores = frame + done, scores[done:]
    return _finish(network, pools[likelihoods.frames & 1, :count], ends[:ended], likelihoods.frames, settings)


def _finish(network: Network, tokens: Records, ends: Records, frames: int, settings: SearchSettings) -> Decoding:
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
    totals = scores + settings.lm_weight * closing
    at, best = len(ends) + int(totals.argmax()) if len(last) else 0, []
    ends = np.concatenate([ends, last])
    while at:
        best.append(at)
        at = int(ends["previous"][at])
    return Decoding(ends, best[::-1], float(totals.max(initial=-np.inf)), frames)
