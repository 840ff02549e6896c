"""Boosted maximum mutual information (Povey et al. 2008), with no lattices.

The rivals of the alignment are all paths through a bigram of tied states. It runs at a third of the frame rate, which
costs a third as much and loses little, as neighbouring frames are much alike.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from voicefit.acoustic.gmm import Gmm
from voicefit.acoustic.gmm_scorer import GmmScorer
from voicefit.acoustic.posteriors import gaussian_posteriors
from voicefit.acoustic.statistics import mean_and_variance, sum_moments
from voicefit.acoustic.topology import NOISE
from voicefit.base.arrays import Floats, Ints, group_offsets
from voicefit.base.kernels import vector_kernel
from voicefit.training.chunks import Chunk
from voicefit.training.sparse_sums import SparseSums
from voicefit.training.viterbi import Trainer

_STRIDE = 3
_STRETCH = 1500  # frames searched as one
_ACOUSTIC_SCALE = 0.1
_BOOST = 0.3  # nats a step, against rivals in the right phone
_SMOOTHING = 2.0  # times a Gaussian's count among the rivals
_PRIOR = 100.0  # steps, at the Gaussian as it is
_NEGLIGIBLE = 0.01  # a state's posterior
_PRUNED = 1e-5  # of a step's forward probability


@dataclass(frozen=True)
class StateBigram:
    offsets: Ints  # (states + 1,) each one's successors
    targets: Ints
    probabilities: Floats

    @classmethod
    def of(cls, pairs: SparseSums, states: int) -> StateBigram:
        (sources, targets), counts = np.divmod(pairs.keys, states), pairs.sums
        probabilities = counts / np.bincount(sources, counts)[sources]
        return cls(group_offsets(sources, states), targets.astype(np.int32), probabilities.astype(np.float32))

    def posteriors(self, likelihoods: Floats) -> Floats:
        """(steps, states), from likelihoods of that shape that are above 0."""
        posteriors = np.zeros_like(likelihoods)
        _forward_backward(likelihoods, self.offsets, self.targets, self.probabilities, posteriors)
        return posteriors


def count_pairs(alignment: Ints, states: int) -> SparseSums:
    pairs = np.stack([alignment[:-_STRIDE], alignment[_STRIDE:]], axis=1)
    keys, counts = np.unique(pairs[(pairs >= 0).all(axis=1)] @ [states, 1], return_counts=True)
    return SparseSums(keys, counts.astype(float))


@vector_kernel
def _forward_backward(likelihoods: Floats, offsets: Ints, targets: Ints, probabilities: Floats, found: Floats) -> None:
    steps, states = likelihoods.shape
    leak = np.float32(1e-9)  # from any state to any, so that a path always goes on
    for t in range(steps):
        row, total = found[t], np.float32(0)
        for s in range(states):
            row[s] = (row[s] + leak) * likelihoods[t, s]
            total += row[s]
        for s in range(states):
            row[s] /= total
        if t + 1 < steps:
            following = found[t + 1]
            for s in range(states):
                if row[s] > _PRUNED:
                    for a in range(offsets[s], offsets[s + 1]):
                        following[np.uint32(targets[a])] += row[s] * probabilities[a]
    ahead, backward = np.ones(states, np.float32), np.empty(states, np.float32)
    for t in range(steps - 1, -1, -1):
        row, total, leaked = found[t], np.float32(0), np.float32(0)
        for s in range(states):
            leaked += leak * ahead[s]
        for s in range(states):
            onward = leaked
            if row[s] > _PRUNED:
                for a in range(offsets[s], offsets[s + 1]):
                    onward += probabilities[a] * ahead[np.uint32(targets[a])]
            backward[s] = onward
            total += onward * row[s]
        peak = np.float32(0)
        for s in range(states):
            row[s] *= backward[s] / total
            ahead[s] = backward[s] * likelihoods[t, s]
            peak = max(peak, ahead[s])
        for s in range(states):
            ahead[s] /= peak


def train_discriminative(trainer: Trainer, iterations: int) -> Gmm:
    """The priors are strong and the steps few: on hours of speech, bolder training makes more errors."""
    trainer.realign()
    gmm, phones = trainer.gmm, trainer.tree.phones_of_states()
    states = gmm.states
    bigram = StateBigram.of(trainer.sum(lambda chunk: count_pairs(chunk.states, states)), states)
    for i in range(iterations):
        stats = trainer.sum(partial(_gather, gmm, bigram, phones, i, trainer.acoustic_scale), 25)
        gmm = extended_baum_welch(gmm, *np.split(stats, 2))
    # Noise is only ever a rival. It must give way in training, or every state broadens to compete with it; and it must
    # come back afterwards, to absorb unknown words.
    is_noise = (phones[gmm.owners] == NOISE)[:, None]
    return replace(
        gmm, **{n: np.where(is_noise, getattr(trainer.gmm, n), getattr(gmm, n)) for n in ("means", "variances")}
    )


def _gather(gmm: Gmm, bigram: StateBigram, phones: Ints, phase: int, scale: float, chunk: Chunk) -> Floats:
    """Each Gaussian's moments where the alignment outweighs its rivals, and then where they outweigh it."""
    scorer, features, states, found = GmmScorer(gmm), chunk.features, chunk.states, []
    for number, first in enumerate(range(0, len(states) - _STRIDE, _STRETCH)):
        frames = np.arange(first + (phase + number) % _STRIDE, min(first + _STRETCH, len(states)), _STRIDE)
        right, scores = states[frames], scorer.prepare(features[frames]).block(0, len(frames))
        scores -= scores.max(axis=1, keepdims=True)
        scores = np.maximum(_ACOUSTIC_SCALE * scale * scores, -25) - np.float32(_BOOST) * (
            phones == phones[right, None]
        )
        surplus = bigram.posteriors(np.exp(scores))
        surplus[np.arange(len(frames)), right] -= 1
        surplus[(right < 0) | (phones[right] == NOISE)] = 0  # what was said there is unknown
        steps, chosen = np.divmod(np.flatnonzero(np.abs(surplus) > _NEGLIGIBLE), gmm.states)
        found.append((frames[steps], chosen, surplus[steps, chosen]))
    if not found:
        return np.zeros((2 * gmm.gaussians, 2 * gmm.dim + 1))
    frames, chosen, weights = map(np.concatenate, zip(*found, strict=True))
    p = gaussian_posteriors(gmm, features[frames], chosen)
    groups, shares = p.gaussians + gmm.gaussians * (weights[p.frames] > 0), p.shares * np.abs(weights[p.frames])
    return sum_moments(features, frames[p.frames], groups, shares, 2 * gmm.gaussians)


def moved_alike(gmm: Gmm, before: Gmm, after: Gmm) -> Gmm:
    """A companion's Gaussians take the moves of their twins, which spares training them too."""
    variances = gmm.variances * after.variances / before.variances
    return replace(gmm, means=gmm.means + after.means - before.means, variances=variances)


def extended_baum_welch(gmm: Gmm, right: Floats, rivals: Floats) -> Gmm:
    smoothing = _SMOOTHING * rivals[:, -1:] + _PRIOR
    moments = right - rivals + smoothing * np.hstack([gmm.means, gmm.means**2 + gmm.variances, np.ones_like(smoothing)])
    means, variances = mean_and_variance(moments)
    variances = np.clip(variances, 0.7 * gmm.variances, 1.5 * gmm.variances)
    return replace(gmm, means=means.astype(np.float32), variances=variances.astype(np.float32))
