"""The answers that the author wrote: this gateway's copy of them, and calls to the matcher."""

import asyncio
import logging
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import grpc

from bookside.errors import OverloadedError
from bookside.v1.answerer_pb2 import AuthorText
from bookside.v1.logger_pb2 import AuthorAnswer, ListAuthorAnswersRequest, Turn, Wording
from bookside.v1.matcher_pb2 import MatchRequest, MatchResponse
from bookside.v1.search_pb2 import INTENT_FOLLOW_UP, SearchRequest, SearchResponse
from bookside.wordings import half_floats
from bookside_gateway.recording.delivery import BUSY, BUSY_SECONDS, Delivery

if TYPE_CHECKING:
    from bookside.v1.logger_pb2_grpc import LoggerServiceAsyncStub
    from bookside.v1.matcher_pb2_grpc import MatcherServiceAsyncStub

log = logging.getLogger(__name__)

# The longest that a change made through another gateway goes unseen.
FRESH_SECONDS = 1.0
# As long as a search may take.
TURN_MATCH_SECONDS = 20.0
BATCH_MATCH_SECONDS = 60.0
BATCH = 100


@dataclass(frozen=True)
class Match:
    answer: AuthorAnswer
    is_own_wording: bool


class AuthorAnswers:
    """The logger is asked for changes only while questions come, so an idle database sleeps."""

    def __init__(
        self,
        logger: "LoggerServiceAsyncStub",
        matcher: "MatcherServiceAsyncStub",
        delivery: Delivery,
    ) -> None:
        self._logger, self._matcher, self._delivery = logger, matcher, delivery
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

    async def written_for(
        self, turn: Turn, masked: SearchRequest, found: SearchResponse, recent_ids: Sequence[str]
    ) -> AuthorText | None:
        """The author's answer to a turn's question, or to one like it."""
        if self._refreshing:
            await asyncio.wait([self._refreshing])
        if self._was_busy and not self._delivery.down:
            raise OverloadedError("the logger is too busy to list the author's answers")
        if not (answers := self._answers):
            return None
        asked = Wording(
            question=turn.question,
            # Only this may be embedded, so only this need be masked.
            standalone_question=found.standalone_query or masked.query,
            request_type=found.request.type,
            has_context=bool(turn.selected_text or turn.attachment),
            pressed_offer=turn.pressed_offer,
            vector=half_floats(found.query_vector.values),
            embedding_model=found.embedding_model,
            is_follow_up=found.intent == INTENT_FOLLOW_UP,
        )
        request = MatchRequest(
            asked=[asked], version=self._version, recent_answer_ids=recent_ids, quick=True
        )
        try:
            (match,) = _matches(await self._call(request, answers, TURN_MATCH_SECONDS), answers)
        except grpc.aio.AioRpcError as error:
            if error.code() in BUSY:
                raise OverloadedError("the retriever is too busy to match a question") from None
            log.warning("the author's answers were not matched (%s)", error.code().name)
            return None
        return author_text(match.answer, is_own_wording=match.is_own_wording) if match else None

    async def match(
        self, asked: Sequence[Wording], draft: AuthorAnswer | None = None
    ) -> tuple[list[Match | None], bool]:
        """The answer that takes each question, and whether the embedder was down.

        A `draft` is tried as if it had been saved.
        """
        answers, version = await self.load(), self._version
        if draft:
            answers = [draft, *(each for each in answers if each.id != draft.id)]
            version = ""
        if not answers:
            return [None] * len(asked), False
        matches, embedder_down = [], False
        for start in range(0, len(asked), BATCH):
            request = MatchRequest(asked=asked[start : start + BATCH], version=version)
            reply = await self._call(request, answers, BATCH_MATCH_SECONDS)
            matches += _matches(reply, answers)
            embedder_down |= reply.embedder_down
        return matches, embedder_down

    async def _call(
        self, request: MatchRequest, answers: Sequence[AuthorAnswer], seconds: float
    ) -> MatchResponse:
        """The wordings are sent only to a replica that lacks their version."""
        if request.version:
            reply = await self._matcher.Match(request, timeout=seconds)
            if not reply.needs_answers:
                return reply
        request.answers.extend(answers)
        for each in request.answers:
            each.ClearField("answer")
        return await self._matcher.Match(request, timeout=seconds)


def author_text(written: AuthorAnswer, *, is_own_wording: bool) -> AuthorText:
    return AuthorText(
        id=written.id,
        question=written.question,
        answer=written.answer,
        url=written.url,
        is_own_wording=is_own_wording,
    )


def _matches(reply: MatchResponse, answers: Sequence[AuthorAnswer]) -> list[Match | None]:
    by_id = {answer.id: answer for answer in answers}
    found = zip(reply.answer_ids, reply.is_own_wording, strict=True)
    return [Match(by_id[id_], is_own) if id_ else None for id_, is_own in found]
