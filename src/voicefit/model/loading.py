"""Opening models and profiles."""

from dataclasses import replace
from pathlib import Path
from typing import cast, get_args

from voicefit.acoustic.affine import Affine
from voicefit.acoustic.context import Context
from voicefit.acoustic.gmm import Gmm, TiedGmm
from voicefit.acoustic.sgmm import Background, Sgmm, Subspace
from voicefit.acoustic.topology import Topology
from voicefit.base.archive import read_archive
from voicefit.base.errors import VoicefitError
from voicefit.base.files import PathLike, file_name
from voicefit.features.front_end import FRONT_END_TYPES
from voicefit.language.lexicon import Lexicon
from voicefit.language.ngram import Ngram
from voicefit.model.bundled import DATA
from voicefit.model.changes import Change
from voicefit.model.model import Model, Origin, Prior, SearchSettings
from voicefit.model.profile import Check, Kept, Profile
from voicefit.model.speech import Speech

# A file names these types and their fields, so renaming either changes the format.
STORED_TYPES = (
    *(Model, SearchSettings, Origin, Topology, *get_args(Context), Lexicon, Ngram, *FRONT_END_TYPES),
    *(Gmm, TiedGmm, Sgmm, Subspace, Background, *get_args(Prior)),
    *(Profile, Check, Kept, Speech, Affine, *get_args(Change)),
)


def load_either(path: PathLike) -> Model | Profile:
    content = read_archive(path, STORED_TYPES)
    if not isinstance(content, Model | Profile):
        raise VoicefitError(f"{path} is not a voicefit model or profile.")
    if Path(path).resolve() == (DATA / "en-neural.model").resolve():  # it shares these, to keep the package small
        words = read_model(DATA / "en-us.model")
        return replace(cast(Model, content), lexicon=words.lexicon, language_model=words.language_model)
    return content


def _load[Stored: (Model, Profile)](path: PathLike, kind: type[Stored]) -> Stored:
    content = load_either(path)
    if not isinstance(content, kind):
        raise VoicefitError(f"{path} is a {type(content).__name__.lower()}, and a {kind.__name__.lower()} is needed.")
    return content


def load_profile(path: PathLike) -> Profile:
    return _load(path, Profile)


def profile_path(folder: PathLike, speaker: str) -> Path:
    return Path(folder, f"{file_name(speaker)}.profile")


def read_model(path: PathLike) -> Model:
    return _load(path, Model)
