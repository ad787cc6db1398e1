"""One outage is one warning and one probe at a time, and ends when the dependency is back."""

import asyncio

from benchmarks.harness.waiting import until
from bookside import breaker
from bookside.breaker import Breaker


def probing(*results):
    left = list(results)

    async def probe():
        if isinstance(result := left.pop(0), Exception):
            raise result
        return result

    return probe


async def test_it_is_down_until_a_probe_succeeds_and_can_trip_again(caplog):
    changes, probe = [], probing(False, KeyError(), True, True)
    pump = Breaker("the pump", probe, pause=0, on_change=changes.append)
    for _ in range(2):
        pump.trip("no reply")
        pump.trip("no reply")
        assert pump.down
        await until(lambda: not pump.down)
    assert changes == [True, False, True, False]
    assert caplog.text.count("the pump is down: no reply") == 2
    assert caplog.text.count("the probe of the pump failed") == 1


async def test_pauses_double_up_to_the_longest(monkeypatch):
    pauses, back = [], asyncio.Event()

    async def sleep(seconds):
        pauses.append(seconds)

    monkeypatch.setattr(breaker.asyncio, "sleep", sleep)
    probe = probing(False, False, False, False, True)
    pump = Breaker(
        "the pump", probe, pause=5, longest_pause=30, on_change=lambda down: down or back.set()
    )
    pump.trip("no reply")
    await back.wait()
    assert pauses == [5, 10, 20, 30, 30]


async def test_a_reset_ends_a_probe_that_hangs():
    began, ended = asyncio.Event(), asyncio.Event()

    async def hang():
        began.set()
        try:
            await asyncio.Event().wait()
        finally:
            ended.set()

    pump = Breaker("the pump", hang, pause=0)
    pump.trip("no reply")
    await began.wait()
    pump.reset()
    assert not pump.down
    await until(ended.is_set)
