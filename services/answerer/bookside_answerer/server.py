"""The answerer, wired from its settings."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from bookside.rpc.client import connect
from bookside.rpc.server import serve
from bookside.v1.answerer_pb2_grpc import add_AnswererServiceServicer_to_server
from bookside.v1.embedder_pb2_grpc import EmbedderServiceStub
from bookside_answerer.servicer import Answerer
from bookside_answerer.settings import AnswererSettings


@asynccontextmanager
async def running(settings: AnswererSettings, listen: str) -> AsyncIterator[str]:
    async with AsyncExitStack() as stack:
        embedder = EmbedderServiceStub(
            await stack.enter_async_context(connect("embedder", settings))
        )
        answerer = Answerer(embedder, settings.min_confidence)
        add = partial(add_AnswererServiceServicer_to_server, answerer)
        yield await stack.enter_async_context(serve("answerer", add, listen, settings))
