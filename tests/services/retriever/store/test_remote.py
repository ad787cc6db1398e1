"""What is particular to replicas that share a Qdrant server."""

import asyncio
import json
import math

import grpc
import pytest
from qdrant_client import models

from benchmarks.harness.waiting import until
from bookside.errors import BooksideError, UnavailableError
from bookside.v1 import retriever_pb2 as pb
from bookside.v1.common_pb2 import ROLE_EXPLANATION
from bookside_retriever.store.remote import alias, lease
from bookside_retriever.store.remote.client import client_for
from tests.services.retriever.books import (
    BOOK,
    PID,
    SONAR,
    finish,
    long_book,
    retriever_with,
    with_role,
)


def collections(stand_in):
    return sorted(found.name for found in stand_in.client.get_collections().collections)


async def refused(settings, message):
    with pytest.raises(BooksideError, match=message):
        async with retriever_with(settings):
            pass


async def test_replicas_follow_the_alias_and_sync_one_at_a_time(remote_settings, embedder):
    async with retriever_with(remote_settings) as one, retriever_with(remote_settings) as two:
        embedder.allowance = 0
        first = one.start_sync(BOOK)
        await until(lambda: embedder.held)
        second = two.start_sync(BOOK + long_book(1))
        assert (await second.read()).stage == pb.SYNC_STAGE_WAITING
        await asyncio.sleep(10 * lease.BEAT_SECONDS)
        assert embedder.held == 1
        embedder.allowance = math.inf
        assert [(await finish(call)).embedded for call in (first, second)] == [len(BOOK), 1]

        async def followed():
            return await one.size() == len(BOOK) + 1

        await until(followed)
        assert (await one.search("fact0"))[0] == long_book(1)[0]
    assert not remote_settings.data_dir.exists()


async def test_a_silent_holder_loses_its_turn_and_is_told(remote_settings, monkeypatch):
    monkeypatch.setattr(lease, "ABANDONED_SECONDS", 0.2)
    client = client_for(remote_settings.qdrant_url, remote_settings.qdrant_api_key)
    stalled, waiting = (lease.Lease(client, remote_settings.qdrant_collection) for _ in range(2))
    monkeypatch.setattr(stalled, "_keep", asyncio.Event.wait)
    async with stalled.held(), waiting.held():
        with pytest.raises(UnavailableError, match="another took its turn"):
            await stalled.confirm()
        await waiting.confirm()
    await client.close()


async def test_a_stalled_holder_is_told_after_the_other_has_finished(remote_settings, monkeypatch):
    monkeypatch.setattr(lease, "ABANDONED_SECONDS", 0.2)
    client = client_for(remote_settings.qdrant_url, remote_settings.qdrant_api_key)
    stalled, waiting = (lease.Lease(client, remote_settings.qdrant_collection) for _ in range(2))
    monkeypatch.setattr(stalled, "_keep", asyncio.Event.wait)
    async with stalled.held():
        async with waiting.held():
            pass
        with pytest.raises(UnavailableError, match="another took its turn"):
            await stalled.confirm()
    await client.close()


async def test_the_old_book_stays_if_the_alias_cannot_be_moved(stand_in_settings, stand_in):
    async with retriever_with(stand_in_settings) as retriever:
        await retriever.sync(BOOK)
        stand_in.failing.append("create_alias")
        with pytest.raises(grpc.aio.AioRpcError, match="the Qdrant server failed"):
            await retriever.sync(BOOK + long_book(1))
    async with retriever_with(stand_in_settings) as restarted:
        assert await restarted.size() == len(BOOK)


async def test_searches_go_on_when_a_poll_fails(stand_in_settings, stand_in, monkeypatch):
    monkeypatch.setattr(alias, "STALE_SECONDS", 600)
    async with retriever_with(stand_in_settings) as retriever:
        await retriever.sync(BOOK)
        stand_in.failing += ["/aliases"] * 10_000
        await until(lambda: len(stand_in.failing) < 9_999)
        assert (await retriever.search("sonar"))[0] == SONAR[0]


async def test_a_cluster_without_its_leader_ingests_and_searches(stand_in_settings, stand_in):
    stand_in.leader_down = True
    async with retriever_with(stand_in_settings.model_copy(update={"solutions": "hide"})) as one:
        await one.sync(with_role(ROLE_EXPLANATION, BOOK))
        assert (await one.search("sonar"))[0].id == SONAR[0].id


async def test_old_editions_do_not_pile_up_and_strangers_stay(stand_in_settings, stand_in):
    stranger = f"{stand_in_settings.qdrant_collection}-edition-notes"
    stand_in.client.create_collection(stranger, {})
    async with retriever_with(stand_in_settings) as retriever:
        for size in range(1, 5):
            await retriever.sync(long_book(size))
    assert stranger in collections(stand_in)
    assert len(collections(stand_in)) == len(["other", "turn", "settings", "previous", "current"])


async def test_each_new_edition_keeps_the_replication_factor(stand_in_settings, stand_in):
    def factors():
        return {stand_in.replication_factors[name] for name in collections(stand_in)}

    three = stand_in_settings.model_copy(update={"qdrant_replication_factor": 3})
    async with retriever_with(three) as retriever:
        await retriever.sync(long_book(1))
    assert factors() == {3}
    async with retriever_with(stand_in_settings) as retriever:
        await retriever.sync(long_book(2))
    assert (len(collections(stand_in)), factors()) == (4, {3})


async def test_a_server_that_is_down_shows_in_health_until_it_is_back(
    stand_in_settings, stand_in, monkeypatch
):
    monkeypatch.setattr(alias, "STALE_SECONDS", 0)
    stand_in.down = True
    async with retriever_with(stand_in_settings) as retriever:
        with pytest.raises(grpc.aio.AioRpcError, match="check it and QDRANT_URL"):
            await retriever.sync(BOOK)
        stand_in.down = False
        await retriever.sync(BOOK)
        await until(retriever.is_serving)
        stand_in.down = True

        async def not_serving():
            return not await retriever.is_serving()

        await until(not_serving)
        with pytest.raises(grpc.aio.AioRpcError, match=r"(?s)UNAVAILABLE.*Qdrant server"):
            await retriever.search("sonar")
        stand_in.down = False
        await until(retriever.is_serving)
        assert (await retriever.search("sonar"))[0] == SONAR[0]


async def test_a_wrong_key_names_the_setting(settings_for, stand_in):
    await refused(settings_for(stand_in.url, "wrong"), "check QDRANT_API_KEY")


async def test_a_collection_of_someone_elses_is_left_alone(stand_in_settings, stand_in):
    name = stand_in_settings.qdrant_collection
    stand_in.client.create_collection(name, {})
    await refused(stand_in_settings, "BOOKSIDE_QDRANT_COLLECTION")
    stand_in.client.delete_collection(name)
    stand_in.client.create_collection("theirs", {})
    link = models.CreateAlias(collection_name="theirs", alias_name=name)
    stand_in.client.update_collection_aliases([models.CreateAliasOperation(create_alias=link)])
    await refused(stand_in_settings, "theirs was not made by Bookside")
    assert collections(stand_in) == ["theirs"]


async def test_a_newer_format_is_refused_untouched(stand_in_settings, stand_in):
    async with retriever_with(stand_in_settings) as retriever:
        await retriever.sync(PID)
    newer = {"catalog": json.dumps({"format": 99})}
    stand_in.client.set_payload(stand_in_settings.qdrant_collection, newer, [0])
    before = collections(stand_in)
    await refused(stand_in_settings, r"format 99.*upgrade Bookside")
    assert collections(stand_in) == before
