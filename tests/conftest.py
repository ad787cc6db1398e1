"""Fixtures that are costly to make, shared by the whole run."""

import hypothesis
import pytest

from benchmarks.harness import stack

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def embedder_addr(tmp_path_factory):
    """One embedder, without reranking. Pass it on as BOOKSIDE_EMBEDDER_ADDR."""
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
