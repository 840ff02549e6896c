"""A model: everything needed to recognise and align speech."""

import logging
import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, cast

from voicefit.acoustic.context import Context
from voicefit.acoustic.gmm import Gmm
from voicefit.acoustic.regression import Reduction, RegressionTree, SpeakerDirections
from voicefit.acoustic.sgmm import Sgmm
from voicefit.acoustic.topology import Topology
from voicefit.acoustic.transform_priors import TransformBasis, TransformPrior
from voicefit.base.archive import digest, write_archive
from voicefit.base.arrays import Ints, Records, are_finite
from voicefit.base.errors import UsageError, require
from voicefit.base.files import PathLike
from voicefit.base.workers import Resident
from voicefit.corpus.audio import Audio
from voicefit.features.front_end import FrontEnd, Recording
from voicefit.language.lexicon import Lexicon
from voicefit.language.ngram import Ngram

log = logging.getLogger(__name__)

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

    def overridden(self, **given: Any) -> SearchSettings:
        return replace(self, **{name: value for name, value in given.items() if value is not None})


@dataclass(frozen=True, eq=False)
class Origin:
    """What an imported model needs, to go back to its own tool."""

    tool: str
    files: dict[str, Records]  # their bytes
    states: Ints  # for each state, the tool's own number of the Gaussians that it mixes


@dataclass(frozen=True, eq=False, repr=False)
class Model(Resident):
    front_end: FrontEnd
    topology: Topology
    context: Context
    plain: Acoustic  # fitted to untransformed features
    adaptive: Acoustic | None  # fitted under each training speaker's transform or vector
    lexicon: Lexicon
    language_model: Ngram | None = None
    added_words: tuple[str, ...] = ()  # recognised even if the language model lacks them
    search: SearchSettings = field(default_factory=SearchSettings)
    priors: dict[str, Prior] = field(default_factory=dict)  # learned in training, and owned by methods
    about: dict[str, str | float] = field(default_factory=dict)  # how it was trained
    reading_costs: dict[str, float] = field(default_factory=dict)  # of the rarer pronunciations, by `reading_name`
    acoustic_scale: float = 1.0  # of log-likelihoods in searches, whose beams and costs suit cepstra
    auto: str = ""  # the chain that `auto` stands for, if not the usual one for this kind of model
    origin: Origin | None = None

    def __post_init__(self) -> None:
        require(self.context.shape == self.topology.transitions.shape[:2], "the tree does not fit the phones")
        for each in filter(None, (self.plain, self.adaptive)):
            sized = (each.states, each.dim) == (self.context.states, self.front_end.dim)
            require(sized and type(each) is type(self.plain), "the Gaussians do not fit")
        for name, prior in self.priors.items():
            require(_fits(prior, self.gaussians(cast(GaussianSet, name.partition("-")[0]))), f"{name} does not fit")
        lingering = self.topology.lingering
        require(
            lingering is None or (lingering.shape == (self.context.states, 2) and are_finite(lingering)), "bad HMMs"
        )
        require(0 < self.acoustic_scale <= 10, "bad acoustic scale")
        require("auto" not in self.auto.lower(), "the default method names itself")

    def __repr__(self) -> str:
        return f"<voicefit.Model {self.fingerprint}: {self.plain.summary}>"

    @cached_property
    def fingerprint(self) -> str:
        """Names what a profile depends on. The lexicon, language model and search settings are no part of it."""
        return digest((self.front_end.identity, self.topology, self.context, self.plain, self.adaptive, self.priors))

    def ready(self) -> None:
        """Fail once, and not for each file of a batch, if the encoder cannot run."""
        if self.front_end.encoder:
            self.front_end.encoder.load()

    def listen(self, blocks: Iterable[Audio]) -> Recording:
        recording = self.front_end.listen(blocks)
        if (
            recording.narrow
            and recording.seconds > 1
            and not (self.front_end.widening or self.about.get("telephone_utterances"))
        ):
            log.warning(
                "%s has only a telephone's band, which this model does not know. Expect many errors.", recording.name
            )
        return recording

    def gaussians(self, which: GaussianSet) -> Acoustic:
        return self.adaptive if which == "adaptive" and self.adaptive else self.plain

    def save(self, path: PathLike) -> None:
        write_archive(path, self)


def _fits(prior: Prior, acoustic: Acoustic) -> bool:
    if isinstance(prior, RegressionTree):
        return prior.leaves.shape == (acoustic.gaussians,)
    if isinstance(prior, Reduction):
        return prior.centres.size == acoustic.dim
    if isinstance(prior, SpeakerDirections):
        return math.prod(prior.moves.shape[1:3]) == acoustic.dim and prior.moves.shape[3] == prior.moves.shape[2] + 1
    if isinstance(prior, TransformPrior):
        return prior.scales.shape == (acoustic.dim, 1)
    return prior.steps.shape[1] == acoustic.dim * (acoustic.dim + 1)
