"""The front end: an analysis of the samples, then a list of steps."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import get_args

import numpy as np

from voicefit.base.arrays import Flags, Floats
from voicefit.base.errors import UnusableSpeech, require
from voicefit.corpus.audio import Audio
from voicefit.features.framing import Framing
from voicefit.features.hertz_mfcc import HertzMfcc
from voicefit.features.lpcc import Lpcc
from voicefit.features.mfcc import Mfcc
from voicefit.features.neural.encoder import Encoder
from voicefit.features.normalise import Normalise, lean
from voicefit.features.pauses import LONGEST_WHOLE, cut_up, steady_frames
from voicefit.features.restoring import Restorer, is_coarse, is_narrow
from voicefit.features.steps import Deltas, Differences, DropLevel, Perceptron, Project, Splice

Analysis = Mfcc | HertzMfcc | Lpcc
Step = Normalise | DropLevel | Deltas | Differences | Splice | Project

_MEAN_FRAMES = 50_000
_STRETCH_FRAMES = 2048


@dataclass(frozen=True)
class Recording:
    name: str
    seconds: float
    features: Floats  # (frames, dim), at half precision if it is long
    find_steady: Callable[[], Flags]
    pieces: list[tuple[int, int]]  # they cover it
    mean: tuple[float, ...] = ()  # of its speech's cepstra
    narrow: bool = False  # whether most of it has only a telephone's band

    @classmethod
    def plain(cls, features: Floats, mean: tuple[float, ...] = ()) -> Recording:
        """Features alone, as one piece."""
        return cls("", 0.0, features, np.zeros(len(features), bool).copy, [(0, len(features))], mean)

    @cached_property
    def steady(self) -> Flags:
        """The frames of silence or unchanging noise. Not every search needs them."""
        return self.find_steady()

    @property
    def spoken_pieces(self) -> list[tuple[int, int]]:
        return [(first, stop) for first, stop in self.pieces if not self.steady[first:stop].all()]


@dataclass(frozen=True)
class FrontEnd:
    analysis: Analysis
    steps: tuple[Step, ...]
    encoder: Encoder | None = None  # if so, the steps work on its outputs, and the analysis only finds pauses
    widening: Restorer | None = None  # for a telephone's band
    smoothing: Restorer | None = None  # for 8-bit samples

    def __post_init__(self) -> None:
        require(
            not (self.encoder or self.widening or self.smoothing) or isinstance(self.analysis, Mfcc), "bad front end"
        )
        require(len(set(map(type, self.steps))) == len(self.steps) and all(map(callable, self.steps)), "bad steps")

    @property
    def framing(self) -> Framing:
        return self.analysis.framing

    @property
    def normalisation(self) -> Normalise | None:
        return self.steps[0] if self.steps and isinstance(self.steps[0], Normalise) else None

    @property
    def blocks(self) -> int:
        """How many equal parts a frame has: cepstra and each order of their deltas, or one once they are mixed."""
        return self.steps[-1].order + 1 if self.steps and isinstance(self.steps[-1], Deltas | Differences) else 1

    @property
    def dim(self) -> int:
        return apply_steps(self.steps, np.zeros((1, (self.encoder or self.analysis).size), np.float32)).shape[1]

    @property
    def identity(self) -> FrontEnd:
        """What a profile depends on."""
        return replace(
            self, widening=None, smoothing=None, encoder=self.encoder and replace(self.encoder, name="", cached=False)
        )

    def __call__(self, audio: Audio) -> Floats:
        """(frames, dim)."""
        is_whole = len(audio.samples) <= LONGEST_WHOLE * self.framing.shift
        if is_whole and not (self.encoder or self.widening or self.smoothing):  # nothing then needs to be judged
            return apply_steps(self.steps, self._analyse([audio], judged=False)[1])
        return self.listen([audio]).features.astype(np.float32, copy=False)

    def listen(self, blocks: Iterable[Audio]) -> Recording:
        """A long recording is cut at pauses, and each piece is normalised as if it stood alone."""
        kept: list[Floats] = []
        last, cepstra, narrow = self._analyse(blocks, kept if self.encoder else None)
        find_steady, mean = partial(steady_frames, cepstra, self.analysis.decibel), ()
        samples, whole = np.concatenate(kept or [np.zeros(0)]), [(0, len(cepstra))]
        kept.clear()
        if normalise := self.normalisation:
            is_speech = normalise.speech(sample := cepstra[:: 1 + len(cepstra) // _MEAN_FRAMES])
            mean = tuple(sample[is_speech].mean(axis=0, dtype=np.float64).round(2).tolist())
            if len(cepstra) <= LONGEST_WHOLE and not self.encoder:  # the usual case, with nothing found twice
                features = apply_steps(self.steps[1:], normalise(cepstra, is_speech))
                return Recording(last.name, last.seconds, features, find_steady, whole, mean, narrow)
        steady = find_steady()

        def features_of(first: int, stop: int) -> Floats:
            if self.encoder:
                return apply_steps(self.steps, self.encoder(samples[first * self.framing.shift :], steady[first:stop]))
            return apply_steps(self.steps, cepstra[first:stop])

        if len(cepstra) <= LONGEST_WHOLE:
            return Recording(last.name, last.seconds, features_of(*whole[0]), steady.copy, whole, mean, narrow)
        pieces = cut_up(cepstra, steady, self.analysis.decibel)
        features = np.empty((len(cepstra), self.dim), np.float16)
        cepstra[steady, 0] = cepstra[:, 0].min()  # or loud noise would count in the mean
        for first, stop in pieces:
            features[first:stop] = features_of(first, stop)
        return Recording(last.name, last.seconds, features, steady.copy, pieces, mean, narrow)

    def restored(self, samples: Floats, cepstra: Floats) -> tuple[Floats, bool]:
        """`cepstra`, or for harmed speech what they would have been; and whether it has only a telephone's band."""
        narrow = len(cepstra) > 0 and is_narrow(samples, self.framing.rate)
        restorer = self.widening if narrow else self.smoothing if len(cepstra) and is_coarse(samples) else None
        return restorer(samples) if restorer else cepstra, narrow

    def leaning(self, recording: Recording, usual: tuple[float, ...]) -> Recording:
        """A word's own mean is mostly its phones, so lean on the speaker's. The later steps are affine."""
        if not (usual and recording.mean and self.normalisation) or self.normalisation.variance:
            return recording
        shift = lean(np.array(recording.mean), np.array(usual), int(np.count_nonzero(~recording.steady)))
        moved, unmoved = (apply_steps(self.steps[1:], each[None]) for each in (shift, 0 * shift))
        return replace(recording, features=recording.features - (moved - unmoved))

    def then(self, *steps: Step) -> FrontEnd:
        return replace(self, steps=self.steps + steps)

    def _analyse(
        self, blocks: Iterable[Audio], kept: list[Floats] | None = None, judged: bool = True
    ) -> tuple[Audio, Floats, bool]:
        """The last block, all the cepstra, and whether they are narrow. No stretch is too short to judge its band."""
        framing, analyse, parts, extremes = self.framing, self.analysis.analyser(), [], set()
        waiting, lead = None, framing.centred * (framing.length - framing.shift) // 2
        restored = self.restored if judged else lambda samples, cepstra: (cepstra, False)
        size = _STRETCH_FRAMES * framing.shift
        for block in blocks:
            waiting = np.concatenate([block.samples[:lead][::-1] if waiting is None else waiting, block.samples])
            extremes |= {block.samples.min(), block.samples.max()} if len(block.samples) else set()
            if kept is not None:
                kept.append(block.samples)
            while len(waiting) > 2 * size:
                stretch, waiting = waiting[: size + framing.length - framing.shift], waiting[size:]
                parts.append(restored(stretch, analyse(stretch)))
        assert waiting is not None
        if framing.centred:
            waiting = np.append(waiting, waiting[::-1][: framing.length // 2])
        parts.append(restored(waiting, analyse(waiting)))
        cepstra, narrow = zip(*parts, strict=True)
        if not any(map(len, cepstra)):
            raise UnusableSpeech(f"{block.name} has {block.seconds:.3f} s of audio, too short to hold speech.")
        if len(extremes) == 1:
            raise UnusableSpeech(f"{block.name} is silent: all its samples are the same.\nCheck the microphone.")
        return block, np.concatenate(cepstra), 2 * sum(narrow) > len(narrow)


def apply_steps(steps: tuple[Step, ...], frames: Floats) -> Floats:
    for step in steps:
        frames = step(frames)
    return frames


FRONT_END_TYPES = (FrontEnd, Framing, Encoder, Restorer, Perceptron, *get_args(Analysis), *get_args(Step))
