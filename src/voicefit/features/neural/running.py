"""Running an encoder's graphs on ONNX Runtime, one thread a call."""

import json
import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voicefit.base.arrays import Floats
from voicefit.base.cache import cached
from voicefit.features.neural.graph import Graphs, build_graphs
from voicefit.features.neural.weights import Weights, extra

_CHUNK = 24  # frames of the convolutions at once, which keeps their wide early layers in the processor's cache


class Runner:
    def __init__(self, weights: Weights, digest: str, layers: tuple[int, ...], exact: bool = False) -> None:
        runtime = extra("onnxruntime")
        source = weights.config, digest, layers, exact
        graphs = cached("encoder", json.dumps(source), lambda _: build_graphs(weights, layers, exact), [Graphs])
        options = runtime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern, options.log_severity_level = False, 3
        self._convolutions, self._transformer = (
            runtime.InferenceSession(graph.tobytes(), options, ["CPUExecutionProvider"])
            for graph in (graphs.convolutions, graphs.transformer)
        )
        self._first, self._gain_and_bias = graphs.first, graphs.gain_and_bias
        kernels, strides = weights.config["conv_kernel"], weights.config["conv_stride"]
        self._stride, self._shift = strides[0], math.prod(strides[1:])
        self._span = 1 + sum((size - 1) * math.prod(strides[1:i]) for i, size in enumerate(kernels) if i)

    def __call__(self, samples: Floats) -> Floats:
        """(frames, width)."""
        samples = (samples - samples.mean()) / (samples.std() + np.float32(1e-9))
        windows = sliding_window_view(samples, len(self._first) - 1)[:: self._stride]
        frames = np.column_stack([windows, np.ones(len(windows), np.float32)])
        first, parts = self._normalised(frames), []
        for start in range(0, len(frames) - self._span + 1, _CHUNK * self._shift):
            chunk = frames[start : start + (_CHUNK - 1) * self._shift + self._span]
            parts += self._convolutions.run(None, {"frames": chunk, "first": first})
        return self._transformer.run(None, {"hidden": np.concatenate(parts)})[0]

    def _normalised(self, frames: Floats) -> Floats:
        """The first layer is linear, so its channels' means and variances follow from those of its few taps."""
        if self._gain_and_bias is None:
            return self._first
        variances = np.einsum("ic,ij,jc->c", self._first, np.cov(frames.T, bias=True), self._first)
        first = self._first * self._gain_and_bias[0] / np.sqrt(variances + 1e-5)
        first[-1] += self._gain_and_bias[1] - frames.mean(axis=0, dtype=np.float64) @ first
        return first.astype(np.float32)
