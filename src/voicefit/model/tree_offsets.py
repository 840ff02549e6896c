"""Moving every mean of a GMM by the evidence about a few."""

import numpy as np

from voicefit.base.arrays import Floats, Ints, run_starts


def shrunk_down(seen: Ints, counts: Floats, sums: Floats, parents: list[Ints], taus: tuple[float, ...]) -> Floats:
    """The posterior mean of each leaf of a tree in which a node is its parent plus noise of precision tau.

    The leaves `seen` have had `counts` values, of variance one, that add up to `sums`. `parents` maps each level to the
    next one up, and `taus` has an entry for each of those levels. The last level's parents are zero.
    """
    tau, owners = taus[0], parents[0][seen]
    if parents[1:] and len(seen):
        passed, order = tau / (counts + tau), np.argsort(owners, kind="stable")
        starts = run_starts(owners[order])
        totals = (
            np.add.reduceat((passed * counts)[order], starts),
            np.add.reduceat((passed[:, None] * sums)[order], starts),
        )
        means = shrunk_down(owners[order[starts]], *totals, parents[1:], taus[1:]).take(parents[0], axis=0)
    else:
        means = np.zeros((len(parents[0]), sums.shape[1]), sums.dtype)
    means[seen] = (sums + tau * means[seen]) / (counts + tau)[:, None]
    return means
