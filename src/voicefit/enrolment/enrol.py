"""Making one speaker's profile."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace

from voicefit.adaptation.chains import is_auto, parse_chain
from voicefit.adaptation.fmllr import MapFmllr
from voicefit.base.errors import UnusableSpeech, VoicefitError
from voicefit.corpus.utterance import Utterance
from voicefit.enrolment.check import cross_validate
from voicefit.enrolment.excerpts import excerpts
from voicefit.enrolment.fitting import fit_chain
from voicefit.enrolment.screening import wrongly_transcribed
from voicefit.enrolment.takes import Take, usual_mean
from voicefit.model.changes import Adapted
from voicefit.model.model import Model
from voicefit.model.profile import Kept, Profile
from voicefit.model.speech import Speech
from voicefit.search.network import Network, network_for

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Enroller:
    model: Model
    check: bool  # also for a named method, and by word errors too if there is a language model
    trust_transcripts: bool
    on_error: Callable[[VoicefitError], None]

    def __post_init__(self) -> None:
        self.model.ready()

    def enrol(
        self, speaker: str, utterances: list[Utterance], method: str, earlier: tuple[Speech, ...] | None
    ) -> Profile:
        """With no usable speech the profile is empty. Unless `earlier` is None, it fits that too, and keeps it all."""
        heard = {utterance.name: self.read(utterance) for utterance in utterances}
        names = {speech: _piece_name(name, i, some) for name, some in heard.items() for i, speech in enumerate(some, 1)}
        if overlapped := sum(bool(utterance.overlaps) for utterance in utterances):
            log.info(
                "%s: where another speaker talks too, in %d utterances, the speech is left out", speaker, overlapped
            )
        # A recording that is given again counts once, with its latest transcript.
        names = {old: old.name for old in earlier or () if not any(map(old.sounds_like, names))} | names
        takes = self.takes(list(names))
        profile = fit_profile(self.model, speaker, list(takes.values()), method, self.check)
        left_out = (*(name for name in heard if not heard[name]), *(names[s] for s in names if s not in takes))
        kept = None if earlier is None else Kept(method, tuple(speech.to_keep(name) for speech, name in names.items()))
        return replace(profile, kept=kept, left_out=left_out)

    def read(self, utterance: Utterance) -> list[Speech]:
        """The utterance, or excerpts if it is long, or nothing if it cannot be used."""
        try:
            text = None if utterance.transcript is None and self.model.language_model else utterance.text()
            recording = self.model.listen(utterance.blocks(self.model.front_end.framing.rate))
            return excerpts(self.model, recording, text, utterance.overlaps)
        except UnusableSpeech as error:
            _leave_out(error)
        except VoicefitError as error:
            self.on_error(error)
        return []

    def takes(self, speeches: list[Speech]) -> dict[Speech, Take]:
        """Those that can be used, aligned. What has no transcript is recognised, and again after a first adaptation."""
        takes = self._aligned(Adapted.unchanged(self.model), speeches)
        if untranscribed := [speech for speech, take in takes.items() if take.recognised]:
            log.info(
                "%d recordings have no transcript, and are recognised: %s", len(untranscribed), untranscribed[0].name
            )
            # Offsets would learn the first pass's errors, and repeat them.
            first = [link.method for link in parse_chain("auto", self.model) if link.method.moves_features]
            first = first or [MapFmllr()]
            takes |= self._aligned(fit_chain(self.model, first, list(takes.values()))[0], untranscribed)
        doubted = [take for take in takes.values() if take.recognised or not self.trust_transcripts]
        wrong = wrongly_transcribed(self.model, doubted)
        for take in wrong:
            advice = "\nCorrect the transcript, or give --trust-transcripts if it is right."
            why = "does not sound like speech." if take.recognised else f"does not sound like its transcript.{advice}"
            _leave_out(f"{take.speech.name} {why}")
        return {speech: take for speech, take in takes.items() if take not in wrong}

    def _aligned(self, adapted: Adapted, speeches: list[Speech]) -> dict[Speech, Take]:
        takes = {}
        for speech in speeches:
            try:
                takes[speech] = Take.of(adapted, speech, _network(self.model) if speech.text is None else None)
            except VoicefitError as error:
                _leave_out(error)
        return takes


def fit_profile(model: Model, speaker: str, takes: list[Take], method: str, check: bool = False) -> Profile:
    """`auto` is always cross-validated, and changes nothing unless it helps."""
    frames = sum(int(take.chosen().sum()) for take in takes)
    empty = Profile(speaker, model.fingerprint, speech_seconds=model.front_end.framing.seconds(frames))
    empty = replace(empty, cepstral_mean=usual_mean(takes))
    chain = [link for link in parse_chain(method, model) if frames >= max(1, link.method.min_frames)]
    methods = [link.method for link in chain]
    adapted, changes = fit_chain(model, methods, takes)
    if changes and (check or is_auto(method)):
        empty = replace(empty, check=cross_validate(model, _network(model) if check else None, methods, takes))
    if not changes or (is_auto(method) and not empty.helped):
        return empty
    return replace(empty, gaussian_set=adapted.which, changes=changes, method="+".join(link.spec for link in chain))


def _piece_name(name: str, number: int, pieces: list[Speech]) -> str:
    return f"{name}#{number}" if len(pieces) > 1 else name


def _network(model: Model) -> Network | None:
    return network_for(model, model.search) if model.language_model else None


def _leave_out(why: object) -> None:
    log.warning("left out of the enrolment: %s", why)
