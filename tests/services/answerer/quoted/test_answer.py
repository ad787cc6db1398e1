"""What a quoted reply looks like, whatever the passages."""

import re
from itertools import pairwise

import grpc
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bookside.languages import language, letters
from bookside.v1.answerer_pb2 import AnswerRequest
from bookside.v1.common_pb2 import (
    OUTCOME_ANSWERED,
    OUTCOME_DECLINED,
    REQUEST_TYPE_EXAMPLE,
    Passage,
    PastTurn,
    Source,
)
from bookside.v1.search_pb2 import INTENT_NEW_TOPIC, Request, SearchRequest, SearchResponse, Term
from bookside_answerer.quoted.answer import quoted_answer
from bookside_answerer.quoted.excerpts import excerpts
from bookside_answerer.quoted.relevance import stretches

ENGLISH = language("en")
FILLER = " ".join(f"Shelf {n} holds some spare cables and a few screws." for n in range(14))
TABLE = "| Motor | Torque |\n| --- | --- |\n" + "\n".join(
    f"| {name} | {n} Nm, measured on the bench at room temperature |"
    for n, name in enumerate([*"ABCDEFGHIJKLMN", "Stepper"])
)
MAKEFILE = "```make\nflash:\n\tavrdude -U main.hex\n```"


def quote(question, *contents, min_confidence=0):
    """Each content is a passage on a page of its own, the best first."""
    sources = [
        Source(
            passage=Passage(
                id=str(n),
                url=f"/{n}",
                file_path=f"{n}.md",
                title="Parts",
                section_title=f"Drawer number {n}",
                content=text,
                search_text=text,
            )
        )
        for n, text in enumerate(contents)
    ]
    terms = [
        Term(stem=stem, word=word, rarity=0.5, weight=1)
        for word in question.split()
        for stem in ENGLISH.stems(word)
    ]
    found = SearchResponse(
        sources=sources, standalone_query=question, terms=terms, intent=INTENT_NEW_TOPIC
    )
    request = AnswerRequest(question=SearchRequest(query=question), found=found)
    return quoted_answer(request, min_confidence=min_confidence)


def quotations(answer):
    return [part.quotation for part in answer.parts if part.HasField("quotation")]


@pytest.mark.parametrize(
    ("question", "content", "wanted"),
    [
        ("stepper torque", TABLE, "| Motor | Torque |\n| --- | --- |\n"),
        ("stepper torque", TABLE, "| **Stepper** | **14 Nm, measured on the bench"),
        ("flash", f"Flash it so:\n\n{MAKEFILE}", f"Flash it so:\n\n{MAKEFILE}"),
        (
            "calibrate",
            f"{FILLER}\n\nTo calibrate:\n\n1. Lift.\n2. Wait.",
            ":\n\n1. Lift.\n2. Wait.",
        ),
        ("kilograms", f"{FILLER} The arm is steel. It weighs two kilograms.", "steel. **It weighs"),
        ("gain", "Use a low gain, e.g. Kp 2. Then wait.", "**Use a low gain, e.g. Kp 2.** Then"),
        ("gain", "Wait. The **gain** is `a**b`.", "**The gain is `a**b`.**"),
        (
            "torque",
            f"{FILLER}\n\nIt is given by\n\n$$ T = F r, $$\n\nwhere $T$ is the torque.",
            "It is given by\n\n$$ T = F r, $$\n\nwhere $T$ is the torque.",
        ),
    ],
)
def test_the_key_excerpt_comes_with_what_it_needs(question, content, wanted):
    assert wanted in quotations(quote(question, content))[0].text


def test_brackets_in_the_book_are_not_taken_for_marks():
    assert r"> The gain \[2] is `k[2]`." in quote("gain", "The gain [2] is `k[2]`.").text


def test_each_quotation_stands_under_its_section_with_its_mark_and_its_sentence():
    lidar, sonar = "A lidar sees twelve **metres**.", "A sonar reaches only four metres in air."
    answer = quote("lidar sonar metres", lidar, sonar)
    assert set(answer.text.split("\n\n")) == {
        f"**Drawer number {source.passage.id}** [{mark}]\n> {source.passage.content}"
        for mark, source in enumerate(answer.sources, 1)
    }
    said = {source.supporting_text for source in answer.sources}
    assert said == {"A lidar sees twelve metres.", sonar}


def test_a_quotation_opens_to_the_rest_of_its_passage():
    content = f"The gyro drifts. {FILLER} {FILLER.replace('Shelf', 'Box')} {FILLER.lower()}"
    first = quotations(quote("gyro", content))[0]
    assert len(first.text) < len(content) and letters(first.context) == letters(content)


def test_a_reply_that_is_sure_of_one_section_still_shows_the_next():
    sure = " ".join(f"The gyro drifts by {n} degrees when it is warm." for n in range(40))
    answer = quote("gyro drifts warm", sure, "Cold changes the bias.")
    assert quotations(answer)[-1].text == "Cold changes the bias."


def test_missing_names_at_most_three_words_that_no_quotation_has():
    assert quote("stepper price", TABLE).missing == ["price"]
    assert len(quote("stepper price colour weight age", TABLE).missing) == 3


