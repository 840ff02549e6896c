"""Running a recipe's stages in order."""

import logging
import time
from collections.abc import Callable

from voicefit.acoustic.topology import standard_topology
from voicefit.base.errors import VoicefitError
from voicefit.base.workers import Workers
from voicefit.corpus.utterance import Utterance
from voicefit.features.front_end import FrontEnd
from voicefit.features.mfcc import Mfcc
from voicefit.features.normalise import Normalise
from voicefit.features.steps import Deltas
from voicefit.language.lexicon import Lexicon, without_stress
from voicefit.model.model import Model
from voicefit.training.adaptive import train_adaptive, train_companion
from voicefit.training.chunks import make_chunks
from voicefit.training.examples import count_unknown_words, read_examples
from voicefit.training.lda_mllt import train_lda_mllt
from voicefit.training.monophones import train_monophones
from voicefit.training.recipes import Recipe
from voicefit.training.triphones import train_triphones
from voicefit.training.viterbi import Trainer

log = logging.getLogger(__name__)


def train_model(
    utterances: list[Utterance],
    lexicon: Lexicon,
    recipe: Recipe,
    workers: Workers,
    on_error: Callable[[VoicefitError], None],
) -> Model:
    progress = _Progress()
    front_end = FrontEnd(Mfcc(), (Normalise(Mfcc().decibel, recipe.normalise_variance),))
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
    trainer = train_monophones(examples, topology, (Deltas(),), gaussians, workers)
    progress.trained("monophones", trainer)

    trainer.chunks = make_chunks(examples, topology)
    workers.each(lambda chunk: chunk.make_features((Deltas(),)), trainer.chunks)
    trainer.realign()
    train_triphones(trainer, states, gaussians)
    progress.trained("triphones", trainer)

    trainer.realign()
    steps = train_lda_mllt(trainer, states, gaussians, recipe.dim, is_last=not recipe.speaker_adaptive)
    progress.trained("LDA+MLLT", trainer)

    adaptive = None
    if recipe.speaker_adaptive:
        train_adaptive(trainer, states, gaussians)
        progress.trained("speaker-adaptive", trainer)
        adaptive = trainer.gmm
        train_companion(trainer, steps)
        progress.trained("companion", trainer)

    if left_out := [name for chunk in trainer.chunks for name in chunk.unaligned()]:
        log.warning("%d utterances did not align, and were left out: %s", len(left_out), " ".join(left_out[:10]))
    return Model(front_end.then(*steps), trainer.topology, trainer.tree, trainer.gmm, adaptive, lexicon, about=about)


class _Progress:
    def __init__(self) -> None:
        self.since = time.perf_counter()

    def say(self, stage: str, news: str) -> None:
        before, self.since = self.since, time.perf_counter()
        log.info("%s: %s (%.1f s)", stage, news, self.since - before)

    def trained(self, stage: str, trainer: Trainer) -> None:
        sizes = f"{trainer.gmm.states} states, {len(trainer.gmm.weights)} Gaussians"
        self.say(stage, f"{sizes}, log-likelihood {trainer.log_likelihood:.2f} a frame")
