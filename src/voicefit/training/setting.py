"""The few small things from which any batch's features and alignment can be made again."""

from dataclasses import dataclass
from functools import cached_property

from voicefit.acoustic.context import ContextTree
from voicefit.acoustic.gmm import Gmm
from voicefit.acoustic.sgmm import Sgmm
from voicefit.acoustic.topology import Topology
from voicefit.base.archive import digest
from voicefit.base.arrays import Floats
from voicefit.base.cache import Scratch
from voicefit.base.workers import Resident
from voicefit.features.front_end import FrontEnd, Step
from voicefit.features.steps import Project
from voicefit.language.lexicon import Lexicon


@dataclass(frozen=True, eq=False)
class View(Resident):
    """How features are made. Neighbouring frames are much alike, so warps in turn teach as much as a copy of each."""

    sources: tuple[FrontEnd, ...]  # successive frames take them in turn
    steps: tuple[Step, ...]
    rotation: Project | None = None  # a last step that often changes

    @cached_property
    def key(self) -> str:
        return digest((self.sources, self.steps))


@dataclass(frozen=True)
class Voicing:
    """What has been learned of each voice in a batch."""

    transforms: tuple[Floats | None, ...] = ()
    vectors: Floats | None = None  # (voices, T) in an SGMM's speaker subspace


@dataclass(frozen=True, eq=False)
class Aligner(Resident):
    view: View
    topology: Topology
    tree: ContextTree
    acoustic: Gmm | Sgmm | None  # with none, states share the time evenly
    scale: float = 1.0

    @cached_property
    def key(self) -> str:
        return digest(self)


@dataclass(frozen=True, eq=False)
class Setting(Resident):
    """What all chunks share."""

    scratch: Scratch
    lexicon: Lexicon
    view: View
    tree: ContextTree
    aligner: Aligner

    @cached_property
    def tree_key(self) -> str:
        return digest(self.tree)
