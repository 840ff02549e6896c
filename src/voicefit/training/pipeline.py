"""Running a recipe's stages in order."""

import logging
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from voicefit.acoustic.topology import standard_topology
from voicefit.base.errors import VoicefitError
from voicefit.base.workers import Workers
from voicefit.corpus.utterance import Utterance
from voicefit.features.front_end import Analysis, FrontEnd, Step
from voicefit.features.lpcc import Lpcc
from voicefit.features.mfcc import Mfcc
from voicefit.features.normalise import Normalise
from voicefit.features.steps import Deltas, DropLevel
from voicefit.language.lexicon import Lexicon, without_stress
from voicefit.model.model import Model
from voicefit.training.adaptive import train_adaptive, train_companion
from voicefit.training.chunks import Chunk, make_chunks
from voicefit.training.examples import count_unknown_words, read_examples
from voicefit.training.lda_mllt import train_lda_mllt
from voicefit.training.monophones import finish_monophones, train_monophones
from voicefit.training.priors import with_priors
from voicefit.training.recipes import Recipe
from voicefit.training.triphones import train_triphones
from voicefit.training.viterbi import Trainer

log = logging.getLogger(__name__)

_CEPSTRA: dict[str, tuple[Analysis, tuple[Step, ...]]] = {
    "mfcc": (Mfcc(), (Deltas(),)),
    "lpcc": (Lpcc(), (DropLevel(), Deltas(order=1))),
}
_GAUSSIANS_A_MONOPHONE_STATE = 8


def train_model(
    utterances: list[Utterance],
    lexicon: Lexicon,
    recipe: Recipe,
    workers: Workers,
    on_error: Callable[[VoicefitError], None],
) -> Model:
    progress = _Progress()
    analysis, steps = _CEPSTRA[recipe.cepstra]
    front_end = FrontEnd(analysis, (Normalise(analysis.decibel, recipe.normalise_variance),))
    examples, errors = read_examples(utterances, front_end, lexicon, workers)
    for error in errors:
        on_error(error)
    if not examples:
        raise VoicefitError("no utterance could be read, so there is nothing to train on.")
    frames = sum(len(example.cepstra) for example in examples)
    about: dict[str, str | float] = {
        "utterances": len(examples),
        "speakers": len({example.speaker for example in examples}),
        "hours": round(front_end.framing.seconds(frames) / 3600, 2),
        "unknown_words": count_unknown_words(examples),
    }
    progress.say("features", ", ".join(f"{value} {name.replace('_', ' ')}" for name, value in about.items()))

    states, gaussians = recipe.sizes(frames)
    topology = standard_topology(map(without_stress, lexicon.labels()) if recipe.share_stress else lexicon.labels())
    trainer = train_monophones(examples, topology, steps, gaussians, workers)
    trainer.chunks = make_chunks(examples, topology)
    workers.each(partial(Chunk.make_features, steps=steps), trainer.chunks)
    trainer.realign()
    if recipe.last_stage == "monophones":
        finish_monophones(trainer, recipe.gaussians or _GAUSSIANS_A_MONOPHONE_STATE * trainer.tree.states)
    progress.trained("monophones", trainer)

    if recipe.last_stage != "monophones":
        train_triphones(trainer, states, gaussians)
        progress.trained("triphones", trainer)
        trainer.realign()
        steps = train_lda_mllt(trainer, states, gaussians, recipe.dim, is_last=recipe.last_stage == "lda-mllt")
        progress.trained("LDA+MLLT", trainer)

    adaptive = None
    if recipe.last_stage == "adaptive":
        train_adaptive(trainer, states, gaussians)
        progress.trained("speaker-adaptive", trainer)
        adaptive = trainer.gmm
        train_companion(trainer, steps)
        progress.trained("companion", trainer)

    if left_out := [name for chunk in trainer.chunks for name in chunk.unaligned()]:
        log.warning("%d utterances did not align, and were left out: %s", len(left_out), " ".join(left_out[:10]))
    model = Model(front_end.then(*steps), trainer.topology, trainer.tree, trainer.gmm, adaptive, lexicon, about=about)
    model = with_priors(replace(model, search=model.search.overridden(lm_weight=recipe.lm_weight)), trainer)
    progress.say("priors", "regression tree, reductions and speaker directions")
    return model


class _Progress:
    def __init__(self) -> None:
        self.since = time.perf_counter()

    def say(self, stage: str, news: str) -> None:
        before, self.since = self.since, time.perf_counter()
        log.info("%s: %s (%.1f s)", stage, news, self.since - before)

    def trained(self, stage: str, trainer: Trainer) -> None:
        sizes = f"{trainer.gmm.states} states, {len(trainer.gmm.weights)} Gaussians"
        self.say(stage, f"{sizes}, log-likelihood {trainer.log_likelihood:.2f} a frame")
