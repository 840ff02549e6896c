"""Transcribing and aligning."""

import math
from functools import lru_cache, partial

from voicefit.acoustic.scorer import Scorer
from voicefit.base.errors import UsageError
from voicefit.base.workers import one_blas_thread
from voicefit.corpus.audio import AudioLike, audio_blocks
from voicefit.corpus.utterance import Utterance
from voicefit.language.pronouncing import spell_out
from voicefit.model.changes import Adapted
from voicefit.model.loading import load_model
from voicefit.model.model import Model
from voicefit.model.profile import Profile
from voicefit.model.scoring import scorer_for
from voicefit.search.aligning import Clock, aligned_words, find_doubts
from voicefit.search.hearing import Hearing
from voicefit.search.network import Network, network_for
from voicefit.search.placing import place
from voicefit.search.recognising import recognise_all
from voicefit.search.results import Result, Word

_SCORERS_KEPT = 8


class Recognizer:
    """Loads once, and serves any number of profiles and threads. Settings left out are the model's own."""

    def __init__(
        self,
        model: Model | None = None,
        *,
        beam: float | None = None,
        lm_weight: float | None = None,
        word_penalty: float | None = None,
        max_active: int | None = None,
    ) -> None:
        self.model = model = load_model() if model is None else model
        self.settings = model.search.overridden(
            beam=beam, lm_weight=lm_weight, word_penalty=word_penalty, max_active=max_active
        )
        self._network: Network | None = None

        @lru_cache(_SCORERS_KEPT)
        def scorer(profile: Profile | None) -> Scorer:
            if not isinstance(profile, Profile | None):
                raise UsageError(f"profile is a {type(profile).__name__}.\nOpen a file with voicefit.load_profile.")
            return scorer_for(profile.apply(model) if profile else Adapted.unchanged(model))

        self._scorer = scorer

    def prepare(self) -> Network:
        """Build the search network now. Otherwise the first transcription does; alignment needs none."""
        self._network = self._network or network_for(self.model, self.settings)
        return self._network

    def transcribe(
        self, audio: AudioLike | Utterance, profile: Profile | None = None, *, confidence: bool = True
    ) -> Result:
        """The words in a file or in (samples, rate), of any length. Without `confidence`, no lattice is made."""
        with one_blas_thread():
            hearing, time = self._hear(audio, profile)
            heard = recognise_all(self.prepare(), hearing, confidence)
        words = (Word(word.spelling, time(word.start), time(word.stop), word.confidence) for word in heard)
        return Result(tuple(words), hearing.recording.seconds)

    def align(self, audio: AudioLike | Utterance, text: str, profile: Profile | None = None) -> Result:
        """When each word of `text`, and each of its phones, is said. The result's `doubts` say what to check."""
        with one_blas_thread():
            words, (hearing, time) = spell_out(self.model.lexicon, text), self._hear(audio, profile)
            placing, seconds = place(hearing, words), hearing.recording.seconds
        del hearing  # hours of features
        aligned = tuple(aligned_words(placing, words, time))
        return Result(aligned, seconds, tuple(find_doubts(placing, words, aligned, time)))

    def _hear(self, audio: AudioLike | Utterance, profile: Profile | None) -> tuple[Hearing, Clock]:
        scorer, framing = self._scorer(profile), self.model.front_end.framing
        blocks = audio.blocks(framing.rate) if isinstance(audio, Utterance) else audio_blocks(audio, framing.rate)
        recording = self.model.front_end.listen(blocks)
        start, end = (isinstance(audio, Utterance) and audio.span) or (0.0, math.inf)
        time = partial(
            framing.boundary, frames=len(recording.features), start=start, end=min(end, start + recording.seconds)
        )
        return Hearing(self.model, scorer, recording), time
