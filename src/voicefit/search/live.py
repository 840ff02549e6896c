"""Decoding an utterance while it is being said, under a running cepstral mean."""

import numpy as np

from voicefit.acoustic.scorer import Scorer
from voicefit.base.arrays import Floats
from voicefit.features.endpoints import STEP, Stretch
from voicefit.features.front_end import Recording, apply_steps
from voicefit.features.normalise import lean
from voicefit.features.pauses import steady_frames
from voicefit.model.model import Model
from voicefit.search.commands import judge_command
from voicefit.search.decoder import Search
from voicefit.search.hearing import Hearing
from voicefit.search.network import Network
from voicefit.search.recognising import Heard, words_of

_BLOCK = 30  # frames decoded at once
_AHEAD, _COLD_AHEAD = 70, 300  # frames that the mean sees past those being decoded; more if none is known yet
_CONTEXT = 20  # frames; no step reaches further


class LiveUtterance:
    """`usual` is the speaker's mean, as far as it is known. The level is always the utterance's own."""

    def __init__(self, model: Model, network: Network, scorer: Scorer, usual: Floats | None) -> None:
        self.model, self.network, self.scorer, self.usual = model, network, scorer, usual
        self._search, self._done = Search(network), 0

    def advance(self, stretch: Stretch) -> None:
        """A pause is the time to catch up."""
        ahead = 0 if stretch.steps < len(stretch.cepstra) else _COLD_AHEAD if self.usual is None else _AHEAD
        if (
            self._done + _BLOCK + max(ahead, _CONTEXT) <= STEP * len(stretch.cepstra)
            and self._done + _BLOCK <= STEP * stretch.steps
        ):
            self._decode(self._features(stretch, self._done, self._done + _BLOCK))

    def partial(self) -> list[Heard]:
        return words_of(self.network, self._search.so_far(), confidence=False)

    def finish(self, stretch: Stretch, threshold: float) -> tuple[list[Heard], float | None]:
        """The words and, under a grammar, the command's confidence. If it matched, `usual` takes this speech in."""
        cepstra = np.concatenate(stretch.cepstra[: stretch.steps])
        features = self._features(stretch, 0, len(cepstra))
        self._decode(features[self._done :])
        is_grammar, confidence = self.network.ngram.is_grammar, None
        heard = words_of(self.network, self._search.finish(), confidence=not is_grammar)
        steady = steady_frames(cepstra, self.model.front_end.analysis.decibel)
        if is_grammar:
            hearing = Hearing(self.model, self.scorer, Recording("", 0, features, steady, [(0, len(features))]))
            heard, confidence = judge_command(hearing, heard, threshold)
        else:
            heard = [word for word in heard if steady[word.start : word.stop].mean() < 0.5]
        if heard:
            self.usual = self._speech(cepstra).mean(axis=0)
        return heard, confidence

    def _decode(self, features: Floats) -> None:
        if len(features):
            self._search.push(self.scorer.prepare(features).block(0, len(features)))
            self._done += len(features)

    def _features(self, stretch: Stretch, first: int, stop: int) -> Floats:
        cepstra, low, front_end = np.concatenate(stretch.cepstra), max(0, first - _CONTEXT), self.model.front_end
        normalised = front_end.normalisation.against(cepstra[low : stop + _CONTEXT], self._speech(cepstra))
        return apply_steps(front_end.steps[1:], normalised)[first - low : stop - low]

    def _speech(self, cepstra: Floats) -> Floats:
        """The speech so far, moved part of the way to the usual mean."""
        speech = cepstra[self.model.front_end.normalisation.speech(cepstra)]
        if self.usual is not None:
            speech += lean(speech.mean(axis=0), self.usual, len(speech))
        return speech
