"""Fixtures that are costly to make, shared by the whole run, and the summary of what it skipped."""

import gc
import os
import signal
import sys
from collections import Counter
from functools import cache

import hypothesis
import pytest
from httpx._transports import default as transport

import bookside_cli
from benchmarks.harness import stack
from tests.programs import MISSING

# Python's container images turn the bytecode cache off, which doubles the cost of every start.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
# A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
# Some tests import ONNX Runtime before the embedder has said so.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# As the command does.
gc.set_threshold(bookside_cli.GC_THRESHOLD)
# Or every HTTP client would read all the public certificates again.
transport.create_ssl_context = cache(transport.create_ssl_context)

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """A worker takes a whole file, so the longest goes first and the short ones last."""
    items.sort(key=lambda item: (item.path.name != "test_secrets.py", "/formats/" in item.nodeid))
    gc.freeze()  # Or every full collection would walk all the tests and their imports.


def pytest_terminal_summary(terminalreporter):
    skipped = terminalreporter.stats.get("skipped", ())
    reasons = (report.longrepr[2].removeprefix("Skipped: ") for report in skipped)
    if missing := Counter(each.removesuffix(MISSING) for each in reasons if each.endswith(MISSING)):
        counts = (f"{name} ({tests})" for name, tests in sorted(missing.items()))
        terminalreporter.write_line(
            f"Skipped for want of: {', '.join(counts)}. .ci/run shows how to install them."
        )


@pytest.fixture(scope="session")
def embedder_addr(tmp_path_factory):
    """One embedder. Pass it on as BOOKSIDE_EMBEDDER_ADDR."""
    with stack.run("embedder", tmp_path_factory.mktemp("embedder")) as embedder:
        yield embedder.addr


@pytest.fixture(scope="session")
def sample_index(tmp_path_factory, embedder_addr):
    """A data folder with the sample book's index. Copy it with `stack.copy_data_dir`."""
    data_dir = tmp_path_factory.mktemp("sample") / "data"
    env = {"BOOKSIDE_EMBEDDER_ADDR": embedder_addr}
    ingest = stack.bookside("ingest", stack.SAMPLE_BOOK, "--data-dir", data_dir, env=env)
    assert ingest.returncode == 0, ingest.stderr
    return data_dir


@pytest.fixture
def indexed_data_dir(sample_index, tmp_path):
    """A data folder of the test's own that already holds the sample book's index."""
    return stack.copy_data_dir(sample_index, tmp_path / "data")


@pytest.fixture(scope="session")
def served(tmp_path_factory, sample_index, embedder_addr):
    """One `bookside serve` of the sample book, with no rate limit and the admin token `admin`."""
    data_dir = stack.copy_data_dir(sample_index, tmp_path_factory.mktemp("served") / "data")
    env = {"BOOKSIDE_EMBEDDER_ADDR": embedder_addr, "BOOKSIDE_ADMIN_TOKEN": "admin"}
    with stack.serve(stack.SAMPLE_BOOK, data_dir, env=env) as process:
        yield process


@pytest.fixture(scope="session")
def gateway(served):
    """The URL of `served`."""
    return served.url
