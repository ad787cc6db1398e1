"""One streamed request to Chat Completions."""

import asyncio
import logging
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from typing import Any

from bookside.provider import Provider, ProviderError
from bookside.rpc import context
from bookside.v1.common_pb2 import TokenUsage
from bookside_answerer.settings import AnswererSettings
from bookside_answerer.written.dialect import Dialect
from bookside_answerer.written.messages import Message

log = logging.getLogger(__name__)

# Kept from the turn's deadline, for the quoted answer.
FALLBACK_SECONDS = 3
LONGEST_REQUEST_SECONDS = 120
# For a server that ignores the limit on tokens; generous, as prose has about 4.
CHARACTERS_A_TOKEN = 6
PROBE_TOKENS = 16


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
class Reply:
    """What has arrived so far."""

    accepted: bool = False
    text: str = ""
    calls: list[Call] = field(default_factory=list)
    finish_reason: str = ""
    usage: TokenUsage | None = None

    def take(self, chunk: Any) -> str:
        if chunk.usage and chunk.usage.prompt_tokens:
            written = chunk.usage.completion_tokens
            self.usage = TokenUsage(input=chunk.usage.prompt_tokens, output=written)
        if not chunk.choices:  # The chunk with the usage, and Azure's first.
            return ""
        choice = chunk.choices[0]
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
        text: str = (choice.delta.content or "").encode(errors="replace").decode()
        text = text.replace("\0", "").replace("\r", "")
        self.text += text
        return text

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
        self.dialect = Dialect.guess(settings.chat_model, settings.reasoning_effort)
        self._settings = settings
        # The SDK imports this on first use, which would hold up the first reader.
        self._completions = self.provider.client.chat.completions

    async def stream(
        self,
        reply: Reply,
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

        def patience() -> asyncio.Timeout:
            return asyncio.timeout_at(min(end, clock() + self._settings.chat_timeout))

        try:
            with self.provider.translating():
                async with patience():
                    stream = await self._open(messages, tools, may_call=may_call, limit=limit)
                reply.accepted = True
                async with stream:
                    while len(reply.text) <= limit * CHARACTERS_A_TOKEN:
                        async with patience():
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
        self, messages: list[Message], tools: list[Message], *, may_call: bool, limit: int
    ) -> Any:
        """Send the request, changing its fields for as long as the server's refusals say how."""
        tried = [self.dialect]
        guessing = False
        while True:
            fields = tried[-1].fields(limit, tools, may_call=may_call)
            try:
                with self.provider.translating():
                    stream = await self._completions.create(
                        model=self._settings.chat_model,
                        messages=messages,  # type: ignore[arg-type]
                        stream=True,
                        **fields,
                    )
                break
            except ProviderError as error:
                # llama.cpp refuses tools with a 500, and OpenRouter with a 404.
                if error.reason not in ("rejected", "server", "model"):
                    raise
                others = [d for d in tried[-1].alternatives(error.detail) if d not in tried]
                if not others and error.reason == "rejected" and "tools" in fields:
                    others, guessing = [replace(tried[-1], tools=False)], True
                if not others:
                    raise
                tried.append(others[0])
        # Only a refusal that names its cause, of a first request, holds for other questions.
        if len(tried) > 1 and not guessing and messages[-1]["role"] == "user":
            log.info("the model's server refused a field; from now on using %s", tried[-1])
            self.dialect = tried[-1]
        return stream

    async def _probe(self) -> None:
        ping = [{"role": "user", "content": "Say OK."}]
        stream = self.stream(Reply(), ping, [], may_call=False, limit=PROBE_TOKENS)
        async with aclosing(stream):
            async for _ in stream:
                pass
