"""What a quoted answer looks like, whatever the passage."""

import re

import grpc
import pytest
from bookside_answerer.quoted.quiz_items import exercises
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bookside.languages import language, letters
from bookside.v1.answerer_pb2 import AnswerRequest
from bookside.v1.common_pb2 import (
    REQUEST_TYPE_EXAMPLE,
    ROLE_EXERCISE,
    Outcome,
    OutlineEntry,
    Passage,
    PastTurn,
    Source,
)
from bookside.v1.retriever_pb2 import GetPageResponse
from bookside.v1.search_pb2 import (
    VARIANT_CONTENTS,
    Intent,
    Request,
    SearchRequest,
    SearchResponse,
    Term,
)
from bookside_answerer.quoted.answer import quoted_answer
from bookside_answerer.quoted.excerpts import excerpts

ENGLISH = language("en")
FILLER = " ".join(f"Shelf {n} holds some spare cables and a few screws." for n in range(14))
TABLE = "| Motor | Torque |\n| --- | --- |\n" + "\n".join(
    f"| {name} | {n} Nm, measured on the bench at room temperature |"
    for n, name in enumerate([*"ABCDEFGHIJKLMN", "Stepper"])
)
MAKEFILE = "```make\nflash:\n\tavrdude -U main.hex\n```"


class NoMore:
    async def GetPage(self, request):
        return GetPageResponse()


async def quote(question, *contents, retriever=None):
    sources = [
        Source(
            passage=Passage(
                id=str(n),
                url=f"/{n}",
                file_path=f"{n}.md",
                title="Parts",
                section_title="Parts",
                content=text,
                search_text=text,
            )
        )
        for n, text in enumerate(contents)
    ]
    found = SearchResponse(
        sources=sources,
        standalone_query=question,
        terms=[Term(stem=stem, rarity=0.5, weight=1) for stem in ENGLISH.stems(question)],
        intent=Intent.INTENT_NEW_TOPIC,
    )
    request = AnswerRequest(question=SearchRequest(query=question), found=found)
    return await quoted_answer(request, retriever=retriever or NoMore(), min_confidence=0)


@pytest.mark.parametrize(
    ("question", "content", "wanted"),
    [
        ("stepper torque", TABLE, "| Motor | Torque |\n| --- | --- |\n"),
        (
            "stepper torque",
            TABLE,
            "| Stepper | 14 Nm, measured on the bench at room temperature |\n\n[1]",
        ),
        ("flash", f"Flash it so:\n\n{MAKEFILE}", f"Flash it so:\n\n{MAKEFILE}\n\n[1]"),
        (
            "calibrate",
            f"{FILLER}\n\nTo calibrate:\n\n1. Lift.\n2. Wait.",
            ":\n\n1. Lift.\n2. Wait. [1]",
        ),
        (
            "kilograms",
            f"{FILLER} The arm is steel. It weighs two kilograms.",
            "steel. It weighs two",
        ),
        ("gain", "The gain [2] is `k[2]` or `[3]`.", "The gain \\[2] is `k[2]` or `[3]`. [1]"),
        ("gain", "Use a low gain, e.g. Kp 2. Then wait.", "Use a low gain, e.g. Kp 2."),
    ],
)
async def test_an_excerpt_comes_with_what_it_needs(question, content, wanted):
    answer = await quote(question, content)
    assert wanted in answer.text
    assert len(answer.text) <= 800


@pytest.mark.parametrize("ending", ["The gyro needs these:", "**1. Gyro (MEMS)**", "Gyro setup"])
async def test_a_label_is_never_quoted_alone(ending):
    answer = await quote("gyro", f"Sensors drift over time.\n\n{ending}")
    assert answer.text == "Sensors drift over time. [1]"


async def test_each_part_is_marked_with_its_source_and_its_sentence():
    lidar, sonar = (
        "A lidar sees as far as twelve **metres** away.",
        "A sonar reaches only four metres in the open air.",
    )
    answer = await quote("lidar sonar metres", lidar, "Nothing of the kind is written here.", sonar)
    assert answer.text == f"{lidar} [1]\n\n**From “Parts”**\n\n{sonar} [2]"
    assert [(source.passage.id, source.supporting_text) for source in answer.sources] == [
        ("0", "A lidar sees as far as twelve metres away."),
        ("2", sonar),
    ]


async def test_with_nothing_found_the_question_is_declined():
    assert (await quote("gyro")).outcome == Outcome.OUTCOME_DECLINED


def test_exercises_stay_apart_when_the_solution_between_them_is_hidden():
    texts = {0: "Find the ratio of these gears.", 1: "They have ten and forty teeth each."}
    texts[3] = "Find the torque of this motor."
    shown = [Passage(content=text, position=n, role=ROLE_EXERCISE) for n, text in texts.items()]
    assert [item.prompt for item in exercises(shown, ENGLISH)] == [texts[0], texts[3]]


