"""The `bookside` command, with an embedder that remembers no results and times its models.

A set has few questions, and Bookside strips the pleasantries that would make them differ. So a
benchmark of the usual command would time the embedder's cache, and not its models.
"""

import re
import sys
import time
from contextlib import AbstractContextManager
from unittest.mock import patch

MODEL_SECONDS = "benchmark_model_cpu_seconds_total"


def forgetful() -> AbstractContextManager:
    """Within this, the harness starts such processes."""
    return patch("benchmarks.harness.stack.BOOKSIDE", [sys.executable, "-P", __file__])


def model_seconds(metrics: str) -> float:
    """The CPU time inside ONNX Runtime so far. Bookside's own metric counts waiting too."""
    return float(re.findall(rf"(?m)^{MODEL_SECONDS} (.+)", metrics)[0])


def _time_the_models() -> None:
    from onnxruntime import InferenceSession
    from prometheus_client import Counter

    seconds, run = Counter(MODEL_SECONDS, "CPU time inside the models."), InferenceSession.run

    def timed(*arguments: object) -> object:
        start = time.thread_time()
        outputs = run(*arguments)
        seconds.inc(time.thread_time() - start)
        return outputs

    InferenceSession.run = timed


if __name__ == "__main__":
    from bookside_cli import main
    from bookside_embedder import servicer

    servicer.REMEMBERED = 1
    if {"serve", "embedder"} & set(sys.argv):
        _time_the_models()
    main()
