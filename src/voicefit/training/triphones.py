"""Tied triphones on cepstra and their deltas."""

from voicefit.training.tying import retie
from voicefit.training.viterbi import Schedule, Trainer

_SCHEDULE = Schedule(iterations=6, growing=3, realign=())
_FINAL_SCHEDULE = Schedule(iterations=22, growing=14, realign={12})


def train_triphones(trainer: Trainer, states: int, gaussians: int) -> None:
    """This model only aligns the speech for the next, so it stays small."""
    retie(trainer, states)
    trainer.train(_SCHEDULE, max(states, gaussians // 2))


def finish_triphones(trainer: Trainer, states: int, gaussians: int) -> None:
    retie(trainer, states)
    trainer.train(_FINAL_SCHEDULE, gaussians)
