"""The front end: an analysis of the samples, then a list of steps."""

from dataclasses import dataclass

import numpy as np

from voicefit.base.arrays import Floats
from voicefit.base.errors import VoicefitError
from voicefit.corpus.audio import Audio
from voicefit.features.framing import Framing
from voicefit.features.lpcc import Lpcc
from voicefit.features.mfcc import Mfcc
from voicefit.features.normalise import Normalise
from voicefit.features.steps import Deltas, DropLevel, Project, Splice

Analysis = Mfcc | Lpcc
Step = Normalise | DropLevel | Deltas | Splice | Project


@dataclass(frozen=True)
class FrontEnd:
    analysis: Analysis
    steps: tuple[Step, ...]

    @property
    def framing(self) -> Framing:
        return self.analysis.framing

    @property
    def blocks(self) -> int:
        """How many equal parts a frame has: cepstra and each order of their deltas, or one once they are mixed."""
        return self.steps[-1].order + 1 if self.steps and isinstance(self.steps[-1], Deltas) else 1

    @property
    def dim(self) -> int:
        return self._run(np.zeros(self.framing.length, np.float32)).shape[1]

    def __call__(self, audio: Audio) -> Floats:
        """(frames, dim)."""
        if len(audio.samples) < self.framing.length:
            raise VoicefitError(f"{audio.name} has {audio.seconds:.3f} s of audio, too short to hold speech.")
        if audio.samples.min() == audio.samples.max():
            raise VoicefitError(f"{audio.name} is silent: all its samples are the same.\nCheck the microphone.")
        return self._run(audio.samples)

    def then(self, *steps: Step) -> "FrontEnd":
        return FrontEnd(self.analysis, self.steps + steps)

    def _run(self, samples: Floats) -> Floats:
        return apply_steps(self.steps, self.analysis(samples))


def apply_steps(steps: tuple[Step, ...], frames: Floats) -> Floats:
    for step in steps:
        frames = step(frames)
    return frames


FRONT_END_TYPES = (FrontEnd, Framing, Mfcc, Lpcc, Normalise, DropLevel, Deltas, Splice, Project)
