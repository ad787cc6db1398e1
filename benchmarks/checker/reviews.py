"""The model's side of a review: recorded, or asked of the model that the settings name."""

import json
from pathlib import Path

from bookside.tokens import estimate
from bookside_answerer.settings import AnswererSettings
from bookside_answerer.written.chat import Chat, Completion

RECORDED = Path(__file__).with_name("reviews.json")


class Reviews:
    def __init__(self, settings: AnswererSettings, *, live: bool) -> None:
        self._recorded = json.loads(RECORDED.read_bytes())
        self._chat, self._limit = Chat(settings) if live else None, settings.max_answer_tokens
        self.requests: dict[str, list[dict]] = {}
        self.tokens: list[int] = []

    def has(self, name: str) -> bool:
        return bool(self._chat) or name in self._recorded

    async def reply(self, name: str, messages: list[dict]) -> str:
        self.requests[name] = messages
        reply = Completion(text="" if self._chat else json.dumps(self._recorded.get(name, "")))
        if self._chat:
            async for _ in self._chat.stream(
                reply, messages, [], may_call=False, limit=self._limit
            ):
                pass
        self.tokens.append(estimate(reply.text + "".join(m["content"] for m in messages)))
        return reply.text
