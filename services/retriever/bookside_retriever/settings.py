"""The retriever's settings."""

from typing import Literal, Self

from pydantic import Field, HttpUrl, SecretStr, model_validator

from bookside.settings import Settings

MAX_RESULTS = 50


class RetrieverSettings(Settings):
    passage_tokens: int = Field(
        200, ge=32, le=8192, description="The longest passage, in the embedding model's tokens."
    )
    passage_overlap: int = Field(
        0, ge=0, description="Tokens that a passage repeats from the one before it in its section."
    )
    content_selector: str | None = Field(
        None,
        description="A CSS selector for the main content of a built page, where Bookside's guess "
        "is wrong. Read by `serve` and `ingest`.",
    )
    passages_per_answer: int = Field(
        5, ge=1, le=MAX_RESULTS, description="How many passages an answer is made from."
    )
    solutions: Literal["show", "hide"] | None = Field(
        None,
        description="`show` gives an exercise's solution to a reader who asks for it. "
        "`hide` keeps solutions out of every answer, search, tool and served page. The book "
        "remembers it; unset, it stays as it was, which at first is `show`.",
    )
    qdrant_url: HttpUrl | None = Field(
        None,
        validation_alias="QDRANT_URL",
        description="A Qdrant server for the index. Without one, the index is in the data folder.",
    )
    qdrant_api_key: SecretStr | None = Field(
        None, validation_alias="QDRANT_API_KEY", description="The Qdrant server's API key."
    )
    qdrant_collection: str = Field(
        "textbook_chunks",
        pattern=r"^[A-Za-z0-9_-]{1,200}$",
        description="The alias on the Qdrant server that names the book's current collection.",
    )
    qdrant_replication_factor: int | None = Field(
        None,
        ge=1,
        description="Copies of each new collection on a Qdrant cluster. Unset, a new edition keeps "
        "the factor of the one before it, and the first takes the server's default.",
    )

    @model_validator(mode="after")
    def _check_overlap(self) -> Self:
        if self.passage_overlap > self.passage_tokens // 2:
            raise ValueError("BOOKSIDE_PASSAGE_OVERLAP is over half of BOOKSIDE_PASSAGE_TOKENS")
        return self
