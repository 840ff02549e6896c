"""Moving training from cepstra to an encoder's outputs, reduced to what tells the tied states apart.

A perceptron learns to name each frame's state, and LDA then reduces its hidden layer.
"""

from dataclasses import replace

import numpy as np

from voicefit.base.arrays import Floats, Ints
from voicefit.base.cache import trim_arrays
from voicefit.features.front_end import Analysis, FrontEnd
from voicefit.features.neural.encoder import Encoder
from voicefit.features.steps import Perceptron, Project
from voicefit.model.changes import half
from voicefit.training.chunks import Chunk
from voicefit.training.examples import Example
from voicefit.training.lda_mllt import best_directions, class_moments
from voicefit.training.perceptron import fit_perceptron
from voicefit.training.viterbi import Trainer

_MOST_FRAMES = 400_000
_PAUSES_KEPT = 0.25
_EPOCHS, _DROPOUT = 4, 0.2
_BLOCK = 20_000


def switch_to_encoder(trainer: Trainer, analysis: Analysis, encoder: Encoder, hidden: int, size: int) -> FrontEnd:
    """Each example's cepstra are replaced by the returned front end's features."""
    whole, share = (
        replace(encoder, cached=True),
        _MOST_FRAMES / sum(chunk.speech().sum() / 2 for chunk in trainer.chunks),
    )

    def heard(example: Example, through: Encoder) -> Floats:
        assert example.utterance
        return FrontEnd(analysis, (), through)(example.utterance.load(analysis.framing.rate))

    def sample(chunk: Chunk) -> tuple[Floats, Ints]:
        chances = np.where(chunk.speech(), 1, _PAUSES_KEPT) * (chunk.states >= 0) * min(share, 1) / 2
        chosen = np.random.default_rng(0).random(len(chances)) < chances
        pairs = zip(chunk.examples, np.split(chosen, chunk.bounds[1:-1]), strict=True)
        return np.concatenate([heard(e, whole)[own].astype(np.float16) for e, own in pairs]), chunk.states[chosen]

    frames, labels = map(np.concatenate, zip(*trainer.workers.map(sample, trainer.chunks), strict=True))
    reduction = _learn_reduction(frames, labels, trainer.tree.states, hidden, size)
    del frames

    def reduce(chunk: Chunk) -> None:
        through = replace(whole, reduction=reduction)
        chunk.examples = [replace(e, cepstra=heard(e, through).astype(np.float16)) for e in chunk.examples]

    trainer.workers.each(reduce, trainer.chunks)
    trim_arrays()
    return FrontEnd(analysis, (), replace(encoder, reduction=reduction))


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
