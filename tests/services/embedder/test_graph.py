"""The int8 graphs, beside the same weights run in plain floating point."""

import json
import math

import numpy as np
import onnxruntime
import pytest
from safetensors.numpy import load_file

from bookside_embedder import hub

PAIR = ("How far does the sonar reach?", "The sonar reaches four metres, and weighs nine grams.")


def reference(weights, config, ids, types):
    w = {name.removeprefix("bert."): v for name, v in weights.items()}

    def linear(x, name):
        return x @ w[f"{name}.weight"].T + w[f"{name}.bias"]

    def norm(x, name):
        x = x - x.mean(-1, keepdims=True)
        x = x / np.sqrt(x.var(-1, keepdims=True) + config["layer_norm_eps"])
        return x * w[f"{name}.LayerNorm.weight"] + w[f"{name}.LayerNorm.bias"]

    positions = np.arange(len(ids))
    rows = {"word": ids, "position": positions, "token_type": types}
    x = norm(sum(w[f"embeddings.{k}_embeddings.weight"][v] for k, v in rows.items()), "embeddings")
    for n in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{n}"
        q, k, v = (
            linear(x, f"{layer}.attention.self.{part}")
            .reshape(len(ids), config["num_attention_heads"], -1)
            .swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        attention = np.exp(q @ k.swapaxes(1, 2) / math.sqrt(q.shape[-1]), dtype=float)
        seen = (attention / attention.sum(-1, keepdims=True) @ v).swapaxes(0, 1).reshape(x.shape)
        x = norm(x + linear(seen, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
        wide = linear(x, f"{layer}.intermediate.dense")
        wide = wide * (1 + np.vectorize(math.erf)(wide / math.sqrt(2))) / 2
        x = norm(x + linear(wide, f"{layer}.output.dense"), f"{layer}.output")
    if "classifier.weight" in w:
        return linear(np.tanh(linear(x[0], "pooler.dense")), "classifier")
    return x.mean(0)


@pytest.mark.parametrize("checkpoint", [hub.EMBEDDING, hub.RERANKING], ids=str)
def test_a_graph_gives_nearly_what_its_weights_do(checkpoint):
    tokens = checkpoint.tokenizer().encode(PAIR, padding=None, truncation=None)
    ids, types = np.array(tokens.ids), np.array(tokens.type_ids)
    config = json.loads(checkpoint.file("config.json").read_text())
    wanted = reference(load_file(checkpoint.file("model.safetensors")), config, ids, types).ravel()
    session = onnxruntime.InferenceSession(checkpoint.graph())
    got = session.run(None, {"ids": ids[None], "types": types[None]})[0].ravel()
    assert np.linalg.norm(got - wanted) < 0.2 * np.linalg.norm(wanted)
