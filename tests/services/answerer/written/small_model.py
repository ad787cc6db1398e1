"""A small instruct model for llama.cpp, converted here because its own converter needs torch."""

import json
from pathlib import Path

import gguf
import numpy as np
from gguf.utility import SafetensorsLocal
from huggingface_hub import snapshot_download

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
FILES = ["model.safetensors", "config.json", "tokenizer.json", "tokenizer_config.json"]


def convert(target, model=MODEL):
    folder = Path(snapshot_download(model, allow_patterns=FILES))
    config = json.loads((folder / "config.json").read_bytes())
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    _add_vocabulary(writer, folder)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    with SafetensorsLocal(folder / "model.safetensors") as tensors:
        for name, tensor in tensors.items():
            bfloat16 = tensor.mmap_bytes().view(np.uint16)
            values = (bfloat16.astype(np.uint32) << 16).view(np.float32).reshape(tensor.shape)
            if count := heads.get(name.split(".")[-2]):
                # llama.cpp rotates neighbouring rows, where the original pairs a head's halves.
                halves = values.reshape(count, 2, -1, values.shape[1])
                values = halves.swapaxes(1, 2).reshape(values.shape)
            kind = gguf.GGMLQuantizationType["Q8_0" if values.ndim == 2 else "F32"]
            name = names.get_name(name, try_suffixes=[".weight"])
            writer.add_tensor(name, gguf.quantize(values, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return target


def _add_vocabulary(writer, folder):
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    ids = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(ids, key=ids.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType["CONTROL" if t in special else "NORMAL"] for t in tokens]
    )
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)
