"""What the model is given for each type of request, and what the reader gets back."""

import re

import pytest

from bookside.v1 import common_pb2 as common
from bookside.v1 import search_pb2 as search
from bookside.v1.answerer_pb2 import AnswerRequest
from bookside.v1.common_pb2 import OutlineEntry, Passage, PastTurn, Source
from bookside_answerer.written import outline
from bookside_answerer.written.briefing import brief, spread, task
from tests.scripted_openai import calls, says
from tests.services.answerer.written.test_writer import (
    GOOD,
    RANGE,
    anchors,
    number_of,
    prompt,
    tool_results,
)

LIDAR_PAGE = "module-2-sensing/chapter-1-lidar"
GLASS = "Lidar often misses glass, because the beam passes through it"


def trails(request):
    return re.findall(r"<passage>\n\[\d+\] (.*)", prompt(request))


def past(question, answer):
    ids = [source.passage.id for source in answer.sources]
    return PastTurn(
        question=question, answer=answer.text, passage_ids=ids, request_type=answer.request_type
    )


async def test_a_summary_gets_the_whole_page_in_order_even_without_tools(start, model):
    tutor = await start(chat_model="gpt-6-astra")
    opening = "The chapter covers how lidar works, its range and where it fails."
    model.script(lambda request: says(f"{opening}\n\n- {GLASS} [{number_of('fails', request)}]."))
    answer = await tutor.ask("summarize this page", chapter_context=LIDAR_PAGE)
    assert [trail.partition(" > ")[2] for trail in trails(model.requests[0])] == [
        "What lidar is", "How it works", "Range and accuracy", "Where it fails", "Reading a scan",
    ]  # fmt: skip
    assert (anchors(answer), answer.unsupported) == (["where-it-fails"], [])
    assert answer.request_type == common.REQUEST_TYPE_SUMMARY
    assert "Summarise “Chapter 2: Sonar”" in answer.follow_ups


async def test_a_summary_of_more_than_fits_still_reaches_every_page(start, model):
    tutor = await start(max_prompt_tokens=1300)
    model.script(GOOD)
    await tutor.ask("summarise module 2")
    shown = trails(model.requests[0])
    assert len(shown) < len(tutor.found.surroundings)
    assert len({trail.partition(" > ")[0] for trail in shown}) == 4


async def test_a_chapter_that_the_book_lacks_costs_no_request(tutor, model):
    assert (await tutor.ask("summarise chapter 99")).outcome == common.OUTCOME_DECLINED
    assert model.requests == []


async def test_every_request_starts_the_same_for_the_providers_cache(tutor, model):
    model.otherwise = GOOD
    for message in ["What is lidar?", "quiz me on module 2", "¿Hasta dónde puede ver un lidar?"]:
        await tutor.ask(message)
    assert len({str([request["tools"], request["messages"][0]]) for request in model.requests}) == 1


async def test_what_next_is_answered_from_the_outline(tutor, model):
    invented = "After it comes a chapter on Quantum Radar."
    model.script(says(f"Next comes Chapter 2: Sonar. Sonar measures with sound [1]. {invented}"))
    answer = await tutor.ask("what should I read next?", chapter_context=LIDAR_PAGE)
    assert "\n  - Chapter 4: Cameras" in prompt(model.requests[0])
    assert answer.sources[0].passage.title == "Chapter 2: Sonar"
    assert answer.unsupported == [invented]


async def test_a_quiz_asks_and_then_checks_the_attempt_against_the_book(tutor, model):
    asking = "Why does a lidar often miss glass?"
    model.script(says(asking), says(f"That's right! {GLASS} [4]. How far can it see? [3]"))
    first = await tutor.ask("quiz me on this page", chapter_context=LIDAR_PAGE)
    assert (first.text, anchors(first)) == (f"{asking} [1]", ["where-it-fails"])
    assert first.follow_ups == ["Give me a hint", "Show the answer", "Next question"]
    second = await tutor.ask("the beam goes through it", history=[past("quiz me", first)])
    assert "attempt at your last question" in prompt(model.requests[1])
    assert asking in prompt(model.requests[1])
    assert (second.request_type, second.unsupported) == (common.REQUEST_TYPE_QUIZ, [])
    assert anchors(second) == ["where-it-fails", "range-and-accuracy"]


async def test_the_model_reads_the_outline_and_a_page(tutor, model):
    def answering(request):
        return says(f"A sonar's beam is a cone [{number_of('beam width', request)}].")

    pages = {"page": "chapter 2: sonar"}, {"page": "Radar"}, {}
    model.script(calls("", name="read_outline"), calls(*pages, name="read_page"), answering)
    answer = await tutor.ask("What is integral windup?")
    listed, page, unknown, empty = tool_results(model.requests[-1])
    assert "- Chapter 2: Sonar" in listed
    assert page.count("<passage>") == 4
    assert ("no such page" in unknown, '{"page": "..."}' in empty) == (True, True)
    assert anchors(answer) == ["range-and-beam-width"]


