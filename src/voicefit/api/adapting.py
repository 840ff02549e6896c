"""Making and updating profiles."""

import logging
from collections.abc import Callable, Iterator
from pathlib import Path

from voicefit.adaptation.chains import parse_chain
from voicefit.base.errors import UsageError, VoicefitError, stop_at
from voicefit.base.files import PathLike
from voicefit.base.progress import counted
from voicefit.base.workers import one_blas_thread, open_workers
from voicefit.corpus.reading import CorpusLike, by_speaker, read_corpus
from voicefit.corpus.utterance import Utterance
from voicefit.enrolment.enrol import Enroller
from voicefit.model.loading import load_profile, profile_path
from voicefit.model.model import Model
from voicefit.model.profile import Kept, Profile
from voicefit.model.speech import Speech

log = logging.getLogger(__name__)


def adapt(
    model: Model,
    corpus: CorpusLike,
    method: str | None = None,
    *,
    speaker: str | None = None,
    keep: bool = False,
    update: Profile | None = None,
    check: bool | None = None,
    trust_transcripts: bool = False,
    on_error: Callable[[VoicefitError], None] = stop_at,
) -> Profile:
    """Fit `model` to the one speaker of `corpus`. Naming a `speaker` says that all of it is theirs.

    A recording with no transcript is recognised. One that does not sound like its transcript is left out, unless you
    `trust_transcripts`.

    With `keep`, the profile keeps the speech's features and transcripts. Such a profile can be given as `update`, for
    a new one that fits its speech and `corpus` together. `method` defaults to that profile's, or else to `auto`.

    `check` also counts errors with and without adapting, if the model has a language model. That takes most of the
    time, so an update does it only if asked. A file that cannot be read raises, unless `on_error` takes the error.
    """
    if not isinstance(update, Profile | None):
        raise UsageError(f"update is a {type(update).__name__}.\nOpen a file with voicefit.load_profile.")
    kept = _kept(model, update, f"the profile of {update.speaker}") if update else None
    method, earlier = _starting_point(method, keep, kept)
    parse_chain(method, model)
    utterances = read_corpus(corpus)
    speakers = [speaker] if speaker else list(filter(None, by_speaker(utterances))) or ["speaker"]
    if len(speakers) > 1:
        raise UsageError(
            f"this corpus has {len(speakers)} speakers, among them {speakers[0]} and {speakers[1]}.\n"
            "Call adapt_speakers for a profile each, or pass speaker=NAME if they are one person."
        )
    name = update.speaker if update and not speaker else speakers[0]
    enroller = Enroller(model, not update if check is None else check, trust_transcripts, on_error)
    with one_blas_thread():
        return enroller.enrol(name, utterances, method, earlier)


def adapt_speakers(
    model: Model,
    corpus: CorpusLike,
    method: str | None = None,
    *,
    keep: bool = False,
    update: PathLike | None = None,
    check: bool = True,
    trust_transcripts: bool = False,
    jobs: int | None = None,
    cluster: str | None = None,
    on_error: Callable[[VoicefitError], None] = stop_at,
) -> Iterator[Profile]:
    """As `adapt`, for each speaker of `corpus` in turn. `update` is a folder of profiles; a new speaker starts one."""
    parse_chain(method or "auto", model)
    speakers = by_speaker(read_corpus(corpus))
    for nobodys in speakers.pop("", []):  # a manifest's bad rows
        on_error(VoicefitError(nobodys.fault))
    if update is not None and not Path(update).is_dir():
        raise UsageError(f"{update} is not a folder of profiles to update.\nMake one with adapt --keep.")
    model.ready()
    folder = None if update is None else Path(update)

    def fit(spoken: list[Utterance]) -> tuple[Profile | None, list[VoicefitError]]:
        name, kept = spoken[0].speaker, None
        if folder and (path := profile_path(folder, name)).exists():
            try:
                kept = _kept(model, load_profile(path), str(path))
            except VoicefitError as error:
                return None, [error]
        elif folder:
            log.warning("%s has no profile for %s, who starts a new one.", folder, name)
        errors: list[VoicefitError] = []
        enroller = Enroller(model, check, trust_transcripts, errors.append)
        return enroller.enrol(name, spoken, *_starting_point(method, keep or bool(folder), kept)), errors

    def profiles() -> Iterator[Profile]:
        with open_workers(jobs, cluster) as workers:
            for profile, errors in counted(workers.map(fit, speakers.values()), len(speakers), "enrolling"):
                for error in errors:
                    on_error(error)
                if profile:
                    yield profile

    return profiles()


def enrolled_profiles(
    model: Model, utterances: list[Utterance], jobs: int | None, cluster: str | None
) -> Callable[[str], Profile | None]:
    """Each speaker's, from those of these utterances that have transcripts. The caller meets any bad file itself."""
    transcribed = [utterance for utterance in utterances if utterance.transcript is not None]
    made = (
        adapt_speakers(model, transcribed, check=False, jobs=jobs, cluster=cluster, on_error=lambda error: None)
        if transcribed
        else ()
    )
    return {profile.speaker: profile for profile in made}.get


def _kept(model: Model, profile: Profile, name: str) -> Kept:
    profile.require_model(model, name)
    if profile.kept is None:
        raise VoicefitError(
            f"{name} does not keep its speech, so an update would lose what it learned.\n"
            "Enrol again with --keep, or keep=True."
        )
    if any(speech.features.shape[1] != model.plain.dim for speech in profile.kept.speech):
        raise VoicefitError(f"{name} is damaged: its speech does not fit the model.\nEnrol again.")
    return profile.kept


def _starting_point(method: str | None, keep: bool, kept: Kept | None) -> tuple[str, tuple[Speech, ...] | None]:
    """The chain to fit, and the speech to add to; None if none is to be kept."""
    if method is None:
        method = kept.method if kept else "auto"
    return method, kept.speech if kept else () if keep else None
