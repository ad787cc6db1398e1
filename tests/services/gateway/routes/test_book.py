"""`GET /api/book`, and the widget's offers."""

import asyncio

import pytest

from bookside.v1.answerer_pb2 import ListOffersResponse
from bookside.v1.common_pb2 import REQUEST_TYPE_SUMMARY, OutlineEntry
from bookside_gateway.routes.book import _numbered
from tests.services.gateway.rig import PacedAnswerer, assert_error

LIDAR = "/docs/module-2-sensing/chapter-1-lidar"


async def press(api, offer):
    return (await api.ask(offer["label"], offer=offer)).json()


async def test_the_book_has_a_title_an_outline_and_starters_that_it_answers(api):
    book = (await api.get("/api/book")).json()
    assert set(book) == {"title", "language", "outline", "starters", "offers"}
    assert book["language"] == "en"
    assert book["title"]
    pages = [page for part in book["outline"] for page in part["children"]]
    [lidar] = [page for page in pages if page["url"].startswith(LIDAR)]
    assert lidar == {"title": "Chapter 1: Lidar", "url": lidar["url"], "children": []}
    replies = [await press(api, offer) for offer in book["offers"]]
    assert all(reply["answered"] for reply in replies)
    assert len({reply["sources"][0]["file_path"] for reply in replies}) >= 3


@pytest.mark.parametrize(
    ("number", "title", "shown"),
    [
        ("", "Loops", "Loops"),
        ("4", "Module 04: Loops", "Module 04: Loops"),
        ("3", "第3章 循环", "第3章 循环"),
        ("B", "Appendix B", "Appendix B"),
        ("B", "Basics", "B Basics"),
        ("2", "Installing ROS 2", "2 Installing ROS 2"),
        ("1", "HTML 101", "1 HTML 101"),
    ],
)
def test_an_outline_shows_each_number_once(number, title, shown):
    assert _numbered(OutlineEntry(number=number, title=title)) == shown


async def test_a_pages_offers_are_answered_from_that_page(api):
    offers = (await api.get("/api/book/offers", params={"page": LIDAR})).json()["page"]
    replies = [await press(api, offer) for offer in offers]
    assert [reply["request_type"] for reply in replies] == ["summary", "quiz", "explain", "explain"]
    assert replies.pop(1)["practice"]["items"]
    assert [reply["sources"][0]["url"].startswith(LIDAR) for reply in replies] == [True] * 3


async def test_a_page_that_is_not_the_books_is_offered_the_starters(api):
    starters = (await api.get("/api/book")).json()["offers"]
    for page in ("", "/blog/news", "\0"):
        offers = await api.get("/api/book/offers", params={"page": page, "language": "../x"})
        assert offers.json() == {"page": [], "book": starters}
    assert_error(await api.get("/page/read", params={"page": "/blog/news"}), 404)


async def test_readers_share_one_call_and_get_the_outline_even_if_it_fails(start_gateway):
    calls = []

    class Answerer(PacedAnswerer):
        async def ListOffers(self, request, context):
            calls.append(request)
            if len(calls) == 1:
                raise RuntimeError("down")
            return ListOffersResponse(offers=[{"label": "Go", "type": REQUEST_TYPE_SUMMARY}])

    async with Answerer().running() as address:
        http = await start_gateway(answerer_addr=address)
        book = (await http.get("/api/book")).json()
        assert book["outline"] and book["starters"] == []
        replies = await asyncio.gather(*(http.get("/api/book") for _ in range(5)))
    assert [reply.json()["starters"] for reply in replies] == [["Go"]] * 5
    assert len(calls) == 2


async def test_only_the_books_description_is_public(api):
    paths = (await api.get("/openapi.json")).json()["paths"]
    public = [path for path in paths if not path.startswith("/api/admin/")]
    assert [path for path in public if "book" in path or "page" in path] == ["/api/book"]


async def test_the_routes_count_against_the_addresss_limit(start_gateway):
    http = await start_gateway(rate_limit="1/minute", address_rate_limit="1/minute")
    assert (await http.get("/page/read", params={"page": LIDAR})).is_success
    for route in ("/api/book", "/api/book/offers", f"/page/read?page={LIDAR}"):
        assert_error(await http.get(route), 429)
