"""The local models' files: downloaded once at a pinned revision, then used offline."""

import json
from dataclasses import dataclass
from pathlib import Path

import filelock
from huggingface_hub import cached_assets_path, hf_hub_download
from tokenizers import CompiledTokenizer, Tokenizer

from bookside.errors import BooksideError

GRAPH_VERSION = 1
"""Part of a converted model's file name. Raise it when `graph.py` changes what it writes."""


@dataclass(frozen=True)
class Checkpoint:
    repo: str
    revision: str

    @property
    def name(self) -> str:
        return self.repo.rpartition("/")[2]

    def file(self, name: str) -> Path:
        """With a commit as the revision, a file in the cache is used without a request."""
        try:
            return Path(hf_hub_download(self.repo, name, revision=self.revision))
        except Exception as error:  # The hub client passes on its HTTP library's errors too.
            raise BooksideError(
                f"cannot download the model {self.repo} ({type(error).__name__}); connect to "
                "huggingface.co once, or set HF_HOME to a copy of a cache that holds it"
            ) from error

    def tokenizer(self) -> CompiledTokenizer:
        return Tokenizer.from_file(str(self.file("tokenizer.json"))).compile()

    def graph(self) -> Path:
        """The model as ONNX, converted at first use."""
        folder = cached_assets_path("bookside", self.name, self.revision)
        path = folder / f"int8-v{GRAPH_VERSION}.onnx"
        if not path.exists():
            with filelock.FileLock(folder / "lock"):
                if not path.exists():
                    self._convert(path)
        return path

    def _convert(self, path: Path) -> None:
        from safetensors.numpy import load_file

        from bookside_embedder import graph

        config = json.loads(self.file("config.json").read_bytes())
        model = graph.build(load_file(self.file("model.safetensors")), config)
        partial = path.with_suffix(".partial")
        partial.write_bytes(model.SerializeToString())
        partial.replace(path)


EMBEDDING = Checkpoint(
    "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
)
RERANKING = Checkpoint(
    "cross-encoder/ms-marco-MiniLM-L6-v2", "233902d25c440f23af6f7d6e94d2946bac0bee0a"
)
