"""The models that are loaded. Each is loaded once, by its name, for all the books that use it."""

import asyncio
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from bookside.languages import primary
from bookside_embedder import choice
from bookside_embedder.choice import Models
from bookside_embedder.embedding import EmbeddingModel, LocalModel
from bookside_embedder.local_models import Reranker
from bookside_embedder.profiles import EmbeddingProfile
from bookside_embedder.settings import EmbedderSettings
from bookside_embedder.workers import Lane

log = logging.getLogger(__name__)

T = TypeVar("T")


@dataclass(frozen=True)
class Loaded:
    chosen: Models
    embedding: EmbeddingModel
    reranker: Reranker | None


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


async def _in_daemon_thread(work: Callable[[], T]) -> T:
    """A download in the loop's own threads would hold up the service's stop."""
    result: Future[T] = Future()
    result.set_running_or_notify_cancel()

    def run() -> None:
        try:
            result.set_result(work())
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(result)


class LoadedModels:
    def __init__(self, settings: EmbedderSettings, first_language: str) -> None:
        """`first_language` stands in for that of a request that gives none."""
        self._settings, self._first_language = settings, first_language
        self.questions = Lane(settings.threads, background=False)
        self._embedding: dict[str, EmbeddingModel] = {}
        self._rerankers: dict[str, Reranker] = {}
        self._by_english: dict[bool, asyncio.Task[Loaded]] = {}
        self._one_at_a_time = asyncio.Lock()

    async def for_language(self, language: str) -> Loaded:
        is_english = primary(language or self._first_language) == "en"
        task = self._by_english.get(is_english)
        if task is None or (task.done() and task.exception()):
            task = self._by_english[is_english] = asyncio.create_task(self._choose(is_english))
        return await asyncio.shield(task)

    async def _choose(self, is_english: bool) -> Loaded:
        chosen = await _in_daemon_thread(
            partial(choice.available, self._settings, log.warning, english_book=is_english)
        )
        async with self._one_at_a_time:
            return await _in_daemon_thread(partial(self._load, chosen))

    def _load(self, chosen: Models) -> Loaded:
        if chosen.embedding.name not in self._embedding:
            self._embedding[chosen.embedding.name] = embedding_model(
                chosen.embedding, self._settings, self.questions
            )
        name = chosen.reranking.checkpoint.name if chosen.reranking else ""
        if chosen.reranking and name not in self._rerankers:
            self._rerankers[name] = Reranker(chosen.reranking)
        return Loaded(chosen, self._embedding[chosen.embedding.name], self._rerankers.get(name))

    async def close(self) -> None:
        for task in self._by_english.values():
            task.cancel()
        for model in list(self._embedding.values()):
            await model.close()
        self.questions.close()
