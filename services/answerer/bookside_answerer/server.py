"""The answerer, wired from its settings."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

import grpc

from bookside.rpc.client import connect
from bookside.rpc.server import serve
from bookside.v1.answerer_pb2_grpc import add_AnswererServiceServicer_to_server
from bookside.v1.embedder_pb2_grpc import EmbedderServiceStub
from bookside.v1.practice_pb2_grpc import add_PracticeServiceServicer_to_server
from bookside.v1.retriever_pb2_grpc import RetrieverServiceStub
from bookside_answerer.practice.servicer import Practice
from bookside_answerer.practice.shelf import Shelf
from bookside_answerer.servicer import Answerer
from bookside_answerer.settings import AnswererSettings


@asynccontextmanager
async def running(settings: AnswererSettings, listen: str) -> AsyncIterator[str]:
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        retriever = RetrieverServiceStub(await enter(connect("retriever", settings)))
        writer = model = None
        if settings.has_model:
            from bookside_answerer.practice.model import Model
            from bookside_answerer.written.writer import Writer

            embedder = EmbedderServiceStub(await enter(connect("embedder", settings)))
            writer = Writer(settings, retriever, embedder)
            stack.push_async_callback(writer.chat.provider.close)
            stack.callback(writer.meaning.close)
            model = Model(writer)
        practice = Practice(Shelf(retriever), settings.min_confidence, model)
        answerer = Answerer(retriever, settings.min_confidence, writer, practice)

        def add(server: grpc.aio.Server) -> None:
            add_AnswererServiceServicer_to_server(answerer, server)
            add_PracticeServiceServicer_to_server(practice, server)

        yield await enter(serve("answerer", add, listen, settings))
