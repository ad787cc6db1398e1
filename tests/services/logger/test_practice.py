"""The record of practice, on each database."""

import asyncio
import random
from collections import Counter
from datetime import timedelta

import grpc
import pytest

from benchmarks.harness import stack
from benchmarks.harness.loggers import LIDAR, ago, execute, new_id, on_connection, started
from bookside.practice import option_key
from bookside.rpc.client import connect
from bookside.settings import Settings
from bookside.v1 import attempts_pb2 as pb
from bookside.v1.attempts_pb2_grpc import AttemptsServiceStub
from bookside.v1.practice_pb2 import RESULT_RIGHT, RESULT_SHOWN, RESULT_WRONG, Item
from bookside_logger import tables
from bookside_logger.practice.expiry import expire_some

ITEMS = [Item(id=new_id(), version="1", section=LIDAR) for _ in range(4)]


async def new_set(store, learner_id=""):
    request = pb.PutSetRequest(practice_id=new_id(), learner_id=learner_id, items=ITEMS)
    await store.PutSet(request)
    return request.practice_id


def attempt(practice_id, item, result, **more):
    return pb.RecordAttemptRequest(practice_id=practice_id, item_id=item.id, result=result, **more)


async def totals(store):
    counted = await store.CountAttempts(pb.CountAttemptsRequest(by_week=True))
    for each in counted.items:
        assert (sum(each.weekly_attempts), sum(each.weekly_right)) == (each.attempts, each.right)
    return {each.item_id: (each.attempts, each.right) for each in counted.items}


async def history(store, learner_id):
    return (await store.GetLearner(pb.GetLearnerRequest(learner_id=learner_id))).history


async def test_the_counts_equal_the_attempts_however_two_replicas_get_them(settings, logger):
    rng = random.Random(1)
    async with started(settings) as other:
        stores = [AttemptsServiceStub(each.channel) for each in (logger, other)]
        sets = [await new_set(stores[0]) for _ in range(6)]
        results = [0, RESULT_RIGHT, RESULT_WRONG, RESULT_SHOWN]
        made = [
            attempt(rng.choice(sets), rng.choice(ITEMS), rng.choice(results), wrong_option="B")
            for _ in range(50)
        ]
        await asyncio.gather(*(store.RecordAttempt(each) for each in made for store in stores))
    rows = [row for row in await logger.rows(tables.attempts) if row.result]
    assert len(rows) == len({(each.practice_id, each.item_id) for each in made if each.result})
    tried = Counter(row.item_id for row in rows)
    right = Counter(row.item_id for row in rows if row.result == "right")
    assert await totals(stores[0]) == {key: (tried[key], right[key]) for key in tried}


async def test_the_first_result_stands_unless_the_reader_has_yet_to_mark_it(logger):
    store, learner_id = AttemptsServiceStub(logger.channel), new_id()
    practice_id, (choice, open_item, *_) = await new_set(store, learner_id), ITEMS
    for each in [
        attempt(practice_id, choice, 0, hints=1),
        attempt(practice_id, choice, RESULT_WRONG, wrong_option="B"),
        attempt(practice_id, choice, RESULT_WRONG, wrong_option="C"),
        attempt(practice_id, choice, RESULT_RIGHT),
        attempt(practice_id, open_item, RESULT_SHOWN),
        attempt(practice_id, open_item, RESULT_RIGHT),
        attempt(practice_id, open_item, RESULT_WRONG),
    ]:
        await store.RecordAttempt(each)
    assert await totals(store) == {choice.id: (1, 0), open_item.id: (1, 1)}
    counted = (await store.CountAttempts(pb.CountAttemptsRequest())).items
    assert [dict(c.wrong_options) for c in counted if c.wrong_options] == [{option_key("B"): 1}]
    past = [(each.result, each.hints) for each in await history(store, learner_id)]
    assert past == [(RESULT_WRONG, 1), (RESULT_RIGHT, 0)]


