"""Two replicas of all five services, on real Postgres and Valkey."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import httpx
import pytest

from benchmarks.harness.cluster import SERVICES, Cluster, http, total
from benchmarks.harness.stack import free_port
from benchmarks.harness.waiting import wait_for
from tests.cluster.programs import valkey
from tests.cluster.readers import READERS, Readers
from tests.postgres import Postgres

pytestmark = pytest.mark.system


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, sample_index, postgres):
    folder, port = tmp_path_factory.mktemp("cluster"), free_port()
    env = {
        "DATABASE_URL": postgres.url(),
        "BOOKSIDE_VALKEY_URL": f"valkey://127.0.0.1:{port}",
        "BOOKSIDE_RATE_LIMIT": "10000/hour",
        "BOOKSIDE_DRAIN_SECONDS": 2,
    }
    with valkey(folder, port), Cluster(folder, sample_index, replicas=2, env=env) as cluster:
        for url in gateways(cluster):
            wait_for(lambda url=url: http.get(f"{url}/readyz").json().get("status") == "ok")
        yield cluster


def gateways(cluster):
    return [cluster["gateway", n].url for n in range(2)]


def replicas(number):
    return [(service, number) for service in SERVICES]


def wait_until_working(cluster, readers, chosen):
    """Until each has handled turns, and every caller has had time to reconnect to it."""
    before = {replica: cluster.work_done(replica) for replica in chosen}
    for replica in chosen:
        wait_for(
            lambda r=replica: cluster.work_done(r) >= before[r] + READERS, f"{replica} to work"
        )
    readers.wait_for_turns(3 * READERS)


def assert_each_is_stored_once(postgres, query_ids):
    def stored():
        return {row[0] for row in postgres.sql("SELECT query_id FROM query_logs")}

    wait_for(lambda: set(query_ids) <= stored(), "every answered turn to be stored", 60)
    [[turns, messages]] = postgres.sql(
        "SELECT (SELECT count(*) FROM query_logs WHERE answer <> ''),"
        " (SELECT count(*) FROM chat_messages WHERE role = 'assistant')"
    )
    assert turns == messages


def test_a_conversation_continues_on_the_other_gateway(cluster):
    session = {"session_id": str(uuid4())}
    for url, question in zip(
        gateways(cluster), ["What is lidar?", "How far can it see?"], strict=True
    ):
        reply = http.post(f"{url}/api/chat", json={"question": question, **session}).json()
    assert "lidar" in reply["citations"][0]["url"]


def test_killing_one_replica_of_each_in_turn_loses_no_turn(cluster, postgres):
    with Readers(gateways(cluster)) as readers:
        wait_until_working(cluster, readers, cluster.ports)
        for service in SERVICES:
            assert readers.failures == []
            # Frozen first, so that calls are certain to be open on it when it dies.
            cluster[service, 0].popen.send_signal(signal.SIGSTOP)
            time.sleep(0.4)
            cluster[service, 0].kill()
            readers.wait_for_turns(3 * READERS)
    cluster.start(*replicas(0))

    assert 0 < len(readers.failures) <= 2 * READERS
    for failure in readers.failures:
        assert failure.gateway == cluster["gateway", 0].url
        assert isinstance(failure.cause, httpx.TransportError)
    assert_each_is_stored_once(postgres, readers.answered)
    assert [total(cluster["gateway", n], "bookside_valkey_down") for n in range(2)] == [0, 0]


def test_a_rolling_restart_fails_nothing(cluster, postgres):
    with Readers(gateways(cluster)) as readers, ThreadPoolExecutor(len(SERVICES)) as threads:
        wait_until_working(cluster, readers, cluster.ports)
        # All five roll at once, as they do after `kubectl apply`.
        wave = replicas(1)
        assert list(threads.map(lambda replica: cluster[replica].stop(), wave)) == [0] * 5
        cluster.start(*wave)
        wait_until_working(cluster, readers, wave)

    assert readers.failures == []
    assert_each_is_stored_once(postgres, readers.answered)


@pytest.mark.slow
def test_a_replica_that_freezes_is_given_up(cluster):
    frozen = cluster["retriever", 0].popen
    with Readers(gateways(cluster)) as readers:
        wait_until_working(cluster, readers, [("retriever", 0)])
        frozen.send_signal(signal.SIGSTOP)
        try:
            readers.wait_for_turns(100)
        finally:
            frozen.send_signal(signal.SIGCONT)
        wait_until_working(cluster, readers, [("retriever", 0)])
    assert readers.failures == []
