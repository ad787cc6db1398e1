"""What the model is given, and what the reader gets back."""

import re

import grpc
import pytest

from benchmarks.harness import stack
from bookside.v1 import common_pb2 as common
from bookside.v1.answerer_pb2 import AnswerRequest
from bookside.v1.common_pb2 import OutlineEntry, Passage, PastTurn
from bookside.v1.retriever_pb2 import (
    TEACHING_EXPLAIN,
    TEACHING_GUIDE,
    TEACHING_UNSPECIFIED,
    UpdateSettingsRequest,
)
from bookside_answerer.written import outline
from bookside_answerer.written.briefing import brief, spread
from bookside_answerer.written.library import Library
from bookside_answerer.written.messages import GUIDE_ALL, GUIDE_EXERCISES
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
    assert (anchors(answer), answer.unsupported) == (["where-it-fails"], [opening])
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
    for message in ["What is lidar?", "summarise module 2", "¿Hasta dónde puede ver un lidar?"]:
        await tutor.ask(message)
    assert len({str([request["tools"], request["messages"][0]]) for request in model.requests}) == 1


async def test_what_next_is_answered_from_the_outline_and_the_open_page(tutor, model):
    model.script(says("Next comes Chapter 2: Sonar."))
    answer = await tutor.ask("what should I read next?", chapter_context=LIDAR_PAGE)
    sent = prompt(model.requests[0])
    assert "\n  - Chapter 4: Cameras" in sent
    assert "<open_page>\nChapter 1: Lidar\nThe next page is “Chapter 2: Sonar”." in sent
    assert answer.text.startswith("Next comes Chapter 2: Sonar")


@pytest.mark.parametrize(
    "message", ["lidar vs sonar", "my lidar gives an error", "a lidar example"]
)
async def test_the_message_is_the_last_word_and_no_task_is_set(tutor, model, message):
    model.script(GOOD)
    await tutor.ask(message)
    assert prompt(model.requests[0]).endswith(f"\n\n{message}")


async def test_the_models_search_is_plain(tutor, model):
    model.script(calls({"query": "summarise chapter 99 on steppers"}), GOOD)
    await tutor.ask()
    assert "Steppers" in tool_results(model.requests[-1])[0]


async def test_a_remark_reaches_the_model_only_within_a_conversation(tutor, model):
    model.script(says("Think of the round trip."))
    for message in ("quiz me", "ok"):
        await tutor.ask(message, chapter_context=LIDAR_PAGE)
    assert model.requests == []
    answer = await tutor.ask("ok", history=[PastTurn(question="Help", answer="Shall we start?")])
    assert answer.text == "Think of the round trip."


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


@pytest.mark.parametrize(("language", "is_told"), [("en-GB", False), ("es", True)])
async def test_the_model_is_told_the_readers_language_if_it_is_not_the_books(language, is_told):
    briefing = await brief(
        AnswerRequest(found={"request": {"language": language}}), Library(None, len, 0)
    )
    assert ("The reader's language is `es`" in briefing.languages) == is_told


COURSE = """# Pumps

A pump's flow is the volume that it moves divided by the time that it takes.

## Exercise 1

A bilge pump empties 84 litres in 7 seconds. What is its flow?

### Solution

It moves a round dozen litres each second.

## Valves

A check valve lets water through in one direction only.
"""


@pytest.fixture(scope="module")
def course_addr(tmp_path_factory, embedder_addr):
    book, data = tmp_path_factory.mktemp("course"), tmp_path_factory.mktemp("data")
    (book / "pumps.md").write_text(COURSE)
    env = {"BOOKSIDE_EMBEDDER_ADDR": embedder_addr}
    assert stack.bookside("ingest", book, "--data-dir", data, env=env).returncode == 0
    with stack.run("retriever", data, env=env) as process:
        yield process.addr


@pytest.fixture
def course(start, course_addr):
    async def course(stored, **settings):
        tutor = await start(retriever_addr=course_addr, searched=course_addr, **settings)
        usual = {"hides_solutions": False, "teaching": TEACHING_UNSPECIFIED, "model_note": ""}
        await tutor.retriever.UpdateSettings(UpdateSettingsRequest(settings=usual | stored))
        return tutor

    return course


@pytest.mark.parametrize(
    "message",
    [
        "help with the bilge pump exercise, no spoilers please",
        "im stuck on the bilge pump exercise",
    ],
)
async def test_help_with_an_exercise_is_not_taken_for_a_quiz(course, model, message):
    tutor = await course({})
    model.script(says("What have you tried?"))
    assert (await tutor.ask(message)).text == "What have you tried?"
    assert "A bilge pump empties 84 litres" in prompt(model.requests[0])


@pytest.mark.parametrize("hidden", [False, True])
async def test_an_exercise_stays_in_the_prompt_with_its_solution_unless_hidden(
    course, model, hidden
):
    tutor, history = await course({"hides_solutions": hidden}), []
    model.otherwise = says("What have you tried?")
    turns = ["a hint for exercise 1 please", "do I divide?", "is it 11", *["why not"] * 4]
    for message in turns:
        answer = await tutor.ask(message, history=history[-5:])
        assert "dozen" not in str(answer)
        sent = prompt(model.requests[-1])
        assert "A bilge pump empties 84 litres" in sent
        assert ("<solution>" in sent, "dozen" in sent, "only hints" in sent) == (
            not hidden,
            not hidden,
            hidden,
        )
        assert all(turn.question in sent for turn in history[-5:])
        history.append(past(message, answer))
    assert len(model.requests) == len(turns)


@pytest.mark.parametrize(
    ("setting", "stored", "guides"),
    [
        ("explain", TEACHING_UNSPECIFIED, False),
        ("guide", TEACHING_UNSPECIFIED, True),
        ("guide", TEACHING_EXPLAIN, False),
        ("explain", TEACHING_GUIDE, True),
    ],
)
async def test_a_books_own_way_of_teaching_wins(course, model, setting, stored, guides):
    tutor = await course({"teaching": stored, "model_note": "No calculus."}, teaching=setting)
    model.script(says("What have you tried?"))
    await tutor.ask("What is a check valve?")
    system = model.requests[0]["messages"][0]["content"]
    assert (GUIDE_ALL in system, GUIDE_EXERCISES in system) == (guides, not guides)
    assert "No calculus." in system


async def test_a_note_for_the_model_has_a_limit(course):
    with pytest.raises(grpc.aio.AioRpcError, match="2,000 characters"):
        await course({"model_note": "x" * 2001})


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