async def test_the_readers_module_binds_the_pages_that_the_model_reads(tutor, model):
    model.script(calls({"page": "Chapter 2: Sonar"}, name="read_page"), GOOD)
    await tutor.ask("What is a servo?", module_filter="module-3")
    assert "outside the module" in tool_results(model.requests[-1])[0]


@pytest.mark.parametrize("setting", ["flag", "drop"])
async def test_an_unbacked_sentence_is_listed_or_dropped(start, model, setting):
    extra = "Hughes built the first one."
    tutor = await start(unsupported=setting)
    model.script(says(f"{extra} {RANGE} [1]."))
    answer = await tutor.ask()
    assert answer.unsupported == [extra] * (setting == "flag")
    assert (extra in answer.text) == (extra in "".join(tutor.deltas)) == (setting == "flag")


async def test_an_answer_in_spanish_keeps_its_citation_but_not_a_changed_number(tutor, model):
    right = "Un lidar pequeño de interior alcanza unos 12 metros"
    wrong = "Un lidar de automóvil llega hasta los 300 metros"

    def answering(request):
        number = number_of("Range and accuracy", request)
        return says(f"{right} [{number}]. {wrong} [{number}].")

    model.script(calls({"query": "range of a lidar"}), answering)
    answer = await tutor.ask("¿Hasta qué distancia puede ver un lidar pequeño?")
    assert (answer.text, answer.unsupported) == (f"{right} [1]. {wrong}.", [f"{wrong}."])
    assert anchors(answer) == ["range-and-accuracy"]


def passage(id, role):
    return Passage(
        id=id, role=role, trail=[id], url=f"/page#{id}", content=f"The text of {id}. " * 3
    )


PAGE = [
    passage("lesson", common.ROLE_EXPLANATION),
    passage("task1", common.ROLE_EXERCISE),
    passage("solution1", common.ROLE_SOLUTION),
    passage("task2", common.ROLE_EXERCISE),
    passage("solution2", common.ROLE_SOLUTION),
]


def asked(**request):
    found = search.SearchResponse(
        request=search.Request(**{"type": common.REQUEST_TYPE_QUIZ, "places": [{}]} | request),
        sources=[Source(passage=PAGE[3]), Source(passage=PAGE[2])],
        surroundings=PAGE,
    )
    history = [PastTurn(passage_ids=["task1"], request_type=common.REQUEST_TYPE_QUIZ)]
    return AnswerRequest(question=search.SearchRequest(history=history), found=found)


@pytest.mark.parametrize(
    ("request_fields", "given"),
    [
        ({"type": common.REQUEST_TYPE_SUMMARY}, []),
        ({"type": common.REQUEST_TYPE_EXPLAIN}, []),
        ({}, []),
        ({"variant": search.VARIANT_HINT}, []),
        ({"variant": search.VARIANT_HINT, "quizzed": PAGE}, []),
        ({"quizzed": PAGE}, []),
        ({"variant": search.VARIANT_SOLUTION}, ["solution2"]),
        ({"variant": search.VARIANT_SOLUTION, "quizzed": PAGE}, ["solution1"]),
        ({"may_be_attempt": True, "quizzed": PAGE}, ["solution1"]),
    ],
)
def test_the_model_gets_only_the_solution_that_was_asked_for_or_tried(request_fields, given):
    briefing = brief(asked(**request_fields))
    assert [s.passage.id for s in briefing.sources if "solution" in s.passage.id] == given
    assert [p.id for p in (PAGE[2], PAGE[4]) if briefing.allows(p)] == given


def test_with_solutions_hidden_the_model_is_told_not_to_write_its_own():
    request = asked(variant=search.VARIANT_SOLUTION)
    told = [task(brief(request), request, hides_solutions=hide) for hide in (False, True)]
    assert ["only hints" in text for text in told] == [False, True]


def test_the_model_is_told_the_readers_language_if_it_is_not_the_books():
    told = [
        task(brief(r), r, hides_solutions=False)
        for r in (asked(language="en-GB"), asked(language="es"))
    ]
    assert ["The reader's language is `es`" in text for text in told] == [False, True]


def test_any_start_of_a_spread_covers_the_whole():
    pages = [Passage(id=f"{p}.{n}", file_path=f"{p}", url=f"{p}") for p in range(8) for n in "abc"]
    assert sorted(passage.id for passage in spread(pages)[:4]) == ["0.a", "2.a", "4.a", "6.a"]


@pytest.mark.parametrize(
    ("room", "shown"),
    [
        (99, "- 1 Heat\n  - Intro (a.md)\n- Light\n  - Intro (b.md)"),
        (8, "- 1 Heat\n- Light"),
        (5, "- 1 Heat\n- …"),
    ],
)
def test_a_long_outline_loses_its_deepest_level_first(room, shown):
    entries = [
        OutlineEntry(title=title, number=n, children=[OutlineEntry(title="Intro", file_path=file)])
        for title, n, file in [("Heat", "1", "a.md"), ("Light", "", "b.md")]
    ]
    assert outline.listed(entries, lambda text: len(text.split()), room) == shown
