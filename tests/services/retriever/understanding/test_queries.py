"""From a message to what is searched for, with the real embedder and a book of a few words."""

import pytest

from bookside.languages import language
from bookside.rpc.client import connect
from bookside.v1.embedder_pb2_grpc import EmbedderServiceStub
from bookside_retriever.models import EmbedderCalls
from bookside_retriever.settings import RetrieverSettings
from bookside_retriever.store.catalog import Catalog
from bookside_retriever.understanding.message import read_message
from bookside_retriever.understanding.queries import queries
from bookside_retriever.understanding.topic import Topic

WORDS = "osmosis diffusion membrane Cromwell enzyme catalyst sugar potato dictionary"
BOOK = Catalog("", 0, 0, 100, dict.fromkeys(language("en").stems(WORDS), 8), [], "", "", "", 0)


@pytest.fixture
async def read(embedder_addr):
    settings = RetrieverSettings(_env_file=None, embedder_addr=embedder_addr)
    async with connect("embedder", settings) as channel:
        yield lambda text: read_message(text, EmbedderCalls(EmbedderServiceStub(channel)), BOOK)


@pytest.fixture
def searched(read):
    """The texts of the query and its rewrites, after an `earlier` message if one is given."""

    async def searched(text, earlier=""):
        last = await read(earlier) if earlier else None
        topic = Topic(last.subject, last) if last else Topic()
        return [query.text for query in queries(await read(text), topic, BOOK)]

    return searched


@pytest.mark.parametrize(
    ("message", "first"),
    [
        ("explain osmosis pls", "What is osmosis?"),
        ("osmosis??", "What is osmosis?"),
        ("show me an example of diffusion", "diffusion example"),
        ("Why does an enzyme stop working when hot?", "Why does an enzyme stop working when hot?"),
        ("hi! how thick is a membrane? thanks", "how thick is a membrane?"),
    ],
)
async def test_the_first_query_is_a_plain_question(searched, message, first):
    assert (await searched(message))[0] == first


async def test_a_chatty_request_is_also_searched_by_its_subject_alone(searched):
    found = await searched(
        "my baker uncle mentioned osmosis at dinner yesterday and i have no clue what that is"
    )
    assert "no clue" in found[0] and found[1:] == ["What is osmosis?"]


async def test_what_the_reader_said_first_is_searched_with_the_question(searched):
    found = await searched("I left a potato in sugar water overnight. Why does a membrane leak?")
    assert "potato" in found[0] and found[1] == "Why does a membrane leak?"


@pytest.mark.parametrize(
    ("earlier", "message", "first"),
    [
        ("Who was Cromwell?", "when did he die", "when did Cromwell die"),
        ("What is a dictionary?", "How do I loop over one?", "How do I loop over dictionary?"),
        ("What is osmosis?", "give me an example", "osmosis example"),
        ("What is osmosis?", "What is an enzyme?", "What is enzyme?"),
        ("What is osmosis?", "why do we get old", "why do we get old"),
    ],
)
async def test_only_a_message_that_points_back_takes_the_topic(searched, earlier, message, first):
    assert (await searched(message, earlier))[0] == first


@pytest.mark.parametrize(
    ("message", "is_quiz"),
    [
        ("cant make my lab this week, can i go to a different one", False),
        ("can u show me a worked problem on diffusion", False),
        ("Work through 7 + 3 * 2 ** 3 for me step by step", False),
        ("Test my function please, it returns None", False),
        ("quiz me on osmosis", True),
        ("test me", True),
    ],
)
async def test_only_a_request_for_practice_is_taken_for_one(read, message, is_quiz):
    assert ((await read(message)).request_type == "quiz") == is_quiz


@pytest.mark.parametrize("message", ["osmosis vs diffusion", "how do i calculate diffusion"])
async def test_a_way_of_asking_is_not_offered_as_a_missing_word(read, message):
    terms = queries(await read(message), Topic(), BOOK)[0].terms
    assert {term.word for term in terms if term.weight >= 0.5} <= {"osmosis", "diffusion", ""}
