"""The last stage: what adaptation methods learn from the model and its training speakers."""

from dataclasses import replace
from itertools import chain, pairwise
from typing import cast

import numpy as np

from voicefit.acoustic.gmm import Gmm
from voicefit.acoustic.posteriors import gaussian_posteriors
from voicefit.acoustic.statistics import GmmStats
from voicefit.acoustic.transform_priors import TransformBasis, TransformPrior
from voicefit.adaptation.mllr_priors import speaker_move, with_directions, with_tree_and_reductions
from voicefit.adaptation.transform_learning import gradient_at_identity, learn_basis, thinned
from voicefit.base.arrays import Floats
from voicefit.model.model import GaussianSet, Model, Prior, prior_name
from voicefit.training.adaptive import refit_transforms
from voicefit.training.chunks import Chunk
from voicefit.training.viterbi import Trainer

FRAMES_A_SPEAKER = 6000
BASIS_UTTERANCES = 600


def with_mllr_priors(model: Model, trainer: Trainer) -> Model:
    """The trainer's features must be untransformed."""
    fitted = with_tree_and_reductions(model, trainer.workers)
    gmm, bare = trainer.gmm, replace(fitted, adaptive=None, priors={"plain-tree": fitted.priors["plain-tree"]})

    def moves(chunk: Chunk) -> list[Floats]:
        samples = (frames for frames in chunk.speaker_samples(FRAMES_A_SPEAKER) if frames is not None)
        return [
            speaker_move(bare, GmmStats.gather(gmm, x, gaussian_posteriors(gmm, x, states)))
            for x, states in ((chunk.features[frames], chunk.states[frames]) for frames in samples)
        ]

    return with_directions(fitted, list(chain(*trainer.map(moves, 8))))


def with_transform_priors(model: Model, trainer: Trainer) -> Model:
    """With no prior yet, learning one leaves the trainer's features transformed."""
    basis = _basis(trainer, trainer.target or trainer.gmm)
    for _ in range(0 if trainer.prior else 2):
        refit_transforms(trainer)
    return with_transforms(model, cast(TransformPrior, trainer.prior), basis)


def with_transforms(model: Model, prior: TransformPrior, basis: TransformBasis) -> Model:
    which: GaussianSet = "adaptive" if model.adaptive else "plain"
    learned: dict[str, Prior] = {prior_name(which, "transform"): prior, prior_name(which, "transform-basis"): basis}
    return replace(model, priors=model.priors | learned)


def _basis(trainer: Trainer, target: Gmm) -> TransformBasis:
    """Each utterance counts as a speaker. The trainer's Gaussians, which match `target`'s, share out its frames."""
    gmm, every = trainer.gmm, 1 + sum(len(batch.examples) for batch in trainer.batches) // BASIS_UTTERANCES

    def gradients(chunk: Chunk) -> list[Floats]:
        states, found = chunk.speech_states(), []
        for number, (first, stop) in enumerate(list(pairwise(chunk.batch.bounds))[::every]):
            frames = slice(first + (number - first) % chunk.turns, stop, chunk.turns)  # under one warp
            features = chunk.features[frames]
            found.append(gradient_at_identity(target, features, gaussian_posteriors(gmm, features, states[frames])))
        return found

    return learn_basis(target, np.array(thinned(list(chain(*trainer.map(gradients))))))
