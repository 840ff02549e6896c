"""Recipes: which stages run, and how large the model grows."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from voicefit.base.errors import UsageError
from voicefit.base.files import PathLike, read_text
from voicefit.base.settings import with_settings

_FRAMES_A_GAUSSIAN = 120
_GAUSSIANS_A_STATE = 7
_MOST_GAUSSIANS = 40_000


@dataclass(frozen=True)
class Recipe:
    states: int | None = None  # tied states; None follows the data
    gaussians: int | None = None
    cepstra: Literal["mfcc", "lpcc"] = "mfcc"
    last_stage: Literal["monophones", "lda-mllt", "adaptive"] = "adaptive"
    normalise_variance: bool = False
    share_stress: bool = True  # labels that differ only in a final digit share a phone
    lm_weight: float | None = None  # None is the usual weight
    dim: int = 40  # after LDA

    def __post_init__(self) -> None:
        if 0 in (self.states, self.gaussians, self.dim, self.lm_weight):
            raise UsageError("states, gaussians, dim and lm_weight must be above 0.")
        if self.states and self.last_stage == "monophones":
            raise UsageError("monophones have no tied states to count.\nSet gaussians alone.")
        if self.states and self.gaussians and self.gaussians < self.states:
            raise UsageError(f"{self.gaussians} Gaussians cannot cover {self.states} states; each needs one.")

    def sizes(self, frames: int) -> tuple[int, int]:
        """(tied states, Gaussians)."""
        gaussians = self.gaussians or min(frames // _FRAMES_A_GAUSSIAN, _MOST_GAUSSIANS)
        states = self.states or gaussians // _GAUSSIANS_A_STATE
        return states, max(gaussians, states)


RECIPES = {
    "default": Recipe(),
    "triphone": Recipe(),
    "lda-mllt": Recipe(last_stage="lda-mllt"),
    "monophone-lpcc": Recipe(cepstra="lpcc", last_stage="monophones", lm_weight=6.5),
}


def find_recipe(name: PathLike, **sizes: int | None) -> Recipe:
    """A named recipe, or a TOML file of settings whose `base` names one. Sizes that are given replace its own."""
    settings: dict[str, object] = {}
    base = str(name)
    if Path(name).suffix.lower() == ".toml":
        try:
            settings = tomllib.loads(read_text(name))
        except tomllib.TOMLDecodeError as error:
            raise UsageError(f"{name} is not valid TOML: {error}.") from error
        base = str(settings.pop("base", "default"))
    if base not in RECIPES:
        raise UsageError(f"there is no recipe '{base}'.\nGive one of {', '.join(RECIPES)}, or a .toml file.")
    settings |= {key: size for key, size in sizes.items() if size is not None}
    return with_settings(RECIPES[base], settings, f"the recipe {name}")
