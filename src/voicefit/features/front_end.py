"""The front end: an analysis of the samples, then a list of steps."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from voicefit.base.arrays import Flags, Floats
from voicefit.base.errors import UnusableSpeech, require
from voicefit.corpus.audio import Audio
from voicefit.features.framing import Framing
from voicefit.features.lpcc import Lpcc
from voicefit.features.mfcc import Mfcc
from voicefit.features.normalise import Normalise, lean
from voicefit.features.pauses import LONGEST_WHOLE, cut_up, steady_frames
from voicefit.features.steps import Deltas, DropLevel, Project, Splice

Analysis = Mfcc | Lpcc
Step = Normalise | DropLevel | Deltas | Splice | Project

_MEAN_FRAMES = 50_000


@dataclass(frozen=True)
class Recording:
    name: str
    seconds: float
    features: Floats  # (frames, dim), at half precision if it is long
    steady: Flags  # the frames of silence or unchanging noise
    pieces: list[tuple[int, int]]  # they cover it
    mean: tuple[float, ...] = ()  # of its speech's cepstra

    @classmethod
    def plain(cls, features: Floats, mean: tuple[float, ...] = ()) -> "Recording":
        """Features alone, as one piece."""
        return cls("", 0.0, features, np.zeros(len(features), bool), [(0, len(features))], mean)

    @property
    def spoken_pieces(self) -> list[tuple[int, int]]:
        return [(first, stop) for first, stop in self.pieces if not self.steady[first:stop].all()]


@dataclass(frozen=True)
class FrontEnd:
    analysis: Analysis
    steps: tuple[Step, ...]

    @property
    def framing(self) -> Framing:
        return self.analysis.framing

    @property
    def normalisation(self) -> Normalise:
        require(isinstance(self.steps[0], Normalise), "a front end starts by normalising")
        return cast(Normalise, self.steps[0])

    @property
    def blocks(self) -> int:
        """How many equal parts a frame has: cepstra and each order of their deltas, or one once they are mixed."""
        return self.steps[-1].order + 1 if self.steps and isinstance(self.steps[-1], Deltas) else 1

    @property
    def dim(self) -> int:
        return apply_steps(self.steps, self.analysis(np.zeros(self.framing.length, np.float32))).shape[1]

    def __call__(self, audio: Audio) -> Floats:
        """(frames, dim)."""
        return self.listen([audio]).features.astype(np.float32, copy=False)

    def listen(self, blocks: Iterable[Audio]) -> Recording:
        """A long recording is cut at pauses, and each piece is normalised as if it stood alone."""
        last, cepstra = self._analyse(blocks)
        steady = steady_frames(cepstra, self.analysis.decibel)
        sample = cepstra[:: 1 + len(cepstra) // _MEAN_FRAMES]
        mean = (
            tuple(sample[self.normalisation.speech(sample)].mean(axis=0, dtype=np.float64).round(2).tolist())
            if self.steps
            else ()
        )
        if len(cepstra) <= LONGEST_WHOLE:
            return Recording(
                last.name, last.seconds, apply_steps(self.steps, cepstra), steady, [(0, len(cepstra))], mean
            )
        pieces, features = (
            cut_up(cepstra, steady, self.analysis.decibel),
            np.empty((len(cepstra), self.dim), np.float16),
        )
        cepstra[steady, 0] = cepstra[:, 0].min()  # or loud noise would count in the mean
        for first, stop in pieces:
            features[first:stop] = apply_steps(self.steps, cepstra[first:stop])
        return Recording(last.name, last.seconds, features, steady, pieces, mean)

    def leaning(self, recording: Recording, usual: tuple[float, ...]) -> Recording:
        """A word's own mean is mostly its phones, so lean on the speaker's. The later steps are linear."""
        if not (usual and recording.mean) or self.normalisation.variance:
            return recording
        shift = lean(np.array(recording.mean), np.array(usual), int(np.count_nonzero(~recording.steady)))
        return replace(recording, features=recording.features - apply_steps(self.steps[1:], shift[None]))

    def then(self, *steps: Step) -> "FrontEnd":
        return FrontEnd(self.analysis, self.steps + steps)

    def _analyse(self, blocks: Iterable[Audio]) -> tuple[Audio, Floats]:
        """The last block, and the cepstra of all."""
        waiting, parts, extremes = np.zeros(0, np.float32), [], set()
        for block in blocks:
            waiting = np.concatenate([waiting, block.samples])
            extremes |= {waiting.min(), waiting.max()} if len(waiting) else set()
            parts.append(self.analysis(waiting))
            waiting = waiting[len(parts[-1]) * self.framing.shift :]
        if not any(map(len, parts)):
            raise UnusableSpeech(f"{block.name} has {block.seconds:.3f} s of audio, too short to hold speech.")
        if len(extremes) == 1:
            raise UnusableSpeech(f"{block.name} is silent: all its samples are the same.\nCheck the microphone.")
        return block, np.concatenate(parts)


def apply_steps(steps: tuple[Step, ...], frames: Floats) -> Floats:
    for step in steps:
        frames = step(frames)
    return frames


FRONT_END_TYPES = (FrontEnd, Framing, Mfcc, Lpcc, Normalise, DropLevel, Deltas, Splice, Project)
