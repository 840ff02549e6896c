"""Flat start: monophones from nothing but transcripts."""

import numpy as np

from voicefit.acoustic.context import HMM_STATE, PHONE, monophone_tree
from voicefit.acoustic.topology import SILENCE, Topology
from voicefit.base.arrays import Flags, Ints, offsets_of
from voicefit.base.workers import Workers
from voicefit.features.front_end import Step
from voicefit.search.transcript_graph import readings
from voicefit.training.chunks import make_chunks
from voicefit.training.examples import Example
from voicefit.training.mixtures import single_gaussians
from voicefit.training.viterbi import Schedule, Trainer

_SCHEDULE = Schedule(iterations=24, growing=20, realign={*range(2, 10), 11, 13, 15, 18, 21})
_FINAL_SCHEDULE = Schedule(iterations=20, growing=7, realign={8, 14}, share_power=0)
_SUBSET_FRAMES = 200_000
_GAUSSIANS = 1000


def train_monophones(
    examples: list[Example], topology: Topology, steps: tuple[Step, ...], gaussians: int, workers: Workers
) -> Trainer:
    """Train on the shortest utterances, where an even alignment is least wrong."""
    chunks, tree = make_chunks(_shortest(examples), topology), monophone_tree(topology)
    for chunk in chunks:
        chunk.make_features(steps)
        chunk.set_alignment([_even_alignment(example, topology) for example in chunk.examples], tree)
    trainer = Trainer(chunks, workers, topology, tree, single_gaussians(np.ones((1, 3))))
    trainer.start_from_alignment(tree)
    trainer.train(_SCHEDULE, min(gaussians, _GAUSSIANS))
    return trainer


def _shortest(examples: list[Example]) -> list[Example]:
    """Only one in a few is taken from a large corpus, whose very shortest would be mostly silence."""
    ranked = sorted(examples, key=lambda example: len(example.cepstra))
    totals = np.cumsum([len(example.cepstra) for example in ranked])
    short = ranked[: int(np.searchsorted(totals, max(_SUBSET_FRAMES, totals[-1] // 8))) + 1]
    return short[:: max(1, int(totals[len(short) - 1]) // _SUBSET_FRAMES)]


def _even_alignment(example: Example, topology: Topology) -> tuple[Ints, Ints] | None:
    """Silence where the recording starts and ends quietly, and equal time for each state between."""
    said = [phone for word in example.words for phone in next(iter(readings(word, topology)))]
    phones = np.array([SILENCE, *said, SILENCE])
    lengths, frames = topology.lengths[phones], len(example.cepstra)
    pause, speech = int(lengths[0]), int(lengths[1:-1].sum())
    if frames < speech + 2 * pause:
        return None
    loud: Flags = example.cepstra[:, 0] >= 0
    first, last = max(pause, int(loud.argmax()) - 5), frames - max(pause, int(loud[::-1].argmax()) - 10)
    if last - first < speech:
        first, last = pause, frames - pause
    cuts = np.interp(np.arange(lengths.sum() + 1), offsets_of([pause, speech, pause]), [0, first, last, frames])
    contexts = np.zeros((lengths.sum(), 5), np.int32)
    contexts[:, PHONE] = np.repeat(phones, lengths)
    contexts[:, HMM_STATE] = np.arange(lengths.sum()) - np.repeat(offsets_of(lengths)[:-1], lengths)
    return contexts, np.diff(np.rint(cuts)).astype(np.int64)


def finish_monophones(trainer: Trainer, gaussians: int) -> None:
    """Train monophones as the final model: on all the speech, with as many Gaussians in each state."""
    trainer.start_from_alignment(trainer.tree)
    trainer.train(_FINAL_SCHEDULE, gaussians)
