"""The book's description, and messages that are known to be answered.

Each message is tried as a reader's would be, but with the quoted answerer, so that it spends no
tokens, and it is not recorded.
"""

import asyncio
import hashlib
import math
import time
from collections.abc import Callable, Coroutine, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from cachetools import TTLCache
from starlette.exceptions import HTTPException

from bookside.languages import say, translation
from bookside.v1 import common_pb2 as common
from bookside.v1.answerer_pb2 import Answer, AnswerRequest
from bookside.v1.common_pb2 import Citation, Passage
from bookside.v1.retriever_pb2 import RetrieverServiceDescribeResponse as Description
from bookside.v1.search_pb2 import SearchRequest
from bookside_gateway.guide.topics import Topic, topics
from bookside_gateway.http import errors
from bookside_gateway.turn.answering import fetch_answer
from bookside_gateway.turn.book import DESCRIBE_SECONDS, DOWN, SEARCH_SECONDS
from bookside_gateway.turn.tutor import Tutor

STARTERS = 4
# Bounds on the searches that one visit can cause.
PAGES_TRIED, TOPICS_TRIED = 12, 3
DESCRIPTION_SECONDS = 2
# A new outline or count of passages is seen at once; an edit that changes neither, after this.
OFFERS_SECONDS, MAX_KEPT = 3600, 2000


class Guide:
    def __init__(self, tutor: Tutor) -> None:
        self._tutor = tutor
        self._book, self._edition, self._read_at = Description(), b"", -math.inf
        self._kept: TTLCache[Any, asyncio.Task[list[str]]] = TTLCache(MAX_KEPT, OFFERS_SECONDS)

    async def last_known(self) -> Description:
        """In an outage, the book as it was last seen; empty if it never was."""
        if time.monotonic() - self._read_at > DESCRIPTION_SECONDS:
            # A busy retriever is waited for only while there is no copy to fall back on.
            seconds = DESCRIBE_SECONDS if self._book.passages else SEARCH_SECONDS
            with suppress(HTTPException):
                book = await self._tutor.book.describe(with_pages=True, seconds=seconds)
                if book.passages:
                    self._book, self._read_at = book, time.monotonic()
                    self._edition = hashlib.sha256(book.SerializeToString()).digest()
                    if not book.title and len(book.pages) == 1:
                        book.title = book.pages[0].title
        return self._book

    async def describe(self) -> Description:
        if not (book := await self.last_known()).passages:
            raise errors.unavailable(DOWN)
        return book

    async def page_at(self, path: str) -> str:
        """The page's address in the index, if the site is hosted in a folder that it lacks."""
        pages = (await self.describe()).pages
        ends = [page.url for page in pages if len(page.url) > 1 and path.endswith(page.url)]
        if ends and path not in ends and not await self._tutor.book.passages(path):
            return max(ends, key=len)
        return path

    async def starters(self) -> list[str]:
        """Questions from pages that are spread over the book, in its language."""
        book = await self.describe()
        return await self._once("", lambda: self._starters(book))

    async def offers(self, path: str, reader_language: str) -> list[str]:
        """For a page: a summary, a quiz and a question, or those of them that it can give."""
        book = await self.describe()
        if not (page := await self._tutor.book.passages(await self.page_at(path)) if path else []):
            return []
        codes = [translation(code).code for code in (reader_language, book.language)]
        key = page[0].file_path, page[0].version, codes[0]
        return await self._once(key, lambda: self._offers(page, codes, book.language or "en"))

    async def _once(
        self, key: Any, make: Callable[[], Coroutine[Any, Any, list[str]]]
    ) -> list[str]:
        """A class that opens a page together shares one search. A failure is not kept."""
        key = self._edition, key
        task = self._kept.get(key)
        if task is None or (task.done() and (task.cancelled() or task.exception())):
            task = self._kept[key] = asyncio.create_task(make())
        return await asyncio.shield(task)

    async def _starters(self, book: Description) -> list[str]:
        code = book.language or "en"
        pages = list(islice(_spread(book.pages), PAGES_TRIED))
        found: list[str] = []
        spare: list[Topic] = []
        for page in pages:
            if len(found) < STARTERS:
                own = topics(await self._tutor.book.passages(page.url), code)
                spare += own[1 : max(TOPICS_TRIED, PAGES_TRIED // len(pages))]
                found += await self._question(own[:1], code, code, besides=found)
        # A book of few pages, or of pages with no headings.
        for topic in spare[:PAGES_TRIED]:
            if len(found) < STARTERS:
                found += await self._question([topic], code, code, besides=found)
        general = [say("Summarise “{title}”", code, title=page.title) for page in pages[:STARTERS]]
        general += [say("Quiz me on “{title}”", code, title=page.title) for page in pages[:1]]
        for message in dict.fromkeys([say("What is this book about?", code), *general]):
            if len(found) < STARTERS and await self._answer(message):
                found.append(message)
        return found

    async def _offers(self, page: Sequence[Passage], codes: list[str], book_code: str) -> list[str]:
        """In the reader's language if the search understands it, and else in the book's."""
        path, found = page[0].file_path, []
        for code in dict.fromkeys(codes):
            for message, kind in (
                (say("Summarise this page", code), common.REQUEST_TYPE_SUMMARY),
                (say("Quiz me on this page", code), common.REQUEST_TYPE_QUIZ),
            ):
                answer = await self._answer(message, path)
                if answer and answer.request_type == kind:
                    found.append(message)
            if found:
                break
        own = topics(page, book_code)[:TOPICS_TRIED]
        return found + await self._question(own, code, book_code, page=path)

    async def _question(
        self,
        among: Sequence[Topic],
        code: str,
        book_code: str,
        *,
        page: str = "",
        besides: Sequence[str] = (),
    ) -> list[str]:
        """The first that is answered from its own section, if any is."""
        for topic in among:
            question = topic.asked_in(code, book_code)
            answer = None if question in besides else await self._answer(question, page)
            if answer and answer.sources[0].passage.url == topic.url:
                return [question]
        return []

    async def _answer(self, message: str, page: str = "") -> Answer | None:
        question = SearchRequest(query=message, chapter_context=page)
        async with self._tutor.admission.search():
            found = await self._tutor.book.search(question)
        request = AnswerRequest(question=question, found=found, quote_only=True)
        answer = await fetch_answer(self._tutor.answerer, request)
        if answer.outcome == common.OUTCOME_FAILED:
            raise errors.unavailable("The answerer is down. Try again shortly.")
        return answer if answer.outcome == common.OUTCOME_ANSWERED else None


def _spread(pages: Sequence[Citation]) -> Iterator[Citation]:
    """Every page, each far from the one before. Not from the first, which is often a preface."""
    step = max(len(pages) // STARTERS, 1)
    for offset in range(step):
        yield from pages[(step // 3 + offset) % step :: step]
