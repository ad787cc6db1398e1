"""A book's stored settings, and the guards on a sync, with each store."""

import pytest

from benchmarks.harness.waiting import until
from bookside.v1 import retriever_pb2 as pb
from bookside.v1.common_pb2 import ROLE_EXPLANATION, ROLE_SOLUTION, OutlineEntry
from tests.services.retriever.books import BOOK, LIDAR, PID, SONAR, page, retriever_with, with_role
from tests.services.retriever.test_servicer import refusal


def rules(*globs, include=False):
    given = [pb.FileRule(glob=glob, include=include) for glob in globs]
    return pb.BookSettings(reading=pb.ReadingSettings(rules=given))


async def update(retriever, **fields):
    await retriever.stub.UpdateSettings(pb.UpdateSettingsRequest(settings=fields))


async def test_each_setting_lasts_until_it_is_given_again(settings):
    async with retriever_with(settings) as retriever:
        await update(retriever, needs_access_code=True)
        assert (await retriever.describe()).needs_access_code
        await retriever.sync(BOOK, settings=rules("exams/"))
    async with retriever_with(settings) as retriever:
        for_readers = await retriever.describe(with_pages=True)
        assert for_readers.needs_access_code and "exams" not in str(for_readers)
        await update(retriever, needs_access_code=False)
        stored = (await retriever.describe(for_author=True)).settings
        assert stored.reading == rules("exams/").reading and not stored.needs_access_code


async def test_a_sender_that_has_not_seen_an_exclusion_cannot_undo_it(retriever):
    await retriever.sync(LIDAR + SONAR, settings=rules("control/"))
    for sent in (None, rules("other/")):
        assert "without one of its stored exclusions" in await refusal(
            retriever.sync(BOOK, settings=sent)
        )
    await retriever.sync(BOOK, settings=rules("control/", include=True))
    assert await retriever.size() == len(BOOK)


@pytest.mark.parametrize(
    ("passages", "end", "is_refused"),
    [
        (LIDAR + SONAR, {}, False),
        (LIDAR, {}, True),
        (LIDAR, {"replace": True}, False),
        (LIDAR, {"withheld": ["control/pid.md"]}, False),
        (LIDAR + page("sensing/sonar.md", {"a": "all new"}), {}, False),
        (LIDAR + page("moved.md", {p.section_title: p.content for p in PID}), {}, False),
        (LIDAR + page("moved.md", {"a": "clamp the integral"}), {}, True),
    ],
)
async def test_over_half_of_the_pages_are_not_lost_unasked(retriever, passages, end, is_refused):
    await retriever.sync(BOOK)
    if is_refused:
        assert "would lose 2 of the book's 3 pages" in await refusal(
            retriever.sync(passages, **end)
        )
    else:
        await retriever.sync(passages, **end)
    assert await retriever.size() == len(BOOK if is_refused else passages)


async def test_hidden_solutions_stay_hidden_until_shown_by_name(settings):
    book = with_role(ROLE_EXPLANATION, LIDAR + SONAR) + with_role(ROLE_SOLUTION, PID)
    entries = [OutlineEntry(title=p.title, file_path=p.file_path) for p in (LIDAR[0], PID[0])]
    outline = [entries[0], OutlineEntry(title="control", children=entries[1:])]
    for solutions, is_hidden in [(None, False), ("hide", True), (None, True), ("show", False)]:
        async with retriever_with(
            settings.model_copy(update={"solutions": solutions})
        ) as retriever:
            await retriever.sync(book, outline=outline)
            assert ("control" not in str(await retriever.describe(with_pages=True))) == is_hidden
            if is_hidden:
                assert "has no page" in await refusal(retriever.page("control/pid"))
            else:
                assert len(await retriever.page("control/pid")) == len(PID)
            assert len((await retriever.describe(with_pages=True, for_author=True)).files) == 3


async def test_replicas_follow_a_setting(remote_settings):
    async with retriever_with(remote_settings) as one, retriever_with(remote_settings) as other:
        await update(one, hides_solutions=True)

        async def hides():
            return (await other.describe()).hides_solutions

        await until(hides)


async def test_an_index_that_knows_no_solutions_is_not_searched_while_they_are_hidden(retriever):
    await retriever.sync(BOOK)
    await update(retriever, hides_solutions=True)
    assert "too old to know" in await refusal(retriever.search("lidar"))
    await retriever.sync(with_role(ROLE_EXPLANATION, BOOK))
    assert await retriever.search("lidar")