async def test_reading_on_needs_no_terms_and_gives_no_other_page(tutor):
    glass = await tutor.ask("Why does lidar miss glass?", quote_only=True)
    cited = glass.sources[0].passage
    turn = PastTurn(
        question="Why does lidar miss glass?", answer=glass.text, passage_ids=[cited.id]
    )
    answer = await tutor.ask("go on", history=[turn], quote_only=True)
    assert [(s.passage.file_path, s.passage.position) for s in tutor.found.sources] == [
        (cited.file_path, cited.position + n) for n in range(len(tutor.found.sources))
    ]
    # As under a heading of stop words alone, such as "What is it?".
    tutor.found.ClearField("terms")
    asked = AnswerRequest(question=SearchRequest(query="go on", history=[turn]), found=tutor.found)
    again = await quoted_answer(asked, retriever=NoMore(), min_confidence=0.5)
    assert (again.outcome, again.text) == (Outcome.OUTCOME_ANSWERED, answer.text)


async def test_a_part_of_a_search_is_refused(tutor):
    await tutor.ask("How far can a lidar see?", quote_only=True)
    request = AnswerRequest(found=SearchResponse(sources=tutor.found.sources), quote_only=True)
    with pytest.raises(grpc.aio.AioRpcError, match="send the reply of Search whole") as refusal:
        await tutor.answerer.Answer(request).read()
    assert refusal.value.code() == grpc.StatusCode.INVALID_ARGUMENT


async def test_contents_too_long_to_store_are_declined():
    request = Request(variant=VARIANT_CONTENTS, places=[OutlineEntry(title=FILLER)] * 25)
    asked = AnswerRequest(found=SearchResponse(request=request))
    answer = await quoted_answer(asked, retriever=NoMore(), min_confidence=0)
    assert answer.outcome == Outcome.OUTCOME_DECLINED


@pytest.mark.parametrize("content", ["    gyro = 1", "```gyro"])
async def test_an_example_may_be_code_without_its_fences(content):
    found = SearchResponse(
        sources=[Source(passage=Passage(content=content))],
        request=Request(type=REQUEST_TYPE_EXAMPLE, exact=True),
    )
    answer = await quoted_answer(AnswerRequest(found=found), retriever=NoMore(), min_confidence=0)
    assert content in answer.text


class Failing:
    def __init__(self, code):
        self._error = grpc.aio.AioRpcError(code, grpc.aio.Metadata(), grpc.aio.Metadata())

    async def GetPage(self, request):
        raise self._error


async def test_steps_stop_short_if_the_retriever_is_down_but_not_if_it_is_busy():
    steps = "To calibrate:\n\n1. Lift.\n2. Wait."
    answer = await quote("calibrate", steps, retriever=Failing(grpc.StatusCode.UNAVAILABLE))
    assert answer.text == f"{steps} [1]"
    with pytest.raises(grpc.aio.AioRpcError, match="RESOURCE_EXHAUSTED"):
        await quote("calibrate", steps, retriever=Failing(grpc.StatusCode.RESOURCE_EXHAUSTED))


WORDS = st.lists(
    st.sampled_from(["gyro", "naïve", "`a. B`", "**bold. Text**", "[1]", "x"]),
    min_size=1,
    max_size=12,
).map(" ".join)
BLOCKS = st.one_of(
    st.lists(WORDS.map("The {}.".format), min_size=1, max_size=5).map(" ".join),
    st.lists(WORDS.map("- {}".format), min_size=1, max_size=8)
    .map("\n".join)
    .map("Parts:\n\n{}".format),
    WORDS.map("```sh\n# {}\n\n\trun\n```".format),
    st.just(TABLE),
)


@given(st.lists(BLOCKS, min_size=1, max_size=5).map("\n\n".join))
async def test_an_answer_is_the_books_words_in_order_with_whole_code(content):
    text = (await quote("gyro", content)).text
    assert text.endswith("[1]")
    at = 0
    for line in re.split(r"\n| … ", text.removeprefix("**Parts**").removesuffix("[1]")):
        at = letters(content).index(letters(line), at)
    parsed = MarkdownIt().parse(text)
    assert all(f"```sh\n{token.content}```" in content for token in parsed if token.type == "fence")
    assert not text.removesuffix("[1]").rstrip().endswith(":")


@given(st.text("ab \n.:-|`*>#1[]é", max_size=80))
def test_any_text_can_be_cut_into_excerpts(content):
    assert all(
        excerpt.markdown in content
        for excerpt in excerpts(content, ENGLISH)
        if excerpt.kind != "whole"
    )
