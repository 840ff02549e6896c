"""An utterance's alignment as runs. Each row is a context, and then how many frames stay in it."""

import numpy as np

from voicefit.acoustic.context import HMM_STATE, PHONE, RIGHT
from voicefit.acoustic.topology import SILENCE, Topology
from voicefit.base.arrays import Flags, Floats, Ints, offsets_of, run_starts
from voicefit.language.pronouncing import SpokenWord
from voicefit.search.state_graph import StateGraph
from voicefit.search.transcript_graph import readings


def even_runs(words: list[SpokenWord], cepstra: Floats, topology: Topology) -> Ints | None:
    """Silence where the recording starts and ends quietly, and equal time for each state between."""
    said = [phone for word in words for phone in next(iter(readings(word, topology)))]
    phones = np.array([SILENCE, *said, SILENCE])
    lengths, frames = topology.lengths[phones], len(cepstra)
    pause, speech = int(lengths[0]), int(lengths[1:-1].sum())
    if frames < speech + 2 * pause:
        return None
    loud: Flags = cepstra[:, 0] >= 0
    first, last = max(pause, int(loud.argmax()) - 5), frames - max(pause, int(loud[::-1].argmax()) - 10)
    if last - first < speech:
        first, last = pause, frames - pause
    cuts = np.interp(np.arange(lengths.sum() + 1), offsets_of([pause, speech, pause]), [0, first, last, frames])
    contexts = np.zeros((lengths.sum(), 5), np.int32)
    contexts[:, PHONE] = np.repeat(phones, lengths)
    contexts[:, HMM_STATE] = np.arange(lengths.sum()) - np.repeat(offsets_of(lengths)[:-1], lengths)
    return np.column_stack([contexts, np.diff(np.rint(cuts)).astype(np.int32)])


def path_runs(table: Ints, graph: StateGraph, nodes: Ints) -> Ints:
    starts = run_starts(nodes)
    runs = table[graph.rows[nodes[starts]]]
    runs[:, HMM_STATE], runs[:, -1] = graph.hmm_states[nodes[starts]], np.diff(starts, append=len(nodes))
    # A node may be shared by several right contexts, so take the one that the path went on to.
    entered = runs[:, HMM_STATE] == 0
    runs[:, RIGHT] = np.append(runs[entered, PHONE], SILENCE)[np.cumsum(entered)]
    return runs
