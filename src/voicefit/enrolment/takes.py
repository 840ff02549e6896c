"""The utterances of an enrolment, each with its alignment."""

from dataclasses import dataclass, replace

import numpy as np

from voicefit.base.arrays import Flags, Floats, Ints
from voicefit.base.errors import VoicefitError
from voicefit.model.changes import Adapted
from voicefit.model.scoring import scorer_for
from voicefit.model.speech import Speech
from voicefit.search.aligner import Path
from voicefit.search.forced import TranscribedSpeech
from voicefit.search.network import Network
from voicefit.search.recognising import recognise


@dataclass(frozen=True, eq=False)
class Take:
    speech: TranscribedSpeech
    path: Path
    weights: Floats  # how much estimates may make of each frame
    recognised: bool = False  # whether its words are the recogniser's own

    @classmethod
    def of(cls, adapted: Adapted, speech: Speech, network: Network | None = None) -> Take:
        """Speech with no transcript is recognised first, and a word's frames are weighted by its confidence."""
        scorer, weights = scorer_for(adapted), np.ones(len(speech.features), np.float32)
        if recognised := speech.text is None:
            if network is None:
                raise VoicefitError(f"{speech.name} has no transcript, and there is no language model to recognise it.")
            if not (heard := recognise(network, scorer.prepare(speech.features), confidence=True)):
                raise VoicefitError(f"{speech.name} has no transcript, and no words were heard in it.")
            for word in heard:
                weights[word.start : word.stop] = word.confidence
            speech = replace(speech, text=" ".join(word.spelling for word in heard))
        for first, stop in speech.overlaps:
            weights[first:stop] = 0
        transcribed = TranscribedSpeech(adapted.model, speech)
        return cls(transcribed, transcribed.align(scorer), weights, recognised)

    def realigned(self, adapted: Adapted) -> Take:
        try:
            return replace(self, path=self.speech.align(scorer_for(adapted)))
        except VoicefitError:
            return self  # an earlier alignment is better than none

    def chosen(self, pauses: bool = False) -> Flags:
        return (self.weights > 0) & (pauses | self.speech.is_speech(self.path))

    def states(self, pauses: bool = False) -> Ints:
        """Of the chosen frames, and -1 elsewhere."""
        return np.where(self.chosen(pauses), self.speech.states(self.path), -1)


def usual_mean(takes: list[Take]) -> tuple[float, ...]:
    """Of the speaker's cepstra; empty if it is not known."""
    if not (known := [take for take in takes if take.speech.source.mean]):
        return ()
    means, weights = [take.speech.source.mean for take in known], [take.chosen().sum() + 1 for take in known]
    return tuple(np.average(means, 0, weights).round(2).tolist())
