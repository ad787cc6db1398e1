"""A book in German, with default settings: the multilingual models are chosen for it."""

import pytest

from benchmarks.harness import stack
from bookside.languages import say
from tests.answers.reader import reader, sections

PAGE = """# Mechanik

## Reibung

Reibung ist die Kraft, die das Gleiten zweier Flächen aufeinander hemmt. Sie hängt davon ab, wie
stark die Flächen gegeneinander gedrückt werden, und kaum von ihrer Größe.

## Das Pendel

Das Pendel in unserem Versuch ist 1,5 m lang und schwingt in etwa zweieinhalb Sekunden einmal hin
und her. Seine Masse ändert daran nichts.
"""


@pytest.fixture(scope="module")
def german(tmp_path_factory):
    book = tmp_path_factory.mktemp("buch")
    (book / "mechanik.md").write_text(PAGE, "utf-8")
    data_dir = tmp_path_factory.mktemp("data")
    with stack.serve(book, data_dir) as process:
        yield process.url


@pytest.mark.parametrize(
    ("said", "phrase"),
    [
        ("Hallo", "Hello! Ask me a question, and I'll answer from the book."),
        ("Danke!", "You're welcome! Ask me anything else."),
        ("Wer hat die Weltmeisterschaft gewonnen?", "I couldn't find that in this book."),
    ],
)
def test_the_tutor_speaks_german(german, said, phrase):
    assert reader(german)(said)["answer"] == say(phrase, "de") != phrase


def test_a_question_and_its_follow_ups_are_answered(german):
    reply = reader(german)("Wie lang ist das Pendel?")
    assert sections(reply)[0] == "Das Pendel" and "1,5 m" in reply["answer"]
    assert say("Summarise “{title}”", "de", title="Mechanik") in reply["follow_ups"]
    assert all(reader(german)(offer)["answered"] for offer in reply["follow_ups"])
