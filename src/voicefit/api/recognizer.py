"""Transcribing and aligning."""

import math
import os
from collections.abc import Callable
from dataclasses import asdict
from functools import lru_cache, partial
from pathlib import Path

from voicefit.api.models import load_model
from voicefit.api.stream import Stream
from voicefit.base.errors import UsageError
from voicefit.base.files import MOST_TYPED_BYTES, read_text
from voicefit.base.workers import Resident, one_blas_thread
from voicefit.corpus.audio import AudioLike, audio_blocks
from voicefit.corpus.utterance import Utterance
from voicefit.features.endpoints import DEFAULT_PAUSE
from voicefit.language.grammar import GrammarLike
from voicefit.language.pronouncing import spell_out
from voicefit.model.changes import Adapted
from voicefit.model.model import Model
from voicefit.model.profile import Profile
from voicefit.model.scoring import ModelScorer, scorer_for
from voicefit.model.vocabulary import with_grammar
from voicefit.search.aligning import Clock, aligned_words, find_doubts
from voicefit.search.commands import DEFAULT_THRESHOLD, checked_threshold, hear_command
from voicefit.search.hearing import Hearing
from voicefit.search.network import Network, build_network, network_for
from voicefit.search.placing import place
from voicefit.search.recognising import recognise_all
from voicefit.search.results import Result, Word

_SCORERS_KEPT = _GRAMMARS_KEPT = 8


class Recognizer(Resident):
    """Loads once, and serves any number of profiles and threads. Settings left out are the model's own."""

    def __init__(
        self,
        model: Model | None = None,
        *,
        beam: float | None = None,
        lm_weight: float | None = None,
        word_penalty: float | None = None,
        max_active: int | None = None,
        threshold: float | None = None,
    ) -> None:
        self.model = model = load_model() if model is None else model
        model.ready()
        self.settings = model.search.overridden(
            beam=beam, lm_weight=lm_weight, word_penalty=word_penalty, max_active=max_active
        )
        self.threshold = checked_threshold(threshold, DEFAULT_THRESHOLD)
        self._network: Network | None = None

        @lru_cache(_SCORERS_KEPT)
        def scorer(profile: Profile | None) -> ModelScorer:
            if not isinstance(profile, Profile | None):
                raise UsageError(f"profile is a {type(profile).__name__}.\nOpen a file with voicefit.load_profile.")
            return scorer_for(profile.apply(model) if profile else Adapted.unchanged(model))

        @lru_cache(_GRAMMARS_KEPT)
        def under(grammar: Path | tuple[str, ...], version: object) -> tuple[Model, Network]:
            narrowed = with_grammar(model, grammar)
            return narrowed, build_network(narrowed, self.settings)

        self._scorer, self._under = scorer, under

    def __reduce__(self) -> tuple[Callable[[Model], Recognizer], tuple[Model]]:
        return partial(Recognizer, **asdict(self.settings), threshold=self.threshold), (self.model,)

    def prepare(self) -> Network:
        """Build the search network now. Otherwise the first transcription does; alignment needs none."""
        self._network = self._network or network_for(self.model, self.settings)
        return self._network

    def transcribe(
        self,
        audio: AudioLike | Utterance,
        profile: Profile | None = None,
        *,
        confidence: bool = True,
        grammar: GrammarLike | None = None,
        threshold: float | None = None,
    ) -> Result:
        """The words in a file or in (samples, rate), of any length. Without `confidence`, no lattice is made.

        Under a grammar the audio is one of its phrases, or no match if the confidence is under `threshold`.
        """
        with one_blas_thread():
            (model, network), sure = self._language(grammar), None
            hearing, time = self._hear(model, audio, profile)
            network = network.paced(self._scorer(profile).pace)
            if network.ngram.is_grammar:
                usual = profile.cepstral_mean if profile else ()
                heard, sure = hear_command(network, hearing, checked_threshold(threshold, self.threshold), usual)
            else:
                heard = recognise_all(network, hearing, confidence)
        words = (Word(word.spelling, time(word.start), time(word.stop), word.confidence) for word in heard)
        return Result(tuple(words), hearing.recording.seconds, start=time(0), confidence=sure)

    def stream(
        self,
        profile: Profile | None = None,
        grammar: GrammarLike | None = None,
        *,
        rate: int | None = None,
        pause: float = DEFAULT_PAUSE,
        threshold: float | None = None,
    ) -> Stream:
        """For live audio at `rate`, by default the model's. So many seconds of `pause` end an utterance."""
        (model, network), scorer = self._language(grammar), self._scorer(profile)
        settings = rate or model.front_end.framing.rate, pause, checked_threshold(threshold, self.threshold)
        return Stream(model, network.paced(scorer.pace), scorer, profile.cepstral_mean if profile else (), *settings)

    def align(
        self, audio: AudioLike | Utterance, text: str, profile: Profile | None = None, *, trust_transcript: bool = False
    ) -> Result:
        """When each word of `text`, and each of its phones, is said. The result's `doubts` say what to check.

        With `trust_transcript`, audio of up to a minute is aligned sooner, and gets no confidences or doubts.
        """
        with one_blas_thread():
            words = spell_out(self.model.lexicon, text)
            hearing, time = self._hear(self.model, audio, profile, skims=True)
            placing, seconds = place(hearing, words, trust_transcript), hearing.recording.seconds
        del hearing  # hours of features
        aligned = tuple(aligned_words(placing, words, time))
        return Result(aligned, seconds, tuple(find_doubts(placing, words, aligned, time)), time(0))

    def _language(self, grammar: GrammarLike | None) -> tuple[Model, Network]:
        if grammar is None:
            return self.model, self.prepare()
        if isinstance(grammar, str | os.PathLike):
            return self._under(Path(grammar), read_text(grammar, MOST_TYPED_BYTES))
        return self._under(tuple(grammar), None)

    def _hear(
        self, model: Model, audio: AudioLike | Utterance, profile: Profile | None, skims: bool = False
    ) -> tuple[Hearing, Clock]:
        scorer, framing = self._scorer(profile), self.model.front_end.framing
        blocks = audio.blocks(framing.rate) if isinstance(audio, Utterance) else audio_blocks(audio, framing.rate)
        recording = self.model.listen(blocks)
        start, end = (isinstance(audio, Utterance) and audio.span) or (0.0, math.inf)
        time = partial(
            framing.boundary, frames=len(recording.features), start=start, end=min(end, start + recording.seconds)
        )
        return Hearing(model, scorer, recording, scorer.skim if skims else None), time
