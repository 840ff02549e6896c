"""Making one speaker's profile."""

import logging
from collections.abc import Callable

import numpy as np

from voicefit.adaptation.chains import Link
from voicefit.base.errors import VoicefitError
from voicefit.corpus.audio import Audio
from voicefit.corpus.utterance import Utterance
from voicefit.enrolment.check import cross_validate
from voicefit.enrolment.fitting import Take, fit_chain
from voicefit.model.changes import Adapted
from voicefit.model.model import Model
from voicefit.model.profile import Profile
from voicefit.model.scoring import scorer_for
from voicefit.search.forced import TranscribedSpeech
from voicefit.search.network import Network

log = logging.getLogger(__name__)


def enrol(
    model: Model,
    speaker: str,
    utterances: list[Utterance],
    chain: list[Link],
    network: Network | None,
    on_error: Callable[[VoicefitError], None],
) -> Profile:
    """With a `network`, the profile is also checked. A speaker with no usable speech gets an empty one."""
    takes = []
    for utterance in utterances:
        try:
            text, audio = utterance.text(), utterance.load(model.front_end.framing.rate)
        except VoicefitError as error:
            on_error(error)
            continue
        if take := first_alignment(model, audio, text):
            takes.append(take)
    return fit_profile(model, speaker, takes, chain, network)


def first_alignment(model: Model, audio: Audio, text: str) -> Take | None:
    try:
        speech = TranscribedSpeech(model, audio, text)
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
