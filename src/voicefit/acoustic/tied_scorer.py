"""Likelihoods of tied mixtures: for each pool, one product for its Gaussians and one for its states' weights."""

import numpy as np

from voicefit.acoustic.gmm import TiedGmm
from voicefit.acoustic.posteriors import Posteriors, StreamPosteriors
from voicefit.acoustic.scorer import Transforming
from voicefit.base.arrays import Floats, Ints, Records

_FAINTEST = np.float32(-40)  # under a pool's best density; less would make slow subnormal numbers
_NEGLIGIBLE = 0.005


class TiedScorer(Transforming[TiedGmm]):
    def prepare(self, features: Floats) -> TiedLikelihoods:
        return TiedLikelihoods(self, self.transformed(features))

    def share(self, features: Floats, states: Ints) -> Posteriors:
        gmm, powers, total = self.acoustic, _powers(self.acoustic, self.transformed(features)), 0.0
        pools = np.where(states < 0, -1, gmm.pools[states])
        found: list[list[Records]] = [[np.zeros(0, np.int32)] * 4]
        for pool in np.unique(pools[pools >= 0]):
            frames = np.flatnonzero(pools == pool)
            shares, peaks = _densities(gmm, pool, powers[..., frames])
            shares *= gmm.state_weights[:, states[frames]].mT
            total += float((np.log(sums := shares.sum(axis=1, keepdims=True)) + peaks).sum())
            shares *= shares > _NEGLIGIBLE * sums
            shares /= shares.sum(axis=1, keepdims=True)
            streams, rows, places = np.nonzero(shares)
            found.append([frames[places], gmm.offsets[pool] + rows, shares[streams, rows, places], streams])
        frames, gaussians, shares, streams = map(np.concatenate, zip(*found, strict=True))
        order = np.argsort(frames, kind="stable")
        kept = frames[order], gaussians[order], shares[order].astype(np.float32)
        return StreamPosteriors(*kept, total, streams[order], gmm.streams)


class TiedLikelihoods:
    def __init__(self, scorer: TiedScorer, features: Floats) -> None:
        self.frames, self.states, self._gmm = len(features), scorer.acoustic.states, scorer.acoustic
        self._features, self._shift = features, scorer.shift

    def block(self, start: int, stop: int, states: Ints | None = None) -> Floats:
        gmm, powers = self._gmm, _powers(self._gmm, self._features[start:stop])
        scores = np.empty((powers.shape[2], gmm.states if states is None else len(states)), np.float32)
        pools = gmm.pools if states is None else gmm.pools[states]
        for pool in np.unique(pools):
            columns = slice(*gmm.first_states[pool : pool + 2]) if states is None else np.flatnonzero(pools == pool)
            densities, peaks = _densities(gmm, pool, powers)
            mixed = densities.mT @ gmm.state_weights[:, columns if states is None else states[columns]].mT
            scores[:, columns] = np.log(mixed.prod(axis=0)) + (peaks.sum(axis=0).T + self._shift)
        return scores


def _powers(gmm: TiedGmm, features: Floats) -> Floats:
    """(streams, 2 dim / streams + 1, frames): (x, x², 1)."""
    columns = features.T.reshape(gmm.streams, gmm.dim // gmm.streams, -1)
    return np.concatenate([columns, columns**2, np.ones_like(columns[:, :1])], axis=1, dtype=np.float32)


def _densities(gmm: TiedGmm, pool: int, powers: Floats) -> tuple[Floats, Floats]:
    """(streams, pool size, frames), over the best of each stream and frame; and the logs of those."""
    logs = gmm.coefficients[pool] @ powers
    logs -= (peaks := logs.max(axis=1, keepdims=True))
    return np.exp(np.maximum(logs, _FAINTEST, out=logs), out=logs), peaks
