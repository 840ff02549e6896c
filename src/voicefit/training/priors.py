"""The last stage: what adaptation methods learn from the model and its training speakers."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from voicefit.acoustic.gmm import Gmm
from voicefit.acoustic.posteriors import gaussian_posteriors
from voicefit.acoustic.statistics import GmmStats
from voicefit.acoustic.transform_priors import TransformBasis, TransformPrior
from voicefit.adaptation.mllr_priors import speaker_move, with_directions, with_tree_and_reductions
from voicefit.adaptation.transform_learning import gradient_at_identity, learn_basis
from voicefit.base.arrays import Floats
from voicefit.model.model import GaussianSet, Model, Prior, prior_name
from voicefit.training.adaptive import SpeakerTransforms
from voicefit.training.chunks import Chunk
from voicefit.training.viterbi import Trainer

FRAMES_A_SPEAKER = 6000
BASIS_UTTERANCES = 600


def with_mllr_priors(model: Model, trainer: Trainer) -> Model:
    """The trainer's features must be untransformed."""
    model = with_tree_and_reductions(model)

    def moves(chunk: Chunk) -> list[Floats]:
        return [
            speaker_move(model, GmmStats.gather(trainer.gmm, x, gaussian_posteriors(trainer.gmm, x, states)))
            for _, x, states in chunk.speaker_samples(FRAMES_A_SPEAKER)
        ]

    return with_directions(model, [move for some in trainer.workers.map(moves, trainer.chunks) for move in some])


def with_transform_priors(model: Model, trainer: Trainer, target: Gmm, prior: TransformPrior | None) -> Model:
    """For transforms onto `target`. With no `prior` yet, learning one leaves the trainer's features transformed."""
    basis = _basis(trainer, target)
    if prior is None:
        transforms = SpeakerTransforms(trainer)
        transforms.refit()
        prior = transforms.refit()
    which: GaussianSet = "adaptive" if model.adaptive else "plain"
    learned: dict[str, Prior] = {prior_name(which, "transform"): prior, prior_name(which, "transform-basis"): basis}
    return replace(model, priors=model.priors | learned)


def _basis(trainer: Trainer, target: Gmm) -> TransformBasis:
    """Each utterance counts as a speaker. The trainer's Gaussians, which match `target`'s, share out its frames."""
    every = 1 + sum(len(chunk.examples) for chunk in trainer.chunks) // BASIS_UTTERANCES

    def gradients(chunk: Chunk) -> list[Floats]:
        states, found = chunk.speech_states(), []
        for number, (first, stop) in enumerate(list(pairwise(chunk.bounds))[::every]):
            frames = slice(first + (number - first) % chunk.turns, stop, chunk.turns)  # under one warp
            features = chunk.features[frames]
            found.append(
                gradient_at_identity(target, features, gaussian_posteriors(trainer.gmm, features, states[frames]))
            )
        return found

    return learn_basis(target, np.concatenate(list(trainer.workers.map(gradients, trainer.chunks))))
