"""Running a recipe's stages in order."""

import logging
import re
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from voicefit.acoustic.gmm import Gmm
from voicefit.acoustic.topology import standard_topology
from voicefit.acoustic.transform_priors import TransformPrior
from voicefit.base.errors import VoicefitError
from voicefit.base.workers import Workers
from voicefit.corpus.utterance import Utterance
from voicefit.features.front_end import Analysis, FrontEnd, Step
from voicefit.features.lpcc import Lpcc
from voicefit.features.mfcc import Mfcc
from voicefit.features.neural.encoder import Encoder
from voicefit.features.normalise import Normalise
from voicefit.features.steps import Deltas, DropLevel, Splice
from voicefit.language.lexicon import Lexicon, without_stress
from voicefit.model.model import Acoustic, Model
from voicefit.training.adaptive import train_adaptive, train_companion
from voicefit.training.chunks import Chunk, make_chunks
from voicefit.training.discriminative import moved_alike, train_discriminative
from voicefit.training.encoded import switch_to_encoder
from voicefit.training.examples import count_unknown_words, read_examples
from voicefit.training.lda_mllt import train_lda_mllt
from voicefit.training.monophones import finish_monophones, train_monophones
from voicefit.training.priors import with_mllr_priors, with_transform_priors
from voicefit.training.pronunciations import pronunciation_costs
from voicefit.training.recipes import Recipe
from voicefit.training.restoring import with_restorers
from voicefit.training.sgmm import SgmmTrainer
from voicefit.training.triphones import finish_triphones, train_triphones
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
    encoder = (
        Encoder.named(recipe.encoder, tuple(map(int, re.findall(r"\d{1,3}", recipe.layers))))
        if recipe.encoder
        else None
    )
    if encoder:
        encoder.load()  # before any long work
    front_end = FrontEnd(analysis, (Normalise(analysis.decibel, recipe.normalise_variance),))
    examples, errors = read_examples(utterances, [front_end, *_warped(front_end, recipe.warp)], lexicon, workers)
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
    if (narrow := sum(example.narrow for example in examples)) > len(examples) / 10:
        about["telephone_utterances"] = narrow
    progress.say("features", ", ".join(f"{value} {name.replace('_', ' ')}" for name, value in about.items()))

    states, gaussians = recipe.sizes(frames)
    topology = standard_topology(map(without_stress, lexicon.labels()) if recipe.share_stress else lexicon.labels())
    trainer = train_monophones(examples, topology, steps, gaussians, workers)
    trainer.chunks, trainer.variance_prior = make_chunks(examples, topology), recipe.variance_prior
    workers.each(partial(Chunk.make_features, steps=steps), trainer.chunks)
    trainer.realign()
    if recipe.last_stage == "monophones":
        finish_monophones(trainer, recipe.gaussians or _GAUSSIANS_A_MONOPHONE_STATE * trainer.tree.states)
    progress.trained("monophones", trainer)

    if recipe.last_stage != "monophones":
        train_triphones(trainer, states, gaussians)
        progress.trained("triphones", trainer)
        trainer.realign()
        for chunk in trainer.chunks:
            chunk.turns += len(examples[0].warped)
        if encoder:
            front_end = switch_to_encoder(trainer, analysis, encoder, recipe.hidden, recipe.encoder_size)
            progress.say("encoder", f"layers {recipe.layers} of {encoder.name}")
        trainer.acoustic_scale = recipe.acoustic_scale
        if recipe.lda:
            splice, is_last = Splice(recipe.splice, recipe.splice_stride), recipe.last_stage == "lda-mllt"
            steps = train_lda_mllt(trainer, states, gaussians, recipe.dim, is_last, splice)
        else:
            workers.each(partial(Chunk.make_features, steps=steps), trainer.chunks)
            finish_triphones(trainer, states, gaussians)
        progress.trained("LDA+MLLT" if recipe.lda else "triphones, tied again", trainer)

    plain, adaptive, target, prior = _last_stages(trainer, recipe, frames, steps, progress)

    if left_out := [name for chunk in trainer.chunks for name in chunk.unaligned()]:
        log.warning("%d utterances did not align, and were left out: %s", len(left_out), " ".join(left_out[:10]))
    model = Model(front_end.then(*steps), trainer.topology, trainer.tree, plain, adaptive, lexicon, about=about)
    model = replace(model, acoustic_scale=recipe.acoustic_scale, auto=recipe.auto)
    if recipe.weigh_pronunciations:
        model = replace(model, reading_costs=pronunciation_costs(trainer))
    if not recipe.sgmm:
        model = with_mllr_priors(model, trainer)
    model = with_transform_priors(model, trainer, target, prior)
    progress.say("priors", "how the speakers differ")
    if recipe.restore:
        wideband = [example.utterance for example in examples if example.utterance and not example.narrow]
        model = replace(model, front_end=with_restorers(model.front_end, wideband, workers))
        progress.say("restoring", "telephone and 8-bit speech")
    return replace(
        model,
        search=model.search.overridden(lm_weight=recipe.lm_weight, beam=recipe.beam, word_penalty=recipe.word_penalty),
    )


def _last_stages(
    trainer: Trainer, recipe: Recipe, frames: int, steps: tuple[Step, ...], progress: "_Progress"
) -> tuple[Acoustic, Acoustic | None, Gmm, TransformPrior | None]:
    """The plain and the adaptive Gaussians; the GMM that transforms aim at; and their prior, if it is known by now."""

    def finished(adaptive: bool) -> Acoustic:
        acoustic: Acoustic = trainer.gmm
        if recipe.sgmm:
            acoustic = SgmmTrainer(trainer, recipe.sgmm_sizes(frames)).train(adaptive)
            progress.trained("adaptive SGMM" if adaptive else "SGMM", trainer, acoustic)
        elif recipe.discriminative:
            acoustic = train_discriminative(trainer, recipe.discriminative)
            progress.say("discriminative", f"{recipe.discriminative} iterations")
        return acoustic

    if recipe.last_stage != "adaptive":
        return finished(adaptive=False), None, trainer.gmm, None
    prior, target = train_adaptive(trainer, *recipe.sizes(frames), recipe.adaptive_rounds), trainer.gmm
    progress.trained("speaker-adaptive", trainer)
    adaptive, companion = finished(adaptive=True), train_companion(trainer, steps)
    progress.trained("companion", trainer)
    if recipe.discriminative and isinstance(adaptive, Gmm):
        return moved_alike(companion, target, adaptive), adaptive, adaptive, prior
    return finished(adaptive=False), adaptive, target, prior


def _warped(front_end: FrontEnd, warp: float) -> list[FrontEnd]:
    if not (warp and isinstance(mfcc := front_end.analysis, Mfcc)):
        return []
    return [replace(front_end, analysis=replace(mfcc, warp=1 + step * warp)) for step in (-1, 1)]


class _Progress:
    def __init__(self) -> None:
        self.since = time.perf_counter()

    def say(self, stage: str, news: str) -> None:
        before, self.since = self.since, time.perf_counter()
        log.info("%s: %s (%.1f s)", stage, news, self.since - before)

    def trained(self, stage: str, trainer: Trainer, acoustic: Acoustic | None = None) -> None:
        sizes = (acoustic or trainer.gmm).summary
        self.say(stage, f"{sizes}, log-likelihood {trainer.log_likelihood:.2f} a frame")
