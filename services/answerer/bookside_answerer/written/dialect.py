"""Which request fields a server takes: a first guess from the model's name, then its refusals."""

import re
from dataclasses import dataclass, replace
from typing import Any

# These take tools in Chat Completions only while they do not reason.
TOOLS_WITHOUT_REASONING = re.compile(r"gpt-6-luna|gpt-5\.6")
OPENAI_MODEL = re.compile(r"gpt-\d|o\d")


@dataclass(frozen=True)
class Dialect:
    limit_field: str
    reasoning_effort: str | None
    effort_is_set: bool
    tools: bool = True
    usage: bool = True

    @classmethod
    def guess(cls, model: str, reasoning_effort: str | None) -> "Dialect":
        # OpenAI's reasoning models refuse max_tokens, and Ollama ignores its successor.
        field = "max_completion_tokens" if OPENAI_MODEL.match(model) else "max_tokens"
        default = "none" if TOOLS_WITHOUT_REASONING.match(model) else None
        return cls(field, reasoning_effort or default, effort_is_set=bool(reasoning_effort))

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

    def alternatives(self, refusal: str) -> list["Dialect"]:
        """What to try after a server refused a request in these words, likeliest first."""
        others = []
        if "reasoning" in refusal and not self.effort_is_set:
            others.append(replace(self, reasoning_effort=None if self.reasoning_effort else "none"))
        if self.limit_field in refusal:
            other = "max_completion_tokens" if self.limit_field == "max_tokens" else "max_tokens"
            others.append(replace(self, limit_field=other))
        if "stream_options" in refusal or "include_usage" in refusal:
            others.append(replace(self, usage=False))
        if re.search(r"(?i)tool|function|jinja", refusal):
            others.append(replace(self, tools=False))
        return others
