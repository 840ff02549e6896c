"""Diagonal-covariance Gaussian mixtures, one for each tied state."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from voicefit.acoustic.mixtures import Mixtures
from voicefit.base.arrays import Floats, Ints, are_finite, are_indices, group_offsets, members, offsets_of
from voicefit.base.errors import require

_BLOCK = 1024  # Gaussians, whose temporary arrays stay in cache


@dataclass(frozen=True, eq=False)
class Gmm(Mixtures):
    means: Floats  # (gaussians, dim)
    variances: Floats  # (gaussians, dim)

    def __post_init__(self) -> None:
        super().__post_init__()
        require(
            self.means.shape == self.variances.shape == (*self.weights.shape, self.dim)
            and are_finite(self.means, self.variances)
            and self.variances.min() > 0,
            "bad Gaussians",
        )

    @property
    def dim(self) -> int:
        return self.means.shape[1]

    @property
    def streams(self) -> int:
        return 1

    @property
    def gaussians(self) -> int:
        return len(self.weights)

    @property
    def summary(self) -> str:
        return f"{self.states} states, {self.gaussians} Gaussians"

    def of_states(self, states: Ints) -> Gmm:
        rows = members(self.offsets, states)[1]
        return Gmm(offsets_of(self.sizes[states]), self.weights[rows], self.means[rows], self.variances[rows])

    @cached_property
    def merged(self) -> Gmm:
        """One Gaussian for each state, with its mixture's mean and variance."""
        weights = self.weights[:, None] / self.sum_by_state(self.weights)[self.owners, None]
        means = self.sum_by_state(weights * self.means)
        variances = self.sum_by_state(weights * (self.variances + (self.means - means[self.owners]) ** 2))
        return Gmm(np.arange(len(means) + 1), np.ones(len(means), np.float32), means, variances)

    @cached_property
    def precisions(self) -> Floats:
        return (1 / self.variances).astype(np.float32, copy=False)

    @cached_property
    def coefficients(self) -> Floats:
        """(gaussians, 2 dim + 1). A row's product with (x, x², 1) is its weighted log-density at x."""
        return density_coefficients(self.means, self.variances, np.log(self.weights))


@dataclass(frozen=True, eq=False)
class TiedGmm(Gmm):
    """States share pools of Gaussians, in each of several streams, which are equal runs of the dimensions.

    A row of `means` holds one Gaussian of each stream. `offsets` part the rows into pools of one size, and `weights`
    are their average weights.
    """

    pools: Ints  # (states,) rising
    state_weights: Floats  # (streams, states, pool size)

    def __post_init__(self) -> None:
        super().__post_init__()
        streams, *shape = self.state_weights.shape
        shaped = streams and not self.dim % streams and shape == [len(self.pools), self.sizes.max()]
        pooled = are_indices(self.pools, len(self.sizes)) and (np.diff(self.pools) >= 0).all()
        full = pooled and np.diff(self.first_states).all() and not np.ptp(self.sizes)
        require(
            shaped and full and are_finite(self.state_weights) and self.state_weights.min() > 0, "bad tied mixtures"
        )

    @property
    def states(self) -> int:
        return len(self.pools)

    @property
    def streams(self) -> int:
        return len(self.state_weights)

    @cached_property
    def first_states(self) -> Ints:
        """(pools + 1,)."""
        return group_offsets(self.pools, len(self.sizes))

    @cached_property
    def owners(self) -> Ints:
        """The state that weighs each row most, in the first stream."""
        return np.concatenate([a + self.state_weights[0, a:b].argmax(axis=0) for a, b in pairwise(self.first_states)])

    @cached_property
    def coefficients(self) -> Floats:
        """(pools, streams, pool size, 2 dim / streams + 1), with no weights."""
        shape = len(self.sizes), -1, self.streams, self.dim // self.streams
        means, variances = (each.reshape(shape).swapaxes(1, 2) for each in (self.means, self.variances))
        return density_coefficients(means, variances, 0)


def density_coefficients(means: Floats, variances: Floats, log_weights: Floats | float) -> Floats:
    dim, coefficients = means.shape[-1], np.empty((*means.shape[:-1], 2 * means.shape[-1] + 1), np.float32)
    for first in range(0, len(means), _BLOCK):
        own, centres, precisions = (each[first : first + _BLOCK] for each in (coefficients, means, variances))
        precisions = 1 / precisions
        own[..., :dim] = linear = centres * precisions
        own[..., dim:-1] = -0.5 * precisions
        own[..., -1] = (np.log(precisions) - centres * linear) @ np.full(dim, 0.5, np.float32)
    coefficients[..., -1] += log_weights - dim / 2 * np.log(2 * np.pi)
    return coefficients
