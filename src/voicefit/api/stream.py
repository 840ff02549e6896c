"""Live recognition."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voicefit.acoustic.scorer import Scorer
from voicefit.base.workers import one_blas_thread
from voicefit.corpus.audio import Converter
from voicefit.features.endpoints import STEP, Endpointer, Stretch
from voicefit.model.model import Model
from voicefit.search.live import LiveUtterance
from voicefit.search.network import Network
from voicefit.search.recognising import Heard
from voicefit.search.results import Result, Word


class Stream:
    """Made by `Recognizer.stream`, for one thread at a time. Times run from the first sample fed."""

    def __init__(
        self,
        model: Model,
        network: Network,
        scorer: Scorer,
        mean: tuple[float, ...],
        rate: int,
        pause: float,
        threshold: float,
    ) -> None:
        self._framing, self._threshold = model.front_end.framing, threshold
        self._audio, self._endpointer = Converter(rate, self._framing.rate), Endpointer(model.front_end.analysis, pause)
        self._utterance = LiveUtterance(model, network, scorer, np.array(mean, np.float32) if mean else None)

    def feed(self, samples: NDArray[Any]) -> list[Result]:
        """Each utterance that these samples finished."""
        return self._follow(self._endpointer.feed(self._audio.convert(samples)))

    def finish(self) -> list[Result]:
        """What is left when the audio ends with no closing pause. The stream can go on afterwards."""
        results, last = self._follow(self._endpointer.feed(self._audio.flush())), self._endpointer.finish()
        return results + self._follow([last] if last else [])

    @property
    def partial(self) -> Result:
        """The words so far of the utterance in progress. They run about a second behind, and may change."""
        stretch = self._endpointer.stretch
        return self._result(stretch, self._utterance.partial(), None) if stretch else Result((), 0.0)

    def _follow(self, steps: Iterable[Stretch]) -> list[Result]:
        results = []
        for stretch in steps:
            with one_blas_thread():
                live = self._utterance
                if stretch.ended:
                    results.append(self._result(stretch, *live.finish(stretch, self._threshold)))
                    self._utterance = LiveUtterance(live.model, live.network, live.scorer, live.usual)
                else:
                    live.advance(stretch)
        return results

    def _result(self, stretch: Stretch, heard: list[Heard], confidence: float | None) -> Result:
        def time(frame: int) -> float:
            return self._framing.seconds(stretch.first + frame)

        words = tuple(Word(word.spelling, time(word.start), time(word.stop), word.confidence) for word in heard)
        return Result(words, self._framing.seconds(STEP * stretch.steps), start=time(0), confidence=confidence)
