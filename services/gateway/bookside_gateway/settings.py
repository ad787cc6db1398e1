"""The gateway's settings."""

import ipaddress
import re
from typing import Annotated, Any, Literal, Self

import limits
from pydantic import Field, SecretStr, field_validator, model_validator
from pydantic_settings import NoDecode

from bookside_gateway.http.cors import origin_of
from bookside_gateway.http.hosts import name_and_port
from bookside_gateway.recording.settings import RecordingSettings

OFF = "off"
# With the default rate, a lecture hall of 300 behind one address can each ask four times a minute.
SESSIONS_AN_ADDRESS = 120
# The day before an exam: 300 readers ask 20 questions each, at 5,000 tokens a question: about 2,500
# for a first question and its answer, 1,500 for earlier turns, and under 1,000 for the review.
DAILY_TOKENS = 30_000_000
MAX_CODE_LENGTH = 200


class GatewaySettings(RecordingSettings):
    access_code: SecretStr | None = Field(
        None,
        description="Makes the book private. A browser is asked for this code once, and programs "
        "send it as `Authorization: Bearer`.",
    )
    public: bool = Field(
        False,
        description="Lets anyone read a book that had an access code, which otherwise does not "
        "start without one. It is needed only once.",
    )
    ingest_token: SecretStr | None = Field(
        None,
        description="Lets `bookside ingest --url` replace the book. Unset, that route is shut.",
    )
    uploads_url: str | None = Field(
        None,
        pattern=r"^s3://[^/]+",
        description="An S3 bucket for teachers' files, like `s3://bucket/folder`, which replicas "
        "need. `AWS_` variables give its keys and endpoint. Unset, they are in the data folder.",
    )
    upload_quota_mb: float = Field(
        500,
        ge=0,
        description="Megabytes of files that a teacher may upload to one book; with 0, none.",
    )
    upload_seconds: int = Field(
        1800, ge=1, description="How long the reading of one book's uploads may take."
    )
    upload_memory_mb: int = Field(
        2000, ge=1, description="Megabytes of memory that a process may use to read uploads."
    )
    rate_limit: str = Field(
        "10/minute",
        description="Questions that one session may ask, or `off` to lift this limit and the next.",
    )
    address_rate_limit: str | None = Field(
        None,
        description="Questions that one network address may ask, and likewise its other API "
        f"requests, or `off`. Unset, {SESSIONS_AN_ADDRESS} times a session's limit.",
    )
    daily_token_budget: int | Literal["off"] = Field(
        DAILY_TOKENS,
        description="Tokens that the language model may use in a UTC day, or `off` for no limit. "
        "Once they are spent, answers are quoted from the book; with 0, always.",
    )
    valkey_url: SecretStr | None = Field(
        None,
        description="A Valkey or Redis server (`valkey://:password@host:6379`) through which "
        "gateways share the rate limits and the token budget.",
    )
    allowed_origins: Annotated[tuple[str, ...] | None, NoDecode] = Field(
        None,
        description="Sites that may call from a browser, separated by commas, or `*` for any. "
        "Unset, the book's own site and localhost on any port.",
    )
    allowed_hosts: Annotated[tuple[str, ...], NoDecode] = Field(
        (),
        description="Names that the gateway answers to besides localhost, separated by commas; `*` "
        "matches any text. Unset, none on a loopback address, and any on another. A trusted proxy "
        "may send any name.",
    )
    trusted_proxies: Annotated[tuple[str, ...], NoDecode] = Field(
        (),
        description="Addresses or networks, separated by commas, of the proxies whose "
        "`X-Forwarded-For` names the reader.",
    )
    max_searches: int = Field(16, ge=1, description="Searches that one gateway runs at once.")
    max_waiting: int = Field(
        240,
        ge=0,
        description="Searches that may wait for a place. The next gets a 503, as does one with "
        "over 20 seconds of work ahead of it.",
    )
    max_turns: int = Field(
        256,
        ge=1,
        description="Questions, streamed or not, that one gateway keeps open. The next gets a 503.",
    )
    drain_seconds: int = Field(
        0,
        ge=0,
        description="How long the gateway keeps serving after SIGTERM, with `/readyz` failing, "
        "so that a load balancer can stop sending to it.",
    )

    @field_validator("access_code")
    @classmethod
    def _typable(cls, code: SecretStr | None) -> SecretStr | None:
        if code is None:
            return None
        text = code.get_secret_value().strip()
        if not (0 < len(text) <= MAX_CODE_LENGTH and text.isprintable()):
            raise ValueError(f"should be 1 to {MAX_CODE_LENGTH} characters that a reader can type")
        return SecretStr(text)

    @model_validator(mode="after")
    def _is_public_or_private(self) -> Self:
        if self.public and self.access_code:
            raise ValueError("BOOKSIDE_PUBLIC and BOOKSIDE_ACCESS_CODE cannot both be set")
        return self

    @model_validator(mode="after")
    def _code_is_no_token(self) -> Self:
        for name, token in (("ADMIN", self.admin_token), ("INGEST", self.ingest_token)):
            if token and SecretStr(token.get_secret_value().strip()) == self.access_code:
                raise ValueError(
                    f"BOOKSIDE_{name}_TOKEN should differ from BOOKSIDE_ACCESS_CODE, "
                    "which every reader has"
                )
        return self

    @field_validator("rate_limit", "address_rate_limit")
    @classmethod
    def _rate(cls, rate: str | None) -> str | None:
        if rate is None or (rate := rate.strip().lower()) == OFF:
            return rate
        try:
            (item,) = limits.parse_many(rate)
            if item.amount > 0:
                return rate
        except ValueError:
            pass
        raise ValueError("should be one rate, such as 10/minute or 200/hour, or off")

    @field_validator("daily_token_budget", mode="before")
    @classmethod
    def _tokens(cls, tokens: Any) -> int | str:
        if (text := str(tokens).strip().lower()) == OFF:
            return OFF
        if not re.fullmatch(r"\d+(_\d+)*", text):
            raise ValueError("should be a whole number of tokens, such as 5000000, or off")
        return int(text)

    @field_validator("valkey_url")
    @classmethod
    def _valkey(cls, url: SecretStr | None) -> SecretStr | None:
        shape = r"(valkey|redis)s?://([^/?#]*@)?(\[[\w:]+\]|[\w.-]+)(:\d{1,5})?(/\d*)?(\?.*)?"
        if url and not re.fullmatch(shape, url.get_secret_value()):
            raise ValueError("should be like valkey://:password@host:6379, percent-encoded")
        return url

    @field_validator("allowed_origins", "allowed_hosts", "trusted_proxies", mode="before")
    @classmethod
    def _listed(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        # A JSON list is as common a way to write these as bare commas.
        return re.findall(r"""[^\s,"']+""", re.sub(r"^\s*\[(.*)\]\s*$", r"\1", value))

    @field_validator("allowed_origins")
    @classmethod
    def _origins(cls, sites: tuple[str, ...] | None) -> tuple[str, ...] | None:
        for site in sites or ():
            if site != "*" and not origin_of(site):
                raise ValueError(f"{site} should be a site's origin, such as https://example.org")
        return sites and tuple(origin_of(site) or site for site in sites)

    @field_validator("allowed_hosts")
    @classmethod
    def _names(cls, hosts: tuple[str, ...]) -> tuple[str, ...]:
        names = tuple(name_and_port(host)[0] for host in hosts)
        if "" in names:
            raise ValueError(
                f"{hosts[names.index('')]} should be a name, such as tutor.example.org"
            )
        return names

    @field_validator("trusted_proxies")
    @classmethod
    def _networks(cls, proxies: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(str(ipaddress.ip_network(proxy, strict=False)) for proxy in proxies)

    @property
    def token_limit(self) -> int | None:
        return None if isinstance(self.daily_token_budget, str) else self.daily_token_budget

    @property
    def session_rate(self) -> limits.RateLimitItem | None:
        return None if self.rate_limit == OFF else limits.parse(self.rate_limit)

    @property
    def address_rate(self) -> limits.RateLimitItem | None:
        if not (session := self.session_rate) or self.address_rate_limit == OFF:
            return None
        if self.address_rate_limit:
            return limits.parse(self.address_rate_limit)
        return type(session)(session.amount * SESSIONS_AN_ADDRESS, session.multiples)
