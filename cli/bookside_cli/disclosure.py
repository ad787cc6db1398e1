"""What a start says about the text that will leave this machine, and how to keep it here.

A key or a URL that was set for another program has the same effect as one set for Bookside.
"""

from collections.abc import Iterator, Mapping
from ipaddress import ip_address
from typing import TYPE_CHECKING, cast
from urllib.parse import urlsplit

from bookside.settings import ProviderSettings, Settings

if TYPE_CHECKING:
    from bookside_answerer.settings import AnswererSettings
    from bookside_embedder.settings import EmbedderSettings
    from bookside_gateway.settings import GatewaySettings
    from bookside_logger.settings import LoggerSettings
    from bookside_retriever.settings import RetrieverSettings

OPENAI_HOST = "api.openai.com"


def disclosure(services: Mapping[str, Settings]) -> list[str]:
    """Lines about the services given by name. They hold no part of a URL but its host."""
    lines: list[str] = []
    if "answerer" in services:
        gateway = cast("GatewaySettings | None", services.get("gateway"))
        lines += _language_model(cast("AnswererSettings", services["answerer"]), gateway)
    if "embedder" in services:
        lines += _embeddings(cast("EmbedderSettings", services["embedder"]))
    if "retriever" in services:
        lines += _index(cast("RetrieverSettings", services["retriever"]))
    if "logger" in services:
        lines += _database(cast("LoggerSettings", services["logger"]))
    return lines


def _language_model(
    answerer: "AnswererSettings", gateway: "GatewaySettings | None"
) -> Iterator[str]:
    if not answerer.has_model or _is_this_machine(host := _provider_host(answerer)):
        return
    if gateway and gateway.daily_token_budget == 0:
        return
    given = {"OPENAI_API_KEY": answerer.openai_api_key, "OPENAI_BASE_URL": answerer.openai_base_url}
    names = " and ".join(name for name, value in given.items() if value)
    yield (
        f"Readers' questions (with e-mail addresses and keys masked) and passages of the book go "
        f"to {host}, where {answerer.chat_model} writes the answers. To stop that, unset {names}."
    )
    if gateway:
        budget = gateway.daily_token_budget
        limit = f"up to {budget:,}" if isinstance(budget, int) else "any number of"
        yield f"It may use {limit} tokens a day; BOOKSIDE_DAILY_TOKEN_BUDGET sets the limit."


def _embeddings(embedder: "EmbedderSettings") -> Iterator[str]:
    profile = embedder.named_profile
    has_provider = embedder.openai_api_key or embedder.openai_base_url
    is_hosted = profile and not profile.checkpoint and has_provider
    if is_hosted and not _is_this_machine(host := _provider_host(embedder)):
        yield (
            f"Readers' questions and the book's whole text go to {host}, to be embedded by "
            f"{embedder.embedding_model}. To stop that, unset BOOKSIDE_EMBEDDING_MODEL."
        )


def _index(retriever: "RetrieverSettings") -> Iterator[str]:
    if retriever.qdrant_url and not _is_this_machine(host := _host(str(retriever.qdrant_url))):
        yield f"The book's text is stored in Qdrant at {host}. To stop that, unset QDRANT_URL."


def _database(logger: "LoggerSettings") -> Iterator[str]:
    from bookside_logger.postgres_url import postgres_host

    url = logger.database_url
    if url and not _is_this_machine(host := postgres_host(url.get_secret_value())):
        yield f"Conversations are stored in Postgres at {host}. To stop that, unset DATABASE_URL."


def _provider_host(settings: ProviderSettings) -> str:
    return _host(settings.openai_base_url) if settings.openai_base_url else OPENAI_HOST


def _host(url: str) -> str:
    return urlsplit(url).hostname or ""


def _is_this_machine(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return host.lower() == "localhost" or host.startswith("/")
    return address.is_loopback or address.is_unspecified
