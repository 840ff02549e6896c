"""An encoder as two ONNX graphs with 8-bit weights: its convolutions, and its transformer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from voicefit.base.arrays import Floats, Records
from voicefit.features.neural.weights import Weights, extra

_MOST_STEPS = 64  # of a weight, either way; with more, processors without VNNI overflow in their 16-bit sums


@dataclass(frozen=True, eq=False)
class Graphs:
    first: Floats  # (taps + 1, channels) the first convolution, and its bias
    gain_and_bias: Floats | None  # (2, channels) if it is normalised over time
    convolutions: Records  # the bytes of a graph, from `frames` and `first`
    transformer: Records  # likewise, from `hidden`


def build_graphs(weights: Weights, layers: tuple[int, ...], exact: bool) -> Graphs:
    """If `exact`, the weights stay floats."""
    with weights.tensors() as tensor:
        front, back = _Builder(weights.config, tensor, exact), _Builder(weights.config, tensor, exact)
        name = "feature_extractor.conv_layers.0"
        taps = front.tensor(f"{name}.conv.weight")[:, 0].T
        bias = tensor(f"{name}.conv.bias")
        norm = np.stack([front.tensor(f"{name}.layer_norm.{part}") for part in ("weight", "bias")])
        return Graphs(
            np.vstack([taps, 0 * taps[0] if bias is None else bias]),
            norm if weights.config["feat_extract_norm"] == "group" else None,
            front.serialised(["frames", "first"], front.convolutions()),
            back.serialised(["hidden"], back.transformer(layers)),
        )


class _Builder:
    def __init__(self, config: dict[str, Any], tensor: Callable[[str], Floats | None], exact: bool) -> None:
        self.config, self._tensor, self.exact, self.onnx = config, tensor, exact, extra("onnx")
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def tensor(self, *names: str) -> Floats:
        for name in names:
            if (found := self._tensor(name)) is not None:
                return found
        raise KeyError(names[0])

    def op(self, kind: str, *inputs: str | Records | list[int], **attributes: Any) -> str:
        def named(value: str | Records | list[int]) -> str:
            if isinstance(value, str):
                return value
            array = np.array(value, np.int64) if isinstance(value, list) else value
            self.constants.append(self.onnx.numpy_helper.from_array(array, f"c{len(self.constants)}"))
            return self.constants[-1].name

        output = f"n{len(self.nodes)}"
        self.nodes.append(self.onnx.helper.make_node(kind, list(map(named, inputs)), [output], **attributes))
        return output

    def serialised(self, inputs: list[str], output: str) -> Records:
        helper = self.onnx.helper
        *given, made = (
            helper.make_tensor_value_info(n, self.onnx.TensorProto.FLOAT, [None, None]) for n in (*inputs, output)
        )
        graph = helper.make_graph(self.nodes, "encoder", given, [made], self.constants)
        sets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        return np.frombuffer(helper.make_model(graph, opset_imports=sets, ir_version=9).SerializeToString(), np.uint8)

    def product(self, x: str, matrix: Floats, bias: Floats | None) -> str:
        """Each frame is rounded at its own scale. With one scale for all, quiet frames are a third wrong."""
        if self.exact:
            y = self.op("MatMul", x, matrix)
        else:
            steps = np.abs(matrix).max(axis=0) / _MOST_STEPS + np.float32(1e-20)
            peaks = self.op("Add", self.op("ReduceMax", self.op("Abs", x), [-1]), np.full(1, 1e-12, np.float32))
            rounded = self.op("Div", x, peaks), np.rint(matrix / steps).astype(np.int8), steps
            y = self.op("Mul", self.op("DynamicQuantizeMatMul", *rounded, domain="com.microsoft"), peaks)
        return y if bias is None else self.op("Add", y, bias)

    def linear(self, x: str, name: str) -> str:
        return self.product(x, self.tensor(f"{name}.weight").T, self.tensor(f"{name}.bias"))

    def norm(self, x: str, name: str) -> str:
        return self.op(
            "LayerNormalization", x, self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias"), epsilon=1e-5
        )

    def gelu(self, x: str) -> str:
        return self.op("Gelu", x)

    def convolutions(self) -> str:
        """Time runs down the rows, so that each is one product with its taps side by side."""
        x = self.op("MatMul", "frames", "first")
        for i, (size, stride) in enumerate(zip(self.config["conv_kernel"], self.config["conv_stride"], strict=True)):
            name = f"feature_extractor.conv_layers.{i}"
            if i:
                taps = [self.op("Slice", x, [k], [k + 1 - size or 1 << 40], [0], [stride]) for k in range(size)]
                matrix = np.concatenate(self.tensor(f"{name}.conv.weight").T)
                x = self.product(self.op("Concat", *taps, axis=1), matrix, self._tensor(f"{name}.conv.bias"))
            x = self.gelu(self.norm(x, f"{name}.layer_norm") if self.config["feat_extract_norm"] == "layer" else x)
        return self.linear(self.norm(x, "feature_projection.layer_norm"), "feature_projection.projection")

    def transformer(self, layers: tuple[int, ...]) -> str:
        x, normed_first = self.op("Unsqueeze", "hidden", [0]), self.config["do_stable_layer_norm"]
        x = self.op("Add", x, self._positions(x))
        x = x if normed_first else self.norm(x, "encoder.layer_norm")
        outputs = [x]
        for i in range(max(layers)):
            name = f"encoder.layers.{i}"
            for block, norm in ((self._attention, f"{name}.layer_norm"), (self._feed, f"{name}.final_layer_norm")):
                x = self.op("Add", x, block(self.norm(x, norm) if normed_first else x, name))
                x = x if normed_first else self.norm(x, norm)
            outputs.append(x)
        return self.op("Squeeze", self.op("Concat", *(outputs[layer] for layer in layers), axis=2), [0])

    def _positions(self, x: str) -> str:
        name = "encoder.pos_conv_embed.conv"
        lengths, directions = (
            self.tensor(f"{name}.weight_{old}", f"{name}.parametrizations.weight.original{i}")
            for i, old in enumerate("gv")
        )
        taps, size = directions * lengths / np.sqrt((directions**2).sum(axis=(0, 1))), directions.shape[2]
        shape = {"group": self.config["num_conv_pos_embedding_groups"], "pads": [size // 2, (size - 1) // 2]}
        mixed = self.op("Conv", self.op("Transpose", x, perm=[0, 2, 1]), taps, self.tensor(f"{name}.bias"), **shape)
        return self.gelu(self.op("Transpose", mixed, perm=[0, 2, 1]))

    def _attention(self, x: str, name: str) -> str:
        parts = (self.linear(x, f"{name}.attention.{part}_proj") for part in "qkv")
        heard = self.op(
            "MultiHeadAttention", *parts, num_heads=self.config["num_attention_heads"], domain="com.microsoft"
        )
        return self.linear(heard, f"{name}.attention.out_proj")

    def _feed(self, x: str, name: str) -> str:
        wide = self.gelu(self.linear(x, f"{name}.feed_forward.intermediate_dense"))
        return self.linear(wide, f"{name}.feed_forward.output_dense")
