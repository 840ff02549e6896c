"""Finding the profile of each speaker in a batch."""

import logging
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from voicefit.base.errors import VoicefitError
from voicefit.corpus.reading import by_speaker
from voicefit.corpus.utterance import Utterance
from voicefit.model.loading import load_profile, profile_path
from voicefit.model.model import Model
from voicefit.model.profile import Profile

log = logging.getLogger(__name__)


def profile_finder(model: Model, source: Path | None, utterances: list[Utterance]) -> Callable[[str], Profile | None]:
    """A file serves every speaker, and a folder gives each their own. All are checked now, before any long work."""
    if source is None:
        return lambda speaker: None
    speakers = by_speaker(utterances)
    paths = {speaker: profile_path(source, speaker) if source.is_dir() else source for speaker in speakers}
    if source.is_dir() and (without := [speaker for speaker, path in paths.items() if not path.exists()]):
        listed = ", ".join(without[:10])
        if len(without) == len(paths):
            raise VoicefitError(f"{source} has no profile for {listed}.\nGive one profile's file to use it for all.")
        log.warning("%s has no profile for %d speakers, who get the unadapted model: %s", source, len(without), listed)
        paths = {speaker: path for speaker, path in paths.items() if path.exists()}
    load = lru_cache(64)(load_profile)
    for path in dict.fromkeys(paths.values()):
        load(path).require_model(model, str(path))
    return lambda speaker: load(paths[speaker]) if speaker in paths else None
