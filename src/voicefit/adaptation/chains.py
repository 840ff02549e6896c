"""The table of methods, and chains of them written as `fmllr+map:tau=20`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from voicefit.acoustic.gmm import Gmm
from voicefit.acoustic.sgmm import Sgmm
from voicefit.adaptation.blending import Blending
from voicefit.adaptation.fmllr import BasisFmllr, Fmllr, MapFmllr
from voicefit.adaptation.means import L1Means, MapMeans, MlMeans, TreeMeans
from voicefit.adaptation.method import Method
from voicefit.adaptation.mllr import Mllr
from voicefit.adaptation.pace import Pacing
from voicefit.adaptation.reduced_mllr import IcaMllr, PcaMllr
from voicefit.adaptation.state_vectors import L1Vectors, MapVectors, MlVectors
from voicefit.adaptation.subspace import MapProjections, MlMixing, MlProjections, SpeakerVector
from voicefit.base.errors import UsageError
from voicefit.base.settings import with_settings
from voicefit.model.model import Acoustic, Model

_MOST_LINKS = 20
_ANY_MODEL: dict[str, Method | str] = {
    "none": "",
    "fmllr": Fmllr(),
    "basis-fmllr": BasisFmllr(),
    "map-fmllr": MapFmllr(),
    "pace": Pacing(),
}
# For each kind of model. Text stands for the chain that it spells.
METHODS: dict[type[Acoustic], dict[str, Method | str]] = {
    Gmm: {
        "auto": "blend+map-fmllr+tree-map",
        **_ANY_MODEL,
        "mllr": Mllr(),
        "mllr-pca": PcaMllr(),
        "mllr-ica": IcaMllr(),
        "ml": MlMeans(),
        "map": MapMeans(),
        "l1": L1Means(),
        "blend": Blending(),
        "tree-map": TreeMeans(),
        # Tied Gaussians lie close together, so a far voice is reached only in many steps.
        "stepwise": "+".join(
            ["mllr:classes=1,threshold=0,tau=30", *["mllr-pca:threshold=100,tau=100"] * 3, *["map:tau=3"] * 2, "pace"]
        ),
    },
    Sgmm: {
        "auto": "map-fmllr+state-l1:share=true",
        **_ANY_MODEL,
        "state-ml": MlVectors(),
        "state-map": MapVectors(),
        "state-l1": L1Vectors(),
        "projection-ml": MlProjections(),
        "projection-map": MapProjections(),
        "mixing-ml": MlMixing(),
        "all-ml": "state-ml+projection-ml+mixing-ml",
        "speaker-vector": SpeakerVector(),
    },
}
COMPARED: dict[type[Acoustic], tuple[str, ...]] = {
    Gmm: ("auto", "map", "mllr", "mllr-pca"),
    Sgmm: ("auto", "fmllr", "state-map", "state-l1"),
}


@dataclass(frozen=True)
class Link:
    spec: str
    method: Method


def kind_of(model: Model) -> type[Acoustic]:
    return Sgmm if isinstance(model.plain, Sgmm) else Gmm


def parse_chain(spec: str, model: Model) -> list[Link]:
    if spec.count("+") >= _MOST_LINKS:
        raise UsageError(f"a chain may have at most {_MOST_LINKS} methods.")
    return [link for part in spec.split("+") for link in _parse_part(part.strip(), model)]


def is_auto(spec: str) -> bool:
    return spec.strip().lower() == "auto"


def expand_lists(spec: str) -> Iterator[str]:
    """A chain for each combination of listed values: `map:tau=5,10` gives `map:tau=5` and `map:tau=10`."""
    pieces = re.split(r"(?<==)([^=,+]+(?:,[^=,+]+(?![^,+]))+)", spec)
    return map("".join, product(*(piece.split(",") if i % 2 else [piece] for i, piece in enumerate(pieces))))


def _parse_part(part: str, model: Model) -> list[Link]:
    name, _, listed = part.lower().partition(":")
    settings = {}
    for item in filter(None, listed.split(",")):
        key, equals, value = map(str.strip, item.partition("="))
        if not equals or key in settings:
            raise UsageError(f"cannot read the settings in '{part}'.\nGive each once, as in map:tau=20.")
        settings[key] = value
    acoustic, methods = model.plain, METHODS[kind_of(model)] | ({"auto": model.auto} if model.auto else {})
    if name not in methods:
        elsewhere = any(name in others for others in METHODS.values())
        why = f" for this kind of model ({kind_of(model).__name__.upper()})" if elsewhere else ""
        raise UsageError(f"there is no method '{name}'{why}.\nGive any of {', '.join(methods)}, joined by +.")
    method = methods[name]
    if isinstance(method, SpeakerVector) and isinstance(acoustic, Sgmm) and not acoustic.speaker_size:
        raise UsageError("this model has no speaker subspace.\nTrain one with speaker_size above 0 in its recipe.")
    if not isinstance(method, str):
        return [Link(part, with_settings(method, settings, f"the method {name}"))]
    if settings:
        raise UsageError(f"the method {name} takes no settings.")
    return parse_chain(method, model) if method else []
