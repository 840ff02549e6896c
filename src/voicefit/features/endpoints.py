"""Finding utterances in live audio, by their level over the noise. All work is in fixed steps, whatever the pieces."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from voicefit.base.arrays import Floats
from voicefit.base.errors import UsageError
from voicefit.features.front_end import Analysis

STEP = 5  # frames
DEFAULT_PAUSE = 1.0  # seconds
_MARGIN = 6  # steps kept on each side of the speech
_LONGEST = 600  # steps; then an utterance ends with its next quiet step, or at twice this
_FLOOR_STEPS = 50  # the noise is the quietest step of so many
_OVER_FLOOR_DB, _UNDER_PEAK_DB = 12.0, 28.0
_FEWEST_LOUD = 2  # steps; one alone is a click


@dataclass
class Stretch:
    """An utterance as far as it has come. The lists have an item for each step."""

    first: int  # its first frame's place in the stream
    cepstra: list[Floats] = field(default_factory=list)
    samples: list[Floats] = field(default_factory=list)
    peak: float = -math.inf
    loud: int = 0  # steps of speech
    spoken: int = 0  # steps up to the last of them
    ended: bool = False

    @property
    def steps(self) -> int:
        """Those that are sure to belong to it."""
        return min(len(self.cepstra), self.spoken + _MARGIN)


class Endpointer:
    def __init__(self, analysis: Analysis, pause: float = DEFAULT_PAUSE) -> None:
        if not 0.1 <= pause <= 10:
            raise UsageError(f"pause is {pause}; it must be from 0.1 to 10 seconds.")
        self._analysis, self._pause = analysis, round(pause / analysis.framing.seconds(STEP))
        self._waiting, self.frames = np.zeros(0, np.float32), 0
        self._analyse = analysis.analyser()
        self._levels: deque[float] = deque(maxlen=_FLOOR_STEPS)
        self._before: deque[tuple[Floats, Floats]] = deque()
        self.stretch: Stretch | None = None

    def feed(self, samples: Floats) -> Iterator[Stretch]:
        """The utterance in progress, after each step that it takes. Its last step has it `ended`."""
        framing, self._waiting = self._analysis.framing, np.concatenate([self._waiting, samples])
        size = STEP * framing.shift
        while len(self._waiting) >= size + framing.length - framing.shift:
            cepstra, own = self._analyse(self._waiting[: size + framing.length - framing.shift]), self._waiting[:size]
            self._waiting, self.frames = self._waiting[size:], self.frames + STEP
            if stretch := self._step(cepstra, own.copy()):
                yield stretch

    def finish(self) -> Stretch | None:
        """End the utterance in progress."""
        stretch, self.stretch = self.stretch, None
        if stretch:
            stretch.ended = True
        return stretch if stretch and stretch.loud >= _FEWEST_LOUD else None

    def _step(self, cepstra: Floats, samples: Floats) -> Stretch | None:
        level = float(cepstra[:, 0].mean()) / self._analysis.decibel
        self._levels.append(level)
        self._before.append((cepstra, samples))
        # Audio may start in mid-speech, before any quiet has shown how loud that is.
        is_opening = len(self._before) == len(self._levels) < _FLOOR_STEPS
        while len(self._before) > _MARGIN + 1 and not is_opening:
            self._before.popleft()
        is_loud = level > min(self._levels) + _OVER_FLOOR_DB
        if not (stretch := self.stretch):
            if not is_loud:
                return None
            early = [each > min(self._levels) + _OVER_FLOOR_DB for each in self._levels][-len(self._before) :]
            for _ in range(early.index(True) - _MARGIN):
                self._before.popleft()
            stretch = self.stretch = Stretch(self.frames - STEP * len(self._before))
        while self._before:
            stretch.cepstra.append(self._before[0][0])
            stretch.samples.append(self._before.popleft()[1])
        stretch.peak = max(stretch.peak, level)
        if is_loud and level > stretch.peak - _UNDER_PEAK_DB:
            stretch.loud, stretch.spoken = stretch.loud + 1, len(stretch.cepstra)
        quiet, length = len(stretch.cepstra) - stretch.spoken, len(stretch.cepstra)
        if quiet < (self._pause if length < _LONGEST else 1) and length < 2 * _LONGEST:
            return stretch if stretch.loud >= _FEWEST_LOUD else None
        self._before.extend(list(zip(stretch.cepstra, stretch.samples, strict=True))[stretch.steps :])
        return self.finish()
