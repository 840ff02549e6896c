"""Stepping through an n-gram. Apart from it, so that opening a model does not import Numba."""

import numpy as np

from voicefit.base.arrays import Floats, Ints
from voicefit.base.kernels import kernel

U = np.uint64  # an unsigned index saves the test for a negative one


@kernel
def take_steps(
    first_arc: Ints, backoffs: Floats, shorter: Ints, words: Ints, states: Ints, wanted: Ints
) -> tuple[Floats, Ints]:
    """For each wanted word, the back-offs paid from its state, and the arc that is then taken."""
    paid, arcs = np.zeros(len(states)), np.empty(len(states), np.int64)
    for i in range(len(states)):
        state, arcs[i] = states[i], wanted[i]  # the empty history has an arc for every word
        while state:
            low, stop = np.int64(first_arc[U(state)]), first_arc[U(state + 1)]
            size = stop - low
            while size > 1:
                half = size >> 1
                low, size = low + half * (words[U(low + half)] <= wanted[i]), size - half
            if size and words[U(low)] == wanted[i]:
                arcs[i] = low
                break
            paid[i] += backoffs[U(state)]
            state = shorter[U(state)]
    return paid, arcs
