"""Speaker-adaptive training, and the companion model for voices with no transform."""

from functools import partial

from voicefit.acoustic.affine import Affine
from voicefit.acoustic.gmm import Gmm
from voicefit.acoustic.posteriors import gaussian_posteriors
from voicefit.acoustic.transform_stats import TransformStats
from voicefit.adaptation.fmllr import Fmllr
from voicefit.features.front_end import Step
from voicefit.training.chunks import Chunk
from voicefit.training.mixtures import reestimate
from voicefit.training.tying import grow_tree
from voicefit.training.viterbi import Schedule, Trainer

_SCHEDULE = Schedule(iterations=18, growing=12, realign={10}, retransform={2, 5, 11})
_COMPANION_SCHEDULE = Schedule(iterations=2, growing=1, realign=())
_FRAMES_A_TRANSFORM = 15_000  # more add little to an estimate


def train_adaptive(trainer: Trainer, states: int, gaussians: int) -> None:
    def normalise(chunk: Chunk) -> None:
        """Each transform builds on the speaker's last, so none needs to be kept."""
        for frames, features, states in chunk.speaker_samples(_FRAMES_A_TRANSFORM):
            stats = TransformStats.gather(trainer.gmm, features, gaussian_posteriors(trainer.gmm, features, states))
            chunk.features[frames] = Affine(stats.maximise(Fmllr.sweeps))(chunk.features[frames])

    def normalise_speakers() -> None:
        trainer.workers.each(normalise, trainer.chunks)

    normalise_speakers()
    trainer.realign()
    trainer.start_from_alignment(grow_tree(trainer.chunks, trainer.topology, states))
    trainer.train(_SCHEDULE, gaussians, normalise_speakers)


def train_companion(trainer: Trainer, steps: tuple[Step, ...]) -> Gmm:
    """Refit the adaptive Gaussians to untransformed features, at first keeping each one's share of the frames."""
    gather = partial(trainer.gather, remade=lambda chunk: chunk.make_features(steps))
    trainer.gmm = reestimate(trainer.gmm, trainer.workers.sum(gather, trainer.chunks))
    trainer.train(_COMPANION_SCHEDULE, len(trainer.gmm.weights))
    return trainer.gmm
