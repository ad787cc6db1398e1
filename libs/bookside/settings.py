"""Settings that every service has. Each service extends them with its own."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import (
    Field,
    FilePath,
    HttpUrl,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from bookside import addresses
from bookside.errors import BooksideError

DEFAULT_PORTS = {"embedder": 50051, "retriever": 50052, "answerer": 50053, "logger": 50054}


def _address_field(service: str) -> Any:
    return Field(
        None,
        description=f"`host:port` of the {service} when it runs alone. Calls are spread over all "
        "of a name's addresses, or over several entries with commas between them.",
    )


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
    embedder_addr: str | None = _address_field("embedder")
    retriever_addr: str | None = _address_field("retriever")
    answerer_addr: str | None = _address_field("answerer")
    logger_addr: str | None = _address_field("logger")
    max_concurrent_rpcs: int = Field(
        256, ge=1, description="How many calls a gRPC service works on at once. It refuses more."
    )
    tls_cert: FilePath | None = Field(
        None, description="A PEM certificate to show, as server and as client, to other services."
    )
    tls_key: FilePath | None = Field(None, description="That certificate's PEM private key.")
    tls_ca: FilePath | None = Field(
        None, description="The PEM authority that must have signed the other side's certificate."
    )
    otlp_endpoint: HttpUrl | None = Field(
        None,
        validation_alias="OTEL_EXPORTER_OTLP_ENDPOINT",
        description="A collector's OTLP/HTTP address, like `http://collector:4318`, for traces.",
    )
    log_level: Literal["debug", "info", "warning", "error"] = Field(
        "info", description="The least severe log line to write."
    )

    @field_validator("data_dir", "tls_cert", "tls_key", "tls_ca", mode="before")
    @classmethod
    def _expand_home(cls, path: Any) -> Any:
        # No shell has read a value that comes from .env.
        return Path(path).expanduser() if isinstance(path, str) else path

    @field_validator("embedder_addr", "retriever_addr", "answerer_addr", "logger_addr")
    @classmethod
    def _check_address(cls, address: str | None) -> str | None:
        if address and not address.startswith("unix:"):
            addresses.parse(address)
        return address

    @field_validator("log_level", mode="before")
    @classmethod
    def _any_case(cls, level: Any) -> str:
        return str(level).strip().lower()

    @model_validator(mode="after")
    def _check_tls(self) -> Self:
        files = {"CERT": self.tls_cert, "KEY": self.tls_key, "CA": self.tls_ca}
        missing = [f"BOOKSIDE_TLS_{name}" for name, file in files.items() if file is None]
        if 0 < len(missing) < len(files):
            raise ValueError(f"TLS between services also needs {' and '.join(missing)}")
        return self

    @classmethod
    def load(cls, **flags: Any) -> Self:
        """Read the environment and `.env`. Flags that were given win."""
        try:
            return cls(**{name: value for name, value in flags.items() if value is not None})
        except ValidationError as error:
            fault = error.errors()[0]
            cause = fault["msg"].removeprefix("Value error, ")
            if fault["loc"]:
                name = str(fault["loc"][0])
                cause = f"{name if name.isupper() else f'BOOKSIDE_{name.upper()}'}: {cause}"
            raise BooksideError(f"{cause}; correct it in the environment or .env") from None
        except UnicodeDecodeError:
            raise BooksideError(".env is not UTF-8 text; save it as UTF-8") from None
        except OSError as error:
            raise BooksideError(
                f"{error.filename} cannot be read ({error.strerror}); check its permissions"
            ) from None

    def address_of(self, service: str) -> str:
        return getattr(self, f"{service}_addr") or f"127.0.0.1:{DEFAULT_PORTS[service]}"


class ProviderSettings(Settings):
    """For the services that can call OpenAI, or a server that speaks its API."""

    openai_api_key: SecretStr | None = Field(
        None,
        validation_alias="OPENAI_API_KEY",
        description="The provider's key. With a key or a base URL, a language model writes the "
        "answers; embeddings stay local unless `BOOKSIDE_EMBEDDING_MODEL` is set.",
    )
    openai_base_url: str | None = Field(
        None,
        validation_alias="OPENAI_BASE_URL",
        description="A server compatible with OpenAI's, like `http://localhost:11434/v1`.",
    )

    @field_validator("openai_api_key")
    @classmethod
    def _fits_a_header(cls, key: SecretStr | None) -> SecretStr | None:
        text = key.get_secret_value().strip() if key else ""
        if not (text.isascii() and text.isprintable()):
            raise ValueError("it has a character that no key has, such as a curly quote")
        return SecretStr(text) if text else None

    @field_validator("openai_base_url")
    @classmethod
    def _is_a_url(cls, url: str | None) -> str | None:
        try:
            return url and str(HttpUrl(url))
        except ValidationError:
            raise ValueError("should be an address that starts with http:// or https://") from None
