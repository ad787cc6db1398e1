"""A folder with a syllabus, labs and a chapter with formulas, with default settings."""

from pathlib import Path

import pytest

from benchmarks.harness import stack
from tests.answers.reader import pages, quoted, reader, sections


@pytest.fixture(scope="module")
def course(tmp_path_factory, embedder_addr):
    book, env = Path(__file__).with_name("course"), {"BOOKSIDE_EMBEDDER_ADDR": embedder_addr}
    with stack.serve(book, tmp_path_factory.mktemp("data"), env=env) as process:
        yield process.url


@pytest.fixture
def ask(course):
    return reader(course)


@pytest.mark.parametrize(
    ("question", "wanted"),
    [
        ("What is this course about?", "how moving water shapes the land"),
        ("What is due in week 6?", "**Hydrograph exercise**"),
        ("When is the midterm?", "**19 October**"),
        ("What equipment do I need for lab 2?", "an optical bench"),
        ("whats the formula for discharge", "is given by\n\n$$ Q = w d v, $$\n\nwhere $w$"),
        ("what is a thalweg", "the deepest points"),
        ("i got two answers for t and one is negative, which do i keep", "discard the negative"),
        ("When was the worst flood on the Arle?", "It carried away the toll bridge in 1947."),
    ],
)
def test_the_first_quotation_holds_the_answer(ask, question, wanted):
    reply = ask(question)
    assert (reply["answered"], reply["missing"]) == (True, [])
    assert wanted in quoted(reply)[0]


@pytest.mark.parametrize("question", ["whats the formula for discharge", "what is a return period"])
def test_objectives_are_never_quoted(ask, question):
    assert "Explain what a return period is" not in str(ask(question))


def test_a_worked_example_is_shown_from_its_problem_to_its_result(ask):
    reply = ask("can u show me a worked problem on discharge")
    assert (reply["request_type"], sections(reply)[0]) == ("example", "Gauging a Mill Stream")
    assert "4 m wide" in quoted(reply)[0] and "four cubic metres" in quoted(reply)[0]


def test_one_stands_for_the_last_topic(ask):
    ask("What is a hydrograph?")
    assert sections(ask("How do I read one?"))[0] == "Hydrographs"


def test_the_authors_own_summary_comes_first_and_then_the_sections(ask):
    reply = ask("summarise this page", chapter_context="floods.md")
    assert "A short record says little" in quoted(reply)[0]
    assert all(f"**{name}**" in reply["answer"] for name in ("Discharge", "Records", "Maps"))


def test_a_summary_of_a_subject_with_no_heading_quotes_that_subject(ask):
    reply = ask("Summarise first field reports")
    assert pages(reply) == {"syllabus.md"} and "sections of" not in reply["answer"]


def test_a_selected_formula_is_shown_once_with_the_prose_round_it(ask):
    reply = ask("Explain this", selected_text="$Q = w d v$")
    assert reply["answer"].count("Q = w d v") == 1
    assert "is the width of the channel" in reply["answer"]
