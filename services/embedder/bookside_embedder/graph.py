"""A BERT, XLM-RoBERTa or DeBERTa-v3 checkpoint as an int8 graph for ONNX Runtime, without torch.

The makers of the models publish their weights as safetensors. Writing the graph here lets it use
ONNX Runtime's fused kernels directly. It takes one text a run, so it needs no attention mask, and
no text's result depends on another's through a shared int8 scale.
"""

import json
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper, save_model
from safetensors.numpy import load_file

Weights = Mapping[str, NDArray[Any]]

# Seven bits for weights, since AVX2's 8-bit multiply-add saturates on eight.
WEIGHT_RANGE = 63
FUSED = "com.microsoft"
# A larger tensor gets a file of its own, which ONNX Runtime maps instead of copying.
MAPPED_BYTES = 32 << 20
QUANTIZED_ROWS = 8192
# The other models' names for BERT's parts.
ALIASES = {
    "bert.": "",
    "roberta.": "",
    "deberta.": "",
    "classifier.dense.": "pooler.dense.",
    "classifier.out_proj.": "classifier.",
}


def _bert_name(name: str) -> str:
    prefix = next(filter(name.startswith, ALIASES), "")
    return ALIASES.get(prefix, "") + name.removeprefix(prefix).replace("_proj.", ".")


class _Graph:
    def __init__(self, weights: Weights, epsilon: float) -> None:
        self.weights = {_bert_name(name): value for name, value in weights.items()}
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

    def words(self) -> str:
        rows, scales = _quantize(self.weights["embeddings.word_embeddings.weight"], 127)
        return self.add(
            "Mul",
            self.add("Cast", self.add("Gather", rows, "ids"), to=TensorProto.FLOAT),
            self.add("Gather", scales[:, None], "ids"),
        )

    def embeddings(self, config: Mapping[str, Any]) -> str:
        words = self.words()
        # RoBERTa counts positions from after its padding token.
        first_position = config["pad_token_id"] + 1 if "roberta" in config["model_type"] else 0
        table = self.weights["embeddings.position_embeddings.weight"][first_position:]
        positions = self.add("Slice", table, np.array([0]), self.add("Shape", "ids", start=1))
        types = self.add("Gather", self.weights["embeddings.token_type_embeddings.weight"], "types")
        return self.add_and_normalize(
            self.add("Add", words, positions), types, "embeddings.LayerNorm"
        )

    def attend(self, query: str, key: str, value: str, name: str, heads: int) -> str:
        return self.add("MultiHeadAttention", query, key, value, num_heads=heads, domain=FUSED)

    def prune(self, x: str, key: str, name: str, heads: int, kept: int) -> str:
        """A pair's first text, and the `kept` tokens of the second that it attends to most."""
        zero, one, end = np.array([0]), np.array([1]), np.array([sys.maxsize])
        in_first = self.add("ReduceSum", self.add("Sub", one, "types"), one, keepdims=0)
        first = self.add("Slice", x, zero, in_first, one)
        second = self.add("Slice", x, in_first, end, one)
        size = len(self.weights[f"{name}.query.bias"]) // heads

        def by_head(tokens: str, order: list[int]) -> str:
            split = self.add("Reshape", tokens, np.array([-1, heads, size]))
            return self.add("Transpose", split, perm=order)

        query = by_head(self.linear(first, f"{name}.query"), [1, 0, 2])
        logits = self.add("MatMul", query, by_head(key, [1, 2, 0]))
        attention = self.add("Softmax", self.add("Mul", logits, np.array(size**-0.5, np.float32)))
        received = self.add("ReduceSum", attention, np.array([0, 1]), keepdims=0)
        count = self.add("Min", np.array([kept]), self.add("Shape", second, start=1, end=2))
        self.add("TopK", self.add("Slice", received, in_first, end), count)
        self.nodes[-1].output.append(places := f"places{len(self.nodes)}")
        return self.add("Concat", first, self.add("Gather", second, places, axis=1), axis=1)

    def layer(self, x: str, name: str, heads: int, *, kept: int, first_token_only: bool) -> str:
        """Tokens that go no further are still attended to in this layer."""
        key, value = (self.linear(x, f"{name}.attention.self.{part}") for part in ("key", "value"))
        if first_token_only:
            x = self.add("Gather", x, np.array([0]), axis=1)
        elif kept:
            x = self.prune(x, key, f"{name}.attention.self", heads, kept)
        query = self.linear(x, f"{name}.attention.self.query")
        seen = self.attend(query, key, value, f"{name}.attention.self", heads)
        seen = self.linear(seen, f"{name}.attention.output.dense")
        x = self.add_and_normalize(seen, x, f"{name}.attention.output.LayerNorm")
        wide = self.add("Gelu", self.linear(x, f"{name}.intermediate.dense"), domain=FUSED)
        narrow = self.linear(wide, f"{name}.output.dense")
        return self.add_and_normalize(narrow, x, f"{name}.output.LayerNorm")


