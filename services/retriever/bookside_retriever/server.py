"""The retriever, wired from its settings."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from bookside.rpc.client import connect
from bookside.rpc.server import serve
from bookside.v1.embedder_pb2_grpc import EmbedderServiceStub
from bookside.v1.retriever_pb2_grpc import add_RetrieverServiceServicer_to_server
from bookside_retriever.edge.folder import open_edge
from bookside_retriever.servicer import Retriever
from bookside_retriever.settings import RetrieverSettings


@asynccontextmanager
async def running(settings: RetrieverSettings, listen: str) -> AsyncIterator[str]:
    async with open_edge(settings.data_dir) as store, connect("embedder", settings) as channel:
        servicer = Retriever(store, EmbedderServiceStub(channel), settings)
        add = partial(add_RetrieverServiceServicer_to_server, servicer)
        async with serve("retriever", add, listen, settings, ready=lambda: store.ready) as address:
            yield address
