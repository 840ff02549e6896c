"""Training a small network of rectifiers, by Adam (Kingma and Ba 2015)."""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from voicefit.acoustic.symmetric import with_ones
from voicefit.base.arrays import Floats, Ints
from voicefit.features.steps import Perceptron, Project

_BATCH, _RATE, _FEWEST_STEPS = 512, 2e-3, 200


def fit_perceptron(
    inputs: Floats, sizes: tuple[int, ...], errors: Callable[[Floats, Ints], Floats], epochs: int, dropout: float = 0.0
) -> Perceptron:
    """`errors` gives the loss's gradient, from the outputs for some rows of `inputs`."""
    rng, sample = np.random.default_rng(0), inputs[:: 1 + len(inputs) // 20_000].astype(np.float32)
    centres, scales = sample.mean(axis=0), sample.std(axis=0) + np.float32(1e-3)
    # A layer's last row is its bias.
    layers = [
        rng.standard_normal((a + 1, b), np.float32) / np.float32(a**0.5) for a, b in pairwise((len(scales), *sizes))
    ]
    firsts, seconds = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    masks = (rng.random((8 * _BATCH, max(len(scales), *sizes))) >= dropout) / np.float32(1 - dropout)

    def thinned(values: Floats) -> Floats:
        return with_ones(values * masks[rng.integers(7 * _BATCH) :][:_BATCH, : values.shape[1]] if dropout else values)

    steps = max(_FEWEST_STEPS, epochs * len(inputs) // _BATCH)
    for step in range(1, steps + 1):
        rows = rng.integers(len(inputs), size=_BATCH)
        values = [thinned((inputs[rows] - centres) / scales)]
        for layer in layers[:-1]:
            values.append(thinned(np.maximum(values[-1] @ layer, 0)))
        error = errors(values[-1] @ layers[-1], rows)
        rate = _RATE * (1 - step / steps) * math.sqrt(1 - 0.999**step) / (1 - 0.9**step)
        for i in reversed(range(len(layers))):
            gradient = values[i].T @ error
            error = (error @ layers[i][:-1].T) * (values[i][:, :-1] > 0) if i else error
            firsts[i] += 0.1 * (gradient - firsts[i])
            seconds[i] += 0.001 * (gradient**2 - seconds[i])
            layers[i] -= rate * firsts[i] / (np.sqrt(seconds[i]) + 1e-6)
            if step % 100 == 0:
                firsts[i] *= np.abs(firsts[i]) > 1e-20  # a dead unit's would become slow subnormal numbers
    layers[0][:-1] /= scales[:, None]
    layers[0][-1] -= centres @ layers[0][:-1]
    return Perceptron(tuple(Project(layer[:-1].T.copy(), layer[-1].copy()) for layer in layers))
