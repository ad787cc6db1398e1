"""Settings that every service has. Each service extends them with its own."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from bookside.errors import BooksideError

DEFAULT_PORTS = {"embedder": 50051, "retriever": 50052, "answerer": 50053, "logger": 50054}


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="BOOKSIDE_",
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
        frozen=True,
    )

    data_dir: Path = Field(
        Path(".bookside"), description="The folder for the index, the database and the outbox."
    )
    embedder_addr: str | None = Field(None, description="`host:port` of an embedder run alone.")
    retriever_addr: str | None = Field(None, description="`host:port` of a retriever run alone.")
    answerer_addr: str | None = Field(None, description="`host:port` of an answerer run alone.")
    logger_addr: str | None = Field(None, description="`host:port` of a logger run alone.")
    log_level: Literal["debug", "info", "warning", "error"] = Field(
        "info", description="The least severe log line to write."
    )

    @classmethod
    def load(cls, **flags: Any) -> Self:
        """Read the environment and `.env`. Flags that were given win."""
        try:
            return cls(**{name: value for name, value in flags.items() if value is not None})
        except ValidationError as error:
            fault = error.errors()[0]
            name = str(fault["loc"][0]) if fault["loc"] else "settings"
            variable = name if name.isupper() else f"BOOKSIDE_{name.upper()}"
            raise BooksideError(
                f"{variable}: {fault['msg']}; correct it in the environment or .env"
            ) from None

    def address_of(self, service: str) -> str:
        return getattr(self, f"{service}_addr") or f"127.0.0.1:{DEFAULT_PORTS[service]}"
