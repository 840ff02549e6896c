"""Making one speaker's profile."""

import logging
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from voicefit.adaptation.chains import Link, parse_chain
from voicefit.base.errors import VoicefitError
from voicefit.corpus.audio import Audio
from voicefit.corpus.utterance import Utterance
from voicefit.enrolment.check import cross_validate
from voicefit.enrolment.fitting import Take, fit_chain
from voicefit.model.changes import Adapted
from voicefit.model.model import Model
from voicefit.model.profile import Kept, Profile
from voicefit.model.scoring import scorer_for
from voicefit.model.speech import Speech
from voicefit.search.forced import TranscribedSpeech
from voicefit.search.network import Network

log = logging.getLogger(__name__)


def enrol(
    model: Model,
    speaker: str,
    utterances: list[Utterance],
    method: str,
    earlier: tuple[Speech, ...] | None,
    network: Network | None,
    on_error: Callable[[VoicefitError], None],
) -> Profile:
    """A speaker with no usable speech gets an empty profile. With a `network`, the profile is also checked.

    Unless `earlier` is None, the fit is to that speech too, and the profile keeps it all.
    """
    takes, added = [], []
    for utterance in utterances:
        try:
            text, audio = utterance.text(), utterance.load(model.front_end.framing.rate)
        except VoicefitError as error:
            on_error(error)
            continue
        if take := first_alignment(model, (audio, text)):
            takes.append(take)
            added.append(take.speech.source.to_keep(utterance.name))
    kept = None
    if earlier is not None:
        # A recording that is given again counts once, with its latest transcript.
        earlier = tuple(old for old in earlier if not any(map(old.sounds_like, added)))
        takes[:0] = filter(None, (first_alignment(model, old) for old in earlier))
        kept = Kept(method, (*earlier, *added))
    return replace(fit_profile(model, speaker, takes, parse_chain(method, model.plain), network), kept=kept)


def first_alignment(model: Model, source: Speech | tuple[Audio, str]) -> Take | None:
    try:
        speech = TranscribedSpeech(model, source if isinstance(source, Speech) else Speech.of(model, *source))
        return Take(speech, speech.align(scorer_for(Adapted.unchanged(model))), np.ones(len(speech.features), bool))
    except VoicefitError as error:
        log.warning("left out of the enrolment: %s", error)
        return None


def fit_profile(
    model: Model, speaker: str, takes: list[Take], chain: list[Link], network: Network | None = None
) -> Profile:
    frames = sum(int(take.chosen().sum()) for take in takes)
    seconds = model.front_end.framing.seconds(frames)
    chain = [link for link in chain if frames >= max(1, link.method.min_frames)]
    methods = [link.method for link in chain]
    adapted, changes = fit_chain(model, methods, takes)
    if not changes:
        return Profile(speaker, model.fingerprint, speech_seconds=seconds)
    check = cross_validate(model, network, methods, takes) if network else None
    spec = "+".join(link.spec for link in chain)
    return Profile(speaker, model.fingerprint, adapted.which, changes, spec, seconds, check)
