"""Speaker-adaptive training, and the companion model for voices with no transform."""

from functools import partial

import numpy as np

from voicefit.acoustic.affine import Affine
from voicefit.acoustic.gmm import Gmm
from voicefit.acoustic.posteriors import gaussian_posteriors
from voicefit.acoustic.transform_priors import TransformPrior
from voicefit.acoustic.transform_stats import TransformStats
from voicefit.adaptation.fmllr import MapFmllr
from voicefit.adaptation.transform_learning import flat_prior, learn_prior
from voicefit.base.arrays import Floats
from voicefit.features.front_end import Step
from voicefit.training.chunks import Chunk
from voicefit.training.mixtures import reestimate
from voicefit.training.tying import grow_tree
from voicefit.training.viterbi import Schedule, Trainer

_EARLY_SCHEDULE = Schedule(iterations=12, growing=8, realign={8}, retransform={2, 9})
_SCHEDULE = Schedule(iterations=20, growing=12, realign={8, 15}, retransform={2, 9})
_COMPANION_STEPS = 3
_FRAMES_A_TRANSFORM = 6000  # more add little to an estimate
TRAINING_FMLLR = MapFmllr(tau=300, weight=3)


class SpeakerTransforms:
    """A transform for each training voice, and the prior that they make."""

    def __init__(self, trainer: Trainer) -> None:
        self.trainer, self.prior = trainer, flat_prior(trainer.gmm)
        self.matrices: dict[Chunk, dict[int, Floats]] = {}  # by the voice's first frame

    def refit(self) -> TransformPrior:
        """Fit each one afresh under the last prior. The chunks' features are left transformed."""
        self.matrices = dict(
            zip(self.trainer.chunks, self.trainer.workers.map(self._refit, self.trainer.chunks), strict=True)
        )
        self.prior = learn_prior(
            self.trainer.gmm, [matrix for some in self.matrices.values() for matrix in some.values()]
        )
        return self.prior

    def _refit(self, chunk: Chunk) -> dict[int, Floats]:
        gmm, found = self.trainer.gmm, dict(self.matrices.get(chunk, {}))
        for frames, features, states in chunk.speaker_samples(_FRAMES_A_TRANSFORM):
            undo = Affine(found.get(frames.start, np.eye(gmm.dim, gmm.dim + 1))).inverse()
            stats = TransformStats.gather(gmm, undo(features), gaussian_posteriors(gmm, features, states))
            found[frames.start] = TRAINING_FMLLR.matrix(self.prior, stats)
            chunk.features[frames] = Affine(found[frames.start]).after(undo)(chunk.features[frames])
        return found


def train_adaptive(trainer: Trainer, states: int, gaussians: int, rounds: int) -> TransformPrior:
    """Each round ties the states afresh, on a better alignment."""
    transforms = SpeakerTransforms(trainer)
    transforms.refit()
    early = (_EARLY_SCHEDULE, max(states, gaussians * 3 // 5))
    for schedule, size in [*[early] * (rounds - 1), (_SCHEDULE, gaussians)]:
        trainer.realign()
        trainer.start_from_alignment(grow_tree(trainer.chunks, trainer.topology, states))
        trainer.train(schedule, size, transforms.refit)
    return transforms.prior


def train_companion(trainer: Trainer, steps: tuple[Step, ...]) -> Gmm:
    """Refit the adaptive Gaussians to untransformed features, at first keeping each one's share of the frames."""
    gather = partial(trainer.gather, remade=lambda chunk: chunk.make_features(steps))
    for _ in range(_COMPANION_STEPS):
        stats = trainer.workers.sum(gather, trainer.chunks)
        trainer.gmm = reestimate(trainer.gmm, stats, trainer.variance_prior, prune=False)
        gather = partial(trainer.gather)
    return trainer.gmm
