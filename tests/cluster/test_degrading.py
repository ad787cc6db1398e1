"""One process of each service. When one is lost the rest do what they can, and then recover."""

import signal
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest

from benchmarks.harness import stack
from benchmarks.harness.cluster import QUESTION, Cluster, http, total
from benchmarks.harness.waiting import wait_for


@pytest.fixture(scope="module")
def running(tmp_path_factory, sample_index):
    with Cluster(tmp_path_factory.mktemp("cluster"), sample_index, replicas=1) as cluster:
        yield cluster


@pytest.fixture
def cluster(running):
    """Afterwards what was killed is started again, and the rest must recover by themselves."""
    wait_for(lambda: is_whole(running), "the first answer")
    yield running
    running.start(*[name for name in running.ports if running[name].popen.poll() is not None])
    wait_for(lambda: is_whole(running), "recovery", 60)


def ask(cluster, **fields):
    url = cluster["gateway", 0].url
    return http.post(f"{url}/api/query", json={"question": QUESTION, **fields})


def get(cluster, route):
    return http.get(cluster["gateway", 0].url + route)


def is_whole(cluster):
    if get(cluster, "/readyz").json().get("status") != "ok":
        return False
    sources = ask(cluster).json().get("sources")
    return bool(sources) and sources[0]["similarity_score"] > 0


def test_without_the_embedder_keywords_alone_find_the_answer(cluster):
    cluster["embedder", 0].kill()
    reply = ask(cluster).json()
    assert reply["answered"]
    assert "lidar" in reply["sources"][0]["url"]
    assert reply["sources"][0]["similarity_score"] == 0
    assert get(cluster, "/readyz").status_code == 200


@pytest.mark.slow
def test_with_the_embedder_hung_sixty_readers_all_get_keyword_answers(cluster):
    cluster["embedder", 0].popen.send_signal(signal.SIGSTOP)
    try:
        with ThreadPoolExecutor(60) as readers:
            replies = list(readers.map(lambda _: ask(cluster), range(60)))
    finally:
        cluster["embedder", 0].popen.send_signal(signal.SIGCONT)
    assert [reply.status_code for reply in replies] == [200] * 60
    assert all("lidar" in reply.json()["sources"][0]["url"] for reply in replies)


def test_without_the_answerer_the_best_sections_are_suggested(cluster):
    cluster["answerer", 0].kill()
    reply = ask(cluster).json()
    assert (reply["answered"], reply["sources"]) == (False, [])
    assert "lidar" in reply["suggestions"][0]["url"]
    assert get(cluster, "/readyz").json() == {"status": "degraded", "down": ["answerer"]}


def test_without_the_retriever_a_503_says_so(cluster):
    cluster["retriever", 0].kill()
    reply = ask(cluster)
    assert reply.status_code == 503
    assert "retriever" in reply.json()["detail"]
    assert [get(cluster, route).status_code for route in ("/healthz", "/readyz")] == [200, 503]


def test_the_outbox_of_a_gateway_that_is_gone_can_be_replayed(cluster):
    session_id = str(uuid4())
    cluster["logger", 0].kill()
    assert ask(cluster, session_id=session_id).json()["answered"]
    assert get(cluster, "/readyz").json() == {"status": "degraded", "down": ["logger"]}
    assert total(cluster["gateway", 0], "bookside_outbox_depth") >= 1
    cluster["gateway", 0].kill()
    left_behind = cluster.data_dir(("gateway", 0)).rename(cluster.folder / "left-behind")

    cluster.start(("logger", 0), ("gateway", 0))
    assert get(cluster, f"/api/sessions/{session_id}").status_code == 404
    replay = stack.bookside("replay", "--data-dir", left_behind, env=cluster.env)
    assert replay.returncode == 0, replay.stderr
    assert len(get(cluster, f"/api/sessions/{session_id}").json()["messages"]) == 2
