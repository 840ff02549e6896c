"""Transcribing and aligning."""

from functools import lru_cache, partial

from voicefit.acoustic.scorer import Scorer
from voicefit.base.errors import UsageError
from voicefit.base.workers import one_blas_thread
from voicefit.corpus.audio import Audio, AudioLike, load_audio
from voicefit.corpus.utterance import Utterance
from voicefit.model.changes import Adapted
from voicefit.model.loading import load_model
from voicefit.model.model import Model
from voicefit.model.profile import Profile
from voicefit.model.scoring import scorer_for
from voicefit.model.speech import Speech
from voicefit.search.forced import TranscribedSpeech
from voicefit.search.network import Network, network_for
from voicefit.search.recognising import recognise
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
        """The words in a file or in (samples, rate). Without `confidence`, no lattice is made."""
        with one_blas_thread():
            scorer, sound = self._scorer(profile), self._load(audio)
            features, network = self.model.front_end(sound), self.prepare()
            heard = recognise(network, scorer.prepare(features), confidence)
        time = partial(self.model.front_end.framing.boundary, frames=len(features), duration=sound.seconds)
        words = (Word(word.spelling, time(word.start), time(word.stop), word.confidence) for word in heard)
        return Result(tuple(words), sound.seconds)

    def align(self, audio: AudioLike | Utterance, text: str, profile: Profile | None = None) -> Result:
        """When each word of `text`, and each of its phones, is said. A word not in the lexicon has the phone `spn`."""
        with one_blas_thread():
            speech = TranscribedSpeech(self.model, Speech.of(self.model, self._load(audio), text))
            return speech.result(speech.align(self._scorer(profile)))

    def _load(self, audio: AudioLike | Utterance) -> Audio:
        rate = self.model.front_end.framing.rate
        return audio.load(rate) if isinstance(audio, Utterance) else load_audio(audio, rate)
