"""What the methods need of a model that another tool trained."""

import logging
from collections.abc import Callable
from functools import reduce
from operator import add

import numpy as np

from voicefit.acoustic.statistics import GmmStats
from voicefit.acoustic.transform_stats import TransformStats
from voicefit.adaptation.mllr_priors import speaker_move, with_directions
from voicefit.adaptation.transform_learning import flat_prior, gradient_at_identity, learn_basis, learn_prior
from voicefit.base.arrays import Floats
from voicefit.base.errors import VoicefitError
from voicefit.base.workers import Workers
from voicefit.corpus.reading import by_speaker
from voicefit.corpus.utterance import Utterance
from voicefit.enrolment.enrol import Enroller
from voicefit.model.changes import Adapted
from voicefit.model.model import Model
from voicefit.model.scoring import scorer_for
from voicefit.model.speech import Speech
from voicefit.training.adaptive import TRAINING_FMLLR
from voicefit.training.priors import BASIS_UTTERANCES, FRAMES_A_SPEAKER, with_transforms

log = logging.getLogger(__name__)


def with_speaker_priors(
    model: Model, corpus: list[Utterance], workers: Workers, on_error: Callable[[VoicefitError], None]
) -> Model:
    """How the speakers of `corpus` differ, from up to a minute of each."""
    enroller, speakers = Enroller(model, False, True, on_error), list(by_speaker(corpus).values())
    plain, target = Adapted.unchanged(model), Adapted.unchanged(model, "adaptive")

    def study(utterances: list[Utterance]) -> tuple[Floats, Floats, list[Floats]] | None:
        speeches: list[Speech] = []
        for utterance in utterances:
            if sum(len(speech.features) for speech in speeches) < FRAMES_A_SPEAKER:
                speeches += enroller.read(utterance)
        if not (takes := list(enroller.takes(speeches).values())):
            return None
        shared = [
            (take.speech.features, scorer_for(plain).share(take.speech.features, take.states())) for take in takes
        ]
        move = speaker_move(model, reduce(add, (GmmStats.gather(plain.gmm, *each) for each in shared)))
        stats = reduce(add, (TransformStats.gather(target.gmm, *each) for each in shared))
        gradients = [
            gradient_at_identity(target.gmm, *each) for each in shared[: 1 + BASIS_UTTERANCES // len(speakers)]
        ]
        return move, TRAINING_FMLLR.matrix(flat, stats), gradients

    flat = flat_prior(target.gmm)
    if not (found := list(filter(None, workers.map(study, speakers)))):
        raise VoicefitError("no speech of the corpus aligns, so there is nothing to learn from it.")
    log.info("learned how %d speakers differ", len(found))
    moves, transforms, gradients = map(list, zip(*found, strict=True))
    prior, basis = learn_prior(target.gmm, transforms), learn_basis(target.gmm, np.concatenate(gradients))
    return with_directions(with_transforms(model, prior, basis), moves)
