"""A test that takes `settings` or `retriever` runs on both stores.

With QDRANT_URL (and QDRANT_API_KEY) in the environment, that server replaces the stand-in.
"""

import os
import uuid

import pytest

from bookside_retriever.settings import RetrieverSettings
from tests.services.retriever.books import WordEmbedder, retriever_with

REAL_QDRANT = {name: os.environ.get(name) for name in ("QDRANT_URL", "QDRANT_API_KEY")}


@pytest.fixture
async def embedder():
    async with WordEmbedder().serving() as serving:
        yield serving


@pytest.fixture
def stand_in():
    from tests.services.retriever.qdrant_server import QdrantServer

    with QdrantServer() as server:
        yield server


@pytest.fixture
def edge_settings(embedder, tmp_path):
    return RetrieverSettings(
        _env_file=None, data_dir=tmp_path / "data", embedder_addr=embedder.addr, QDRANT_URL=None
    )


@pytest.fixture
def settings_for(embedder, tmp_path, monkeypatch):
    """Makes settings for a Qdrant server, with an alias of the test's own and short waits."""
    monkeypatch.setattr("bookside_retriever.store.remote.alias.FOLLOW_SECONDS", 0.05)
    monkeypatch.setattr("bookside_retriever.store.remote.lease.BEAT_SECONDS", 0.05)
    alias = f"bookside_test_{uuid.uuid4().hex[:8]}"
    return lambda url, key: RetrieverSettings(
        _env_file=None,
        data_dir=tmp_path / "data",
        embedder_addr=embedder.addr,
        qdrant_collection=alias,
        QDRANT_URL=url,
        QDRANT_API_KEY=key,
    )


@pytest.fixture
def stand_in_settings(settings_for, stand_in):
    from tests.services.retriever.qdrant_server import API_KEY

    return settings_for(stand_in.url, API_KEY)


@pytest.fixture
def remote_settings(request, settings_for):
    if not REAL_QDRANT["QDRANT_URL"]:
        yield request.getfixturevalue("stand_in_settings")
        return
    from qdrant_client import QdrantClient

    url, key = REAL_QDRANT.values()
    yield (settings := settings_for(url, key))
    client = QdrantClient(url, api_key=key, port=None)
    for found in client.get_collections().collections:
        if found.name.startswith(settings.qdrant_collection):
            client.delete_collection(found.name)


@pytest.fixture(params=["edge", "remote"])
def settings(request, embedder):
    return request.getfixturevalue(f"{request.param}_settings")


@pytest.fixture
async def retriever(settings):
    async with retriever_with(settings) as client:
        yield client
