"""Turns as the author reads them, on each database."""

import grpc
import pytest

from benchmarks.harness.loggers import LIDAR, PID, ago, declined, execute, new_id, turn
from bookside.v1 import common_pb2 as common
from bookside.v1 import logger_pb2 as pb
from bookside_logger import listing
from bookside_logger.tables import sessions


async def refusal(call):
    with pytest.raises(grpc.aio.AioRpcError) as refused:
        await call
    return refused.value.code().name


async def test_turns_are_filtered_and_searched(logger):
    answer_id = new_id()
    turns = {
        "old": turn("Größe der ÜBERSETZUNG", asked_at=ago(days=3), response_time_ms=900),
        "up": turn("100% of a_b [x]^", selected_text="激光雷达 Sonar", usage={"input": 5}),
        "down": turn("Tune it", answer="Raise the gain", citations=[PID, LIDAR]),
        "declined": declined("100 of aXb"),
        "written": turn("Deadline?", author_answer_id=answer_id, citations=[]),
        "hello": turn("hello", outcome=common.OUTCOME_SMALL_TALK, citations=[]),
        "failed": turn("broke", outcome=common.OUTCOME_FAILED, response_time_ms=9000),
    }
    await logger.record(*turns.values())
    await logger.vote(turns["up"].query_id, True, "Thanks a lot")
    await logger.vote(turns["down"].query_id, False)
    await logger.vote(turns["declined"].query_id, False, "why not")
    names = {each.query_id: name for name, each in turns.items()}
    yesterday = str(ago(days=1).date())

    for wanted, expected in [
        ({}, "failed hello written declined down up old"),
        ({"kind": "questions"}, "failed written declined down up old"),
        ({"kind": "downvoted"}, "declined down"),
        ({"kind": "upvoted"}, "up"),
        ({"kind": "declined"}, "declined"),
        ({"kind": "commented"}, "declined up"),
        ({"kind": "used_tokens"}, "up"),
        ({"kind": "active", "words": "range"}, "hello written up"),
        ({"until": yesterday}, "old"),
        ({"since": yesterday, "kind": "answered"}, "written down up"),
        ({"min_ms": 900}, "old"),
        ({"author_answer_id": answer_id}, "written"),
        ({"words": "GAIN tune"}, "down"),
        ({"words": "gain sonar"}, ""),
        ({"words": "thanks"}, "up"),
        ({"words": "übersetzung GRÖßE"}, "old"),
        ({"words": "雷达"}, "up"),
        ({"words": "100% a_b [x]^"}, "up"),
        ({"words": "gr*ße"}, ""),
        ({"words": "gr.ße '); --"}, ""),
    ]:
        found = [names[each.query_id] for each in (await logger.page(**wanted)).turns]
        assert " ".join(found) == expected, wanted
    for bad in ({"kind": "odd"}, {"cursor": "x"}, {"limit": 0}, {"since": "May"}, {"gap": 1}):
        assert await refusal(logger.page(**bad)) == "INVALID_ARGUMENT"


async def test_pages_hold_each_turn_once_though_turns_share_an_instant_or_are_huge(logger):
    instants = [ago(minutes=n) for n in range(3)]
    turns = [turn(asked_at=at) for at in instants for _ in range(3)]
    await logger.record(*turns)
    seen, cursor = [], ""
    for _ in range(5):
        page = await logger.page(2, cursor)
        seen, cursor = seen + list(page.turns), page.next
        await logger.record(turn("asked meanwhile"))
    assert not cursor
    assert sorted(each.query_id for each in seen) == sorted(each.query_id for each in turns)
    assert listing.that_fit(seen, room=2 * seen[0].ByteSize() + 10) == seen[:2]


async def test_a_long_search_goes_on_page_by_page(logger, monkeypatch):
    monkeypatch.setattr(listing, "SEARCHED_TURNS", 3)
    words = ["hay", "hay", "hay", "needle", "hay", "needle", "hay", "needle"]
    await logger.record(*(turn(word, asked_at=ago(minutes=n)) for n, word in enumerate(words)))
    pages = [await logger.page(words="needle")]
    while pages[-1].next:
        pages.append(await logger.page(cursor=pages[-1].next, words="needle"))
    found = [(len(page.turns), page.HasField("searched_to")) for page in pages]
    assert found == [(0, True), (2, True), (1, False)]


async def test_a_turn_has_its_earlier_ones_until_the_session_expires_or_is_deleted(logger):
    mine = {"session_id": new_id(), "user_id": "zebra", "metadata_json": '{"a": "zebra"}'}
    context = {"selected_text": "PID", "chapter_context": "pid", "standalone_question": "Why PID"}
    asked = [turn("one", **mine), turn("two", **mine), turn("Why?", **mine, **context)]
    other = await logger.record(*asked, turn("later", **mine), turn("another reader's"))

    whole = await logger.open(asked[2].query_id)
    assert [each.question for each in whole.earlier] == ["one", "two"]
    found = whole.turn
    assert (found.selected_text, found.page, found.standalone_question) == (*context.values(),)
    assert "zebra" not in str(whole) and mine["session_id"] not in str(whole)

    expire = sessions.update().where(sessions.c.session_id == mine["session_id"])
    await execute(logger.settings, expire.values(expires_at=ago(seconds=1)))
    assert not (await logger.open(asked[2].query_id)).earlier

    await logger.delete(other.session_id)
    assert await refusal(logger.open(other.query_id)) == "NOT_FOUND"
    wordings = (await logger.stub.ListWordings(pb.ListWordingsRequest())).wordings
    for listed in ((await logger.page()).turns, wordings):
        assert [each.question for each in listed] == ["later", "Why?", "two", "one"]
