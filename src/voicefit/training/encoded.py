"""Moving training from cepstra to an encoder's outputs, reduced to what tells the tied states apart.

A perceptron learns to name each frame's state, and LDA then reduces its hidden layer.
"""

from dataclasses import replace

import numpy as np

from voicefit.base.arrays import Floats, Ints
from voicefit.features.front_end import FrontEnd
from voicefit.features.neural.encoder import Encoder
from voicefit.features.steps import Perceptron, Project
from voicefit.model.changes import half
from voicefit.training.chunks import Chunk
from voicefit.training.lda_mllt import best_directions, class_moments
from voicefit.training.perceptron import fit_perceptron
from voicefit.training.setting import View
from voicefit.training.viterbi import Trainer

_MOST_FRAMES = 400_000
_PAUSES_KEPT = 0.25
_EPOCHS, _DROPOUT = 4, 0.2
_BLOCK = 20_000
ENCODING_COST = 1200.0


def switch_to_encoder(trainer: Trainer, encoder: Encoder, hidden: int, size: int) -> None:
    analysis, share = trainer.view.sources[0].analysis, min(1, 2 * _MOST_FRAMES / trainer.speech_frames)
    whole = replace(encoder, cached=True)

    def sample(chunk: Chunk) -> tuple[Floats, Ints]:
        chances = np.where(chunk.speech, 1, _PAUSES_KEPT) * (chunk.states >= 0) * share / 2
        chosen, hear = np.random.default_rng(0).random(len(chances)) < chances, FrontEnd(analysis, (), whole)
        pairs = zip(chunk.batch.examples, np.split(chosen, chunk.batch.bounds[1:-1]), strict=True)
        heard = [hear(e.utterance.load(analysis.framing.rate))[own].astype(np.float16) for e, own in pairs]
        return np.concatenate(heard), chunk.states[chosen]

    frames, labels = map(np.concatenate, zip(*trainer.map(sample, ENCODING_COST), strict=True))
    reduction = _learn_reduction(frames, labels, trainer.tree.states, hidden, size)
    trainer.view = View((FrontEnd(analysis, (), replace(whole, reduction=reduction)),), ())


def _learn_reduction(frames: Floats, labels: Ints, states: int, hidden: int, size: int) -> Perceptron:
    def errors(logits: Floats, rows: Ints) -> Floats:
        odds = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -30))
        odds /= odds.sum(axis=1, keepdims=True)
        odds[np.arange(len(rows)), labels[rows]] -= 1
        return odds

    layers = [_compact(fit_perceptron(frames, (hidden, states), errors, _EPOCHS, _DROPOUT).layers[0])] if hidden else []

    def moments(rows: slice) -> Floats:
        values = frames[rows].astype(np.float32)
        return class_moments(np.maximum(layers[0](values), 0) if layers else values, labels[rows], states)

    stats = sum(moments(slice(first, first + _BLOCK)) for first in range(0, len(frames), _BLOCK))
    assert isinstance(stats, np.ndarray)
    matrix, totals = best_directions(stats, states, size), stats[-states:].sum(axis=0)
    return Perceptron((*layers, Project(matrix, (-matrix @ totals[:-1] / totals[-1]).astype(np.float32))))


def _compact(layer: Project) -> Project:
    return replace(layer, matrix=half(layer.matrix))
