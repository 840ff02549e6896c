"""Moving every mean of a GMM by the evidence about a few."""

import numpy as np

from voicefit.base.arrays import Floats, Ints


def shrunk_down(counts: Floats, sums: Floats, parents: list[Ints], taus: tuple[float, ...]) -> Floats:
    """The posterior mean of each leaf of a tree in which a node is its parent plus noise of precision tau.

    A leaf has seen `counts` values, of variance one, that add up to `sums`. `parents` maps each level to the next one
    up, and `taus` has an entry for the leaves and for each level above them. The top level's parent is zero.
    """
    tau, above = taus[0], np.zeros_like(sums)
    if parents:
        passed = tau / (counts + tau)
        totals = np.zeros((parents[0].max() + 1, sums.shape[1]), sums.dtype)
        seen = np.flatnonzero(counts)
        np.add.at(totals, parents[0][seen], passed[seen, None] * sums[seen])
        passed_counts = np.bincount(parents[0], passed * counts).astype(counts.dtype)
        above = shrunk_down(passed_counts, totals, parents[1:], taus[1:])[parents[0]]
    return (sums + tau * above) / (counts + tau)[:, None]
