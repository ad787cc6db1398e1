"""Each type of request, on a small book of awkward headings, with default settings."""

import re
from pathlib import Path

import httpx
import pytest

from benchmarks.harness import stack
from tests.answers.reader import pages, quoted, reader, sections

HANDBOOK = Path(__file__).with_name("handbook")
SOLUTION = "zebra crossing"


@pytest.fixture(scope="module")
def data_dir(tmp_path_factory):
    return tmp_path_factory.mktemp("handbook") / "data"


@pytest.fixture(scope="module")
def handbook(data_dir):
    with stack.serve(HANDBOOK, data_dir) as process:
        yield process.url


@pytest.fixture
def ask(handbook):
    return reader(handbook)


@pytest.mark.parametrize(
    ("question", "section"),
    [
        ("wat is shadowng", "Shadowing"),
        ("What is work?", "Work"),
        ("What is a set?", "Sets"),
        ("What is the mean?", "The mean"),
        ("What is CAN?", "CAN"),
        ("What does while do?", "while"),
        ("What does with do?", "with"),
        ("What is if let?", "if let"),
        ("What does ?? do?", "The ?? operator"),
    ],
)
def test_a_word_that_heads_a_section_is_a_subject_and_a_new_topic(ask, question, section):
    ask("What is friction?")
    assert sections(ask(question))[:1] == [section]


@pytest.mark.parametrize(
    ("name", "command"), [("C", "libkiln-dev"), ("C++", "kilnpp"), ("C#", "Kiln.Net")]
)
def test_a_command_comes_with_the_sentence_that_speaks_of_it(ask, name, command):
    reply = ask(f"How do I install the {name} client?")
    assert sections(reply)[0] == name
    assert re.match(rf"Install the client [^`]*```sh\n.*{command}\n```", quoted(reply)[0])


def test_a_changelog_is_read_by_version(ask):
    listed = quoted(ask("What was added in 2.10.0?"))[0]
    assert "alarm" in listed and "timer" not in listed
    assert not ask("What was added in v3.0.0?")["answered"]
    assert "v2.10.0" in ask("Which version added the alarm?")["answer"]


@pytest.mark.parametrize(
    "pasted",
    [
        "error[K0382]: borrow of moved value: `my_homework`",
        "why do i get this\n```\nerror[K0382]: borrow of moved value: `xs`\n --> main.kn:7:5\n```",
    ],
)
def test_an_error_gets_the_explanation_that_follows_the_books_copy(ask, pasted):
    reply = ask(pasted)
    assert reply["request_type"] == "error"
    assert "The assignment gave the value away" in quoted(reply)[0]


def test_an_explanation_is_the_definition_then_the_analogy(ask):
    reply = ask("friction is so confusing, help")
    assert reply["request_type"] == "explain"
    assert quoted(reply)[0].startswith("**Friction is the force")
    assert "two brushes" in reply["answer"]


def test_follow_ups_with_no_subject_keep_to_the_topic(ask):
    ask("What is friction?")
    assert "**Friction arises because" in quoted(ask("why tho"))[0]
    assert "crate that slides" in quoted(ask("can u give an example"))[0]
    assert sections(ask("i still dont get it"))[0] == "Friction"


@pytest.mark.parametrize(
    "question",
    ["What is friction?", "What does friction cost?", "What force of friction acts on a sledge?"],
)
def test_no_picture_or_exercise_is_quoted(ask, question):
    assert not re.search("diagram|parked sledge", ask(question)["answer"])


def test_a_comparison_shows_both_sides(ask):
    reply = ask("i keep mixing up the mean and the median")
    assert reply["request_type"] == "compare"
    assert set(sections(reply)[:2]) == {"The mean", "The median"}


@pytest.mark.parametrize(
    ("question", "page", "wanted"),
    [
        ("summarise chapter 4", None, {"language.md", "ownership.md"}),
        ("summarize this page", "mechanics.md", {"mechanics.md"}),
        ("main points of the second chapter", "mechanics.md", {"numbers.md"}),
        ("recap section 4.1", None, {"ownership.md"}),
        ("sum up the chapter on wiring", None, {"wiring.md"}),
    ],
)
def test_a_summary_follows_the_outline(ask, question, page, wanted):
    reply = ask(question, chapter_context=page)
    assert (reply["request_type"], pages(reply)) == ("summary", wanted)
    assert len(reply["sources"]) > 1


