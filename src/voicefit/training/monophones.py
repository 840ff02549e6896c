"""Flat start: monophones from nothing but transcripts."""

import numpy as np

from voicefit.training.examples import Example, make_batches
from voicefit.training.viterbi import Schedule, Trainer

_SCHEDULE = Schedule(iterations=24, growing=20, realign={*range(2, 10), 11, 13, 15, 18, 21})
_FINAL_SCHEDULE = Schedule(iterations=20, growing=7, realign={8, 14}, share_power=0)
_SUBSET_FRAMES = 200_000
_FINER = 3  # times smaller batches, so that the subset keeps several workers busy
_GAUSSIANS = 1000


def train_monophones(trainer: Trainer, gaussians: int) -> None:
    """Train on the shortest utterances, where an even alignment is least wrong. Then align them all."""
    everything = trainer.batches
    trainer.batches = make_batches(_shortest([e for batch in everything for e in batch.examples]), "short-", _FINER)
    trainer.align_with(None)
    trainer.start_from_alignment(trainer.tree)
    trainer.train(_SCHEDULE, min(gaussians, _GAUSSIANS))
    trainer.batches = everything
    trainer.realign()


def _shortest(examples: list[Example]) -> list[Example]:
    """Only one in a few is taken from a large corpus, whose very shortest would be mostly silence."""
    ranked = sorted(examples, key=lambda example: example.frames)
    totals = np.cumsum([example.frames for example in ranked])
    short = ranked[: int(np.searchsorted(totals, max(_SUBSET_FRAMES, totals[-1] // 8))) + 1]
    return short[:: max(1, int(totals[len(short) - 1]) // _SUBSET_FRAMES)]


def finish_monophones(trainer: Trainer, gaussians: int) -> None:
    """Train monophones as the final model: on all the speech, with as many Gaussians in each state."""
    trainer.start_from_alignment(trainer.tree)
    trainer.train(_FINAL_SCHEDULE, gaussians)
