"""The embedder, wired from its settings."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from bookside.rpc.server import serve
from bookside.v1.embedder_pb2_grpc import add_EmbedderServiceServicer_to_server
from bookside_embedder.entailment import LazyEntailer
from bookside_embedder.loaded import LoadedModels
from bookside_embedder.servicer import Servicer
from bookside_embedder.settings import EmbedderSettings


@asynccontextmanager
async def running(
    settings: EmbedderSettings, listen: str, *, language: str = "en"
) -> AsyncIterator[str]:
    """The models for `language` load at the start, and the others when a book needs them."""
    async with AsyncExitStack() as stack:
        models = LoadedModels(settings, language)
        stack.push_async_callback(models.close)
        first = (await models.for_language(language)).chosen
        entailer = LazyEntailer() if settings.entailment else None
        has_language_model = settings.openai_api_key or settings.openai_base_url
        if entailer and has_language_model and not first.multilingual:
            entailer.get()  # Otherwise the first call shows that it is wanted.
        add = partial(add_EmbedderServiceServicer_to_server, Servicer(models, entailer))
        yield await stack.enter_async_context(serve("embedder", add, listen, settings))
