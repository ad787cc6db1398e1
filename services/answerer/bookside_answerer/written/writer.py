"""An answer in a language model's words."""

import logging
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import TYPE_CHECKING

from cachetools import TTLCache
from prometheus_client import Counter

from bookside.provider import ProviderError
from bookside.tokens import TokenCounter, estimate
from bookside.v1.answerer_pb2 import Answer, AnswerRequest
from bookside.v1.common_pb2 import Outcome, Source, TokenUsage
from bookside.v1.retriever_pb2 import RetrieverServiceDescribeResponse
from bookside_answerer.grounding.checker import Checker
from bookside_answerer.grounding.draft import Draft, Final
from bookside_answerer.grounding.meaning import Meaning
from bookside_answerer.offers import follow_ups
from bookside_answerer.quoted.answer import NEAR_MISS, decline
from bookside_answerer.quoted.confidence import search_confidence
from bookside_answerer.reply import Reply as TypedReply
from bookside_answerer.settings import AnswererSettings
from bookside_answerer.written import tools
from bookside_answerer.written.briefing import DIRECTING, HELPING, Briefing, brief, spread, task
from bookside_answerer.written.chat import Chat, Reply
from bookside_answerer.written.messages import (
    NOT_IN_BOOK,
    Conversation,
    Message,
    Result,
    system_prompt,
)
from bookside_answerer.written.spoken import safe_to_show, spoken

if TYPE_CHECKING:
    from bookside.v1.embedder_pb2_grpc import EmbedderServiceAsyncStub
    from bookside.v1.retriever_pb2_grpc import RetrieverServiceAsyncStub

log = logging.getLogger(__name__)

MAX_SEARCH_ROUNDS = 2
# How long the list of the book's modules is used before the retriever is asked again.
BOOK_SECONDS = 30
OUTLINE_SHARE_OF_PROMPT = 1 / 3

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
UNSUPPORTED = Counter(
    "bookside_model_unsupported_total",
    "Sentences and blocks of code that the chat model wrote and no passage backed.",
)


class Writer:
    """What all questions share."""

    def __init__(
        self,
        settings: AnswererSettings,
        retriever: "RetrieverServiceAsyncStub",
        embedder: "EmbedderServiceAsyncStub",
    ) -> None:
        self.settings = settings
        self.retriever = retriever
        self.prompt = system_prompt(settings.prompt_file)
        encoding = settings.token_encoding
        self.count = estimate if encoding == "estimate" else TokenCounter(encoding)
        self.chat = Chat(settings)
        self.meaning = Meaning(embedder)
        self._book: TTLCache[None, RetrieverServiceDescribeResponse] = TTLCache(1, BOOK_SECONDS)

    def begin(self, request: AnswerRequest) -> "Writing | None":
        """None if the request is not one for the model."""
        briefing = brief(request)
        return Writing(self, request, briefing) if briefing else None

    async def book(self) -> RetrieverServiceDescribeResponse | None:
        book = self._book.get(None)
        if not book and (book := await tools.describe_book(self.retriever, with_outline=False)):
            self._book[None] = book
        return book


