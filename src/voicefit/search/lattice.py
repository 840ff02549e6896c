"""Word posteriors, from the lattice of word ends that a search kept.

An edge is a word with its start, end and acoustic score. Any edge may follow any other that ends as it starts, and the
n-gram scores the pair afresh, so the lattice holds the many paths that the search merged away.
"""

import math
from dataclasses import dataclass

import numpy as np

from voicefit.base.arrays import Floats, Ints, group_offsets, members, run_starts
from voicefit.base.kernels import kernel
from voicefit.language.ngram import END
from voicefit.search.decoder import Decoding
from voicefit.search.network import Network

_EDGES_A_FRAME = 16
_LONGEST_WORD = 500  # frames


@dataclass(frozen=True)
class Lattice:
    """Edges in order of their ends. The first stands for the start of the utterance."""

    words: Ints  # the n-gram's numbers, or -1 for a pause
    starts: Ints
    stops: Ints
    posteriors: Floats

    def confidence(self, word: int, start: int, stop: int) -> float:
        """The posterior that `word` is being said, at the frame of this stretch where that is highest."""
        near = np.arange(*np.searchsorted(self.stops, np.array([start + 1, stop + _LONGEST_WORD], self.stops.dtype)))
        same = near[(self.words[near] == word) & (self.starts[near] < stop)]
        frames = np.arange(start, stop)[:, None]
        covered = (self.starts[same] <= frames) & (frames < self.stops[same])
        return min(1.0, float((covered @ self.posteriors[same]).max()))


def build_lattice(network: Network, decoding: Decoding) -> Lattice:
    edges = decoding.ends[_select(decoding)]
    before = decoding.ends[edges["previous"]]
    words = np.where(edges["leaf"] >= 0, network.lm_words[np.maximum(edges["leaf"], 0)], -1)
    starts, stops, histories = before["frame"], edges["frame"].copy(), edges["history"]

    def language(after: Ints, said: Ints) -> Floats:
        log_probs = np.zeros(len(said))
        log_probs[said >= 0] = network.ngram.step(after[said >= 0], said[said >= 0])[0]
        return log_probs

    own = (edges["score"] - before["score"]) / network.settings.lm_weight - language(before["history"], words)
    later, earlier = members(group_offsets(stops, decoding.frames + 1), starts)
    # A pause passes its history on, so it follows only a word that left that history.
    joined = (later > 0) & ((words[later] >= 0) | (histories[earlier] == histories[later]))
    later, earlier = later[joined], earlier[joined]
    scores = own[later] + language(histories[earlier], words[later])

    forward, backward = np.full(len(edges), -np.inf), np.full(len(edges), -np.inf)
    closing = stops == decoding.frames
    forward[0] = 0
    backward[closing] = language(histories[closing], np.full(closing.sum(), network.ngram.index[END]))
    _propagate(forward, earlier, later, scores)
    _propagate(backward, later[::-1].copy(), earlier[::-1].copy(), scores[::-1].copy())
    return Lattice(words, starts, stops, np.exp(forward + backward - backward[0]))


def _select(decoding: Decoding) -> Ints:
    """The best path, and the best few distinct edges to end at each frame."""
    ends = decoding.ends
    starts = ends["frame"][ends["previous"]]
    priority = ends["score"].copy()
    priority[decoding.best] = np.inf
    # Most word ends lead nowhere.
    is_start = np.bincount(np.append(starts, decoding.frames)) > 0
    kept = np.flatnonzero(is_start[ends["frame"]])
    kept = kept[np.lexsort((-priority[kept], ends["frame"][kept]))]
    identity = [ends["frame"][kept], starts[kept], ends["leaf"][kept], ends["history"][kept] * (ends["leaf"][kept] < 0)]
    order = np.lexsort(identity)
    kept = kept[np.sort(order[run_starts(*(column[order] for column in identity))])]
    frames = ends["frame"][kept]
    return kept[np.arange(len(kept)) - np.searchsorted(frames, frames) < _EDGES_A_FRAME]


@kernel
def _propagate(totals: Floats, sources: Ints, targets: Ints, scores: Floats) -> None:
    for i in range(len(scores)):
        old, new = totals[targets[i]], totals[sources[i]] + scores[i]
        if new > -np.inf:
            totals[targets[i]] = max(old, new) + math.log1p(math.exp(-abs(old - new)))
