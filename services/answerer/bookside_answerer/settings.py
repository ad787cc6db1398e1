"""The answerer's settings."""

from pathlib import Path
from typing import Literal

from pydantic import Field, field_validator

from bookside.settings import ProviderSettings


class AnswererSettings(ProviderSettings):
    min_confidence: float = Field(
        0.3,  # By the mean score of `make eval`.
        ge=0,
        le=1,
        description="Below this confidence a quoted answer gives way to a decline.",
    )
    chat_model: str = Field("gpt-6-luna", description="The model, or on Azure the deployment.")
    reasoning_effort: str | None = Field(
        None,
        description="Sent to the model as it is. Unset, `none` goes to models that need it "
        "to call tools, and nothing to others.",
    )
    prompt_file: Path | None = Field(
        None, description="A text file that tells the model how to teach, read at start."
    )
    teaching: Literal["explain", "guide"] = Field(
        "explain",
        description="How the model meets a reader's problem. `explain` works it through; `guide` "
        "asks what they have tried, and gives one step at a time. A book's own setting wins.",
    )
    chat_timeout: float = Field(
        15, gt=0, description="Seconds that the model may be silent before the book is quoted."
    )
    max_prompt_tokens: int = Field(
        8000,
        ge=500,
        description="Tokens in a request. Earlier turns and passages are dropped to fit. "
        "Lower it for a model with a small window.",
    )
    max_answer_tokens: int = Field(
        1200,
        ge=16,
        description="Tokens that the model may write in a request, reasoning included.",
    )
    unsupported: Literal["flag", "drop"] = Field(
        "flag",
        description="What becomes of a model's text that no passage backs. `flag` lists it in "
        "`unsupported`; `drop` leaves it out, and sends the answer whole.",
    )
    review: bool = Field(
        True,
        description="Whether the model checks its finished answer against the book, in one more "
        "short request. Switch it off for a small or slow model.",
    )
    token_encoding: Literal["o200k_base", "cl100k_base", "estimate"] = Field(
        "o200k_base",
        description="tiktoken's encoding, which it downloads once; `estimate` downloads nothing.",
    )

    @field_validator("prompt_file")
    @classmethod
    def _from_home(cls, file: Path | None) -> Path | None:
        return file and file.expanduser()

    @property
    def has_model(self) -> bool:
        return bool(self.openai_api_key or self.openai_base_url)