class Writing:
    """One question's requests to the model."""

    def __init__(self, writer: Writer, request: AnswerRequest, briefing: Briefing) -> None:
        self.answer: Answer | None = None
        """Set by `stream`, unless the book must be quoted instead."""
        self._writer = writer
        self._asked = request
        self._briefing = briefing
        self._searches = [request.found]
        budget = writer.settings.max_prompt_tokens
        self._conversation = Conversation(writer.prompt, request.question, writer.count, budget)
        outline_room = int(budget * OUTLINE_SHARE_OF_PROMPT)
        self._tools = tools.Tools(request, writer.retriever, writer.count, outline_room)
        self._spent = TokenUsage()
        self._reply = Reply()
        self._prompt_tokens = 0
        self._rounds_of_calls = 0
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
        found = {source.passage.id for source in self._asked.found.sources}
        return [s for s in self._conversation.shown.values() if s.passage.id not in found]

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
        writer, briefing = self._writer, self._briefing
        book = await writer.book()
        offered = tools.offered(book) if book and writer.chat.dialect.tools else []
        self._conversation.begin(
            briefing.sources,
            briefing.priority,
            task=task(briefing, self._asked, hides_solutions=bool(book and book.hides_solutions)),
            outline=await self._tools.outline() if briefing.kind in DIRECTING else "",
        )
        gap = ""
        for searched in range(MAX_SEARCH_ROUNDS + 1):
            may_call = searched < MAX_SEARCH_ROUNDS
            messages = self._conversation.messages(offered)
            draft = Draft(self._checker(), drop=writer.settings.unsupported == "drop")
            said = False
            async with aclosing(self._ask(messages, offered, draft, may_call=may_call)) as texts:
                async for text in texts:
                    yield gap + text
                    gap, said = "", True
            if not (self._reply.calls and may_call):
                break
            gap = "\n\n" if said else gap
            await self._use_tools()
        self._conclude(draft)

    def _checker(self) -> Checker:
        found, shown = self._asked.found, self._conversation.shown
        outline = self._conversation.outline
        if self._briefing.kind in ("summary", *DIRECTING):
            # A sentence may say what the part covers, which no one passage does.
            titles = [place.title for place in [*found.request.places, found.request.next_page]]
            titles += [title for source in shown.values() for title in source.passage.trail]
            outline = "\n\n".join([outline, *dict.fromkeys(titles)])
        return Checker(
            shown,
            self._writer.meaning,
            book_language=found.book_language,
            reader_language=found.request.language,
            outline=outline,
        )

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
                said = safe_to_show(reply.text)
                async for text in draft.add(said[taken:]):
                    yield text
                taken = max(taken, len(said))
        said = spoken(reply.text)
        if NOT_IN_BOOK not in said and not reply.calls:
            async for text in draft.add(said[taken:]):
                yield text
            if rest := await draft.end(complete=reply.finish_reason != "length"):
                yield rest

    async def _use_tools(self) -> None:
        calls, conversation = self._reply.calls, self._conversation
        self._rounds_of_calls += 1
        for place, call in enumerate(calls):
            call.id = call.id or f"call{self._rounds_of_calls:02}{place:03}"
        results = []
        for call, found in zip(calls, await self._tools.run(calls), strict=True):
            if found.outline:
                results.append(conversation.outline_result(call.id, found.outline))
                continue
            sources = found.search.sources if found.search else found.page
            allowed = [source for source in sources if self._briefing.allows(source.passage)]
            numbers = conversation.number(allowed)
            if found.search:
                self._searches.append(found.search)
            else:
                by_id = {s.passage.id: number for s, number in zip(allowed, numbers, strict=True)}
                numbers = tuple(by_id[p.id] for p in spread([s.passage for s in allowed]))
            results.append(Result(call.id, numbers, found.fault))
        conversation.searched(tools.calling(calls), results)

    def _conclude(self, draft: Draft) -> None:
        _count_checks(draft)
        said, kind = spoken(self._reply.text), self._briefing.kind
        if self._reply.finish_reason == "content_filter":
            self._result = "refused"
        elif NOT_IN_BOOK in said:
            self._result = "declined"
            confidence = search_confidence(self._asked.found)
            is_near = confidence >= NEAR_MISS * self._writer.settings.min_confidence
            self.answer = decline(self._asked, confidence, near_miss=is_near)
        elif not self._reply.calls and (
            final := draft.answer(may_only_guide=kind in HELPING | DIRECTING)
        ):
            self._result = "written"
            self.answer = self._answered(final)
        elif said:
            self._result = "unsupported"
        else:
            self._result = "empty"
            if self._reply.finish_reason == "length":
                log.warning(
                    "the model spent its %d tokens before it wrote a word; raise "
                    "BOOKSIDE_MAX_ANSWER_TOKENS, or lower BOOKSIDE_REASONING_EFFORT",
                    self._writer.settings.max_answer_tokens,
                )

    def _answered(self, final: Final) -> Answer:
        reply = TypedReply(self._asked.found)
        reply.answer.parts.add(model_text=final.text)
        reply.answer.sources.extend(final.sources)
        reply.answer.unsupported.extend(final.unsupported)
        reply.answer.confidence = self._confidence(final.sources)
        return reply.finish(Outcome.OUTCOME_ANSWERED, follow_ups(reply))

    def _confidence(self, sources: list[Source]) -> float:
        """That of the best search that found a cited passage, or else of the reader's own."""
        cited = {source.passage.id for source in sources}
        finders = [
            found
            for found in self._searches
            if any(source.passage.id in cited for source in found.sources)
        ]
        return max(map(search_confidence, finders or self._searches[:1]))


def _count_checks(draft: Draft) -> None:
    for segment in draft.checked:
        UNSUPPORTED.inc(segment.verdict.unsupported)
        for written, clause in zip(segment.written, segment.clauses, strict=True):
            moved = not set(clause.marks) <= set(written)
            for mark in written:
                lost = "moved" if moved else "removed"
                MARKS.labels("kept" if mark in clause.marks else lost).inc()
