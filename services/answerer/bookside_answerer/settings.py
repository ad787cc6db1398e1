"""The answerer's settings."""

from pydantic import Field

from bookside.settings import Settings


class AnswererSettings(Settings):
    min_confidence: float | None = Field(
        None,
        ge=0,
        le=1,
        description="Below this confidence a quoted answer gives way to a decline. "
        "Unset, the measured default is used.",
    )
