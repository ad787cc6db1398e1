"""Who waits and who is refused, on a clock that moves only as searches are done."""

import asyncio
import random
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from bookside.rpc.context import for_book
from bookside_gateway.http.errors import Refusal
from bookside_gateway.limits import admission

SHORT, LONG = "What is lidar?", "log " * 250


@pytest.fixture
def burst(monkeypatch):
    """Sends texts at once to one processor. Gives the times of the answers and of the refusals."""
    clock = SimpleNamespace(now=0.0)
    clock.monotonic = clock.perf_counter = lambda: clock.now
    monkeypatch.setattr(admission, "time", clock)
    queue, processor = admission.Admission(searches=16, waiting=240, turns=256), asyncio.Lock()

    async def send(texts, seconds):
        start, answered, refused = clock.now, [], []

        async def ask(text):
            try:
                async with queue.search(text), processor:
                    await asyncio.sleep(0)
                    clock.now += seconds[text]
                answered.append(clock.now - start)
            except Refusal:
                refused.append(clock.now - start)

        await asyncio.gather(*map(ask, texts))
        return answered, refused

    return send


@pytest.mark.parametrize(("students", "text", "each"), [(60, LONG, 0.4), (250, SHORT, 0.05)])
async def test_a_burst_that_can_be_served_in_time_waits_its_turn(burst, students, text, each):
    answered, _ = await burst([text] * students, {text: each})
    assert len(answered) == students


async def test_past_capacity_the_refusals_come_early_and_are_then_forgotten(burst):
    answered, refused = await burst([LONG] * 250, {LONG: 0.2})
    assert len(answered) > admission.MAX_WAIT_SECONDS / 0.2
    assert max(answered) < 30
    assert sorted(refused)[len(refused) * 3 // 4] < 4
    assert not (await burst([SHORT] * 250, {SHORT: 0.01}))[1]


async def test_long_questions_ahead_count_for_more_than_short_ones(burst):
    seconds = {SHORT: 0.1, LONG: 0.27}
    assert not (await burst([SHORT] * 200, seconds))[1]
    _, refused = await burst([SHORT] * 50 + [LONG] * 150, seconds)
    assert min(refused) < 2


async def test_no_place_is_lost_or_doubled_whenever_readers_leave():
    queue, chance, inside = (
        admission.Admission(searches=2, waiting=50, turns=99),
        random.Random(0),
        [],
    )

    async def ask():
        async with queue.search():
            inside.append(None)
            try:
                assert len(inside) <= 2
                await asyncio.sleep(0)
            finally:
                inside.pop()

    for _ in range(50):
        asking = [asyncio.create_task(ask()) for _ in range(20)]
        for task in chance.sample(asking, 10):
            await asyncio.sleep(0)
            task.cancel()
        ended = await asyncio.gather(*asking, return_exceptions=True)
        assert not any(isinstance(end, Exception) for end in ended)
    async with asyncio.timeout(5), queue.search(), queue.search():
        pass


async def test_a_crowd_waits_and_is_refused_behind_another_books_readers():
    queue, served, go = admission.Admission(searches=1, waiting=20, turns=99), [], asyncio.Event()

    async def ask(book):
        with for_book(book):
            async with queue.search():
                await go.wait()
                served.append(book)

    asking = [asyncio.create_task(ask(book)) for book in ["crowd"] * 30 + ["quiet"] * 2]
    await asyncio.sleep(0)
    go.set()
    await asyncio.gather(*asking, return_exceptions=True)
    assert served == ["crowd", *["crowd", "quiet"] * 2, *["crowd"] * 16]


def test_one_book_cannot_hold_every_open_turn_while_another_is_in_use():
    queue = admission.Admission(searches=1, waiting=0, turns=8)
    with for_book("quiet"), queue.turn():
        pass
    with ExitStack() as crowd:
        for _ in range(6):
            crowd.enter_context(queue.turn())
        with pytest.raises(Refusal):
            crowd.enter_context(queue.turn())
        with for_book("quiet"), queue.turn():
            pass
