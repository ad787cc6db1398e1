"""An answer in a language model's words."""

import logging
import re
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import TYPE_CHECKING

from prometheus_client import Counter

from bookside.citations import nearest_sections
from bookside.languages import say
from bookside.provider import ProviderError
from bookside.tokens import TokenCounter, estimate
from bookside.v1.answerer_pb2 import Answer, AnswerRequest
from bookside.v1.common_pb2 import Outcome, Source, TokenUsage
from bookside_answerer.grounding.draft import Draft
from bookside_answerer.quoted.confidence import search_confidence
from bookside_answerer.settings import AnswererSettings
from bookside_answerer.written import tools
from bookside_answerer.written.chat import Chat, Reply
from bookside_answerer.written.messages import (
    NOT_IN_BOOK,
    Conversation,
    Message,
    Result,
    system_prompt,
)

if TYPE_CHECKING:
    from bookside.v1.retriever_pb2_grpc import RetrieverServiceAsyncStub

log = logging.getLogger(__name__)

MAX_SEARCH_ROUNDS = 2
# Some servers leave a model's reasoning at the start of its text.
THINKING = re.compile(r"\A\s*(?:<think>.*?(?:</think>|\Z))?\s*", re.DOTALL)

TOKENS = Counter("bookside_model_tokens_total", "Tokens that the chat model used.", ["direction"])
ANSWERS = Counter(
    "bookside_model_answers_total",
    "Questions meant for the chat model, by result: written, declined, or why the book was quoted.",
    ["result"],
)
MARKS = Counter(
    "bookside_model_citations_total",
    "Citation marks that the chat model wrote, by verdict: kept, moved or removed.",
    ["verdict"],
)


class Writer:
    """What all questions share."""

    def __init__(self, settings: AnswererSettings, retriever: "RetrieverServiceAsyncStub") -> None:
        self.settings = settings
        self.retriever = retriever
        self.prompt = system_prompt(settings.prompt_file)
        encoding = settings.token_encoding
        self.count = estimate if encoding == "estimate" else TokenCounter(encoding)
        self.chat = Chat(settings)

    def begin(self, request: AnswerRequest) -> "Writing":
        return Writing(self, request)