class _DebertaGraph(_Graph):
    """DeBERTa-v3 adds no position to a token. Attention weighs each pair's distance instead."""

    def embeddings(self, config: Mapping[str, Any]) -> str:
        table = self.weights["encoder.rel_embeddings.weight"]
        gain, bias = self.pair("encoder.LayerNorm")
        spread = np.sqrt(table.var(axis=1, keepdims=True) + self.epsilon)
        self._distances = (table - table.mean(axis=1, keepdims=True)) / spread * gain + bias
        tokens = self.add("Shape", "ids", start=1)
        buckets = _buckets(config["max_position_embeddings"], config["position_buckets"])
        rows = self.add(
            "Slice", buckets, np.array([0, 0]), self.add("Concat", tokens, tokens, axis=0)
        )
        # A short text needs only the middle of the table.
        flat = self.add("Reshape", rows, np.array([-1]))
        first, last = self.add("ReduceMin", flat), self.add("ReduceMax", flat)
        self._span = first, self.add("Add", last, np.array([1], np.int32))
        shape = np.array([1, config["num_attention_heads"], 1, 1])
        self._by_query = self.add("Expand", self.add("Sub", rows, first), shape)
        self._by_key = self.add("Transpose", self._by_query, perm=[0, 1, 3, 2])
        normalizing = self.pair("embeddings.LayerNorm")
        return self.add("LayerNormalization", self.words(), *normalizing, epsilon=self.epsilon)

    def attend(self, query: str, key: str, value: str, name: str, heads: int) -> str:
        size = self._distances.shape[1] // heads
        scale = (3 * size) ** -0.5

        def scores(x: str, against: str, picks: str) -> str:
            weight, bias = self.pair(f"{name}.{against}")
            table = (self._distances @ weight.T + bias).reshape(-1, heads, size) * scale
            used = self.add("Slice", table.transpose(1, 2, 0), *self._span, np.array([2], np.int32))
            x = self.add("Reshape", x, np.array([1, -1, heads, size]))
            x = self.add("Transpose", x, perm=[0, 2, 1, 3])
            return self.add("GatherElements", self.add("MatMul", x, used), picks, axis=3)

        bias = self.add(
            "Add",
            scores(query, "key", self._by_query),
            self.add("Transpose", scores(key, "query", self._by_key), perm=[0, 1, 3, 2]),
        )
        inputs = query, key, value, "", "", bias
        return self.add("MultiHeadAttention", *inputs, num_heads=heads, scale=scale, domain=FUSED)


def _buckets(tokens: int, buckets: int) -> NDArray[np.int32]:
    """For each pair of places, its row among the distances: exact if near, logarithmic if far."""
    distance = np.subtract.outer(np.arange(tokens), np.arange(tokens))
    near = buckets // 2
    growth = np.log(np.maximum(abs(distance), near) / near) / np.log((tokens - 1) / near)
    far = np.sign(distance) * (np.ceil(growth * (near - 1)) + near)
    rows: NDArray[np.int32] = np.where(abs(distance) <= near, distance, far).astype(np.int32)
    return rows + buckets


def _quantize(matrix: NDArray[Any], limit: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    scales = np.maximum(np.maximum(matrix.max(axis=1), -matrix.min(axis=1)), 1e-9) / limit
    rows = np.empty(matrix.shape, np.int8)
    # A few at a time, since a vocabulary's table is hundreds of megabytes.
    for start in range(0, len(matrix), QUANTIZED_ROWS):
        some = slice(start, start + QUANTIZED_ROWS)
        rows[some] = np.rint(matrix[some] / scales[some, None])
    return rows, scales.astype(np.float32)


def build(
    weights: Weights, config: Mapping[str, Any], pooling: str, pruning: Sequence[int]
) -> ModelProto:
    """The graph from `ids` and `types`, both [1, tokens], to the output of the model's head.

    That is a classifier's logits, or the tokens' vectors pooled for a model with none.
    """
    is_deberta = config["model_type"] == "deberta-v2"
    graph = (_DebertaGraph if is_deberta else _Graph)(weights, config["layer_norm_eps"])
    classifies = "classifier.weight" in graph.weights
    x = graph.embeddings(config)
    reads_first_token = classifies or pooling == "first"
    layers = config["num_hidden_layers"]
    for n in range(layers):
        x = graph.layer(
            x,
            f"encoder.layer.{n}",
            config["num_attention_heads"],
            kept=pruning[n] if n < len(pruning) else 0,
            first_token_only=reads_first_token and n == layers - 1 and not is_deberta,
        )
    if is_deberta:
        x = graph.exact_linear(graph.add("Gather", x, np.array([0]), axis=1), "pooler.dense")
        x = graph.exact_linear(graph.add("Gelu", x, domain=FUSED), "classifier")
    elif classifies:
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


def convert(
    config: Path, weights: Path, target: Path, pooling: str, pruning: Sequence[int]
) -> None:
    """The graph appears at `target` last, and whole."""
    model = build(load_file(weights), json.loads(config.read_bytes()), pooling, pruning)
    with TemporaryDirectory(dir=target.parent) as folder:
        graph, table = Path(folder, target.name), Path(folder, f"{target.stem}.data")
        save_model(
            model,
            graph,
            save_as_external_data=True,
            location=table.name,
            size_threshold=MAPPED_BYTES,
        )
        for path in filter(Path.exists, (table, graph)):
            path.chmod(graph.stat().st_mode)  # onnx keeps the table to its owner.
            path.replace(target.with_name(path.name))


if __name__ == "__main__":
    config, weights, target = map(Path, sys.argv[1:4])
    convert(config, weights, target, sys.argv[4], [int(kept) for kept in sys.argv[5:]])
