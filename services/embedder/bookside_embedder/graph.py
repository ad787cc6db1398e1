"""A BERT checkpoint as an int8 graph for ONNX Runtime, made without torch.

The makers of the models publish their weights as safetensors. Writing the graph here lets it use
ONNX Runtime's fused kernels directly. It takes one text a run, so it needs no attention mask, and
no text's result depends on another's through a shared int8 scale.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

Weights = Mapping[str, NDArray[Any]]

# Seven bits for weights, since AVX2's 8-bit multiply-add saturates on eight.
WEIGHT_RANGE = 63
FUSED = "com.microsoft"


class _Graph:
    def __init__(self, weights: Weights, epsilon: float) -> None:
        self.weights = {name.removeprefix("bert."): value for name, value in weights.items()}
        self.epsilon = epsilon
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [self.constant(item) if isinstance(item, np.ndarray) else item for item in inputs]
        output = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def constant(self, value: NDArray[Any]) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(value, name))
        return name

    def pair(self, name: str) -> tuple[NDArray[Any], NDArray[Any]]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def linear(self, x: str, name: str) -> str:
        weight, bias = self.pair(name)
        rows, scales = _quantize(weight, WEIGHT_RANGE)
        return self.add("DynamicQuantizeMatMul", x, rows.T, scales, "", bias, domain=FUSED)

    def exact_linear(self, x: str, name: str) -> str:
        weight, bias = self.pair(name)
        return self.add("Add", self.add("MatMul", x, weight.T), bias)

    def add_and_normalize(self, x: str, other: str, name: str) -> str:
        total = self.add("Add", x, other)
        return self.add("LayerNormalization", total, *self.pair(name), epsilon=self.epsilon)

    def embeddings(self) -> str:
        rows, scales = _quantize(self.weights["embeddings.word_embeddings.weight"], 127)
        words = self.add(
            "Mul",
            self.add("Cast", self.add("Gather", rows, "ids"), to=TensorProto.FLOAT),
            self.add("Gather", scales[:, None], "ids"),
        )
        table = self.weights["embeddings.position_embeddings.weight"]
        positions = self.add("Slice", table, np.array([0]), self.add("Shape", "ids", start=1))
        types = self.add("Gather", self.weights["embeddings.token_type_embeddings.weight"], "types")
        return self.add_and_normalize(
            self.add("Add", words, positions), types, "embeddings.LayerNorm"
        )

    def layer(self, x: str, name: str, heads: int, *, first_token_only: bool) -> str:
        key, value = (self.linear(x, f"{name}.attention.self.{part}") for part in ("key", "value"))
        if first_token_only:
            x = self.add("Gather", x, np.array([0]), axis=1)
        query = self.linear(x, f"{name}.attention.self.query")
        seen = self.add("MultiHeadAttention", query, key, value, num_heads=heads, domain=FUSED)
        seen = self.linear(seen, f"{name}.attention.output.dense")
        x = self.add_and_normalize(seen, x, f"{name}.attention.output.LayerNorm")
        wide = self.add("Gelu", self.linear(x, f"{name}.intermediate.dense"), domain=FUSED)
        narrow = self.linear(wide, f"{name}.output.dense")
        return self.add_and_normalize(narrow, x, f"{name}.output.LayerNorm")


def _quantize(matrix: NDArray[Any], limit: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    scales = np.maximum(np.abs(matrix).max(axis=1), 1e-9) / limit
    return np.rint(matrix / scales[:, None]).astype(np.int8), scales.astype(np.float32)


def build(weights: Weights, config: Mapping[str, Any]) -> ModelProto:
    """The graph from `ids` and `types`, both [1, tokens], to the output of the model's head.

    That is one logit for a classifier, and the mean of the tokens' vectors for a model with none.
    """
    graph = _Graph(weights, config["layer_norm_eps"])
    classifies = "classifier.weight" in weights
    x = graph.embeddings()
    layers = config["num_hidden_layers"]
    for n in range(layers):
        x = graph.layer(
            x,
            f"encoder.layer.{n}",
            config["num_attention_heads"],
            first_token_only=classifies and n == layers - 1,
        )
    if classifies:
        x = graph.exact_linear(
            graph.add("Tanh", graph.exact_linear(x, "pooler.dense")), "classifier"
        )
    else:
        x = graph.add("ReduceMean", x, axes=[1])
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"])
        for name in ("ids", "types")
    ]
    output = helper.make_tensor_value_info(x, TensorProto.FLOAT, [1, "rows", "columns"])
    return helper.make_model(
        helper.make_graph(graph.nodes, "encoder", inputs, [output], graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)],
        ir_version=9,
    )
