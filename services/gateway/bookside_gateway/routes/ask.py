"""The routes that ask and search."""

import asyncio
from typing import Any

from fastapi import APIRouter, Request, Response

from bookside.v1 import search_pb2
from bookside.v1.answerer_pb2 import Answer
from bookside.v1.logger_pb2 import Turn
from bookside_gateway.http.readers import address_of, while_connected
from bookside_gateway.http.sse import EventStream
from bookside_gateway.rendering.blocks import StreamedBlocks
from bookside_gateway.rendering.reply import for_widget
from bookside_gateway.schemas import replies
from bookside_gateway.schemas.requests import ChatRequest, QueryRequest, SearchRequest
from bookside_gateway.turn.guide import Guide
from bookside_gateway.turn.tutor import Reader, Tutor


def _event(name: str, data: dict[str, Any]) -> dict[str, Any]:
    json_text = {"type": "string", "contentMediaType": "application/json", "contentSchema": data}
    properties = {"event": {"const": name}, "data": json_text}
    return {"type": "object", "required": list(properties), "properties": properties}


_DELTA = {"type": "object", "required": ["text"], "properties": {"text": {"type": "string"}}}
_EVENTS = [
    _event("delta", _DELTA),
    _event("reset", {"type": "object"}),
    _event("done", {"$ref": "#/components/schemas/QueryReply"}),
    _event("error", {"$ref": "#/components/schemas/Failure"}),
]
STREAM = {
    "description": "`delta` events, then `done` or `error`. The schema is that of one event.",
    "content": {"text/event-stream": {"schema": {"oneOf": _EVENTS}}},
}


def router(tutor: Tutor, guide: Guide) -> APIRouter:
    routes = APIRouter(prefix="/api")

    async def take_turn(
        asked: QueryRequest, request: Request, **options: Any
    ) -> tuple[Turn, Answer]:
        reader = Reader(address_of(request), request.headers.get("user-agent", ""), **options)
        async with while_connected(request):
            return await tutor.take_turn(asked, reader)

    async def as_shown(turn: Turn, answer: Answer) -> dict[str, Any]:
        book = await guide.last_known()
        language = book.language or "en"
        return await asyncio.to_thread(
            for_widget, answer, turn.query_id, language=language, site_url=book.site_url
        )

    @routes.post("/chat", response_model=replies.ChatReply)
    async def chat(body: ChatRequest, request: Request) -> Response:
        """Ask a question, and get an answer with links to the sections that it cites."""
        asked = QueryRequest.model_construct(**dict(body))
        return replies.json_response(replies.chat_reply(*await take_turn(asked, request)))

    @routes.post("/query", response_model=replies.QueryReply)
    async def query(body: QueryRequest, request: Request) -> Response:
        """Ask a question, and get an answer with the passages that it cites."""
        return replies.json_response(replies.query_reply(*await take_turn(body, request)))

    @routes.post("/query/stream", response_class=Response, responses={200: STREAM})
    async def query_stream(body: QueryRequest, request: Request) -> Response:
        """Ask as at `/api/query`, and get the answer while it is written.

        The text of the `delta` events is provisional, and a `reset` takes it away. `done` carries
        the whole `/api/query` reply, whose `answer` replaces it. `error` carries the usual error
        object.
        """
        # The widget's private form, whose events carry blocks that are ready to show.
        draft = StreamedBlocks() if request.query_params.get("widget") == "2" else None

        async def produce(stream: EventStream) -> Any:
            async def say(text: str) -> None:
                await stream.open()
                if text and (delta := draft.add(text) if draft else {"text": text}):
                    await stream.event("delta", delta)

            async def withdraw() -> None:
                await stream.event("reset", draft.clear() if draft else {})

            page_at = guide.page_at if draft else None
            turn, answer = await take_turn(
                body, request, say=say, withdraw=withdraw, page_at=page_at
            )
            return await as_shown(turn, answer) if draft else replies.query_reply(turn, answer)

        return EventStream(produce)

    @routes.post("/search", response_model=replies.SearchReply)
    async def search(body: SearchRequest, request: Request) -> Response:
        """Find the passages nearest to a query, best first. Never declines."""
        wanted = search_pb2.SearchRequest(
            query=body.query, limit=body.limit, module_filter=body.module_filter or ""
        )
        async with while_connected(request), tutor.looking_up(address_of(request)) as book:
            found = await book.search(wanted)
        return replies.json_response({"results": replies.sources(found.sources)})

    return routes
