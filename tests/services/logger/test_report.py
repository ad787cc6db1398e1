"""The report's figures, against turns whose sums are known, on each database."""

import statistics
from datetime import UTC, datetime, time, timedelta

import grpc
import pytest

from benchmarks.harness.loggers import LIDAR, PID, ago, declined, started, turn
from bookside.v1 import common_pb2 as common
from bookside.v1.logger_pb2 import DayCounts


def along(*values, model="m"):
    return {"question_vector": {"values": values}, "embedding_model": model}


async def test_the_report_sums_up_its_period_and_nothing_else(logger):
    first = datetime.combine(ago(days=5), time(), UTC)
    end, tick = first + timedelta(3), timedelta(microseconds=1)
    usage = {"input": 10, "output": 5}
    times = [10, 20, 30, 1000]
    up, down = (
        turn("What is lidar?", asked_at=first, response_time_ms=times[0], usage=usage),
        turn(
            "what is  LIDAR", asked_at=end - tick, response_time_ms=times[1], citations=[PID, LIDAR]
        ),
    )
    await logger.record(
        turn("before", asked_at=first - tick),
        declined("after", asked_at=end),
        up,
        down,
        turn("Tune it", asked_at=first, response_time_ms=times[2], usage=usage),
        declined("Bread?", asked_at=first, response_time_ms=times[3], nearest_section=PID),
        turn("hi", asked_at=first, outcome=common.OUTCOME_SMALL_TALK, citations=[]),
        turn("broke", asked_at=first, outcome=common.OUTCOME_FAILED, response_time_ms=9000),
        turn("left", asked_at=end - tick, outcome=common.OUTCOME_ABANDONED),
    )
    await logger.vote(up.query_id, True)
    await logger.vote(down.query_id, False, "too short")

    days = [str((first + timedelta(n)).date()) for n in range(3)]
    report = await logger.report(days[0], days[-1])

    assert list(report.days) == [
        DayCounts(date=days[0], answered=2, declined=1, failed=1, tokens=30, helpful=1),
        DayCounts(date=days[1]),
        DayCounts(date=days[2], answered=1, abandoned=1, unhelpful=1),
    ]
    found = report.response_time_ms
    assert (found.mean, found.median) == (statistics.mean(times), statistics.median(times))
    assert found.p95 == 1000
    popular = [(each.question, each.count) for each in report.popular_questions]
    assert popular[0] == ("what is  LIDAR", 2)
    assert {question for question, _ in popular[1:]} == {"Tune it", "Bread?", "broke", "left"}
    assert [(each.section, each.count) for each in report.cited_sections] == [(LIDAR, 3), (PID, 1)]
    assert report.cited_pages == ["/docs/lidar", "/docs/pid"]
    gaps = {gap.examples[0]: gap for gap in report.gaps}
    assert set(gaps) == {"Bread?", "what is  LIDAR"}
    assert (gaps["Bread?"].declined, gaps["Bread?"].nearest_section) == (1, PID)
    assert (gaps["what is  LIDAR"].downvoted, gaps["what is  LIDAR"].comments) == (1, ["too short"])


async def test_gaps_join_like_vectors_of_one_model_and_never_hold_small_talk(logger):
    greeting = turn("hello", outcome=common.OUTCOME_SMALL_TALK, **along(1, 0, 0))
    await logger.record(
        declined("Bake bread", nearest_section=PID, **along(0.8, 0.6, 0)),
        declined("Make a loaf", nearest_section=LIDAR, **along(1, 0, 0)),
        declined("Sourdough?", nearest_section=PID, **along(0.8, -0.6, 0)),
        declined("sourdough", nearest_section=PID, **along(0.8, -0.6, 0)),
        declined("Taxes", **along(0, 0, 1)),
        declined("Another model", **along(1, 0, 0, model="other")),
        declined("Another size", **along(1, 0)),
        declined("No vector"),
        declined("no vector!"),
        greeting,
    )
    await logger.vote(greeting.query_id, False)
    bread, *others = (await logger.report()).gaps
    assert (bread.declined, bread.examples[0], bread.nearest_section) == (4, "sourdough", PID)
    assert bread.examples[1:] == ["Make a loaf", "Bake bread"]
    assert [gap.declined for gap in others] == [2, 1, 1, 1]


