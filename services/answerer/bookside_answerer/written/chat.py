"""One streamed request to Chat Completions."""

import asyncio
import logging
from collections.abc import AsyncGenerator
from dataclasses import dataclass, field, replace
from typing import Any

from openai import Timeout

from bookside.provider import CONNECT_SECONDS, Provider, ProviderError
from bookside.rpc import context
from bookside.v1.common_pb2 import TokenUsage
from bookside_answerer.settings import AnswererSettings
from bookside_answerer.written.dialect import ABOUT_THE_CONTENT, Dialect
from bookside_answerer.written.messages import Message

log = logging.getLogger(__name__)

# Kept from the turn's deadline, for the quoted answer.
FALLBACK_SECONDS = 3
LONGEST_REQUEST_SECONDS = 120
# For a server that ignores the limit on tokens; generous, as prose has about 4.
CHARACTERS_A_TOKEN = 6
PROBE_TOKENS = 16
# As long as Ollama itself gives a model to load.
PROBE_SECONDS = 300


@dataclass
class Call:
    """A tool call, joined from its deltas."""

    id: str = ""
    index: int | None = None
    name: str = ""
    arguments: str = ""
    extra_content: Any = None
    """Gemini's thought signature, which it wants back."""


@dataclass
class Completion:
    """What has arrived so far."""

    accepted: bool = False
    text: str = ""
    calls: list[Call] = field(default_factory=list)
    finish_reason: str = ""
    usage: TokenUsage | None = None
    reasoning: dict[str, Any] = field(default_factory=dict)
    """The fields that DeepSeek and OpenRouter want back with a tool call."""

    def take(self, chunk: Any) -> str:
        if chunk.usage and chunk.usage.prompt_tokens:
            read = chunk.usage.prompt_tokens
            # Gemini counts its thinking in the total alone.
            written = max(
                chunk.usage.completion_tokens or 0, (chunk.usage.total_tokens or 0) - read
            )
            self.usage = TokenUsage(input=read, output=written)
        if not chunk.choices:  # The chunk with the usage, and Azure's first.
            return ""
        choice = chunk.choices[0]
        if choice.finish_reason == "error":
            raise ProviderError("server")
        self.finish_reason = self.finish_reason or choice.finish_reason or ""
        if not choice.delta:
            return ""
        if choice.delta.refusal:
            self.finish_reason = "content_filter"
        for delta in choice.delta.tool_calls or ():
            call = self._call_for(delta)
            call.extra_content = getattr(delta, "extra_content", None) or call.extra_content
            if delta.function:
                call.name = delta.function.name or call.name
                call.arguments += delta.function.arguments or ""
        self._note_reasoning(choice.delta)
        content = choice.delta.content or ""
        if isinstance(content, list):  # Mistral's has parts of reasoning among those of text.
            content = "".join(
                part.get("text", "") for part in content if part.get("type") == "text"
            )
        text: str = content.encode(errors="replace").decode()
        text = text.replace("\0", "").replace("\r", "")
        self.text += text
        return text

    def _note_reasoning(self, delta: Any) -> None:
        if (text := getattr(delta, "reasoning_content", None)) is not None:
            self.reasoning["reasoning_content"] = self.reasoning.get("reasoning_content", "") + text
        for part in getattr(delta, "reasoning_details", None) or ():
            details = self.reasoning.setdefault("reasoning_details", [])
            last = details[-1] if details else {}
            # A block of text comes in pieces, and is signed as a whole.
            is_same = all(last.get(key) == part.get(key) for key in ("type", "index"))
            if is_same and part.get("type") == "reasoning.text":
                whole = (last.get("text") or "") + (part.get("text") or "")
                last |= {key: value for key, value in part.items() if value} | {"text": whole}
            else:
                details.append(dict(part))

    def _call_for(self, delta: Any) -> Call:
        """Gemini leaves out `index`, and some servers give every call the same one."""
        for call in reversed(self.calls):
            if delta.id and call.id:
                same = delta.id == call.id and delta.index in (None, call.index)
            elif delta.index is None:
                same = not (delta.function and delta.function.name)
            else:
                same = delta.index == call.index
            if same:
                return call
        self.calls.append(Call(delta.id or "", delta.index))
        return self.calls[-1]


