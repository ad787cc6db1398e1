"""The embedder, wired from its settings."""

import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from bookside.rpc.server import serve
from bookside.v1.embedder_pb2_grpc import add_EmbedderServiceServicer_to_server
from bookside_embedder import choice
from bookside_embedder.embedding import EmbeddingModel, LocalModel
from bookside_embedder.entailment import LazyEntailer
from bookside_embedder.local_models import Reranker
from bookside_embedder.profiles import EmbeddingProfile
from bookside_embedder.servicer import Servicer
from bookside_embedder.settings import EmbedderSettings
from bookside_embedder.workers import Lane

log = logging.getLogger(__name__)


def embedding_model(
    profile: EmbeddingProfile, settings: EmbedderSettings, questions: Lane
) -> EmbeddingModel:
    if profile.checkpoint:
        return LocalModel(profile, questions, settings.threads)
    from bookside_embedder.openai_model import OpenAIModel

    key = settings.openai_api_key
    return OpenAIModel(
        profile,
        api_key=key.get_secret_value() if key else None,
        base_url=settings.openai_base_url,
    )


@asynccontextmanager
async def running(settings: EmbedderSettings, listen: str) -> AsyncIterator[str]:
    models = choice.available(settings, log.warning)
    async with AsyncExitStack() as stack:
        questions = Lane(settings.threads, background=False)
        stack.callback(questions.close)
        model = embedding_model(models.embedding, settings, questions)
        stack.push_async_callback(model.close)
        reranker = Reranker(models.reranking) if models.reranking else None
        entailer = LazyEntailer() if settings.entailment else None
        has_language_model = settings.openai_api_key or settings.openai_base_url
        if entailer and has_language_model and not models.multilingual:
            entailer.get()  # Otherwise the first call shows that it is wanted.
        servicer = Servicer(models, model, reranker, questions, entailer)
        add = partial(add_EmbedderServiceServicer_to_server, servicer)
        yield await stack.enter_async_context(serve("embedder", add, listen, settings))