@pytest.mark.parametrize(
    ("days", "left"),
    [(29, [1, 1, 1, 1]), (31, [0, 1, 1, 1]), (181, [0, 0, 1, 1]), (380, [0, 0, 0, 0])],
)
async def test_a_set_then_its_learner_then_its_counts_expire(settings, logger, days, left):
    store = AttemptsServiceStub(logger.channel)
    await store.RecordAttempt(attempt(await new_set(store, new_id()), ITEMS[0], RESULT_WRONG))

    def expire(connection):
        with connection.begin():
            expire_some(connection, ago() + timedelta(days=days), 365, 500)

    await on_connection(settings, expire)
    linked = tables.attempts.select().where(tables.attempts.c.learner.is_not(None))
    kept = [tables.sets.select(), linked, tables.attempts.select(), tables.attempt_counts.select()]
    assert [len(await execute(settings, rows)) for rows in kept] == left


async def test_erasing_one_learner_leaves_the_other_and_the_counts(logger):
    store, learners = AttemptsServiceStub(logger.channel), [new_id(), new_id()]
    sets = [await new_set(store, learner_id) for learner_id in learners]
    for practice_id in sets:
        await store.RecordAttempt(attempt(practice_id, ITEMS[0], RESULT_WRONG))
    await store.DeleteLearner(pb.DeleteLearnerRequest(learner_id=learners[0]))
    await store.RecordAttempt(attempt(sets[0], ITEMS[1], RESULT_WRONG))
    assert [len(await history(store, learner_id)) for learner_id in learners] == [0, 1]
    assert (await totals(store))[ITEMS[0].id] == (2, 0)


async def test_the_authors_items_keep_their_order_and_a_key_of_zero(logger):
    store = AttemptsServiceStub(logger.channel)
    items = [Item(id=new_id(), prompt=f"¿{n}?", options=["a", "b"], key=0) for n in range(5)]
    await store.PutAuthorItems(pb.PutAuthorItemsRequest(items=items))
    items[1].key = 1
    await store.PutAuthorItems(pb.PutAuthorItemsRequest(items=items[1:2]))
    await store.DeleteAuthorItem(pb.DeleteAuthorItemRequest(id=items.pop().id))
    with pytest.raises(grpc.aio.AioRpcError, match="There is room"):
        huge = Item(id=new_id(), prompt="x" * 1_500_000)
        await store.PutAuthorItems(pb.PutAuthorItemsRequest(items=[huge]))
    assert list((await store.ListAuthorItems(pb.ListAuthorItemsRequest())).items) == items


async def test_a_kill_amid_attempts_loses_none_and_a_retry_doubles_none(settings):
    url = settings.database_url and settings.database_url.get_secret_value()
    acknowledged, made = [], []

    async def record(store, each, process):
        await store.RecordAttempt(each)
        acknowledged.append(each)
        if len(acknowledged) == 20:
            process.popen.kill()

    for is_retry in (False, True):
        with stack.run("logger", settings.data_dir, env={"DATABASE_URL": url}) as process:
            wiring = Settings(_env_file=None, logger_addr=process.addr)
            async with connect("logger", wiring) as channel:
                store = AttemptsServiceStub(channel)
                if not is_retry:
                    sets = [await new_set(store) for _ in range(30)]
                    made = [attempt(each, item, RESULT_RIGHT) for each in sets for item in ITEMS]
                    calls = (record(store, each, process) for each in made)
                    await asyncio.gather(*calls, return_exceptions=True)
                    continue
                rows = await execute(settings, tables.attempts.select())
                stored = {(row.practice_id, row.item_id) for row in rows}
                assert {(each.practice_id, each.item_id) for each in acknowledged} <= stored
                await asyncio.gather(*map(store.RecordAttempt, made))
                assert await totals(store) == {item.id: (30, 30) for item in ITEMS}
