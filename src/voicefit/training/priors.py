"""The last stage: what adaptation methods learn from the model and its training speakers."""

from voicefit.acoustic.posteriors import gaussian_posteriors
from voicefit.acoustic.statistics import GmmStats
from voicefit.adaptation.mllr_priors import speaker_move, with_directions, with_tree_and_reductions
from voicefit.base.arrays import Floats
from voicefit.model.model import Model
from voicefit.training.chunks import Chunk
from voicefit.training.viterbi import Trainer

_FRAMES_A_SPEAKER = 6000


def with_priors(model: Model, trainer: Trainer) -> Model:
    """The trainer's features must be untransformed."""
    model = with_tree_and_reductions(model)

    def moves(chunk: Chunk) -> list[Floats]:
        return [
            speaker_move(
                model, GmmStats.gather(trainer.gmm, features, gaussian_posteriors(trainer.gmm, features, states))
            )
            for _, features, states in chunk.speaker_samples(_FRAMES_A_SPEAKER)
        ]

    return with_directions(model, [move for some in trainer.workers.map(moves, trainer.chunks) for move in some])
