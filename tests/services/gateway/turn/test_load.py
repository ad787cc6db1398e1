"""A busy service delays an answer or has it refused, and never changes it."""

import asyncio
from functools import partial

import grpc
import pytest

from benchmarks.harness.loggers import settings_for, started
from bookside.errors import OverloadedError
from bookside.rpc.server import serve
from bookside.settings import Settings
from bookside.v1 import matcher_pb2_grpc as matcher
from bookside_gateway import app, author_answers
from bookside_gateway.http import errors
from bookside_gateway.turn.book import Book
from bookside_logger import author_answers as stored_answers
from bookside_logger import conversations
from bookside_logger.database import Database
from tests.services.gateway.rig import assert_error, session

KEY = {"Authorization": "Bearer t"}
PAGE = "/docs/module-2-sensing/chapter-1-lidar"
HOURS = {"question": "When are the office hours?", "answer": "Tuesdays.", "url": PAGE}


@pytest.fixture
async def start(start_gateway, tmp_path):
    """Starts gateways before a logger that holds one answer of the author's."""
    async with started(settings_for(tmp_path)) as logger:
        first = await start_gateway(logger_addr=logger.address, admin_token="t")
        assert (await first.post("/api/admin/answers", json=HOURS, headers=KEY)).is_success
        yield lambda: start_gateway(logger_addr=logger.address)


async def refuse(*_, **__):
    raise errors.overloaded()


async def test_a_slow_logger_costs_neither_history_nor_the_authors_answer(
    start, paced, monkeypatch
):
    guarded = Database._guarded

    async def slowly(*args):
        await asyncio.sleep(1.2)
        return await guarded(*args)

    monkeypatch.setattr(Database, "_guarded", slowly)
    http, mine = await start(), session()
    await http.ask(HOURS["question"], session_id=mine)
    assert paced.requests[-1].author_text.is_own_wording
    await http.ask(session_id=mine)
    assert [past.question for past in paced.requests[-1].question.history] == [HOURS["question"]]


@pytest.mark.parametrize("read", [(conversations, "recent_turns"), (stored_answers, "list_all")])
async def test_a_read_that_the_logger_refuses_has_the_turn_refused(start, paced, monkeypatch, read):
    def busy(*_, **__):
        raise OverloadedError("busy")

    http = await start()
    with monkeypatch.context() as patched:
        patched.setattr(*read, busy)
        assert_error(await http.ask(HOURS["question"], session_id=session()), 503, "busy")
    await http.ask(HOURS["question"], session_id=session())
    assert paced.requests[-1].author_text.is_own_wording


async def test_a_match_that_runs_out_of_time_has_the_turn_refused(start, monkeypatch):
    class Silent(matcher.MatcherServiceServicer):
        """A real one may reply before even a deadline of zero is noticed."""

        async def Match(self, request, context):
            await asyncio.Event().wait()

    add = partial(matcher.add_MatcherServiceServicer_to_server, Silent())
    async with (
        serve("retriever", add, "127.0.0.1:0", Settings(_env_file=None)) as address,
        grpc.aio.insecure_channel(address) as channel,
    ):
        monkeypatch.setattr(
            app, "MatcherServiceStub", lambda _: matcher.MatcherServiceStub(channel)
        )
        monkeypatch.setattr(author_answers, "TURN_MATCH_SECONDS", 0.05)
        http = await start()
        assert_error(await http.ask("what time are office hours"), 503, "busy")


async def test_a_page_that_cannot_be_looked_up_has_the_turn_refused(start, paced, monkeypatch):
    http = await start()

    def from_a_folder():
        route = "/api/query/stream?widget=2"
        return http.ask("Summarise this page", route=route, chapter_context=f"/course{PAGE}")

    assert (await from_a_folder()).is_success
    assert paced.requests[-1].question.chapter_context == PAGE
    monkeypatch.setattr(Book, "page", refuse)
    assert_error(await from_a_folder(), 503, "busy")