def test_a_quoted_name_may_be_in_a_heading_or_in_the_text(ask):
    assert "The sections of “Client Libraries”" in ask("Summarise “Libraries”")["answer"]
    assert sections(ask("Summarise “Fuses”")) == ["Fuses"]
    assert sections(ask("Summarise “two-wire bus”"))[0] == "CAN"


def test_a_summary_is_in_the_books_order_and_leaves_exercises_out(ask):
    assert sections(ask("summarise chapter 1")) == ["Friction", "Work", "Momentum"]


@pytest.mark.parametrize(
    "question",
    [
        "summarise chapter 19",
        "quiz me on chapter 19",
        "Summarise “Shared Ownership”",
        'Quiz me on "Fluid Mechanics"',
        "Show me the solution to exercise 5.2",
        "Give me a hint for exercise 3.5",
    ],
)
def test_a_part_that_the_book_lacks_is_declined(ask, question):
    assert not ask(question)["answered"]


@pytest.mark.parametrize(
    ("question", "page", "kind", "wanted"),
    [
        ("which chapter covers fuses", None, "locate", "Wiring"),
        ("what should i read next", "numbers.md", "locate", "Wiring"),
        ("what book is this?", None, "locate", "The Workshop Handbook"),
        ("show me listing 4-3", None, "example", "let depth = depth * 2;"),
        ("example of shadowing pls", None, "example", "twice.\n>\n> ```kiln"),
    ],
)
def test_directions_and_listings_come_by_the_outline(ask, question, page, kind, wanted):
    reply = ask(question, chapter_context=page)
    assert (reply["answered"], reply["request_type"]) == (True, kind)
    assert wanted in reply["answer"]


def test_a_quiz_on_a_chapter_sets_its_exercises(ask):
    reply = ask("practice exercises for chapter 1")
    assert reply["request_type"] == "quiz"
    prompts = [item["prompt"] for item in reply["practice"]["items"]]
    assert [sum(words in text for text in prompts) for words in ("sledge", "bucket")] == [1, 1]


def test_a_request_for_a_worked_problem_is_no_quiz(ask):
    reply = ask("can u show me a worked problem on stopping distance")
    assert (reply["request_type"], reply["practice"]) == ("example", None)


def test_a_solution_is_given_only_when_asked_for(ask):
    for question in (
        "What is the median of 3, 9 and 400?",
        "go on",
        "why is exercise 2.1 so hard",
        "hint for exercise 2.1",
        "ok",
        "What about fuses?",
        "exercise 2.1",
        "i get an error when i try",
    ):
        assert SOLUTION not in str(ask(question)), question
    assert SOLUTION in ask("i give up")["answer"]
    assert SOLUTION in ask("show me the solution to exercise 2.1")["answer"]


def test_hidden_solutions_reach_no_reader(tmp_path, embedder_addr):
    env = {"BOOKSIDE_EMBEDDER_ADDR": embedder_addr, "BOOKSIDE_SOLUTIONS": "hide"}
    with stack.serve(HANDBOOK, tmp_path, env=env) as process:
        ask = reader(process.url)
        asked = [
            "exercise 2.1",
            "i give up",
            "quiz me on chapter 2",
            "solution to exercise 2.1",
            "go on",
            "summarise chapter 2",
            SOLUTION,
        ]
        replies = [ask(question) for question in asked]
        assert "middle value" in replies[1]["answer"]
        replies.append(
            ask("Explain this", selected_text="Sorted, the readings have nine in the centre")
        )
        with httpx.Client(base_url=process.url, trust_env=False, timeout=60) as http:
            replies.append(http.post("/api/search", json={"query": SOLUTION, "limit": 20}).json())
            call = {"name": "read_page", "arguments": {"page": "numbers.md"}}
            body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
            page = http.post("/mcp", json=body, headers={"Accept": "application/json"}).text
        assert "Find the median" in page
        assert SOLUTION not in f"{replies} {page}"


@pytest.mark.parametrize(
    "question",
    [
        "What is friction?",
        "summarise chapter 3",
        "How do I bake bread?",
        "hi",
        "which chapter covers borrowing",
    ],
)
def test_every_follow_up_is_answered(handbook, question):
    offered = reader(handbook)(question)["follow_ups"]
    assert 1 <= len(offered) <= 3
    for follow_up in offered:
        ask = reader(handbook)
        ask(question)
        assert ask(follow_up)["answered"], follow_up
