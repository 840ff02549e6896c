"""A model: everything needed to recognise and align speech."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

from voicefit.acoustic.context import ContextTree
from voicefit.acoustic.gmm import Gmm
from voicefit.acoustic.regression import Reduction, RegressionTree, SpeakerDirections
from voicefit.acoustic.sgmm import Sgmm
from voicefit.acoustic.topology import Topology
from voicefit.acoustic.transform_priors import TransformBasis, TransformPrior
from voicefit.base.archive import digest, write_archive
from voicefit.base.errors import UsageError, require
from voicefit.base.files import PathLike
from voicefit.features.front_end import FrontEnd
from voicefit.language.lexicon import Lexicon
from voicefit.language.ngram import Ngram

Acoustic = Gmm | Sgmm
GaussianSet = Literal["plain", "adaptive"]
Prior = RegressionTree | Reduction | SpeakerDirections | TransformPrior | TransformBasis


def prior_name(which: GaussianSet, name: str) -> str:
    return f"{which}-{name}"


def reading_name(word: str, phones: tuple[int, ...]) -> str:
    return " ".join([word, *map(str, phones)])


@dataclass(frozen=True)
class SearchSettings:
    """The beam and the penalty are in the language model's units: natural logarithms, before its weight."""

    lm_weight: float = 15.5
    word_penalty: float = 0.7
    beam: float = 10.0
    max_active: int = 4000

    def __post_init__(self) -> None:
        for name in ("lm_weight", "beam", "max_active"):
            if not 0 < getattr(self, name) <= 1e6:
                raise UsageError(f"{name} is {getattr(self, name)}; it must be above 0 and at most a million.")
        if not math.isfinite(self.word_penalty):
            raise UsageError(f"word_penalty is {self.word_penalty}; it must be finite.")

    def overridden(self, **given: Any) -> "SearchSettings":
        return replace(self, **{name: value for name, value in given.items() if value is not None})


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    front_end: FrontEnd
    topology: Topology
    context: ContextTree
    plain: Acoustic  # fitted to untransformed features
    adaptive: Acoustic | None  # fitted under each training speaker's transform or vector
    lexicon: Lexicon
    language_model: Ngram | None = None
    added_words: tuple[str, ...] = ()  # recognised even if the language model lacks them
    search: SearchSettings = field(default_factory=SearchSettings)
    priors: dict[str, Prior] = field(default_factory=dict)  # learned in training, and owned by methods
    about: dict[str, str | float] = field(default_factory=dict)  # how it was trained
    reading_costs: dict[str, float] = field(default_factory=dict)  # of the rarer pronunciations, by `reading_name`

    def __post_init__(self) -> None:
        require(self.context.roots.shape == self.topology.transitions.shape[:2], "the tree does not fit the phones")
        for each in filter(None, (self.plain, self.adaptive)):
            sized = (each.states, each.dim) == (self.context.states, self.front_end.dim)
            require(sized and type(each) is type(self.plain), "the Gaussians do not fit")

    def __repr__(self) -> str:
        return f"<voicefit.Model {self.fingerprint}: {self.plain.summary}>"

    @cached_property
    def fingerprint(self) -> str:
        """Names what a profile depends on. The lexicon, language model and search settings are no part of it."""
        return digest((self.front_end, self.topology, self.context, self.plain, self.adaptive, self.priors))

    def gaussians(self, which: GaussianSet) -> Acoustic:
        return self.adaptive if which == "adaptive" and self.adaptive else self.plain

    def save(self, path: PathLike) -> None:
        write_archive(path, self)
