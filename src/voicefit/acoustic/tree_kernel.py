"""Walking the context trees. Apart from them, so that opening a model does not import Numba."""

import numpy as np

from voicefit.base.arrays import Flags, Ints
from voicefit.base.kernels import kernel


@kernel
def leaves_of(starts: Ints, contexts: Ints, columns: Ints, answers: Flags, children: Ints) -> Ints:
    states = np.empty(len(starts), np.int32)
    for i in range(len(starts)):
        at = starts[i]
        while at >= 0:
            at = children[at, np.int8(answers[at, contexts[i, columns[at]]])]
        states[i] = ~at
    return states
