"""Which answer takes a question, by the real embedding model."""

from types import SimpleNamespace

import grpc
import pytest

from bookside.errors import InvalidInputError
from bookside.request_types import type_named
from bookside.rpc.client import connect
from bookside.settings import Settings
from bookside.v1.embedder_pb2 import EmbedRequest
from bookside.v1.embedder_pb2_grpc import EmbedderServiceStub
from bookside.v1.matcher_pb2 import MatchRequest
from bookside.wordings import half_floats
from bookside_retriever.matching.servicer import BATCH, Matcher

ANSWERS = [
    {"id": "lidar", "question": "What is lidar?"},
    {
        "id": "due",
        "question": "When is the essay due?",
        "excluded_wordings": ["When is the essay marked?"],
    },
    {"id": "lab", "question": "Where is the lab?", "other_wordings": ["Can I borrow a robot?"]},
]
NONE = ("", False)


@pytest.fixture
async def matching(embedder_addr):
    """A matcher whose calls to the embedder are noted, and whose replies can be changed."""
    async with connect(
        "embedder", Settings(_env_file=None, embedder_addr=embedder_addr)
    ) as channel:
        real = EmbedderServiceStub(channel)
        rig = SimpleNamespace(embedded=[], change=lambda reply: None, real=real)

        async def embed(request, **options):
            rig.embedded += request.texts
            rig.change(reply := await real.Embed(request, **options))
            return reply

        matcher = Matcher(SimpleNamespace(Embed=embed))
        rig.call = lambda **fields: matcher.Match(MatchRequest(**fields), None)

        async def match(question, recent=(), **known):
            asked = [{"question": question, **known}]
            reply = await rig.call(answers=ANSWERS, asked=asked, recent_answer_ids=recent)
            return reply.answer_ids[0], reply.is_own_wording[0]

        rig.match = match
        yield rig


@pytest.mark.parametrize(
    ("question", "known", "expected"),
    [
        ("what  is, LIDAR", {}, ("lidar", True)),
        ("can i borrow a robot", {"request_type": type_named("small_talk")}, ("lab", True)),
        ("can u explain lidar to me", {}, ("lidar", False)),
        ("where's our lab", {"request_type": type_named("locate")}, ("lab", False)),
        ("What is it?", {"standalone_question": "What is lidar?"}, ("lidar", False)),
        ("What is lidar?", {"has_context": True}, ("lidar", False)),
        ("What is lidar?", {"pressed_offer": True}, NONE),
        *(
            ("lidar", {"request_type": type_named(t)}, NONE)
            for t in ("summary", "small_talk", "quiz")
        ),
        ("what is a lidar", {"recent": ["lidar"]}, ("lidar", False)),
        ("what is a lidar", {"recent": ["lidar"], "is_follow_up": True}, NONE),
        ("whats the deadline for the essay", {}, ("due", False)),
        ("when is the essay marked", {}, NONE),
        ("When will the essay be marked?", {}, NONE),
        ("How do I bake bread?", {}, NONE),
        ("???", {}, NONE),
    ],
)
async def test_only_an_own_wording_is_more_than_similar(matching, question, known, expected):
    assert await matching.match(question, **known) == expected


async def test_answers_are_sent_once_for_each_version(matching):
    asked = {"questions": ["What is lidar?"], "version": "1"}
    assert (await matching.call(**asked)).needs_answers
    await matching.call(answers=ANSWERS, **asked)
    assert (await matching.call(**asked)).answer_ids == ["lidar"]
    assert (await matching.call(**asked | {"version": "2"})).needs_answers
    with pytest.raises(InvalidInputError):
        await matching.match(" ")


async def test_nothing_is_embedded_twice_by_one_model(matching):
    def another_model(reply):
        reply.model = "another"

    question = "explain lidar"
    made = await matching.real.Embed(EmbedRequest(texts=[question]))
    known = {"vector": half_floats(made.vectors[0].values), "embedding_model": made.model}
    for change, times in [(matching.change, 1), (matching.change, 1), (another_model, 2)]:
        matching.change = change
        assert await matching.match(question, **known) == ("lidar", False)
        assert matching.embedded.count("Where is the lab?") == times
        assert matching.embedded.count(question) == times - 1


async def test_a_reader_waits_for_one_batch_however_many_wordings_are_new(matching):
    many = [{"id": str(n), "question": f"What is in chapter {n}?"} for n in range(900)]
    asked = {"questions": ["what is a lidar"], "quick": True}
    assert (await matching.call(answers=many + ANSWERS, **asked)).answer_ids == ["lidar"]
    assert len(matching.embedded) <= BATCH + 2


async def test_own_wordings_match_while_the_embedder_is_down(matching):
    def down(_):
        raise grpc.aio.AioRpcError(grpc.StatusCode.UNAVAILABLE, None, None)

    matching.change = down
    reply = await matching.call(answers=ANSWERS, questions=["what is lidar", "explain lidar"])
    assert (reply.answer_ids, reply.embedder_down) == (["lidar", ""], True)
