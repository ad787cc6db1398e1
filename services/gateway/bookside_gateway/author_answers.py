"""The answers that the author wrote: this gateway's copy of them, and giving one to a reader."""

import asyncio
import logging
import math
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

import grpc

from bookside.errors import OverloadedError
from bookside.languages import say
from bookside.v1.answerer_pb2 import Answer, AuthorText
from bookside.v1.common_pb2 import OUTCOME_ANSWERED, Passage
from bookside.v1.logger_pb2 import AuthorAnswer, ListAuthorAnswersRequest, Turn, Wording
from bookside.v1.matcher_pb2 import MatchRequest
from bookside.v1.search_pb2 import SearchResponse
from bookside.wordings import normalise
from bookside_gateway.recording.delivery import BUSY, BUSY_SECONDS, Delivery
from bookside_gateway.turn.book import Book

if TYPE_CHECKING:
    from bookside.v1.logger_pb2_grpc import LoggerServiceAsyncStub
    from bookside.v1.matcher_pb2_grpc import MatcherServiceAsyncStub

log = logging.getLogger(__name__)

# In the text itself, so that every client shows it and a stored conversation keeps it.
LABEL = "The author's answer"
# The longest that a change made through another gateway goes unseen.
FRESH_SECONDS = 1.0
# As long as a search may take.
TURN_MATCH_SECONDS = 20.0
BATCH_MATCH_SECONDS = 60.0
BATCH = 100


class AuthorAnswers:
    """The logger is asked for changes only while questions come, so an idle database sleeps."""

    def __init__(
        self,
        logger: "LoggerServiceAsyncStub",
        matcher: "MatcherServiceAsyncStub",
        book: Book,
        delivery: Delivery,
    ) -> None:
        self._logger, self._matcher, self._book, self._delivery = logger, matcher, book, delivery
        self._answers: list[AuthorAnswer] = []
        self._version = ""
        self._asked_at = self._current_at = -math.inf
        self._refreshing: asyncio.Task[None] | None = None
        self._was_busy = False

    async def load(self) -> list[AuthorAnswer]:
        """The answers as the logger has them now."""
        asked_at = self._asked_at = time.monotonic()
        request = ListAuthorAnswersRequest(known_version=self._version)
        reply = await self._logger.ListAuthorAnswers(request, timeout=BUSY_SECONDS)
        # A slow reply must not undo a later one.
        if asked_at > self._current_at:
            self._current_at = asked_at
            if reply.version != request.known_version:
                self._answers, self._version = list(reply.answers), reply.version
        return self._answers

    async def changed(self) -> None:
        """Make a change that came through this gateway count from the very next question."""
        try:
            await self.load()
        except grpc.aio.AioRpcError:
            self._asked_at = -math.inf

    def refresh(self) -> None:
        """Start looking for changes, if that is due. Call it before a turn's search."""
        due = self._was_busy or time.monotonic() - self._asked_at > FRESH_SECONDS
        if due and not self._refreshing and not self._delivery.down:
            self._refreshing = asyncio.create_task(self._refresh())

    async def _refresh(self) -> None:
        try:
            # While the logger is down, the copy that we have goes on serving.
            await self._delivery.read(self.load())
            self._was_busy = False
        except OverloadedError:
            self._was_busy = True
        finally:
            self._refreshing = None

    async def written_for(self, turn: Turn, found: SearchResponse) -> AuthorText | None:
        """The author's answer to a turn's question, or to one like it."""
        if self._refreshing:
            await asyncio.wait([self._refreshing])
        if self._was_busy and not self._delivery.down:
            raise OverloadedError("the logger is too busy to list the author's answers")
        if not (answers := self._answers):
            return None
        # The second is what gets embedded, and so must be masked.
        asked = Wording(question=turn.question, standalone_question=found.standalone_query)
        try:
            (chosen,) = await self.match([asked], answers, seconds=TURN_MATCH_SECONDS)
        except grpc.aio.AioRpcError as error:
            if error.code() in BUSY:
                raise OverloadedError("the retriever is too busy to match a question") from None
            log.warning("the author's answers were not matched (%s)", error.code().name)
            return None
        if chosen is None:
            return None
        return AuthorText(
            id=chosen.id,
            question=chosen.question,
            answer=chosen.answer,
            url=chosen.url,
            is_own_wording=normalise(turn.question) in _wordings(chosen),
        )

    async def match(
        self,
        asked: Sequence[Wording],
        answers: Sequence[AuthorAnswer],
        *,
        seconds: float = BATCH_MATCH_SECONDS,
    ) -> list[AuthorAnswer | None]:
        """The answer that takes each question. One asked in the author's words needs no model."""
        exact = {wording: answer for answer in reversed(answers) for wording in _wordings(answer)}
        texts = [each.standalone_question or each.question for each in asked]
        chosen = [
            exact.get(normalise(each.question)) or exact.get(normalise(text))
            for each, text in zip(asked, texts, strict=True)
        ]
        by_id = {answer.id: answer for answer in answers}
        rest = [place for place, answer in enumerate(chosen) if answer is None] if answers else []
        for start in range(0, len(rest), BATCH):
            places = rest[start : start + BATCH]
            request = MatchRequest(answers=answers, questions=[texts[place] for place in places])
            reply = await self._matcher.Match(request, timeout=seconds)
            for place, answer_id in zip(places, reply.answer_ids, strict=True):
                chosen[place] = by_id.get(answer_id)
        return chosen

    async def linked_passage(self, written: AuthorAnswer) -> Passage | None:
        """The start of the section that an answer links to, if that is in the book."""
        passages = await self._book.passages(written.url) if written.url.startswith("/") else ()
        return passages[0] if passages else None


def compose(written: AuthorAnswer, linked: Passage | None, language: str) -> Answer:
    """What a reader gets: the label, the author's text, and its link."""
    text = f"**{say(LABEL, language)}**\n\n{written.answer}"
    answer = Answer(text=text, outcome=OUTCOME_ANSWERED, confidence=1)
    if written.url.startswith("/"):
        # The site may have pages that are not in the book.
        source = answer.sources.add(passage=linked or Passage(id=written.id, title=written.url))
        source.passage.url = written.url
        # After a listing or a table, the mark would become a part of it.
        answer.text += "\n\n[1]" if written.answer.endswith(("```", "~~~", "|")) else " [1]"
    elif written.url:
        answer.text += f"\n\n<{written.url}>"
    return answer


def _wordings(written: AuthorAnswer) -> set[str]:
    return set(map(normalise, [written.question, *written.other_wordings])) - {""}
