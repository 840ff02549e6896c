"""From utterances and a recipe to a model."""

import logging
import re
import uuid
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from voicefit.acoustic.context import monophone_tree
from voicefit.acoustic.topology import standard_topology
from voicefit.base.archive import digest
from voicefit.base.cache import Scratch, code_digest
from voicefit.base.errors import VoicefitError
from voicefit.base.workers import Workers
from voicefit.corpus.utterance import Utterance
from voicefit.features.front_end import Analysis, FrontEnd, Step
from voicefit.features.lpcc import Lpcc
from voicefit.features.mfcc import Mfcc
from voicefit.features.neural.encoder import Encoder
from voicefit.features.normalise import Normalise
from voicefit.features.steps import Deltas, DropLevel
from voicefit.language.lexicon import Lexicon, without_stress
from voicefit.model.model import Model, SearchSettings
from voicefit.training.chunks import Chunk
from voicefit.training.examples import Example, make_batches, read_examples
from voicefit.training.mixtures import single_gaussians
from voicefit.training.priors import with_mllr_priors, with_transform_priors
from voicefit.training.pronunciations import pronunciation_costs
from voicefit.training.recipes import Recipe
from voicefit.training.restoring import with_restorers
from voicefit.training.setting import Aligner, View
from voicefit.training.stages import plan_stages, run_stages
from voicefit.training.viterbi import Trainer

log = logging.getLogger(__name__)

_CEPSTRA: dict[str, tuple[Analysis, tuple[Step, ...]]] = {
    "mfcc": (Mfcc(), (Deltas(),)),
    "lpcc": (Lpcc(), (DropLevel(), Deltas(order=1))),
}


def train_model(
    utterances: list[Utterance],
    lexicon: Lexicon,
    recipe: Recipe,
    workers: Workers,
    on_error: Callable[[VoicefitError], None],
) -> Model:
    (analysis, steps), encoder = _CEPSTRA[recipe.cepstra], None
    if recipe.encoder:
        encoder = Encoder.named(recipe.encoder, tuple(map(int, re.findall(r"\d{1,3}", recipe.layers))))
        encoder.load()  # before any long work
    front_end = FrontEnd(analysis, (Normalise(analysis.decibel, recipe.normalise_variance),))
    warps = _warped(front_end, recipe.warp)
    examples, unknown = read_examples(utterances, (front_end, *warps), lexicon, workers, on_error)
    about = _about(examples, front_end, unknown)
    log.info("features: %s", ", ".join(f"{value} {name.replace('_', ' ')}" for name, value in about.items()))

    topology = standard_topology(map(without_stress, lexicon.labels()) if recipe.share_stress else lexicon.labels())
    speech = tuple((example.utterance.speaker, example.text, example.sound) for example in examples)
    scratch = Scratch(digest((code_digest(), recipe, encoder, lexicon, speech)), uuid.uuid4().hex)
    start = View((front_end,), steps), topology, monophone_tree(topology)
    work: dict[str, Any] = {
        "batches": make_batches(examples),
        "lexicon": lexicon,
        "workers": workers,
        "scratch": scratch,
    }
    trainer, model = Trainer(*start, single_gaussians(np.ones((1, 3))), Aligner(*start, None), **work), None
    try:
        run_stages(trainer, plan_stages(recipe, trainer.frames, warps, encoder))
        model = _finished(trainer, recipe, examples)
        return replace(model, about=about)
    finally:
        workers.on_each_machine(partial(scratch.clear, finished=model is not None))


def _about(examples: list[Example], front_end: FrontEnd, unknown: int) -> dict[str, str | float]:
    about: dict[str, str | float] = {
        "utterances": len(examples),
        "speakers": len({example.utterance.speaker for example in examples}),
        "hours": round(front_end.framing.seconds(sum(example.frames for example in examples)) / 3600, 2),
        "unknown_words": unknown,
    }
    if (narrow := sum(example.narrow for example in examples)) > len(examples) / 10:
        about["telephone_utterances"] = narrow
    return about


def _finished(trainer: Trainer, recipe: Recipe, examples: list[Example]) -> Model:
    if left_out := list(chain(*trainer.map(Chunk.unaligned))):
        log.warning("%d utterances did not align, and were left out: %s", len(left_out), " ".join(left_out[:10]))
    front_end = trainer.view.sources[0].then(*trainer.view.steps)
    model = Model(
        replace(front_end, encoder=front_end.encoder and replace(front_end.encoder, cached=False)),
        trainer.topology,
        trainer.tree,
        trainer.plain or trainer.gmm,
        trainer.adaptive,
        trainer.lexicon,
        search=SearchSettings().overridden(
            lm_weight=recipe.lm_weight, beam=recipe.beam, max_active=recipe.max_active, word_penalty=recipe.word_penalty
        ),
        reading_costs=pronunciation_costs(trainer) if recipe.weigh_pronunciations else {},
        acoustic_scale=recipe.acoustic_scale,
        auto=recipe.auto,
    )
    log.info("learning how the speakers differ")
    model = with_transform_priors(model if recipe.sgmm else with_mllr_priors(model, trainer), trainer)
    if recipe.restore:
        log.info("learning to restore telephone and 8-bit speech")
        wideband = [example.utterance for example in examples if not example.narrow]
        model = replace(model, front_end=with_restorers(model.front_end, wideband, trainer.workers))
    return model


def _warped(front_end: FrontEnd, warp: float) -> tuple[FrontEnd, ...]:
    if not (warp and isinstance(mfcc := front_end.analysis, Mfcc)):
        return ()
    return tuple(replace(front_end, analysis=replace(mfcc, warp=1 + step * warp)) for step in (-1, 1))
