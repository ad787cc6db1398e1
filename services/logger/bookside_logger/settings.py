"""The logger's settings."""

from pydantic import Field, SecretStr

from bookside.settings import Settings


class LoggerSettings(Settings):
    database_url: SecretStr | None = Field(
        None,
        validation_alias="DATABASE_URL",
        description="A Postgres URL, such as Neon's console gives. Unset, turns are kept in "
        "SQLite in the data folder.",
    )
    retention_days: int = Field(
        365, ge=0, le=36500, description="Days to keep query logs; 0 keeps them for ever."
    )
    # Chosen by benchmarks/gaps.py with all-MiniLM-L6-v2.
    gap_similarity: float = Field(
        0.25,
        gt=0,
        le=1,
        description="The least cosine at which two questions count as related when the report "
        "groups them. Higher gives more and narrower gaps.",
    )
