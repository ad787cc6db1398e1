"""A reader's own conversation and votes."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Literal
from uuid import UUID

from fastapi import APIRouter
from pydantic import BaseModel, Field, StrictBool

from bookside.errors import NotFoundError, UnavailableError
from bookside.v1 import logger_pb2 as pb
from bookside_gateway.console.links import Link
from bookside_gateway.http.errors import LOGGER_DOWN, UNCONFIRMED, documented, explained
from bookside_gateway.recording.delivery import Delivery
from bookside_gateway.recording.masking import mask, mask_session_ids
from bookside_gateway.schemas.fields import Body, SessionId

if TYPE_CHECKING:
    from bookside.v1.logger_pb2_grpc import LoggerServiceAsyncStub

SESSION_SECONDS = 10.0
UNKNOWN = "No such session. It has had no question yet, was deleted, or has expired."
NOTHING_KEPT = "Nothing is kept of that session. It has had no question yet, or was deleted."


class Message(BaseModel):
    role: Literal["user", "assistant"]
    content: str
    citations: list[Link] | None = Field(description="Null for a reader's message.")
    timestamp: datetime


class Session(BaseModel):
    session_id: UUID
    messages: list[Message] = Field(description="Oldest first; the last 1,000 at most.")


class Feedback(Body):
    query_id: UUID
    helpful: StrictBool
    comment: str = Field("", max_length=2000)


class Vote(BaseModel):
    query_id: UUID
    helpful: bool


def reader_routes(logger: "LoggerServiceAsyncStub", delivery: Delivery) -> APIRouter:
    router = APIRouter(prefix="/api")
    unknown = documented(404)

    @router.get("/sessions/{session_id}", responses=unknown)
    async def get_session(session_id: SessionId) -> Session:
        """Read a conversation."""
        await delivery.catch_up()
        request = pb.GetSessionRequest(session_id=str(session_id))
        reply = await explained(logger.GetSession(request, timeout=SESSION_SECONDS), LOGGER_DOWN)
        if not reply.messages:
            raise NotFoundError(UNKNOWN)
        return Session(session_id=session_id, messages=list(map(_message, reply.messages)))

    @router.delete("/sessions/{session_id}", status_code=204, responses=unknown)
    async def delete_session(session_id: SessionId) -> None:
        """Delete a conversation, and its words from the query logs."""
        await delivery.catch_up()
        request = pb.DeleteSessionRequest(session_id=str(session_id))
        reply = await explained(logger.DeleteSession(request, timeout=SESSION_SECONDS), UNCONFIRMED)
        if not reply.found:
            raise NotFoundError(NOTHING_KEPT)

    @router.post("/feedback")
    async def feedback(body: Feedback) -> Vote:
        """Vote on an answer. A later vote and its comment replace the earlier."""
        comment = mask(mask_session_ids(body.comment))
        request = pb.RecordFeedbackRequest(
            query_id=str(body.query_id), helpful=body.helpful, comment=comment
        )
        request.voted_at.FromDatetime(datetime.now(UTC))
        if not await delivery.deliver(request):
            raise UnavailableError("The vote cannot be kept now. Try again shortly.")
        return Vote(query_id=body.query_id, helpful=body.helpful)

    return router


def _message(message: pb.Message) -> Message:
    cited = [Link.model_validate(c) for c in message.citations]
    return Message(
        role="user" if message.role == "user" else "assistant",
        content=message.content,
        citations=None if message.role == "user" else cited,
        timestamp=message.timestamp.ToDatetime(UTC),
    )
