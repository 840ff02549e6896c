"""A recipe as a list of stages, and running them so that a killed run goes on from the last that it finished."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from functools import partial
from itertools import accumulate
from typing import Any, cast

from voicefit.acoustic.gmm import Gmm
from voicefit.base.archive import read_archive, write_archive
from voicefit.base.errors import VoicefitError
from voicefit.base.progress import Progress
from voicefit.features.front_end import FrontEnd
from voicefit.features.neural.encoder import Encoder
from voicefit.features.steps import Splice
from voicefit.model.loading import STORED_TYPES
from voicefit.model.model import Acoustic
from voicefit.training.adaptive import train_adaptive, train_companion
from voicefit.training.discriminative import moved_alike, train_discriminative
from voicefit.training.encoded import ENCODING_COST, switch_to_encoder
from voicefit.training.examples import Batch
from voicefit.training.lda_mllt import train_lda_mllt
from voicefit.training.mixtures import broadened
from voicefit.training.monophones import finish_monophones, train_monophones
from voicefit.training.recipes import Recipe
from voicefit.training.setting import Aligner, View, Voicing
from voicefit.training.sgmm import SgmmTrainer
from voicefit.training.triphones import finish_triphones, train_triphones
from voicefit.training.viterbi import Trainer

log = logging.getLogger(__name__)
_GAUSSIANS_A_MONOPHONE_STATE = 8


@dataclass(frozen=True)
class Stage:
    name: str
    run: Callable[[Trainer], Acoustic | None]  # it may give a model other than the trainer's GMM, to report on
    cost: float  # about how many passes of statistics it takes as long as


def plan_stages(recipe: Recipe, frames: int, warps: tuple[FrontEnd, ...], encoder: Encoder | None) -> list[Stage]:
    (states, gaussians), last = recipe.sizes(frames), recipe.last_stage

    def monophones(trainer: Trainer) -> None:
        train_monophones(trainer, gaussians)
        trainer.variance_prior = recipe.variance_prior
        if last == "monophones":
            finish_monophones(trainer, recipe.gaussians or _GAUSSIANS_A_MONOPHONE_STATE * trainer.tree.states)

    def triphones(trainer: Trainer) -> None:
        train_triphones(trainer, states, gaussians)
        trainer.realign()
        trainer.view = replace(trainer.view, sources=trainer.view.sources + warps)
        trainer.acoustic_scale = recipe.acoustic_scale

    def encoded(trainer: Trainer) -> None:
        switch_to_encoder(trainer, cast(Encoder, encoder), recipe.hidden, recipe.encoder_size)

    def projected(trainer: Trainer) -> None:
        splice = Splice(recipe.splice, recipe.splice_stride)
        train_lda_mllt(trainer, states, gaussians, recipe.dim, last == "lda-mllt", splice)

    def finished(adaptive: bool, trainer: Trainer) -> Acoustic:
        acoustic: Acoustic
        if recipe.sgmm:
            acoustic = SgmmTrainer(trainer, recipe.sgmm_sizes(frames)).train(adaptive)
        else:
            acoustic = train_discriminative(trainer, recipe.discriminative)
        setattr(trainer, "adaptive" if adaptive else "plain", acoustic)
        return acoustic

    def companion(trainer: Trainer) -> None:
        train_companion(trainer)
        if recipe.discriminative:
            trained = cast(Gmm, trainer.adaptive)
            trainer.plain, trainer.target = moved_alike(trainer.gmm, cast(Gmm, trainer.target), trained), trained

    def floored(trainer: Trainer) -> None:
        for name in ("gmm", "plain", "adaptive", "target"):
            if isinstance(gmm := getattr(trainer, name), Gmm):
                setattr(trainer, name, broadened(gmm, recipe.variance_floor))

    adapted = partial(train_adaptive, states=states, gaussians=gaussians, rounds=recipe.adaptive_rounds)
    tied, is_adaptive = last != "monophones", last == "adaptive"
    ending, cost = ("SGMM", 260) if recipe.sgmm else ("discriminative", 8 + 25 * recipe.discriminative)
    stages = [
        (True, Stage("monophones", monophones, 15 if tied else 50)),
        (tied, Stage("triphones", triphones, 22)),
        (encoder, Stage("encoder", encoded, 1.2 * ENCODING_COST)),
        (tied and recipe.lda, Stage("LDA+MLLT", projected, 33 if is_adaptive else 82)),
        (
            tied and not recipe.lda,
            Stage("tied again", partial(finish_triphones, states=states, gaussians=gaussians), 38),
        ),
        (is_adaptive, Stage("speaker-adaptive", adapted, 25 + 55 * recipe.adaptive_rounds)),
        (
            is_adaptive and (recipe.sgmm or recipe.discriminative),
            Stage(f"adaptive, {ending}", partial(finished, True), cost),
        ),
        (is_adaptive, Stage("companion", companion, 3)),
        (recipe.sgmm or (recipe.discriminative and not is_adaptive), Stage(ending, partial(finished, False), cost)),
        (recipe.variance_floor, Stage("broadened", floored, 1)),
    ]
    return [stage for wanted, stage in stages if wanted]


def run_stages(trainer: Trainer, stages: list[Stage]) -> None:
    path = trainer.scratch.folder / "stages.npz"
    with suppress(VoicefitError):
        vars(trainer).update(cast(dict[str, Any], read_archive(path, (*STORED_TYPES, View, Aligner, Voicing))))
        log.info("resuming after the stage '%s'", stages[trainer.stages_done - 1].name)
    ends = list(accumulate(stage.cost for stage in stages))
    progress = Progress("training", ends[-1], [0, *ends][trainer.stages_done])
    try:
        for stage, end in list(zip(stages, ends, strict=True))[trainer.stages_done :]:
            # The flat start's passes are over a small part of the speech.
            started, trainer.spend = time.perf_counter(), partial(_spend, progress, end, trainer.batches, trainer)
            trainer.log_likelihood = 0.0
            acoustic = stage.run(trainer) or trainer.gmm
            trainer.stages_done += 1
            with suppress(VoicefitError):  # the cache has warned already
                saved = {each.name: getattr(trainer, each.name) for each in fields(trainer) if not each.kw_only}
                write_archive(path, saved, compressed=False)
            fit = f", log-likelihood {trainer.log_likelihood:.2f} a frame" if trainer.log_likelihood else ""
            log.info("%s: %s%s (%.1f s)", stage.name, acoustic.summary, fit, time.perf_counter() - started)
            progress.advance(end - progress.done)
    finally:
        progress.end()


def _spend(progress: Progress, end: float, everything: list[Batch], trainer: Trainer, cost: float) -> None:
    progress.advance(min(cost * len(trainer.batches) / len(everything), end - progress.done))