async def test_an_empty_period_is_zeros_and_a_bad_one_is_refused(logger):
    report = await logger.report()
    assert len(report.days) == 30
    assert not report.HasField("response_time_ms")
    assert not (report.gaps or report.popular_questions or report.cited_sections)
    for since, until in [
        ("2026-02-02", "2026-02-01"),
        ("May", "June"),
        ("1970-01-01", "2026-01-01"),
    ]:
        with pytest.raises(grpc.aio.AioRpcError) as refusal:
            await logger.report(since, until)
        assert refusal.value.code() == grpc.StatusCode.INVALID_ARGUMENT


async def test_votes_stay_under_their_sections_and_each_number_leads_to_its_turns(logger):
    bread = along(1, 0, 0)
    missing = [declined(text, **bread) for text in ["Loaf?", "Dough?", "Yeast?"] + ["Bread?"] * 6]
    not_subjects = [
        declined(text, request_type=kind, **bread)
        for text, kind in [("quiz me", "REQUEST_TYPE_QUIZ"), ("Bread?", "REQUEST_TYPE_LOCATE")]
    ]
    disliked = [
        turn("An example?", citations=cited, **bread) for cited in ([PID], [PID, LIDAR], [LIDAR])
    ]
    follow_ups = [
        declined("Why?", standalone_question="Why bread", **bread),
        declined("Why?", standalone_question="Why taxes", **along(0, 0, 1)),
    ]
    liked = await logger.record(*missing, *not_subjects, *disliked, *follow_ups, turn())
    for each in (missing[0], *disliked):
        await logger.vote(each.query_id, False, f"no {each.query_id}")
    await logger.vote(liked.query_id, True, "long " * 400)

    report = await logger.report()
    gaps = [(g.count, g.declined, g.downvoted, g.examples[0]) for g in report.gaps]
    assert gaps == [
        (10, 10, 1, "Bread?"),
        (2, 0, 2, "An example?"),
        (1, 1, 0, "Why?"),
        (1, 0, 1, "An example?"),
    ]
    assert [report.gaps[n].nearest_section for n in (1, 3)] == [PID, LIDAR]
    assert report.comments == len(report.commented) == 5
    latest = report.commented[0]
    assert (latest.question, latest.helpful, latest.comment) == (
        liked.question,
        True,
        "long " * 400,
    )

    period = {"since": report.days[0].date, "until": report.days[-1].date}
    async with started(logger.settings) as replica:  # one that has made no report

        async def count(**wanted):
            return len((await replica.page(**period, **wanted)).turns)

        for gap in report.gaps:
            its = {"gap": gap.turns.gap} if gap.declined else {"section": gap.turns.section}
            assert await count(**its) == gap.count
            assert await count(**its, kind="downvoted") == gap.downvoted
            assert await count(**its, wording=gap.wordings[0].key) == gap.wordings[0].count
        assert await count(wording=report.popular_questions[0].key) == 7
        assert [await count(cites=each.keys) for each in report.cited_sections] == [3, 2]


async def test_links_follow_a_book_that_has_moved(logger):
    page = common.Citation(title="Lidar", url="/v2/docs/lidar", chapter_id="lidar")
    moved = common.Citation(title=LIDAR.title, url="/v2/docs/lidar#range", chapter_id="lidar")
    for each in (turn(), turn(citations=[moved])):
        await logger.vote((await logger.record(each)).query_id, False)
    report = await logger.report(pages=[page])
    assert [(each.section, each.count) for each in report.cited_sections] == [(moved, 2)]
    assert report.cited_pages == [page.url]
    assert [(gap.nearest_section, gap.count) for gap in report.gaps] == [(moved, 2)]
    assert len((await logger.page(cites=report.cited_sections[0].keys)).turns) == 2
