"""An answer in a language model's words."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import TYPE_CHECKING

from prometheus_client import Counter

from bookside.provider import ProviderError
from bookside.tokens import TokenCounter, estimate
from bookside.v1.answerer_pb2 import Answer, AnswerRequest, AnswerResponse
from bookside.v1.common_pb2 import ROLE_SOLUTION, Source, TokenUsage
from bookside.v1.retriever_pb2 import RetrieverServiceDescribeResponse as Description
from bookside_answerer.grounding.checker import Checker
from bookside_answerer.grounding.draft import Checked, Draft
from bookside_answerer.grounding.dropping import backed_only
from bookside_answerer.grounding.meaning import Meaning
from bookside_answerer.grounding.review import Review
from bookside_answerer.settings import AnswererSettings
from bookside_answerer.written import ending, spoken, tools
from bookside_answerer.written.briefing import Briefing, brief, is_for_model, spread
from bookside_answerer.written.chat import Chat, Completion
from bookside_answerer.written.library import Library
from bookside_answerer.written.messages import (
    NOT_IN_BOOK,
    Conversation,
    Message,
    Result,
    for_book,
    system_prompt,
)

if TYPE_CHECKING:
    from bookside.v1.embedder_pb2_grpc import EmbedderServiceAsyncStub
    from bookside.v1.retriever_pb2_grpc import RetrieverServiceAsyncStub

log = logging.getLogger(__name__)

MAX_SEARCH_ROUNDS = 2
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
CONFLICTS = Counter(
    "bookside_model_conflicts_total", "Sentences of the chat model's that the book contradicted."
)
REVIEWS = Counter(
    "bookside_model_reviews_total",
    "The chat model's checks of its own answers, by result: used, unreadable, failed or too_long.",
    ["result"],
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
        self.prompt = system_prompt(settings.prompt_file)
        encoding = settings.token_encoding
        self.count = estimate if encoding == "estimate" else TokenCounter(encoding)
        outline_tokens = int(settings.max_prompt_tokens * OUTLINE_SHARE_OF_PROMPT)
        self.library = Library(retriever, self.count, outline_tokens)
        self.chat = Chat(settings)
        self.meaning = Meaning(embedder)
        self.reasons_untagged = False
        """Whether the model's last reply began with reasoning that had no opening tag."""

    def begin(self, request: AnswerRequest) -> "Writing | None":
        """None if the request is not one for the model."""
        return Writing(self, request) if is_for_model(request) else None