class Chat:
    def __init__(self, settings: AnswererSettings) -> None:
        key = settings.openai_api_key
        self.provider = Provider(
            "chat",
            api_key=key.get_secret_value() if key else None,
            base_url=settings.openai_base_url,
            probe=self._probe,
        )
        self.dialect = Dialect.of(settings.chat_model, settings.reasoning_effort)
        if Dialect.of(settings.chat_model, None).tools and not self.dialect.tools:
            log.warning(
                "%s takes no tools while it reasons, so it cannot search again; "
                "unset BOOKSIDE_REASONING_EFFORT to give it them",
                settings.chat_model,
            )
        self._settings = settings
        # The SDK imports this on first use, which would hold up the first reader.
        self._completions = self.provider.client.chat.completions

    async def stream(
        self,
        reply: Completion,
        messages: list[Message],
        tools: list[Message],
        *,
        may_call: bool,
        limit: int,
    ) -> AsyncGenerator[str, None]:
        """Fills in `reply`, and yields its text as it comes. Closing this ends the request."""
        left = context.timeout_within(LONGEST_REQUEST_SECONDS) or 0
        clock = asyncio.get_running_loop().time
        end = clock() + left - FALLBACK_SECONDS

        # Silence is counted in bytes, since a server that is still at work may send only comments.
        silence = self._settings.chat_timeout
        try:
            with self.provider.translating():
                async with asyncio.timeout_at(end):
                    stream = await self._open(messages, tools, may_call, limit, silence)
                reply.accepted = True
                async with stream:
                    while len(reply.text) <= limit * CHARACTERS_A_TOKEN:
                        async with asyncio.timeout_at(end):
                            chunk = await anext(stream, None)
                        if chunk is None:
                            break
                        if text := reply.take(chunk):
                            yield text
                    else:
                        reply.finish_reason = "length"
        except ProviderError as error:
            if reply.finish_reason:
                return  # Only the usage was still to come.
            if error.reason == "timeout" and clock() >= end and reply.text:
                reply.finish_reason = "length"  # Alive, but too slow to say more in this turn.
                return
            if error.reason == "unreachable" and reply.accepted:
                raise ProviderError("cut") from None
            raise
        if not reply.finish_reason:
            raise ProviderError("cut")

    async def _open(
        self,
        messages: list[Message],
        tools: list[Message],
        may_call: bool,
        limit: int,
        silence: float,
    ) -> Any:
        """Send the request, changing its fields for as long as the server's refusals say how."""
        untried, sent = [self.dialect], []
        refusal, guessing = None, False
        while True:
            dialect = untried.pop(0)
            sent.append(fields := dialect.fields(limit, tools, may_call=may_call))
            try:
                with self.provider.translating():
                    stream = await self._completions.create(
                        model=self._settings.chat_model,
                        messages=messages,  # type: ignore[arg-type]
                        stream=True,
                        timeout=Timeout(silence, connect=CONNECT_SECONDS),
                        **fields,
                    )
                break
            except ProviderError as error:
                # llama.cpp refuses tools with a 500, and OpenRouter with a 404.
                if error.reason not in ("rejected", "server", "model"):
                    raise
                refusal, others = refusal or error, dialect.alternatives(error)
                is_vague = error.reason == "rejected" and not (others or untried or error.param)
                if is_vague and error.code not in ABOUT_THE_CONTENT:
                    others, guessing = [replace(dialect, tools=False)], True
                untried = [
                    other
                    for other in [*untried, *others]
                    if other.fields(limit, tools, may_call=may_call) not in sent
                ]
                if not untried:
                    raise
        # Only a refusal that names its cause, of a first request, holds for other questions.
        if refusal:
            lasting = not guessing and messages[-1]["role"] == "user"
            self._changed(dialect, refusal, lasting=lasting)
        return stream

    def _changed(self, dialect: Dialect, refusal: ProviderError, *, lasting: bool) -> None:
        if self.dialect.tools and not dialect.tools:
            span = "until the next start" if lasting else "for this question"
            log.warning("the model has no tools %s; its server said: %s", span, refusal.detail)
        elif lasting:
            log.info("the model's server refused a field; from now on using %s", dialect)
        if lasting:
            self.dialect = dialect

    async def _probe(self) -> None:
        """Ollama gives up loading a model when its client leaves, so this waits for a long time."""
        ping = [{"role": "user", "content": "Say OK."}]
        with self.provider.translating():
            async with asyncio.timeout(PROBE_SECONDS):
                async with await self._open(ping, [], False, PROBE_TOKENS, PROBE_SECONDS) as stream:
                    if await anext(stream, None) is None:
                        raise ProviderError("cut")
