"""A profile: what enrolment learned about one voice."""

import math
from dataclasses import dataclass, field
from typing import get_args

from voicefit.base.archive import write_archive
from voicefit.base.errors import VoicefitError, require
from voicefit.base.files import PathLike
from voicefit.base.workers import Resident
from voicefit.model.changes import Adapted, Change
from voicefit.model.model import GaussianSet, Model
from voicefit.model.speech import Speech


@dataclass(frozen=True)
class Check:
    """Scores of enrolment words that the fit did not see."""

    words: int
    errors_before: int | None  # None if they were not counted
    errors_after: int | None
    gain: float = 0.0  # in log-likelihood, a frame of speech
    unit: str = "words"  # or "commands", under a grammar; it is what `words` and the errors count
    confusions: tuple[tuple[str, str], ...] = ()  # each command that the fit got wrong, and what it heard

    @property
    def helped(self) -> bool:
        """Errors decide where they differ by more than chance, and otherwise likelihood does."""
        before, after = self.errors_before or 0, self.errors_after or 0
        return after < before if abs(after - before) > 1 + math.sqrt(after + before) else self.gain > 0


@dataclass(frozen=True)
class Kept:
    """What an update needs, to fit the chain afresh to the old speech and the new."""

    method: str  # as it was asked for, with any link that the speech has so far been too short for
    speech: tuple[Speech, ...]

    def __post_init__(self) -> None:
        require(isinstance(self.method, str) and all(isinstance(s, Speech) for s in self.speech), "bad kept speech")


@dataclass(frozen=True, eq=False)
class Profile(Resident):
    speaker: str
    model_fingerprint: str
    gaussian_set: GaussianSet = "plain"
    changes: tuple[Change, ...] = field(default=(), repr=False)
    method: str = "none"  # the chain that was applied
    speech_seconds: float = 0.0  # pauses left out
    check: Check | None = None
    kept: Kept | None = field(default=None, repr=False)
    left_out: tuple[str, ...] = ()  # utterances that the enrolment could not use
    cepstral_mean: tuple[float, ...] = ()  # where a stream starts from

    def __post_init__(self) -> None:
        known = all(isinstance(change, Change) for change in self.changes)
        require(
            known and all(map(math.isfinite, self.cepstral_mean)) and self.gaussian_set in get_args(GaussianSet),
            "bad profile",
        )

    @property
    def helped(self) -> bool | None:
        """Whether adapting did better than no profile; None if that was not checked."""
        return self.check.helped if self.check else None

    def require_model(self, model: Model, name: str) -> None:
        if self.model_fingerprint != model.fingerprint:
            raise VoicefitError(
                f"{name} was made with another model ({self.model_fingerprint}; this one is {model.fingerprint}).\n"
                "Use that model, or enrol again with this one."
            )

    def apply(self, model: Model) -> Adapted:
        self.require_model(model, f"the profile of {self.speaker}")
        adapted = Adapted.unchanged(model, self.gaussian_set)
        try:
            for change in self.changes:
                adapted = change.apply(adapted)
        except ValueError as error:
            raise VoicefitError(f"the profile of {self.speaker} is damaged: {error}.\nEnrol again.") from error
        return adapted

    def save(self, path: PathLike) -> None:
        write_archive(path, self)
