"""Which models to run, from the settings and from whether the book is in English."""

from collections.abc import Callable
from dataclasses import dataclass

from bookside.errors import BooksideError
from bookside_embedder import hub, profiles
from bookside_embedder.profiles import Checkpoint, EmbeddingProfile, RerankingProfile
from bookside_embedder.settings import EmbedderSettings


@dataclass(frozen=True)
class Models:
    embedding: EmbeddingProfile
    reranking: RerankingProfile | None
    multilingual: bool
    """Whether readers may ask in any language."""

    @property
    def checkpoints(self) -> list[Checkpoint]:
        used = (self.embedding, self.reranking)
        return [profile.checkpoint for profile in used if profile and profile.checkpoint]


def wanted(settings: EmbedderSettings, *, english_book: bool = True) -> Models:
    """A model set by name wins over `BOOKSIDE_MULTILINGUAL`, and that over the book."""
    named = settings.named_profile
    multilingual = settings.multilingual
    if multilingual is None:
        # OpenAI's models read any language, so naming one says nothing of the readers.
        multilingual = not english_book or bool(named and named.checkpoint and named.multilingual)
    multilingual = multilingual and (named is None or named.multilingual)
    embedding, reranking = (
        (profiles.MULTILINGUAL_EMBEDDING, profiles.MULTILINGUAL_RERANKING)
        if multilingual
        else (profiles.ENGLISH_EMBEDDING, profiles.ENGLISH_RERANKING)
    )
    return Models(named or embedding, reranking if settings.rerank else None, multilingual)


def for_english(settings: EmbedderSettings) -> Models:
    return wanted(settings.model_copy(update={"multilingual": False}))


def available(
    settings: EmbedderSettings, warn: Callable[[str], None], *, english_book: bool = True
) -> Models:
    """The wanted models, or the English ones if the multilingual ones cannot be had."""
    models = wanted(settings, english_book=english_book)
    if not models.multilingual:
        return models
    english = for_english(settings)
    try:
        for checkpoint in models.checkpoints:
            if checkpoint not in english.checkpoints:
                hub.fetch(checkpoint)
    except BooksideError as error:
        warn(f"carrying on with models for English, which answer other languages badly: {error}")
        return english
    return models
