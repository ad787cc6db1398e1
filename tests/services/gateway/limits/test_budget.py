"""The day's tokens, at gateways with no Valkey. Each of `paced`'s answers uses 100."""

import asyncio
from datetime import timedelta
from functools import partial

import pytest

from benchmarks.harness import loggers
from benchmarks.harness.stack import free_port
from benchmarks.harness.waiting import until
from bookside.errors import OverloadedError, UnavailableError
from bookside.v1.common_pb2 import TokenUsage
from bookside_answerer.settings import AnswererSettings
from bookside_gateway.limits import budget
from bookside_gateway.settings import DAILY_TOKENS
from bookside_gateway.turn.answering import CUT_PROMPT_TOKENS
from tests.services.gateway.rig import LIDAR, metric


@pytest.fixture
def start(start_gateway, own_logger):
    return partial(start_gateway, logger_addr=own_logger)


@pytest.fixture
def written(paced):
    async def written(http, times=1):
        """Asks, and says of each question whether the model was allowed to answer it."""
        for _ in range(times):
            assert (await http.ask()).json()["answered"]
        return [not request.quote_only for request in paced.requests[-times:]]

    return written


async def test_a_spent_budget_means_quoting_until_tomorrow(start, written, monkeypatch):
    http = await start(daily_token_budget=150)
    assert await written(http, 3) == [True, True, False]
    assert metric("bookside_token_budget_spent_ratio") == 200 / 150
    tomorrow = budget._midnight() + timedelta(days=1)
    monkeypatch.setattr(budget, "_midnight", lambda: tomorrow)
    monkeypatch.setattr(budget, "FRESH_SECONDS", 0)
    assert await written(http, 3) == [True, True, False]


async def test_the_default_budget_counts_what_today_has_used(start_gateway, written, tmp_path):
    async with loggers.started(loggers.settings_for(tmp_path)) as logger:
        await logger.record(
            loggers.turn(usage=TokenUsage(input=DAILY_TOKENS), asked_at=loggers.ago(days=1)),
            loggers.turn(usage=TokenUsage(input=DAILY_TOKENS - 100)),
        )
        start = partial(start_gateway, logger_addr=logger.address)
        assert await written(await start(), 2) == [True, False]
        assert await written(await start()) == [False]
        assert await written(await start(daily_token_budget="off")) == [True]


async def test_with_a_budget_of_0_the_model_is_never_asked(start, written):
    assert await written(await start(daily_token_budget=0)) == [False]


async def test_replicas_learn_from_the_logger_what_the_others_spend(start, written, monkeypatch):
    monkeypatch.setattr(budget, "FRESH_SECONDS", 0)
    one, other = [await start(daily_token_budget=300) for _ in range(2)]
    assert [await written(http) for http in (one, other) * 2] == [[True]] * 3 + [[False]]


async def test_deleting_a_conversation_gives_no_tokens_back(start, written):
    http = await start()
    session_id = (await http.ask()).json()["session_id"]
    (await http.delete(f"/api/sessions/{session_id}")).raise_for_status()
    assert await written(await start(daily_token_budget=100)) == [False]


async def test_with_the_logger_down_a_tenth_is_allowed_and_the_outbox_counts(
    start_gateway, written, tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr("bookside_gateway.recording.recorder.DRAIN_SECONDS", 0)
    monkeypatch.setattr(budget, "FRESH_SECONDS", 0)
    address = f"127.0.0.1:{free_port()}"
    start = partial(start_gateway, logger_addr=address, data_dir=tmp_path, daily_token_budget=3000)
    http = await start()
    assert await written(http, 2) == [True, True]
    assert "BOOKSIDE_DAILY_TOKEN_BUDGET" in caplog.text
    await http.stop()
    http = await start()
    assert await written(http, 2) == [True, False]

    async def is_ok():
        return (await http.get("/readyz")).json()["status"] == "ok"

    async with loggers.started(loggers.settings_for(tmp_path), address):
        await until(is_ok)
        assert await written(http) == [True]
        assert metric("bookside_token_budget_spent_ratio") == 400 / 3000


ASK_BOOK = {"name": "ask_book", "arguments": {"question": LIDAR}}
MCP_CALL = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": ASK_BOOK}


@pytest.mark.parametrize("route", ["/api/query", "/api/query/stream", "/mcp"])
async def test_leaving_early_is_charged_also_after_a_restart(start, paced, written, route):
    http = await start(daily_token_budget=CUT_PROMPT_TOKENS)
    paced.go_on.clear()
    body = MCP_CALL if route == "/mcp" else {"question": LIDAR}
    asking = asyncio.create_task(http.post(route, json=body))
    await until(lambda: paced.requests)
    asking.cancel()
    await until(lambda: metric("bookside_token_budget_spent_ratio") >= 1)
    await http.stop()
    paced.go_on.set()
    assert await written(await start(daily_token_budget=CUT_PROMPT_TOKENS)) == [False]


@pytest.mark.parametrize("failure", [UnavailableError, OverloadedError, RuntimeError])
async def test_an_answer_that_fails_midway_is_charged(start, paced, written, failure):
    paced.failures = [failure("cut")]
    await (await start()).ask()
    assert await written(await start(daily_token_budget=CUT_PROMPT_TOKENS)) == [False]


async def test_an_answerer_that_is_down_costs_nothing(start, written):
    await (await start(answerer_addr=f"127.0.0.1:{free_port()}")).ask()
    assert await written(await start(daily_token_budget=1)) == [True]


def test_a_cut_answer_is_charged_a_whole_prompt():
    assert AnswererSettings(_env_file=None).max_prompt_tokens == CUT_PROMPT_TOKENS
