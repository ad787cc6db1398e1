"""A reader's practice: sets, attempts, the score, and erasing what is kept of them."""

import asyncio
from uuid import UUID

from fastapi import APIRouter, Request, Response

from bookside.errors import InvalidInputError
from bookside.v1 import practice_pb2 as pb
from bookside.v1.common_pb2 import REQUEST_TYPE_QUIZ
from bookside.v1.search_pb2 import Offer, SearchRequest
from bookside_gateway.http.errors import Refusal, documented
from bookside_gateway.http.readers import address_of
from bookside_gateway.rendering.practice import marked_shown, score_shown, set_shown
from bookside_gateway.schemas import practice as schemas
from bookside_gateway.schemas.fields import SessionId
from bookside_gateway.schemas.practice import Attempt, PracticeRequest
from bookside_gateway.schemas.replies import json_response
from bookside_gateway.turn.guide import Guide
from bookside_gateway.turn.tutor import Tutor

UNKNOWN = documented(404)


def _is_widget(request: Request) -> bool:
    """Its private form has blocks that are ready to show."""
    return "widget" in request.query_params


def practice_routes(tutor: Tutor, guide: Guide) -> APIRouter:
    routes, practice = APIRouter(prefix="/api/practice"), tutor.practice

    async def may_ask_model(address: str, practice_id: str) -> bool:
        """Feedback costs what a question does. Past that limit, the attempt goes without it."""
        try:
            await tutor.rates.admit_question(address, practice_id)
        except Refusal:
            return False
        return True

    @routes.post("", response_model=schemas.PracticeSet, responses=UNKNOWN)
    async def start_practice(request: Request, body: PracticeRequest | None = None) -> Response:
        """Get a set of items, without their keys. With no page or topic, it is on all the book."""
        body, address = body or PracticeRequest(), address_of(request)
        learner_id, page = str(body.learner_id or ""), body.chapter_context or ""
        if body.review and not (learner_id or body.retry):
            raise InvalidInputError("review needs the learner_id that was sent with earlier sets.")
        wanted = pb.ChooseItemsRequest(
            whole_chapter=body.whole_chapter, count=body.count, review=body.review
        )
        if body.topic:
            topic = Offer(type=REQUEST_TYPE_QUIZ)
            search = SearchRequest(query=body.topic, chapter_context=page, offer=topic)
            async with tutor.looking_up(address) as book:
                wanted.found.CopyFrom(await book.search(search))
        else:
            await tutor.rates.admit_request(address)
            wanted.page = await guide.page_at(page) if page and _is_widget(request) else page
        wanted.MergeFrom(await practice.basis("" if body.retry else learner_id))
        if body.retry:
            wanted.history.extend((await practice.read(str(body.retry))).attempts)
            wanted.review = True
        chosen = await practice.choose(wanted)
        reply = schemas.set_of(await practice.keep(chosen.items, learner_id), chosen)
        if not _is_widget(request):
            return json_response(reply)
        site_url = (await guide.last_known()).site_url
        return json_response(await asyncio.to_thread(set_shown, reply, site_url))

    @routes.post("/{practice_id}/attempts", response_model=schemas.Marked, responses=UNKNOWN)
    async def attempt(practice_id: UUID, body: Attempt, request: Request) -> Response:
        """Answer an item, or ask for a hint or its answer. Only its first result in a set counts.

        An open item's `text` or `reveal` gives its solution; then send `knew` or `missed`.
        """
        address, language = address_of(request), request.query_params.get("widget", "")
        await tutor.rates.admit_attempt(address, str(practice_id))
        made = pb.MarkRequest(item_id=str(body.item_id), language=language[:35])
        if body.text:
            made.text = (await tutor.book.masked(SearchRequest(attachment=body.text))).attachment
            made.with_feedback = await may_ask_model(address, str(practice_id))
        elif body.action:
            made.action = pb.Action.Value(f"ACTION_{body.action.upper()}")
        else:
            made.choice = body.choice or 0
        marked = await practice.attempt(str(practice_id), made, str(body.learner_id or ""))
        reply = schemas.marked_of(marked, body)
        if not _is_widget(request):
            return json_response(reply)
        site_url = (await guide.last_known()).site_url
        return json_response(await asyncio.to_thread(marked_shown, reply, site_url))

    @routes.get("/{practice_id}", response_model=schemas.Score, responses=UNKNOWN)
    async def get_score(practice_id: UUID, request: Request) -> Response:
        """Read a set's score so far, and the sections to read again."""
        await tutor.rates.admit_request(address_of(request))
        score = schemas.score_of(await practice.read(str(practice_id)))
        return json_response(score_shown(score) if _is_widget(request) else score)

    @routes.delete("/learners/{learner_id}", status_code=204)
    async def delete_learner(learner_id: SessionId, request: Request) -> None:
        """Forget what a learner has tried. Their attempts still count for the class."""
        await tutor.rates.admit_request(address_of(request))
        await practice.forget(str(learner_id))

    return routes
