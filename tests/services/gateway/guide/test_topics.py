import pytest

from bookside.v1.common_pb2 import ROLE_EXERCISE, Passage
from bookside_gateway.guide.topics import topics


@pytest.mark.parametrize(
    ("heading", "text", "code", "question"),
    [
        ("Nodes", "A **node** is a process.", "en", "What is a node?"),
        ("4.2. Damping", "Damping is the loss of energy.", "en", "What is damping?"),
        ("Rust", "Rust is a language. We use Rust here.", "en", "What is Rust?"),
        ("Why does it drift?", "Because of bias.", "en", "Why does it drift?"),
        ("Chapter 2: Tuning gains", "Tune each gain in turn.", "en", "Explain “Tuning gains”"),
        ("Dämpfung", "Die Dämpfung bremst.", "de", "Erkläre „Dämpfung“"),
        ("Summary", "We met springs.", "en", None),
        ("Going further", "Read on.", "en", None),
    ],
)
def test_a_heading_makes_a_question_if_it_names_its_sections_topic(heading, text, code, question):
    found = topics([Passage(section_title=heading, content=text)], code)
    assert [topic.asked_in(code, code) for topic in found] == ([question] if question else [])


def test_an_exercise_is_no_topic():
    exercise = Passage(section_title="Springs", content="Weigh a spring.", role=ROLE_EXERCISE)
    assert topics([exercise], "en") == []
