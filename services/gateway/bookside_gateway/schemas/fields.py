"""What every request body shares: cleaned text, ids, and the meaning of an absent field."""

import re
from typing import Annotated, Any
from uuid import UUID

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    WithJsonSchema,
    model_validator,
)

from bookside.request_types import REQUEST_TYPES

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_SURROGATES = re.compile(r"[\ud800-\udfff]")


def clean(text: str) -> str:
    """Trimmed text that protobuf and Postgres can carry: no controls, no half characters."""
    return _CONTROLS.sub(" ", _SURROGATES.sub("", text).replace("\r\n", "\n")).strip()


def _cleaned(value: Any) -> Any:
    return clean(value) if isinstance(value, str) else value


def _version_4(value: UUID) -> UUID:
    if value.version != 4:
        raise ValueError("should be a version 4 UUID, such as crypto.randomUUID() makes")
    return value


def _known_type(name: str) -> str:
    if name not in REQUEST_TYPES:
        raise ValueError(f"should be one of {', '.join(REQUEST_TYPES)}")
    return name


RequestType = Annotated[
    str, AfterValidator(_known_type), WithJsonSchema({"type": "string", "enum": [*REQUEST_TYPES]})
]

Id = Annotated[str, Field(json_schema_extra={"format": "uuid"})]

Text = Annotated[str, BeforeValidator(_cleaned)]
"""Cleaned text outside a `Body`, such as in a query string."""

_V4 = "^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$"

SessionId = Annotated[
    UUID,
    AfterValidator(_version_4),
    WithJsonSchema({"type": "string", "format": "uuid", "pattern": _V4}),
]
"""Random, because it is the only key to its conversation. `str()` gives its one spelling."""


class Body(BaseModel):
    """A request body. Its strings are cleaned, and a null or empty field counts as absent."""

    @model_validator(mode="before")
    @classmethod
    def _without_absent(cls, body: Any) -> Any:
        if not isinstance(body, dict):
            return body
        known = ((name, _cleaned(body.get(name))) for name in cls.model_fields)
        return {name: value for name, value in known if value is not None and value != ""}