def test_a_near_miss_shows_the_same_quotations_and_cites_none():
    answered, near = (quote("stepper price", TABLE, min_confidence=least) for least in (0, 1))
    assert (near.outcome, near.sources, near.missing) == (OUTCOME_DECLINED, [], ["price"])
    assert [q.text for q in quotations(near)] == [q.text for q in quotations(answered)]
    assert "Stepper" in near.suggestions[0].excerpt and "Stepper" not in near.text


@pytest.mark.parametrize("contents", [[], [FILLER]])
def test_with_nothing_near_there_is_no_quotation(contents):
    answer = quote("gyro", *contents, min_confidence=0.3)
    assert (answer.outcome, quotations(answer)) == (OUTCOME_DECLINED, [])


async def test_reading_on_needs_no_terms_and_gives_no_other_page(tutor):
    glass = await tutor.ask("Why does lidar miss glass?", quote_only=True)
    cited = glass.sources[0].passage
    turn = PastTurn(question="Why does lidar miss glass?", answer="", passage_ids=[cited.id])
    answer = await tutor.ask("go on", history=[turn], quote_only=True)
    assert answer.outcome == OUTCOME_ANSWERED and not tutor.found.terms
    assert [(s.passage.file_path, s.passage.position) for s in answer.sources] == [
        (cited.file_path, cited.position + 1)
    ]


async def test_a_part_of_a_search_is_refused(tutor):
    await tutor.ask("How far can a lidar see?", quote_only=True)
    request = AnswerRequest(found=SearchResponse(sources=tutor.found.sources), quote_only=True)
    with pytest.raises(grpc.aio.AioRpcError, match="send the reply of Search whole") as refusal:
        await tutor.answerer.Answer(request).read()
    assert refusal.value.code() == grpc.StatusCode.INVALID_ARGUMENT


@pytest.mark.parametrize("content", ["    gyro = 1", "```gyro"])
def test_an_example_may_be_code_without_its_fences(content):
    found = SearchResponse(
        sources=[Source(passage=Passage(content=content))],
        request=Request(type=REQUEST_TYPE_EXAMPLE, exact=True),
    )
    assert content in quoted_answer(AnswerRequest(found=found), min_confidence=0).text


WORDS = st.lists(
    st.sampled_from(["gyro", "naïve", "`a. B`", "**bold**", "[1]", "x"]), min_size=1, max_size=12
).map(" ".join)
BLOCKS = st.one_of(
    st.lists(WORDS.map("The {}.".format), min_size=1, max_size=9).map(" ".join),
    st.lists(WORDS.map("- {}".format), min_size=1, max_size=8)
    .map("\n".join)
    .map("Parts:\n\n{}".format),
    WORDS.map("```sh\n# {}\n\n\trun\n```".format),
    st.just(TABLE),
)


@given(st.lists(st.lists(BLOCKS, min_size=1, max_size=5).map("\n\n".join), min_size=1, max_size=4))
def test_each_quotation_is_the_books_words_in_order_with_whole_code(contents):
    answer = quote("gyro", *contents)
    assert 1 <= len(quotations(answer)) <= 3
    for quotation in quotations(answer):
        content, at = contents[int(quotation.url[1:])], 0
        for line in quotation.text.split("\n"):
            at = letters(content).index(letters(line), at)
        fences = (token for token in MarkdownIt().parse(quotation.text) if token.type == "fence")
        assert all(f"```sh\n{token.content}```" in content for token in fences)
        assert not quotation.text.rstrip("*").endswith(":")


@given(st.lists(st.booleans(), min_size=1, max_size=60))
def test_quotations_of_one_section_are_unbroken_and_never_meet(matches):
    words = ("gyro" if match else "shelf" for match in matches)
    content = " ".join(
        f"The {word} is kept in drawer {n} by the door." for n, word in enumerate(words)
    )
    texts = (quotation.text for quotation in quotations(quote("gyro", content)))
    runs = sorted([int(n) for n in re.findall(r"\d+", text)] for text in texts)
    assert all(run == list(range(run[0], run[-1] + 1)) for run in runs)
    assert all(before[-1] + 1 < after[0] for before, after in pairwise(runs))


@given(st.text("ab \n.:-|`*>#1[]é$", max_size=80))
def test_any_text_is_cut_into_excerpts_that_hold_only_its_letters(content):
    for excerpt in excerpts(content, ENGLISH):
        assert all(letters(line) in letters(content) for line in excerpt.markdown.split("\n"))


@pytest.mark.parametrize(
    ("second", "joined"),
    [("Then wait. Now stop.", "Lift it. Then wait. Now stop."), ("Lift it. Now stop.", None)],
)
def test_only_the_overlap_between_passages_is_left_out(second, joined):
    texts = ["Lift it. Then wait.", second]
    passages = [Passage(content=text, position=n) for n, text in enumerate(texts)]
    [stretch] = stretches(passages, ENGLISH)
    assert " ".join(c.excerpt.markdown for c in stretch) == (joined or " ".join(texts))
