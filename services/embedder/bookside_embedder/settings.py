"""The embedder's settings."""

import os

from pydantic import Field, field_validator

from bookside.settings import ProviderSettings
from bookside_embedder.profiles import EMBEDDING_PROFILES, ENGLISH_EMBEDDING, EmbeddingProfile

LOCAL_MODEL = ENGLISH_EMBEDDING.name


class EmbedderSettings(ProviderSettings):
    embedding_model: str = Field(
        LOCAL_MODEL,
        description="A local model, or `text-embedding-3-small` for OpenAI's. If set, it wins over "
        "`BOOKSIDE_MULTILINGUAL`. Changing it rebuilds the index.",
    )
    multilingual: bool | None = Field(
        None,
        description="`on` lets readers ask in any language, with larger local models. Unset, "
        "it is on for each book that is not in English.",
    )
    rerank: bool = Field(
        True,
        description="Whether a second local model reranks the best passages. "
        "`off` is much faster and lighter, and less often right.",
    )
    entailment: bool = Field(
        True,
        description="Whether a third local model checks a language model's sentences against an "
        "English book. It is downloaded and loaded only if a language model is set.",
    )
    embedder_threads: int | None = Field(
        None,
        ge=1,
        description="Texts that the local models read at once; by default one a core. "
        "Set it to a container's CPU limit.",
    )

    @field_validator("embedding_model")
    @classmethod
    def _known(cls, name: str) -> str:
        for known in EMBEDDING_PROFILES:
            if name.strip().rpartition("/")[2].lower() == known.lower():
                return known
        raise ValueError(f"{name} is unknown; use one of {', '.join(EMBEDDING_PROFILES)}")

    @property
    def named_profile(self) -> EmbeddingProfile | None:
        """The embedding model, if it was set and not left to its default."""
        is_set = "embedding_model" in self.model_fields_set
        return EMBEDDING_PROFILES[self.embedding_model] if is_set else None

    @property
    def threads(self) -> int:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return self.embedder_threads or cores or 1
