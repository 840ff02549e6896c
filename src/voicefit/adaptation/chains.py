"""The table of methods, and chains of them written as `fmllr+map:tau=20`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from voicefit.adaptation.fmllr import Fmllr
from voicefit.adaptation.means import L1Means, MapMeans, MlMeans
from voicefit.adaptation.method import Method
from voicefit.adaptation.mllr import Mllr
from voicefit.adaptation.reduced_mllr import IcaMllr, PcaMllr
from voicefit.base.errors import UsageError
from voicefit.base.settings import with_settings

METHODS: dict[str, Method] = {
    "fmllr": Fmllr(),
    "mllr": Mllr(),
    "mllr-pca": PcaMllr(),
    "mllr-ica": IcaMllr(),
    "ml": MlMeans(),
    "map": MapMeans(),
    "l1": L1Means(),
}
NAMED_CHAINS: dict[str, list[str]] = {
    "auto": ["fmllr:min_frames=1500", "map"],
    "none": [],
}


@dataclass(frozen=True)
class Link:
    spec: str
    method: Method


def parse_chain(spec: str) -> list[Link]:
    return [link for part in spec.split("+") for link in _parse_part(part.strip())]


def expand_lists(spec: str) -> Iterator[str]:
    """A chain for each combination of listed values: `map:tau=5,10` gives `map:tau=5` and `map:tau=10`."""
    pieces = re.split(r"(?<==)([^=,+]+(?:,[^=,+]+(?![^,+]))+)", spec)
    return map("".join, product(*(piece.split(",") if i % 2 else [piece] for i, piece in enumerate(pieces))))


def _parse_part(part: str) -> list[Link]:
    name, _, listed = part.lower().partition(":")
    settings = {}
    for item in filter(None, listed.split(",")):
        key, equals, value = map(str.strip, item.partition("="))
        if not equals or key in settings:
            raise UsageError(f"cannot read the settings in '{part}'.\nGive each once, as in map:tau=20.")
        settings[key] = value
    if name in METHODS:
        return [Link(part, with_settings(METHODS[name], settings, f"the method {name}"))]
    if name not in NAMED_CHAINS:
        known = ", ".join([*NAMED_CHAINS, *METHODS])
        raise UsageError(f"there is no method '{name}'.\nGive any of {known}, joined by +.")
    if settings:
        raise UsageError(f"the method {name} takes no settings.")
    return [link for inner in NAMED_CHAINS[name] for link in _parse_part(inner)]
