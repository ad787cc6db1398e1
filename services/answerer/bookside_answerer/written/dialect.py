"""Which request fields a server takes: what is known of its model, then what it refuses."""

import re
from dataclasses import dataclass, replace
from typing import Any, Literal

from bookside.provider import ProviderError

LIMIT_FIELDS = ("max_tokens", "max_completion_tokens")


@dataclass(frozen=True)
class Model:
    limit_field: str
    tools: Literal["yes", "no", "without reasoning"] = "yes"
    """In Chat Completions."""


# By the start of the name; the first that matches. OpenAI's reasoning models refuse `max_tokens`,
# and Ollama ignores its successor.
MODELS = {
    r"gpt-6-astra": Model("max_completion_tokens", tools="no"),
    r"gpt-6-luna|gpt-5\.6": Model("max_completion_tokens", tools="without reasoning"),
    r"gpt-\d|o\d": Model("max_completion_tokens"),
    r"": Model("max_tokens"),
}
# How servers that give no `param` say that they take no tools.
NO_TOOLS = (
    "--enable-auto-tool-choice",  # vLLM
    "--jinja",  # llama.cpp
    "does not support tools",  # Ollama
    "support tool use",  # OpenRouter
)
# The `code` of a refusal that is about one request's content, whatever its `param`.
ABOUT_THE_CONTENT = ("content_filter", "context_length_exceeded", "invalid_function_parameters")


@dataclass(frozen=True)
class Dialect:
    limit_field: str
    reasoning_effort: str | None
    effort_is_set: bool
    tools: bool = True
    usage: bool = True

    @classmethod
    def of(cls, name: str, reasoning_effort: str | None) -> "Dialect":
        model = next(model for start, model in MODELS.items() if re.match(start, name))
        effort, tools = reasoning_effort, model.tools == "yes"
        if model.tools == "without reasoning":
            effort = effort or "none"
            tools = effort == "none"
        return cls(model.limit_field, effort, bool(reasoning_effort), tools)

    def fields(self, limit: int, tools: list[dict[str, Any]], *, may_call: bool) -> dict[str, Any]:
        """Never `n`, `stop` or `temperature`, which newer models reject."""
        fields: dict[str, Any] = {self.limit_field: limit}
        if self.reasoning_effort:
            fields["reasoning_effort"] = self.reasoning_effort
        if self.usage:
            fields["stream_options"] = {"include_usage": True}
        if self.tools and tools:
            fields |= {"tools": tools} if may_call else {"tools": tools, "tool_choice": "none"}
        return fields

    def alternatives(self, refusal: ProviderError) -> list["Dialect"]:
        """What to try after that refusal, likeliest first; nothing if it names no field of ours."""
        field = self._refused_field(refusal)
        if field == "reasoning_effort":
            # The fault may be in the effort, or in having tools with it.
            other = replace(self, reasoning_effort=None if self.reasoning_effort else "none")
            return [*([] if self.effort_is_set else [other]), replace(self, tools=False)]
        if field == self.limit_field:
            return [replace(self, limit_field=LIMIT_FIELDS[field == LIMIT_FIELDS[0]])]
        if field in ("stream_options", "include_usage"):
            return [replace(self, usage=False)]
        return [replace(self, tools=False)] if field in ("tools", "tool_choice") else []

    def _refused_field(self, refusal: ProviderError) -> str:
        if refusal.code in ABOUT_THE_CONTENT:
            return ""
        if refusal.param:
            return refusal.param.partition(".")[0]
        if any(words in refusal.detail for words in NO_TOOLS):
            return "tools"
        # Unlike "tools", these are not words that a message would use for anything else.
        named = ("reasoning_effort", self.limit_field, "stream_options", "include_usage")
        return next((field for field in named if field in refusal.detail), "")
