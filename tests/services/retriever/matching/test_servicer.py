"""Which answer takes a question, by the real embedding model and the sample book."""

from types import SimpleNamespace

import grpc
import pytest

from bookside.errors import InvalidInputError, UnavailableError
from bookside.rpc.client import connect
from bookside.settings import Settings
from bookside.v1.embedder_pb2_grpc import EmbedderServiceStub
from bookside.v1.matcher_pb2 import MatchRequest
from bookside_retriever.matching import servicer
from bookside_retriever.matching.servicer import Matcher
from bookside_retriever.settings import RetrieverSettings
from bookside_retriever.store.opening import open_store
from bookside_retriever.understanding.training import Classifiers

ANSWERS = [
    {"id": "lidar", "question": "What is lidar?", "answer": "It measures distance with light."},
    {"id": "due", "question": "When is assignment 2 due?", "answer": "Friday."},
    {"id": "mac", "question": "How do I install ROS 2 on a Mac?", "answer": "Use Docker."},
    {"id": "lab", "question": "Where is the lab?", "other_wordings": ["Can I borrow a robot?"]},
]
TAKEN_BY = {
    "can u explain lidar to me": "lidar",
    "I have an exam on Monday. What is a lidar? Thanks!": "lidar",
    "What is sonar?": "",
    "quiz me on lidar": "",
    "Why does lidar fail on glass?": "",
    "whats the deadline for assignment 2": "due",
    "When is assignment 3 due?": "",
    "installing ros2 on macos": "mac",
    "How do I create a ROS 2 publisher?": "",
    "is it possible to borrow one of the robots": "lab",
    "When is the lab?": "",
    "How do I install ROS 2 on Windows?": "",
    "What is the lab?": "",
    "hello": "",
    "???": "",
}


@pytest.fixture
def small_cache(monkeypatch):
    monkeypatch.setattr(servicer, "MAX_CACHED", 5)  # less than one request needs


@pytest.fixture
async def matching(indexed_data_dir, embedder_addr):
    """A matcher whose calls to the embedder are noted, and whose replies can be changed."""
    async with (
        open_store(RetrieverSettings(_env_file=None, data_dir=indexed_data_dir)) as store,
        connect("embedder", Settings(_env_file=None, embedder_addr=embedder_addr)) as channel,
    ):
        real = EmbedderServiceStub(channel)
        rig = SimpleNamespace(embedded=[], change=lambda reply: None)

        async def embed(request, **options):
            rig.embedded += request.texts
            rig.change(reply := await real.Embed(request, **options))
            return reply

        matcher = Matcher(store, SimpleNamespace(Embed=embed), Classifiers(real))

        async def match(*questions):
            request = MatchRequest(answers=ANSWERS, questions=questions)
            return list((await matcher.Match(request, None)).answer_ids)

        rig.match = match
        yield rig


async def test_rewordings_are_taken_and_neighbours_are_not(small_cache, matching):
    assert dict(zip(TAKEN_BY, await matching.match(*TAKEN_BY), strict=True)) == TAKEN_BY
    with pytest.raises(InvalidInputError):
        await matching.match(" ")


async def test_the_authors_questions_are_embedded_once_for_each_model(matching):
    def another_model(reply):
        reply.model = "another"

    def down(_):
        raise grpc.aio.AioRpcError(grpc.StatusCode.UNAVAILABLE, None, None)

    for change, times in [(matching.change, 1), (matching.change, 1), (another_model, 2)]:
        matching.change = change
        assert await matching.match("How do I bake bread?") == [""]
        assert matching.embedded.count("Where is the lab?") == times
    matching.change = down
    with pytest.raises(UnavailableError):
        await matching.match("How do I bake bread?")
