"""The embedder's settings."""

import os

from pydantic import Field, field_validator

from bookside.settings import ProviderSettings

LOCAL_MODEL = "all-MiniLM-L6-v2"
OPENAI_PREFIX = "text-embedding-"


class EmbedderSettings(ProviderSettings):
    embedding_model: str = Field(
        LOCAL_MODEL,
        description="The local model, or `text-embedding-3-small` for OpenAI's. "
        "Changing it rebuilds the index.",
    )
    rerank: bool = Field(
        True,
        description="Whether a second local model reranks the best passages. "
        "`off` is much faster and lighter, and less often right.",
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
        if name.rpartition("/")[2].lower() == LOCAL_MODEL.lower():
            return LOCAL_MODEL
        if name.startswith(OPENAI_PREFIX):
            return name
        raise ValueError(f"use {LOCAL_MODEL} or one of OpenAI's {OPENAI_PREFIX}* models")

    @property
    def threads(self) -> int:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return self.embedder_threads or cores or 1
