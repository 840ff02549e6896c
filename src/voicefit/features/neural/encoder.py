"""The encoder as part of a front end."""

import math
import threading
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from voicefit.base.arrays import Flags, Floats
from voicefit.base.cache import cached_array, code_digest
from voicefit.base.errors import UsageError, VoicefitError, require
from voicefit.features.neural.running import Runner
from voicefit.features.neural.weights import Weights, place_of
from voicefit.features.steps import Perceptron

_WINDOW, _SHIFT = 400, 320
_MARGIN = 20  # frames of steady noise that are encoded at each end
_loading = threading.Lock()


@dataclass(frozen=True, eq=False)
class Encoder:
    name: str  # on the Hugging Face hub, or a folder
    layers: tuple[int, ...]  # whose outputs go side by side
    digest: str  # of its weights
    width: int
    reduction: Perceptron | None = None
    cached: bool = False  # whether its outputs are kept on disk, as training needs them several times

    def __post_init__(self) -> None:
        require(0 < min(self.layers) <= max(self.layers) <= 96 and 0 < self.width <= 1 << 15, "bad encoder")

    @classmethod
    def named(cls, name: str, layers: tuple[int, ...]) -> Encoder:
        weights = Weights.find(name)
        most = weights.config.get("num_hidden_layers", 0)
        if not 0 < min(layers, default=0) <= max(layers, default=0) <= most:
            raise UsageError(f"the layers are {list(layers)}; those of {name} are from 1 to {most}.")
        if math.prod(weights.config.get("conv_stride", ())) != _SHIFT:
            raise VoicefitError(f"{name} does not give 50 frames a second.")
        return cls(place_of(name), layers, weights.digest(), len(layers) * weights.config["hidden_size"])

    @property
    def size(self) -> int:
        return self.reduction(np.zeros((1, self.width), np.float32)).shape[1] if self.reduction else self.width

    def load(self) -> Runner:
        with _loading:
            return _runner(self.name, self.digest, self.layers)

    def __call__(self, samples: Floats, steady: Flags) -> Floats:
        """A row for each frame of `steady`, at 100 a second. Long silences at the ends would skew its own norms."""
        lively = np.flatnonzero(~steady) if not steady.all() else np.zeros(1, int)
        first, stop = max(0, lively[0] - _MARGIN), min(lively[-1] + _MARGIN, len(steady) - 1)
        samples = samples[first * _SHIFT // 2 : stop * _SHIFT // 2 + _WINDOW].astype(np.float32)

        def encode() -> Floats:
            return self.load()(samples).astype(np.float16)

        key = code_digest("features/neural"), self.digest, self.layers, samples
        hidden = (cached_array(key, encode) if self.cached else encode()).astype(np.float32)
        hidden = self.reduction(hidden) if self.reduction else hidden
        times = np.arange(len(steady)) - first
        return (hidden.take(times // 2, 0, mode="clip") + hidden.take((times + 1) // 2, 0, mode="clip")) / 2


@lru_cache(2)
def _runner(name: str, digest: str, layers: tuple[int, ...]) -> Runner:
    weights = Weights.find(name)
    if (found := weights.digest()) != digest:
        raise VoicefitError(
            f"{name} has other weights ({found[:12]}) than the model was trained with ({digest[:12]}).\n"
            "Give a folder with those to --encoder."
        )
    return Runner(weights, digest, layers)