class Writing:
    """One question's requests to the model."""

    def __init__(self, writer: Writer, request: AnswerRequest) -> None:
        self.answer: Answer | None = None
        """Set by `stream`, unless the book must be quoted instead."""
        self._writer = writer
        self._question = request.question
        self._searches = [request.found]
        self._conversation = Conversation(
            writer.prompt, request.question, writer.count, writer.settings.max_prompt_tokens
        )
        self._conversation.begin(request.found.sources)
        self._spent = TokenUsage()
        self._reply = Reply()
        self._prompt_tokens = 0
        self._result = "abandoned"

    @property
    def usage(self) -> TokenUsage:
        """The tokens used so far: the server's count where it gave one, else ours."""
        reply = self._reply
        now = reply.usage or TokenUsage()
        if reply.accepted and not reply.usage:
            written = reply.text + "".join(call.name + call.arguments for call in reply.calls)
            now = TokenUsage(input=self._prompt_tokens, output=self._writer.count(written))
        return TokenUsage(
            input=self._spent.input + now.input, output=self._spent.output + now.output
        )

    @property
    def also_retrieved(self) -> list[Source]:
        return list(self._conversation.sources.values())[len(self._searches[0].sources) :]

    async def stream(self) -> AsyncGenerator[str, None]:
        provider = self._writer.chat.provider
        try:
            if not provider.up:
                self._result = "provider_down"
                return
            async with aclosing(self._rounds()) as texts:
                async for text in texts:
                    yield text
            provider.succeeded()
        except ProviderError as error:
            self._result = "failed"
            provider.failed(error)
        finally:
            usage = self.usage
            TOKENS.labels("input").inc(usage.input)
            TOKENS.labels("output").inc(usage.output)
            ANSWERS.labels(self._result).inc()
            log.info("%s; %d tokens in, %d out", self._result, usage.input, usage.output)

    async def _rounds(self) -> AsyncGenerator[str, None]:
        writer = self._writer
        offered = await tools.describe(writer.retriever) if writer.chat.dialect.tools else []
        gap = ""
        for searched in range(MAX_SEARCH_ROUNDS + 1):
            may_call = searched < MAX_SEARCH_ROUNDS
            messages = self._conversation.messages(offered)
            draft = Draft(self._conversation.shown)
            said = False
            async with aclosing(self._ask(messages, offered, draft, may_call=may_call)) as texts:
                async for text in texts:
                    yield gap + text
                    gap, said = "", True
            if not (self._reply.calls and may_call):
                break
            gap = "\n\n" if said else gap
            await self._search()
        self._conclude(draft)

    async def _ask(
        self, messages: list[Message], tools: list[Message], draft: Draft, *, may_call: bool
    ) -> AsyncGenerator[str, None]:
        self._spent, self._reply = self.usage, Reply()
        self._prompt_tokens = self._conversation.size(messages, tools)
        reply, limit = self._reply, self._writer.settings.max_answer_tokens
        stream = self._writer.chat.stream(reply, messages, tools, may_call=may_call, limit=limit)
        taken = 0
        async with aclosing(stream):
            async for _ in stream:
                said = _for_the_reader(reply.text)
                if text := draft.add(said[taken:]):
                    yield text
                taken = max(taken, len(said))
        said = THINKING.sub("", reply.text)
        if NOT_IN_BOOK not in said and not reply.calls:
            rest = draft.add(said[taken:])
            if rest := rest + draft.end(complete=reply.finish_reason != "length"):
                yield rest

    async def _search(self) -> None:
        calls = self._reply.calls
        for place, call in enumerate(calls):
            call.id = call.id or f"call{len(self._searches):02}{place:03}"
        replies = await tools.run(calls, self._question, self._writer.retriever)
        results = []
        for call, found in zip(calls, replies, strict=True):
            if isinstance(found, str):
                results.append(Result(call.id, fault=found))
            else:
                self._searches.append(found)
                results.append(Result(call.id, self._conversation.number(found.sources)))
        self._conversation.searched(tools.calling(calls), results)

    def _conclude(self, draft: Draft) -> None:
        for segment in draft.checked:
            for written, clause in zip(segment.written, segment.clauses, strict=True):
                moved = not set(clause.marks) <= set(written)
                for mark in written:
                    lost = "moved" if moved else "removed"
                    MARKS.labels("kept" if mark in clause.marks else lost).inc()
        if self._reply.finish_reason == "content_filter":
            self._result = "refused"
        elif NOT_IN_BOOK in THINKING.sub("", self._reply.text):
            self._result = "declined"
            self.answer = Answer(
                text=say("I couldn't find that in this book.", self._searches[0].request.language),
                outcome=Outcome.OUTCOME_DECLINED,
                suggestions=nearest_sections(self._searches[0].sources),
                confidence=search_confidence(self._searches[0]),
            )
        elif not self._reply.calls and (backed := draft.answer()):
            self._result = "written"
            text, sources = backed
            self.answer = Answer(
                text=text,
                outcome=Outcome.OUTCOME_ANSWERED,
                sources=sources,
                confidence=self._confidence(sources),
            )
        else:
            self._result = "unsupported" if draft.checked else "empty"

    def _confidence(self, sources: list[Source]) -> float:
        """That of the best search that found a cited passage."""
        cited = {source.passage.id for source in sources}
        return max(
            search_confidence(found)
            for found in self._searches
            if any(source.passage.id in cited for source in found.sources)
        )


def _for_the_reader(text: str) -> str:
    """The text without reasoning, and up to where it declines or may be about to."""
    if "<think>".startswith(text.lstrip()):
        return ""
    said = THINKING.sub("", text).partition(NOT_IN_BOOK)[0]
    starts = range(max(len(said) - len(NOT_IN_BOOK), 0), len(said))
    return said[: next((at for at in starts if NOT_IN_BOOK.startswith(said[at:])), len(said))]
