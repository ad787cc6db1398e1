"""When the model fails, the reader gets the quoted answer and the operator hears of it."""

import asyncio
import logging
import threading

import pytest
from prometheus_client import REGISTRY, generate_latest

from benchmarks.harness import stack
from bookside import provider
from tests.scripted_openai import CUT, HANG, KEY, Refusal, chunk, says, words

WRITTEN = "Indoors, a small lidar sees about 12 metres [1]."
BEGUN = words(f"{WRITTEN} It")


def failures(reason):
    labels = {"api": "chat", "reason": reason}
    return REGISTRY.get_sample_value("bookside_provider_failures_total", labels) or 0


def is_up():
    return REGISTRY.get_sample_value("bookside_provider_up", {"api": "chat"})


FAILURES = {
    "silent": (HANG, "timeout"),
    "stalls": ([*BEGUN, HANG], "timeout"),
    "rate limit": (Refusal(429, headers={"Retry-After": "100"}), "rate_limit"),
    "quota by type": (Refusal(429, type="insufficient_quota"), "quota"),
    "quota by code": (Refusal(429, code="project_spend_limit_exceeded"), "quota"),
    "no credit": (Refusal(429, code="credit_balance_exhausted"), "quota"),
    "no credit at Anthropic": (Refusal(400, "Your credit balance is too low."), "quota"),
    "an error as the finish": ([*BEGUN, chunk("error")], "server"),
    "5xx": (Refusal(503, f"Upstream failed for Bearer {KEY}"), "server"),
    "bad key": (Refusal(401, f"Incorrect API key provided: {KEY[:8]}***{KEY[-6:]}"), "key"),
    "bad key at Gemini": (Refusal(400, "API key not valid. Please pass a valid API key."), "key"),
    "no access": (Refusal(403, "No access to gpt-6-luna.", code="model_not_found"), "model"),
    "region": (Refusal(403, "Country not supported."), "forbidden"),
    "unknown model": (Refusal(404, "The model does not exist."), "model"),
    "connection cut": ([*BEGUN, CUT], "cut"),
    "clean early end": (BEGUN, "cut"),
    "error in the stream": ([*BEGUN, {"error": {"message": "Overloaded"}}], "server"),
    "broken JSON": ([*BEGUN, b"data: {oops\n\n"], "cut"),
    "foreign JSON": ([{"choices": [{"delta": {"content": 5}}]}], "cut"),
    "not a stream": ({"hello": "world"}, "cut"),
}


@pytest.mark.parametrize(("reply", "reason"), FAILURES.values(), ids=FAILURES)
async def test_a_failure_gives_the_quoted_answer(start, model, caplog, reply, reason):
    caplog.set_level(logging.DEBUG, "bookside")
    tutor = await start(chat_timeout=1 if reason == "timeout" else 60)
    quoted, before = await tutor.ask(quote_only=True), failures(reason)
    model.otherwise = reply
    answer = await tutor.ask()
    assert (answer.text, answer.sources) == (quoted.text, quoted.sources)
    assert len(model.requests) <= 1
    assert failures(reason) == before + 1
    assert provider.ADVICE[reason] in caplog.text
    assert getattr(reply, "status", 0) != 403 or reply.message in caplog.text
    assert KEY[-6:] not in f"{caplog.text} {answer} {generate_latest().decode()}"


@pytest.mark.parametrize(
    "reply",
    [
        [chunk(refusal="I can't help with that."), chunk("stop")],
        [*BEGUN, chunk("content_filter")],
        [chunk("length")],
        Refusal(400, "The prompt was filtered.", code="content_filter"),
        Refusal(403, "Your input was flagged."),
    ],
    ids=["refusal", "filtered", "all spent on reasoning", "rejected", "flagged"],
)
async def test_one_readers_refusals_do_not_stop_the_model_for_others(tutor, model, reply):
    quoted = await tutor.ask(quote_only=True)
    model.otherwise = reply
    for _ in range(provider.FAILURES_IN_A_ROW):
        assert (await tutor.ask()).text == quoted.text
    model.script(says(WRITTEN))
    assert (await tutor.ask()).text == WRITTEN


@pytest.mark.parametrize("thinking", [[], words("<think>Let me see")])
async def test_a_limit_spent_on_thinking_names_the_setting(tutor, model, caplog, thinking):
    model.script([*thinking, chunk("length")])
    assert "12 metres" in (await tutor.ask()).text
    (warning,) = [record for record in caplog.records if record.levelno == logging.WARNING]
    assert "BOOKSIDE_MAX_ANSWER_TOKENS" in warning.message


async def test_a_probe_waits_for_a_model_that_is_slow_to_load(start, model, monkeypatch):
    monkeypatch.setattr(provider, "FIRST_PROBE_SECONDS", 0.01)
    tutor, loaded = await start(chat_timeout=0.3), threading.Event()
    model.otherwise = [loaded, *says("OK")]
    await tutor.ask()
    await asyncio.sleep(1)
    assert (is_up(), len(model.requests)) == (0, 2)
    loaded.set()
    await asyncio.to_thread(stack.wait_for, is_up, "the provider", 30)
    assert len(model.requests) == 2


async def test_a_cut_stream_is_still_counted(tutor, model):
    model.script([*BEGUN, CUT])
    usage = (await tutor.ask()).usage
    assert usage.input > 300
    assert usage.output > 5


async def test_a_finished_answer_survives_losing_its_usage(tutor, model):
    model.script([*says(WRITTEN, tokens=None), CUT])
    assert (await tutor.ask()).text == WRITTEN


async def test_nothing_listening(start):
    tutor = await start(OPENAI_BASE_URL=f"http://127.0.0.1:{stack.free_port()}/v1")
    before = failures("unreachable")
    assert "12 metres" in (await tutor.ask()).text
    assert failures("unreachable") == before + 1


async def test_the_turns_deadline_leaves_time_to_quote(tutor, model):
    model.script(HANG)
    assert "12 metres" in (await tutor.ask(timeout=3.5)).text


@pytest.mark.parametrize(
    ("reply", "asked"),
    [(HANG, 1), (Refusal(500), 3), (Refusal(400, "Your credit balance is too low."), 3)],
    ids=["hangs", "500", "no credit"],
)
async def test_a_dead_provider_is_left_alone(start, model, monkeypatch, reply, asked):
    monkeypatch.setattr(provider, "FIRST_PROBE_SECONDS", 600)
    tutor = await start(chat_timeout=1 if reply is HANG else 60)
    model.otherwise = reply
    for _ in range(5):
        assert "12 metres" in (await tutor.ask()).text
    assert (len(model.requests), is_up()) == (asked, 0)


async def test_a_probe_and_not_a_reader_finds_that_it_is_back(start, model, monkeypatch):
    monkeypatch.setattr(provider, "FIRST_PROBE_SECONDS", 0.01)
    tutor = await start()
    model.script(*[Refusal(500)] * 5, says("OK"), says(WRITTEN))
    for _ in range(3):
        await tutor.ask()
    await asyncio.to_thread(stack.wait_for, is_up, "the provider", 30)
    assert (await tutor.ask()).text == WRITTEN
    assert [len(request["messages"]) for request in model.requests] == [2, 2, 2, 1, 1, 1, 2]
