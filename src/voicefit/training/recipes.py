"""Recipes: which stages run, and how large the model grows."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from voicefit.base.errors import UsageError
from voicefit.base.files import MB, PathLike, read_text
from voicefit.base.settings import with_settings
from voicefit.training.sgmm import SgmmSizes

_GAUSSIANS_A_STATE = 7
_MOST_GAUSSIANS = 40_000
_FRAMES_A_SHARED_GAUSSIAN = 2000
_FRAMES_A_SUBSTATE = 200
_LIMITS = {
    "warp": 0.3,
    "shared_gaussians": 2000,
    "substates": 100_000,
    "adaptive_rounds": 5,
    "discriminative": 50,
    "splice": 5,
    "hidden": 4096,
    "splice_stride": 4,
    "acoustic_scale": 10,
    "variance_floor": 10,
}


@dataclass(frozen=True)
class Recipe:
    states: int | None = None  # tied states; None follows the data
    gaussians: int | None = None
    frames_a_gaussian: int = 120  # where the sizes follow the data
    variance_prior: float = 10.0  # frames, at the state's average variance
    variance_floor: float = 0.0  # times the median variance, once the Gaussians are trained
    cepstra: Literal["mfcc", "lpcc"] = "mfcc"
    last_stage: Literal["monophones", "lda-mllt", "adaptive"] = "adaptive"
    normalise_variance: bool = False
    share_stress: bool = True  # labels that differ only in a final digit share a phone
    lm_weight: float | None = None  # None is the usual weight
    word_penalty: float | None = None
    beam: float | None = None
    max_active: int | None = None
    lda: bool = True  # without it, every stage trains on cepstra and their deltas
    dim: int = 40  # after LDA
    warp: float = 0.0  # also hear each speaker with frequencies this fraction lower and higher
    adaptive_rounds: int = 1
    discriminative: int = 0  # iterations of boosted MMI
    weigh_pronunciations: bool = False  # by how often training heard each
    restore: bool = False  # also learn to restore telephone and 8-bit speech
    encoder: str = ""  # a wav2vec 2.0 encoder's name or folder; its outputs replace the cepstra after the triphones
    layers: str = "6, 8, 10"
    hidden: int = 512  # units of a perceptron on those layers; 0 for none
    encoder_size: int = 96  # dimensions kept, before splicing
    splice: int = 3  # frames on each side, before LDA
    splice_stride: int = 1
    acoustic_scale: float = 1.0
    auto: str = ""  # the chain that the model's `auto` stands for, if not the usual one
    sgmm: bool = False  # end with an SGMM, on the last stage's states and features
    substates: int | None = None
    shared_gaussians: int | None = None
    vector_size: int = 41  # at most one more than the features have dimensions
    speaker_size: int = 20  # 0 for no speaker subspace

    def __post_init__(self) -> None:
        for name in (
            "states",
            "gaussians",
            "frames_a_gaussian",
            "variance_prior",
            "adaptive_rounds",
            "beam",
            "max_active",
            "dim",
            "lm_weight",
            "substates",
            "shared_gaussians",
            "vector_size",
            "encoder_size",
            "splice_stride",
            "acoustic_scale",
        ):
            if getattr(self, name) == 0:
                raise UsageError(f"{name} must be above 0.")
        for name, most in _LIMITS.items():
            if (getattr(self, name) or 0) > most:
                raise UsageError(f"{name} is {getattr(self, name)}; it must be at most {most}.")
        if (self.substates or self.shared_gaussians) and not self.sgmm:
            raise UsageError("only an SGMM has substates and shared Gaussians.\nUse the recipe sgmm.")
        if self.sgmm and self.discriminative:
            raise UsageError(
                "an SGMM cannot be trained discriminatively.\nSet discriminative = 0, or use the recipe sgmm."
            )
        if self.warp and (self.cepstra == "lpcc" or self.last_stage == "monophones"):
            raise UsageError("a warp needs MFCCs and a stage past monophones.\nSet warp = 0.")
        if self.restore and (self.encoder or self.cepstra == "lpcc"):
            raise UsageError("only MFCCs can be restored.\nSet restore = false.")
        if self.encoder and (self.warp or not self.lda or self.cepstra == "lpcc" or self.last_stage == "monophones"):
            raise UsageError("an encoder needs MFCCs, LDA and no warp.\nStart from the recipe wav2vec2.")
        if self.states and self.last_stage == "monophones":
            raise UsageError("monophones have no tied states to count.\nSet gaussians alone.")
        if self.states and self.gaussians and self.gaussians < self.states:
            raise UsageError(f"{self.gaussians} Gaussians cannot cover {self.states} states; each needs one.")

    def sizes(self, frames: int) -> tuple[int, int]:
        """(tied states, Gaussians)."""
        gaussians = self.gaussians or min(frames // self.frames_a_gaussian, _MOST_GAUSSIANS)
        states = self.states or gaussians // _GAUSSIANS_A_STATE
        return states, max(gaussians, states)

    def sgmm_sizes(self, frames: int) -> SgmmSizes:
        gaussians = self.shared_gaussians or min(max(frames // _FRAMES_A_SHARED_GAUSSIAN, 16), 400)
        substates = self.substates or min(frames // _FRAMES_A_SUBSTATE, _MOST_GAUSSIANS // 2)
        return SgmmSizes(gaussians, substates, self.vector_size, self.speaker_size)


RECIPES = {
    "default": Recipe(
        frames_a_gaussian=130,
        variance_prior=30,
        warp=0.12,
        adaptive_rounds=2,
        discriminative=6,
        weigh_pronunciations=True,
        lm_weight=16.5,
        beam=11.0,
    ),
    "triphone": Recipe(weigh_pronunciations=True, max_active=1500),
    "lda-mllt": Recipe(last_stage="lda-mllt", max_active=1500),
    "sgmm": Recipe(last_stage="lda-mllt", sgmm=True, warp=0.12, lm_weight=12.0),
    "wav2vec2": Recipe(
        last_stage="lda-mllt",
        encoder="facebook/wav2vec2-base-960h",
        splice=1,
        splice_stride=3,
        dim=60,
        variance_floor=1.4,  # the perceptron fits its own training speech more tightly than any other
        acoustic_scale=0.2,
        weigh_pronunciations=True,
        lm_weight=15.0,
        word_penalty=0.0,
        auto="tree-map:gaussian=100,state=200,hmm_state=200,phone=200",
    ),
    "monophone-lpcc": Recipe(cepstra="lpcc", last_stage="monophones", lm_weight=6.5),
}


def find_recipe(name: PathLike, **sizes: int | None) -> Recipe:
    """A named recipe, or a TOML file of settings whose `base` names one. Sizes that are given replace its own."""
    settings: dict[str, object] = {}
    base = str(name)
    if Path(name).suffix.lower() == ".toml":
        try:
            settings = tomllib.loads(read_text(name, MB))
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{name} is not valid TOML: {error}.") from error
        base = str(settings.pop("base", "default"))
    if base not in RECIPES:
        raise UsageError(f"there is no recipe '{base}'.\nGive one of {', '.join(RECIPES)}, or a .toml file.")
    settings |= {key: size for key, size in sizes.items() if size is not None}
    return with_settings(RECIPES[base], settings, f"the recipe {name}")
