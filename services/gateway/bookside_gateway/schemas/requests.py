"""The bodies that the API takes."""

import json
import re
from collections.abc import Callable
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from bookside.errors import InvalidInputError
from bookside_gateway.schemas.fields import Body, RequestType, SessionId, clean

MAX_SELECTION = 2000
MAX_ATTACHMENT = 10_000
MAX_CONTEXT = 1000
MAX_METADATA_BYTES = 4096
MAX_METADATA_DEPTH = 8

ChapterContext = Annotated[
    Annotated[str, AfterValidator(lambda page: page[:MAX_CONTEXT])] | None,
    Field(description="A chapter id, page path or URL path to favour. An unknown one is ignored."),
]
ModuleFilter = Annotated[
    str | None,
    Field(max_length=255, description="A module's id or folder to search alone, or `all`."),
]
LearnerId = Annotated[
    SessionId | None,
    Field(description="A version 4 UUID that the client keeps, by which missed items come back."),
]


class PressedOffer(Body):
    """One of a reply's `offers`, as it came."""

    request_type: RequestType
    target: str = Field("", max_length=MAX_CONTEXT)


Pressed = Annotated[
    PressedOffer | None,
    Field(description="The offer that the reader pressed. `question` is then only its label."),
]


class ChatRequest(Body):
    question: str = Field(min_length=1, max_length=500, examples=["What is lidar?"])
    session_id: SessionId = Field(description="A version 4 UUID that the client makes and keeps.")
    chapter_context: ChapterContext = None
    offer: Pressed = None
    learner_id: LearnerId = None


class QueryRequest(Body):
    question: str = Field(min_length=1, max_length=2000, examples=["What is lidar?"])
    selected_text: Annotated[str, AfterValidator(lambda text: text[:MAX_SELECTION])] | None = Field(
        None, description="What the reader selected. Only the first 2,000 characters are used."
    )
    attachment: str | None = Field(
        None,
        max_length=MAX_ATTACHMENT,
        description="Code or a log that the question is about. Its indentation is kept.",
    )
    session_id: SessionId | None = Field(None, description="A version 4 UUID. Made if absent.")
    chapter_context: ChapterContext = None
    offer: Pressed = None
    learner_id: LearnerId = None
    module_filter: ModuleFilter = None
    user_id: str | None = Field(
        None, max_length=255, description="The site's own name for the reader."
    )
    metadata: dict[str, Any] | None = Field(
        None, description="Stored with the turn. At most 4,096 bytes as JSON, and 8 levels deep."
    )

    @model_validator(mode="wrap")
    @classmethod
    def _with_indentation(cls, body: Any, validate: Callable[[Any], Self]) -> Self:
        """A `Body` trims each string, which takes the indentation from a listing's first line."""
        asked = validate(body)
        if asked.attachment and isinstance(body, dict):
            pasted = body["attachment"]
            indentation = re.split(r"[^ \t]", pasted.removesuffix(pasted.lstrip()))[-1]
            asked.attachment = indentation + asked.attachment
            if len(asked.attachment) > MAX_ATTACHMENT:
                raise InvalidInputError(
                    f"attachment should have at most {MAX_ATTACHMENT} characters."
                )
        return asked

    @field_validator("user_id", mode="before")
    @classmethod
    def _numbered_user(cls, user: Any) -> Any:
        return str(user) if type(user) is int else user

    @field_validator("metadata")
    @classmethod
    def _storable(cls, metadata: dict[str, Any] | None) -> Any:
        cleaned = _cleaned(metadata, MAX_METADATA_DEPTH)
        if len(as_json(cleaned).encode()) > MAX_METADATA_BYTES:
            raise ValueError(f"should be at most {MAX_METADATA_BYTES:,} bytes as JSON")
        return cleaned


class SearchRequest(Body):
    query: str = Field(min_length=1, max_length=2000, examples=["lidar range"])
    limit: int = Field(5, ge=1, le=50, description="How many passages to return.")
    module_filter: ModuleFilter = None


def as_json(metadata: Any) -> str:
    try:
        return json.dumps(metadata, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    except ValueError:
        raise ValueError("cannot hold NaN or an infinite number") from None


def _cleaned(value: Any, levels: int) -> Any:
    if isinstance(value, str):
        return clean(value)
    if not isinstance(value, dict | list):
        return value
    if not levels:
        raise ValueError(f"should be at most {MAX_METADATA_DEPTH} levels deep")
    if isinstance(value, list):
        return [_cleaned(item, levels - 1) for item in value]
    return {clean(name): _cleaned(item, levels - 1) for name, item in value.items()}
