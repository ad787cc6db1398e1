import pytest

from benchmarks.harness.stack import SAMPLE_BOOK
from bookside_embedder import hub
from bookside_embedder.profiles import ENGLISH_EMBEDDING
from tests.postgres import Postgres


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="module")
def qdrant():
    from tests.services.retriever.qdrant_server import QdrantServer

    with QdrantServer() as server:
        yield server


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    """The sample book's pages on lidar and sonar, with the model that reads them in the cache."""
    hub.fetch(ENGLISH_EMBEDDING.checkpoint)
    folder = tmp_path_factory.mktemp("book")
    for page in SAMPLE_BOOK.glob("docs/*/chapter-?-*ar.md"):
        (folder / page.name).write_bytes(page.read_bytes())
    return folder
