"""Speaker-adaptive training, and the companion model for voices with no transform."""

from functools import partial

from voicefit.acoustic.gmm import Gmm
from voicefit.acoustic.posteriors import gaussian_posteriors
from voicefit.acoustic.transform_priors import TransformPrior
from voicefit.acoustic.transform_stats import TransformStats
from voicefit.adaptation.fmllr import MapFmllr
from voicefit.adaptation.transform_learning import flat_prior, learn_prior
from voicefit.base.arrays import Floats, Ints
from voicefit.training.chunks import Chunk
from voicefit.training.mixtures import reestimate
from voicefit.training.setting import Voicing
from voicefit.training.tying import retie
from voicefit.training.viterbi import Schedule, Trainer, gather

_EARLY_SCHEDULE = Schedule(iterations=12, growing=8, realign={8}, retransform={2, 9})
_SCHEDULE = Schedule(iterations=20, growing=12, realign={8, 15}, retransform={2, 9})
_COMPANION_STEPS = 3
_FRAMES_A_TRANSFORM = 6000  # more add little to an estimate
TRAINING_FMLLR = MapFmllr(tau=300, weight=3)


def refit_transforms(trainer: Trainer) -> None:
    """Fit each voice's transform afresh under the last prior, and learn the next from them."""
    found = trainer.map(partial(_transforms, trainer.gmm, trainer.prior or flat_prior(trainer.gmm)), 10)
    trainer.voicings = tuple(map(Voicing, found))
    trainer.prior = learn_prior(trainer.gmm, [matrix for some in found for matrix in some if matrix is not None])


def _transforms(gmm: Gmm, prior: TransformPrior, chunk: Chunk) -> tuple[Floats | None, ...]:
    def fit(frames: Ints) -> Floats:
        posteriors = gaussian_posteriors(gmm, chunk.features[frames], chunk.states[frames])
        return TRAINING_FMLLR.matrix(prior, TransformStats.gather(gmm, chunk.plain[frames], posteriors))

    return tuple(None if frames is None else fit(frames) for frames in chunk.speaker_samples(_FRAMES_A_TRANSFORM))


def train_adaptive(trainer: Trainer, states: int, gaussians: int, rounds: int) -> None:
    """Each round ties the states afresh, on a better alignment."""
    refit_transforms(trainer)
    early = (_EARLY_SCHEDULE, max(states, gaussians * 3 // 5))
    for schedule, size in [*[early] * (rounds - 1), (_SCHEDULE, gaussians)]:
        trainer.realign()
        retie(trainer, states)
        trainer.train(schedule, size, partial(refit_transforms, trainer))
    trainer.target = trainer.adaptive = trainer.gmm


def train_companion(trainer: Trainer) -> None:
    """Refit the adaptive Gaussians to untransformed features, at first keeping each one's share of the frames."""
    for _ in range(_COMPANION_STEPS):
        stats, trainer.voicings = trainer.sum(partial(gather, trainer.gmm, of_plain=True)), ()
        trainer.gmm = reestimate(trainer.gmm, stats, trainer.variance_prior, prune=False)
