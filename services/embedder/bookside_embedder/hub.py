"""The local models' files: downloaded once at a pinned revision, then used offline."""

import subprocess
import sys
from pathlib import Path

import filelock
from huggingface_hub import cached_assets_path, hf_hub_download

from bookside.errors import BooksideError
from bookside_embedder.profiles import Checkpoint

GRAPH_VERSION = 1
"""Part of a converted model's file name. Raise it when `graph.py` changes what it writes."""


def file(checkpoint: Checkpoint, name: str) -> Path:
    try:
        return Path(hf_hub_download(checkpoint.repo, name, revision=checkpoint.revision))
    except Exception as error:  # The hub client passes on its HTTP library's errors too.
        raise BooksideError(
            f"cannot download the model {checkpoint.repo} ({type(error).__name__}); connect to "
            "huggingface.co once, or run `python -m bookside_embedder.fetch` on a machine that "
            "can, and set HF_HOME to a copy of its cache"
        ) from error


def _path(checkpoint: Checkpoint) -> Path:
    pooling = "" if checkpoint.pooling == "mean" else f"-{checkpoint.pooling}"
    pruning = "".join(f"-{kept}" for kept in checkpoint.pruning)
    folder = cached_assets_path("bookside", checkpoint.name, checkpoint.revision)
    return folder / f"int8-v{GRAPH_VERSION}{pooling}{pruning}.onnx"


def graph(checkpoint: Checkpoint) -> Path:
    """The model as ONNX, converted at first use."""
    try:
        if not (path := _path(checkpoint)).exists():
            with filelock.FileLock(path.with_name("lock")):
                if not path.exists():
                    _convert(checkpoint, path)
    except OSError as error:
        raise BooksideError(
            f"cannot keep the model {checkpoint.repo} in {error.filename} ({error.strerror}); "
            "set HF_HOME to a folder that can be written"
        ) from error
    return path


def fetch(checkpoint: Checkpoint) -> Path:
    """Make the model ready to load with no network."""
    file(checkpoint, checkpoint.vocabulary)
    return graph(checkpoint)


def _convert(checkpoint: Checkpoint, path: Path) -> None:
    """In a process of its own, since it takes more memory than serving does."""
    inputs = [file(checkpoint, name) for name in ("config.json", "model.safetensors")]
    command = [sys.executable, "-Pm", "bookside_embedder.graph"]
    options = [checkpoint.pooling, *map(str, checkpoint.pruning)]
    done = subprocess.run([*command, *inputs, path, *options], capture_output=True, text=True)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}"
        raise BooksideError(
            f"cannot convert the model {checkpoint.repo} ({cause}); "
            f"check that there is memory, and room in {path.parent}"
        )
