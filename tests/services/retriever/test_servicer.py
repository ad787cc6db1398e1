import grpc
import pytest
from prometheus_client import REGISTRY

from benchmarks.harness.waiting import until
from tests.services.retriever.books import BOOK, LIDAR, SONAR, page

CAFE = page("café au lait.md", {"größe": "a large cup", "milk": "warm milk"})
OLD_SONAR = page("sensing/sonar.md", {"range": "sonar reaches two metres"}, version="1.0")


async def refusal(call):
    with pytest.raises(grpc.aio.AioRpcError) as error:
        await call
    return f"{error.value.code().name}: {error.value.details()}"


async def test_health_and_metrics_follow_the_first_book(retriever):
    assert "UNAVAILABLE: no book is indexed" in await refusal(retriever.search("lidar"))
    assert not await retriever.is_serving()
    assert await retriever.size() == REGISTRY.get_sample_value("bookside_index_passages") == 0
    await retriever.sync(BOOK)
    await until(retriever.is_serving)
    assert REGISTRY.get_sample_value("bookside_index_passages") == len(BOOK)
    assert 0 <= REGISTRY.get_sample_value("bookside_index_age_seconds") < 600


async def test_searches_are_checked(retriever):
    await retriever.sync(BOOK)
    assert len(await retriever.search("metres", limit=2)) == 2
    for fields, message in [
        ({"query": " "}, "query must have"),
        ({"query": "a" * 10_001}, "query must have"),
        ({"query": "a", "limit": 51}, "limit must be"),
        ({"query": "a", "limit": -1}, "limit must be"),
        ({"query": "a", "module_filter": "x"}, "the book has no module 'x'; use one of: all, cont"),
    ]:
        assert f"INVALID_ARGUMENT: {message}" in await refusal(retriever.search(**fields))


async def test_a_page_or_a_section_can_be_read(retriever):
    await retriever.sync(BOOK + CAFE + OLD_SONAR)
    for name, expected in [
        ("sensing/lidar", LIDAR),
        ("sensing/lidar#", LIDAR),
        ("https://example.org/docs/sensing/lidar/#glass:~:text=fools", LIDAR[1:]),
        ("/docs/caf%C3%A9%20au%20lait#gr%C3%B6%C3%9Fe", CAFE[:1]),
        ("sensing/sonar.md", SONAR),
        ("/docs/1.0/sensing/sonar", OLD_SONAR),
    ]:
        assert await retriever.page(name) == expected, name
    assert "NOT_FOUND: the book has no page" in await refusal(retriever.page("radar"))
    assert "no section 'price'" in await refusal(retriever.page("sensing/lidar#price"))


async def test_describe_lists_the_latest_pages_in_order(retriever):
    await retriever.sync(OLD_SONAR + BOOK)
    assert not (await retriever.describe()).pages
    described = await retriever.describe(with_pages=True)
    assert described.modules == ["control", "sensing"]
    urls = ["/docs/sensing/lidar", "/docs/sensing/sonar", "/docs/control/pid"]
    assert [found.url for found in described.pages] == urls
