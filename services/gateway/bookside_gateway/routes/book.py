"""What the book is, what could be asked of it, and its pages for the front page to show."""

import asyncio
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Annotated

import grpc
from fastapi import APIRouter, Query, Request, Response
from pydantic import Field
from starlette.exceptions import HTTPException
from typing_extensions import TypedDict

from bookside.v1 import common_pb2
from bookside_gateway.http.readers import address_of
from bookside_gateway.rendering.page import part_of
from bookside_gateway.schemas import replies
from bookside_gateway.schemas.fields import Text
from bookside_gateway.schemas.replies import json_response
from bookside_gateway.schemas.requests import MAX_CONTEXT
from bookside_gateway.turn.guide import Guide
from bookside_gateway.turn.tutor import Tutor

Page = Annotated[Text, Query(max_length=MAX_CONTEXT)]


class OutlineEntry(TypedDict):
    """A page, or a group of pages."""

    title: str
    url: Annotated[str, Field(description="A path on the book's site; empty for a mere group.")]
    children: list["OutlineEntry"]


class BookReply(TypedDict):
    title: Annotated[str, Field(description="Empty if the book gives none.")]
    language: Annotated[str, Field(description="A BCP 47 tag.")]
    outline: list[OutlineEntry]
    offers: Annotated[
        list[replies.Offer], Field(description="What could be asked first; none in an outage.")
    ]
    starters: Annotated[list[str], Field(description="The labels of `offers`.")]


def book_routes(tutor: Tutor, guide: Guide) -> APIRouter:
    routes = APIRouter()

    @routes.get("/api/book", response_model=BookReply)
    async def book(request: Request) -> Response:
        """Read the book's title, language and outline, and some questions to start with."""
        await tutor.rates.admit_request(address_of(request))
        described, starters = await guide.describe(), []
        with suppress(HTTPException, grpc.aio.AioRpcError):
            starters = await guide.offers()
        reply: BookReply = {
            "title": described.title,
            "language": described.language or "en",
            "outline": _outline(described.outline),
            "starters": [offer.label for offer in starters],
            "offers": replies.offers(starters),
        }
        return json_response(reply)

    @routes.get("/api/book/offers", include_in_schema=False)
    async def offers(
        request: Request, page: Page = "", language: Page = "", cover: bool = False
    ) -> Response:
        """What the widget opens with: offers for that page, or else the book's starters.

        A `cover` is a page that the reader did not choose. It gets its summary and the starters.
        """
        await tutor.rates.admit_request(address_of(request))
        own = await guide.offers(await guide.page_at(page), language) if page else []
        own = own[:1] if cover else own
        others = await guide.offers("", language) if cover or not own else []
        return json_response({"page": replies.offers(own), "book": replies.offers(others)})

    @routes.get("/page/read", include_in_schema=False)
    async def read(request: Request, page: Page) -> Response:
        async with tutor.looking_up(address_of(request)) as book:
            passages = (await book.page(page.partition("#")[0])).passages
            site_url = (await guide.describe()).site_url
            return json_response(await asyncio.to_thread(part_of, passages, page, site_url))

    return routes


def _outline(entries: Iterable[common_pb2.OutlineEntry]) -> list[OutlineEntry]:
    return [
        {"title": _numbered(entry), "url": entry.url, "children": _outline(entry.children)}
        for entry in entries
    ]


def _numbered(entry: common_pb2.OutlineEntry) -> str:
    """A title such as "Module 4: Loops" has its number already, and "Installing ROS 2" has not."""
    has_it = re.match(rf"[^\s\d]*[ _-]?0*{re.escape(entry.number)}(?![\dA-Za-z])", entry.title)
    return entry.title if has_it or not entry.number else f"{entry.number} {entry.title}"
