"""The int8 graphs, beside the same weights run in plain floating point."""

import json
import math
from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
from safetensors.numpy import load_file

from benchmarks.harness.unpruned import UNPRUNED_RERANKING
from bookside.errors import BooksideError
from bookside_embedder import hub, profiles
from bookside_embedder.local_models import Encoder, Reranker
from bookside_embedder.tokens import tokenizer

PAIR = ("How far does the sonar reach?", "The sonar reaches four metres, and weighs nine grams.")


ENGLISH = profiles.ENGLISH_EMBEDDING.checkpoint


def reference(weights, config, ids, types, pooling):
    w = {name.removeprefix("bert.").removeprefix("roberta."): v for name, v in weights.items()}

    def linear(x, name):
        return x @ w[f"{name}.weight"].T + w[f"{name}.bias"]

    def norm(x, name):
        x = x - x.mean(-1, keepdims=True)
        x = x / np.sqrt(x.var(-1, keepdims=True) + config["layer_norm_eps"])
        return x * w[f"{name}.LayerNorm.weight"] + w[f"{name}.LayerNorm.bias"]

    positions = np.arange(len(ids)) + (2 if config["model_type"] == "xlm-roberta" else 0)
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
    if "classifier.dense.weight" in w:
        return linear(np.tanh(linear(x[0], "classifier.dense")), "classifier.out_proj")
    return x.mean(0) if pooling == "mean" else x[0]


@pytest.mark.parametrize(
    "checkpoint",
    [
        ENGLISH,
        profiles.ENGLISH_RERANKING.checkpoint,
        profiles.MULTILINGUAL_EMBEDDING.checkpoint,
        profiles.MULTILINGUAL_RERANKING.checkpoint,
        pytest.param(replace(ENGLISH, pooling="first"), marks=pytest.mark.slow),
    ],
    ids=lambda checkpoint: f"{checkpoint.name}-{checkpoint.pooling}",
)
def test_a_graph_gives_nearly_what_its_weights_do(checkpoint):
    ids, types = map(np.array, tokenizer(checkpoint).encode(PAIR, 64))
    config = json.loads(hub.file(checkpoint, "config.json").read_text())
    weights = load_file(hub.file(checkpoint, "model.safetensors"))
    wanted = reference(weights, config, ids, types, checkpoint.pooling).ravel()
    session = onnxruntime.InferenceSession(hub.graph(checkpoint))
    got = session.run(None, {"ids": ids[None], "types": types[None]})[0].ravel()
    assert np.linalg.norm(got - wanted) < 0.2 * np.linalg.norm(wanted)


@pytest.mark.parametrize("at", [0, 8, 16])
def test_pruning_keeps_the_answer_wherever_it_is_in_a_long_passage(at):
    shelves = [f"Shelf {n} holds some spare cables and a few screws." for n in range(16)]
    question, answer = PAIR
    text = " ".join([*shelves[:at], answer, *shelves[at:]])
    pruned, whole = Reranker(), Reranker(UNPRUNED_RERANKING)
    assert pruned.score(question, text) > pruned.score(question, " ".join(shelves)) + 8
    # Other than by the calibration, or nothing was pruned.
    assert 0.001 < abs(pruned.score(question, text) + 0.15 - whole.score(question, text)) < 3


@pytest.mark.parametrize("pair", [("", ""), ("sonar", ""), ("", "sonar"), ("far " * 400, "sonar")])
def test_pruning_takes_a_pair_with_little_in_either_text(pair):
    assert math.isfinite(Reranker().score(*pair))


def test_offline_a_cache_that_lacks_a_model_says_how_to_fill_it(tmp_path, monkeypatch):
    def offline(*_, **__):
        raise ConnectionError

    monkeypatch.setattr(hub, "cached_assets_path", lambda *_: tmp_path)
    monkeypatch.setattr(hub, "hf_hub_download", offline)
    with pytest.raises(BooksideError, match=r"cannot download.*bookside_embedder\.fetch.*HF_HOME"):
        hub.graph(profiles.ENGLISH_RERANKING.checkpoint)


def test_a_graph_that_is_cut_short_is_made_again(tmp_path, monkeypatch):
    wanted, whole = Encoder().embed("sonar"), hub.graph(ENGLISH)
    monkeypatch.setattr(hub, "cached_assets_path", lambda *_: tmp_path)
    (tmp_path / whole.name).write_bytes(whole.read_bytes()[:4096])
    assert Encoder().embed("sonar") == wanted
