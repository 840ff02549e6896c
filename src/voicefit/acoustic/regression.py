"""What MLLR learns in training: classes of Gaussians, reductions of their means, and how speakers differ."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voicefit.base.arrays import Flags, Floats, Ints, are_finite, are_indices
from voicefit.base.errors import require

SILENCE_NODE, SPEECH_NODE = 1, 2


@dataclass(frozen=True, eq=False)
class RegressionTree:
    """Node 0 is the root, and the k-th split makes nodes 2k + 1 and 2k + 2. So c classes are the first 2c - 1 nodes."""

    parents: Ints  # (nodes,) -1 for the root
    leaves: Ints  # (gaussians,) each one's deepest node

    def __post_init__(self) -> None:
        count = len(self.parents)
        ordered = are_indices(self.parents[1:], count) and (self.parents < np.arange(count)).all()
        require(SPEECH_NODE < count < 1000 and ordered and are_indices(self.leaves, count), "bad regression tree")

    @cached_property
    def within(self) -> Flags:
        """(nodes, nodes): whether the second is the first, or lies under it."""
        within = np.eye(len(self.parents), dtype=bool)
        for node in range(len(self.parents) - 1, 0, -1):
            within[self.parents[node]] |= within[node]
        return within

    def nearest(self, nodes: Ints) -> Ints:
        """For each node, the place in `nodes` (rising) of itself or its nearest ancestor there; -1 if there is none."""
        return np.where(self.within[nodes], np.arange(len(nodes))[:, None], -1).max(axis=0, initial=-1)


@dataclass(frozen=True, eq=False)
class Reduction:
    """Every component of each block of the means, in order of importance, so that any number can be kept."""

    centres: Floats  # (blocks, size)
    analysis: Floats  # (blocks, components, size): P, from a centred mean to its components
    synthesis: Floats  # (blocks, size, components): P⁻¹

    def __post_init__(self) -> None:
        blocks, size = self.centres.shape
        square = self.analysis.shape == self.synthesis.shape == (blocks, size, size)
        require(square and are_finite(self.centres, self.analysis, self.synthesis), "bad reduction")


@dataclass(frozen=True, eq=False)
class SpeakerDirections:
    """Transforms of the speech means, which a speaker mixes with weights of variance one."""

    moves: Floats  # (directions, blocks, size, 1 + size), each acting on (1, μ)

    def __post_init__(self) -> None:
        require(self.moves.ndim == 4 and are_finite(self.moves), "bad speaker directions")

    def through(self, reduction: Reduction, kept: int | None) -> Floats:
        """The same moves, acting on a 1 and the first `kept` components."""
        slopes = self.moves[..., 1:].astype(np.float64)
        biases = self.moves[..., :1] + slopes @ reduction.centres[..., None]
        return np.concatenate([biases, slopes @ reduction.synthesis[..., :kept]], axis=3)


def in_blocks(rows: Floats, blocks: int) -> Floats:
    """(rows, dim) as (blocks, rows, dim / blocks)."""
    return rows.reshape(len(rows), blocks, rows.shape[1] // blocks).swapaxes(0, 1)


def regressors(means: Floats, blocks: int, count: int, reduction: Reduction | None) -> Floats:
    """(blocks, gaussians, 1 + count): a 1 for the bias, then the first `count` components or coordinates."""
    values = in_blocks(means, blocks)
    if reduction:
        values = (values - reduction.centres[:, None]) @ reduction.analysis[:, :count].mT
    return np.concatenate([np.ones((blocks, len(means), 1)), values[..., :count]], axis=2)
