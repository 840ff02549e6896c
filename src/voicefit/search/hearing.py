"""A recording under one scorer, with what the searches know besides the model: steady noise, and phones' ranks."""

from dataclasses import dataclass

import numpy as np

from voicefit.acoustic.scorer import Likelihoods, Preparing, Scorer, Wrapped
from voicefit.acoustic.topology import NOISE, SILENCE
from voicefit.base.arrays import Flags, Floats, Ints, run_starts
from voicefit.base.kernels import kernel
from voicefit.features.front_end import Recording
from voicefit.model.model import Model

STRIDE = 3  # frames; a rough hearing scores one in so many
_BLOCK = 288
_HUSH = 8.0  # nats a frame against anything but silence, in steady noise
_FILLED_PAUSE = 0.4  # nats a frame under silence, so that one stretch of filler runs on through pauses
_FILLER_RANK = 8  # the phone in this place fits worse than the right words do, and better than wrong ones


class Hearing:
    """If `skim` is given, it scores the frames of which only the ranks are wanted."""

    def __init__(self, model: Model, scorer: Scorer, recording: Recording, skim: Preparing | None = None) -> None:
        self.model, self.scorer, self.recording, self._skim = model, scorer, recording, skim
        self.phones, self.frames = model.context.phones_of_states(), len(recording.features)
        steps = -(-self.frames // STRIDE)
        self._ranks, self._ranked = np.zeros((steps, len(model.topology.phones)), np.uint8), np.zeros(steps, bool)
        self._fillers = np.full(steps, np.nan, np.float32)

    def exact(self, frames: Ints, hushed: bool) -> Likelihoods:
        """If `hushed`, steady noise is silence."""
        plain = self._prepare(frames)
        return _Amended(plain, self.phones, self.recording.steady[frames]) if hushed else plain

    def with_filler(self, frames: Ints, worst: float) -> Likelihoods:
        """The noise phone fits any sound fairly well, and no state fits more than `worst` under that."""
        self._survey_all(frames[np.isnan(self._fillers[frames // STRIDE])], None)
        filler = self._fillers[frames // STRIDE]
        return _Amended(self._prepare(frames), self.phones, self.recording.steady[frames], filler, worst)

    def rough(self, first: int, stop: int) -> Likelihoods:
        """Each scored frame stands for its neighbours too."""
        held = _Held(self._survey(np.arange(first // STRIDE, (stop - 1) // STRIDE + 1)), first % STRIDE, stop - first)
        return _Amended(held, self.phones, self.recording.steady[first:stop])

    def ranks(self, frames: Ints, phones: Ints) -> Ints:
        """How many phones fit better than each of these, at the scored frame that stands for its own."""
        ranks, asked = np.zeros(len(frames), np.int32), ~self.recording.steady[frames] | (phones != SILENCE)
        self._survey_all(frames[asked & ~self._ranked[frames // STRIDE]], self._skim)
        ranks[asked] = self._ranks[frames[asked] // STRIDE, self.model.context.family_of(phones[asked])]
        return ranks

    def stop_skimming(self) -> None:
        """Forget the ranks that were skimmed."""
        self._skim, self._ranked = None, ~np.isnan(self._fillers)

    def _survey_all(self, frames: Ints, skim: Preparing | None) -> None:
        steps = frames[run_starts(frames // STRIDE)] // STRIDE
        for first in range(0, len(steps), _BLOCK):
            self._survey(steps[first : first + _BLOCK], skim)

    def _survey(self, steps: Ints, skim: Preparing | None = None) -> Floats:
        likelihoods = self._prepare(np.minimum(steps * STRIDE + STRIDE // 2, self.frames - 1), skim)
        blocks = [likelihoods.block(first, first + _BLOCK) for first in range(0, len(steps), _BLOCK)]
        scores = np.concatenate(blocks) if blocks[1:] else blocks[0]
        bests = np.full((len(steps), self._ranks.shape[1]), -np.inf, np.float32)
        _raise_to_best(scores, self.phones, bests)
        order = np.argsort(-bests, axis=1)
        self._ranks[steps[:, None], order], self._ranked[steps] = np.minimum(np.arange(order.shape[1]), 255), True
        if not skim:  # a filler competes with exact scores, and skimming would put it too low
            middling = bests[np.arange(len(steps)), order[:, min(_FILLER_RANK, order.shape[1] // 2)]]
            self._fillers[steps] = np.maximum(middling, bests[:, SILENCE] - _FILLED_PAUSE)
        return scores

    def _prepare(self, frames: Ints, skim: Preparing | None = None) -> Likelihoods:
        return (skim or self.scorer.prepare)(self.recording.features[frames].astype(np.float32, copy=False))


@kernel
def _raise_to_best(scores: Floats, phones: Ints, bests: Floats) -> None:
    for t in range(len(scores)):
        for s in range(len(phones)):
            bests[t, np.uint32(phones[s])] = max(bests[t, np.uint32(phones[s])], scores[t, s])


@dataclass(frozen=True)
class _Held:
    scores: Floats
    offset: int
    frames: int

    @property
    def states(self) -> int:
        return self.scores.shape[1]

    def block(self, start: int, stop: int, states: Ints | None = None) -> Floats:
        scores = self.scores[(np.arange(start, min(stop, self.frames)) + self.offset) // STRIDE]
        return scores if states is None else scores.take(states, axis=1)


@dataclass(frozen=True)
class _Amended(Wrapped):
    phones: Ints  # of each state
    steady: Flags
    filler: Floats | None = None  # of each frame
    worst: float = np.inf

    def block(self, start: int, stop: int, states: Ints | None = None) -> Floats:
        scores, phones = self.plain.block(start, stop, states), self.phones if states is None else self.phones[states]
        if self.filler is not None:
            np.maximum(scores, self.filler[start:stop, None] - np.float32(self.worst), out=scores)
            scores[:, phones == NOISE] = self.filler[start:stop, None]
        if (steady := self.steady[start:stop]).any():
            scores[steady] = np.where(phones == SILENCE, 0, np.where(phones == NOISE, -_FILLED_PAUSE, -_HUSH))
        return scores
