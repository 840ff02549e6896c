"""Opening models and profiles."""

from dataclasses import replace
from pathlib import Path
from typing import TypeVar, get_args

from voicefit.acoustic.affine import Affine
from voicefit.acoustic.context import ContextTree
from voicefit.acoustic.gmm import Gmm
from voicefit.acoustic.sgmm import Background, Sgmm, Subspace
from voicefit.acoustic.topology import Topology
from voicefit.base.archive import read_archive
from voicefit.base.errors import UsageError, VoicefitError
from voicefit.base.files import PathLike, file_name
from voicefit.features.front_end import FRONT_END_TYPES
from voicefit.language.grammar import GrammarLike
from voicefit.language.lexicon import Lexicon, read_lexicon
from voicefit.language.ngram import Ngram
from voicefit.model.changes import Change
from voicefit.model.model import Model, Prior, SearchSettings
from voicefit.model.profile import Check, Kept, Profile
from voicefit.model.speech import Speech
from voicefit.model.vocabulary import with_grammar, with_language_model

DATA = Path(__file__).parent.parent / "data"
BUNDLED_MODEL = DATA / "en-us.model"

# A file names these types and their fields, so renaming either changes the format.
_STORED_TYPES = (
    *(Model, SearchSettings, Topology, ContextTree, Lexicon, Ngram, *FRONT_END_TYPES),
    *(Gmm, Sgmm, Subspace, Background, *get_args(Prior)),
    *(Profile, Check, Kept, Speech, Affine, *get_args(Change)),
)
Stored = TypeVar("Stored", Model, Profile)


def load_either(path: PathLike) -> Model | Profile:
    content = read_archive(path, _STORED_TYPES)
    if not isinstance(content, Model | Profile):
        raise VoicefitError(f"{path} is not a voicefit model or profile.")
    return content


def _load(path: PathLike, kind: type[Stored]) -> Stored:
    content = load_either(path)
    if not isinstance(content, kind):
        raise VoicefitError(f"{path} is a {type(content).__name__.lower()}, and a {kind.__name__.lower()} is needed.")
    return content


def load_profile(path: PathLike) -> Profile:
    return _load(path, Profile)


def profile_path(folder: PathLike, speaker: str) -> Path:
    return Path(folder, f"{file_name(speaker)}.profile")


def load_model(
    path: PathLike | None = None,
    *,
    lexicon: PathLike | None = None,
    extra_lexicon: PathLike | None = None,
    lm: PathLike | None = None,
    grammar: GrammarLike | None = None,
) -> Model:
    """Open a model, by default the bundled US English one.

    `lexicon` replaces its pronunciations, `extra_lexicon` adds to them, and `lm` (ARPA or plain text) or `grammar`
    replaces its language model. Its profiles stay valid under all of them.
    """
    if lm is not None and grammar is not None:
        raise UsageError("a grammar takes the place of a language model.\nGive one or the other.")
    model = _load(BUNDLED_MODEL if path is None else path, Model)
    if lexicon is not None:
        model = replace(model, lexicon=replace(model.lexicon, text=read_lexicon(lexicon, model.topology).text))
    if extra_lexicon is not None:
        extra = read_lexicon(extra_lexicon, model.topology)
        model = replace(model, lexicon=model.lexicon + extra, added_words=(*model.added_words, *extra.words()))
    if lm is not None:
        model = with_language_model(model, lm)
    return model if grammar is None else with_grammar(model, grammar)
