"""The embedder, wired from its settings."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from bookside.rpc.server import serve
from bookside.v1.embedder_pb2_grpc import add_EmbedderServiceServicer_to_server
from bookside_embedder.embedding import EmbeddingModel, LocalModel
from bookside_embedder.local_models import Reranker
from bookside_embedder.servicer import Servicer
from bookside_embedder.settings import LOCAL_MODEL, EmbedderSettings
from bookside_embedder.workers import Lane


def _embedding_model(settings: EmbedderSettings, questions: Lane) -> EmbeddingModel:
    if settings.embedding_model == LOCAL_MODEL:
        return LocalModel(questions, settings.threads)
    from bookside_embedder.openai_model import OpenAIModel

    key = settings.openai_api_key
    return OpenAIModel(
        settings.embedding_model,
        api_key=key.get_secret_value() if key else None,
        base_url=settings.openai_base_url,
    )


@asynccontextmanager
async def running(settings: EmbedderSettings, listen: str) -> AsyncIterator[str]:
    async with AsyncExitStack() as stack:
        questions = Lane(settings.threads, background=False)
        stack.callback(questions.close)
        model = _embedding_model(settings, questions)
        stack.push_async_callback(model.close)
        reranker = Reranker() if settings.rerank else None
        add = partial(add_EmbedderServiceServicer_to_server, Servicer(model, reranker, questions))
        yield await stack.enter_async_context(serve("embedder", add, listen, settings))
