"""Decoding an utterance while it is being said, under a running cepstral mean."""

import numpy as np

from voicefit.acoustic.scorer import Scorer
from voicefit.base.arrays import Floats
from voicefit.base.wide_product import TILE_COLUMNS
from voicefit.features.endpoints import STEP, Stretch
from voicefit.features.front_end import Recording, apply_steps
from voicefit.features.normalise import Normalise, lean
from voicefit.features.pauses import steady_frames
from voicefit.model.model import Model
from voicefit.search.commands import judge_command
from voicefit.search.decoder import Search
from voicefit.search.hearing import Hearing
from voicefit.search.network import Network
from voicefit.search.recognising import Heard, words_of

_BLOCK = TILE_COLUMNS  # frames decoded at once; fewer would cost as much
_AHEAD, _COLD_AHEAD = 70, 300  # frames that the mean sees past those being decoded; more if none is known yet
_CONTEXT = 20  # frames; no step reaches further


class LiveUtterance:
    """`usual` is the speaker's mean, as far as it is known. The level is always the utterance's own."""

    def __init__(self, model: Model, network: Network, scorer: Scorer, usual: Floats | None) -> None:
        self.model, self.network, self.scorer, self.usual = model, network, scorer, usual
        self._search, self._done = Search(network), 0

    def advance(self, stretch: Stretch) -> None:
        """A pause is the time to catch up. An encoder needs the whole utterance."""
        ahead = 0 if stretch.steps < len(stretch.cepstra) else _COLD_AHEAD if self.usual is None else _AHEAD
        stop, heard = self._done + _BLOCK, STEP * len(stretch.cepstra)
        if stop + max(ahead, _CONTEXT) <= heard and stop <= STEP * stretch.steps and not self.model.front_end.encoder:
            self._decode(self._features(self._cepstra(stretch), self._done, stop))

    def partial(self) -> list[Heard]:
        return words_of(self.network, self._search.so_far(), confidence=False)

    def finish(self, stretch: Stretch, threshold: float) -> tuple[list[Heard], float | None]:
        """The words and, under a grammar, the command's confidence. If it matched, `usual` takes this speech in."""
        front_end, cepstra = self.model.front_end, self._cepstra(stretch)
        frames = STEP * stretch.steps
        steady = steady_frames(cepstra[:frames], front_end.analysis.decibel)
        if front_end.encoder:
            features = apply_steps(front_end.steps, front_end.encoder(np.concatenate(stretch.samples), steady))
        else:
            features = self._features(cepstra, 0, frames)
        self._decode(features[self._done :])
        is_grammar, confidence = self.network.ngram.is_grammar, None
        heard = words_of(self.network, self._search.finish(), confidence=not is_grammar)
        if is_grammar:
            hearing = Hearing(self.model, self.scorer, Recording("", 0, features, steady.copy, [(0, len(features))]))
            heard, confidence = judge_command(hearing, heard, threshold)
        else:
            heard = [word for word in heard if steady[word.start : word.stop].mean() < 0.5]
        if heard and front_end.normalisation:
            self.usual = self._speech(cepstra[:frames], front_end.normalisation).mean(axis=0)
        return heard, confidence

    def _decode(self, features: Floats) -> None:
        if len(features):
            self._search.push(self.scorer.prepare(features).block(0, len(features)))
            self._done += len(features)

    def _cepstra(self, stretch: Stretch) -> Floats:
        """A step's samples stop short of its last frames' windows, so those may be repeated."""
        plain = np.concatenate(stretch.cepstra)
        if not (self.model.front_end.widening or self.model.front_end.smoothing):
            return plain
        restored = self.model.front_end.restored(np.concatenate(stretch.samples), plain)[0]
        return restored.take(np.arange(len(plain)), axis=0, mode="clip")

    def _features(self, cepstra: Floats, first: int, stop: int) -> Floats:
        normalise, *steps = self.model.front_end.steps
        low = max(0, first - _CONTEXT)
        assert isinstance(normalise, Normalise)
        normalised = normalise.against(cepstra[low : stop + _CONTEXT], self._speech(cepstra, normalise))
        return apply_steps(tuple(steps), normalised)[first - low : stop - low]

    def _speech(self, cepstra: Floats, normalise: Normalise) -> Floats:
        """The speech so far, moved part of the way to the usual mean."""
        speech = cepstra[normalise.speech(cepstra)]
        if self.usual is not None:
            speech += lean(speech.mean(axis=0), self.usual, len(speech))
        return speech