class Writing:
    """One question's requests to the model."""

    _briefing: Briefing
    _conversation: Conversation
    _draft: Draft

    def __init__(self, writer: Writer, request: AnswerRequest) -> None:
        self.answer: Answer | None = None
        """Set by `stream`, unless the book must be quoted instead."""
        self._writer, self._asked = writer, request
        self._searches = [request.found]
        self._shown: dict[int, Source] = {}
        self._spent, self._reply = TokenUsage(), Completion()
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
        found = {source.passage.id for source in self._asked.found.sources}
        return [source for source in self._shown.values() if source.passage.id not in found]

    async def stream(self) -> AsyncGenerator[AnswerResponse, None]:
        provider = self._writer.chat.provider
        try:
            if not provider.up:
                self._result = "provider_down"
                return
            async with aclosing(self._rounds()) as events:
                async for event in events:
                    if self._writer.settings.unsupported != "drop":
                        yield event
            provider.succeeded()
            await self._conclude()
        except ProviderError as error:
            self._result = "failed"
            provider.failed(error)
        finally:
            usage = self.usage
            TOKENS.labels("input").inc(usage.input)
            TOKENS.labels("output").inc(usage.output)
            ANSWERS.labels(self._result).inc()
            log.info("%s; %d tokens in, %d out", self._result, usage.input, usage.output)

    async def _rounds(self) -> AsyncGenerator[AnswerResponse, None]:
        writer, settings = self._writer, self._writer.settings
        book = await writer.library.book(with_outline=False)
        offered = tools.offered(book) if book and writer.chat.dialect.tools else []
        prompt = for_book(writer.prompt, book or Description(), settings.teaching)
        self._briefing = await brief(self._asked, writer.library)
        self._conversation = Conversation(
            prompt, self._asked.question, self._briefing, writer.count, settings.max_prompt_tokens
        )
        self._shown = self._conversation.shown
        self._draft = Draft(self._checker())
        for searched in range(MAX_SEARCH_ROUNDS + 1):
            may_call = searched < MAX_SEARCH_ROUNDS
            async with aclosing(self._write(offered, may_call=may_call)) as events:
                async for event in events:
                    yield event
            if not (self._reply.calls and may_call):
                break
            await self._use_tools(searched + 1)
        if rest := await self._draft.end():
            yield AnswerResponse(delta=rest)

    def _checker(self) -> Checker:
        question, found = self._asked.question, self._asked.found
        texts = [question.query, question.selected_text, question.attachment]
        texts += [text for turn in question.history for text in (turn.question, turn.attachment)]
        return Checker(
            self._shown,
            self._writer.meaning,
            book_language=found.book_language,
            reader_language=found.request.language,
            readers_text="\n".join(texts),
        )

    def _request(
        self, messages: list[Message], offered: list[Message], *, may_call: bool = False
    ) -> AsyncGenerator[str, None]:
        self._spent, self._reply = self.usage, Completion()
        self._prompt_tokens = self._conversation.size(messages, offered)
        chat, limit = self._writer.chat, self._writer.settings.max_answer_tokens
        return chat.stream(self._reply, messages, offered, may_call=may_call, limit=limit)

    async def _write(
        self, offered: list[Message], *, may_call: bool
    ) -> AsyncGenerator[AnswerResponse, None]:
        """One request, whose text for the reader goes into the draft."""
        writer, taken, has_reasoned = self._writer, 0, False
        waits = writer.reasons_untagged
        stream = self._request(self._conversation.messages(offered), offered, may_call=may_call)
        reply = self._reply
        async with aclosing(stream):
            async for _ in stream:
                if not has_reasoned and spoken.reasoning_end(reply.text):
                    has_reasoned = True
                    writer.reasons_untagged = not spoken.is_opened(reply.text)
                    if taken:
                        self._draft, taken = Draft(self._checker()), 0
                        yield AnswerResponse(withdrawn=True)
                said = spoken.safe_to_show(reply.text) if has_reasoned or not waits else ""
                async for text in self._draft.add(said[taken:]):
                    yield AnswerResponse(delta=text)
                taken = max(taken, len(said))
        if waits and not has_reasoned:
            if reply.finish_reason == "length" or reply.calls:
                return  # It may all be reasoning.
            writer.reasons_untagged = False
        said = spoken.spoken(reply.text)
        async for text in self._draft.add(said[taken:] + "\n\n" * bool(said and reply.calls)):
            yield AnswerResponse(delta=text)

    async def _use_tools(self, round_: int) -> None:
        calls, conversation = self._reply.calls, self._conversation
        for place, call in enumerate(calls):
            call.id = call.id or f"call{round_:02}{place:03}"
        results = []
        finds = await tools.Tools(self._asked, self._writer.library).run(calls)
        for call, found in zip(calls, finds, strict=True):
            if found.outline:
                results.append(conversation.outline_result(call.id, found.outline))
                continue
            sources = found.search.sources if found.search else found.page
            allowed = [source for source in sources if source.passage.role != ROLE_SOLUTION]
            numbers = conversation.number(allowed)
            if found.search:
                self._searches.append(found.search)
            else:
                by_id = {s.passage.id: number for s, number in zip(allowed, numbers, strict=True)}
                numbers = tuple(by_id[p.id] for p in spread([s.passage for s in allowed]))
            results.append(Result(call.id, numbers, found.fault))
        conversation.searched(tools.calling(self._reply, spoken.spoken(self._reply.text)), results)

    async def _conclude(self) -> None:
        reply, draft, settings = self._reply, self._draft, self._writer.settings
        if reply.finish_reason == "content_filter":
            self._result = "refused"
            return
        checked = await self._reviewed() if settings.review else draft.checked
        _count(checked)
        written = draft.answer(backed_only(checked) if settings.unsupported == "drop" else checked)
        if NOT_IN_BOOK in spoken.after_reasoning(reply.text) and not written.sources:
            self._result = "declined"
            self.answer = ending.declined(self._asked, written)
        elif written.text and not (reply.calls and not written.sources):
            self._result = "written"
            is_cut = draft.is_cut or reply.finish_reason == "length"
            exercise = self._briefing.exercise
            self.answer = ending.answered(written, self._searches, exercise, is_cut=is_cut)
        else:
            self._result = "unsupported" if checked and spoken.spoken(reply.text) else "empty"
            if reply.finish_reason == "length" and self._result == "empty":
                log.warning(
                    "the model spent its %d tokens before it wrote a word; raise "
                    "BOOKSIDE_MAX_ANSWER_TOKENS, or lower BOOKSIDE_REASONING_EFFORT",
                    settings.max_answer_tokens,
                )

    async def _reviewed(self) -> list[Checked]:
        """If the review cannot be had, the verdicts given on the way stand."""
        draft = self._draft
        review = Review(draft.checked, draft.checker, self._asked.question.query)
        if not (messages := review.messages()):
            return draft.checked
        if self._conversation.size(messages, []) > self._writer.settings.max_prompt_tokens:
            REVIEWS.labels("too_long").inc()
            return draft.checked
        try:
            async with asyncio.timeout(self._writer.settings.chat_timeout):
                async with aclosing(self._request(messages, [])) as stream:
                    async for _ in stream:
                        pass
        except (ProviderError, TimeoutError) as error:
            log.warning("the model did not check its answer (%s)", str(error) or "too slow")
            REVIEWS.labels("failed").inc()
            return draft.checked
        reviewed = review.applied(spoken.after_reasoning(self._reply.text))
        REVIEWS.labels("used" if reviewed else "unreadable").inc()
        return reviewed or draft.checked


def _count(checked: Sequence[Checked]) -> None:
    for own in checked:
        backers = own.verdict.backers
        UNSUPPORTED.inc(own.verdict.is_own)
        CONFLICTS.inc(bool(own.verdict.against))
        lost = "removed" if set(backers) <= set(own.written) else "moved"
        for mark in own.written:
            MARKS.labels("kept" if mark in backers else lost).inc()
