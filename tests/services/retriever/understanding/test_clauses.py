import pytest
from hypothesis import given
from hypothesis import strategies as st

from bookside.languages import language
from bookside_retriever.understanding.clauses import MAX_CLAUSES, split
from bookside_retriever.understanding.examples import examples

ENGLISH = language("en")


@pytest.mark.parametrize(
    ("message", "said", "pasted"),
    [
        ("hi. im stuck, what is a node", ["hi.", "im stuck,", "what is a node"], []),
        ("What does ?? do?", ["What does ?? do?"], []),
        ("why\n```py\nx = f(1)\n```", ["why"], ["x = f(1)"]),
        ("it fails\n  at Main.run(Main.java:12)", ["it fails"], ["at Main.run(Main.java:12)"]),
    ],
)
def test_the_readers_words_are_parted_from_what_was_pasted(message, said, pasted):
    clauses, lines = split(message, ENGLISH)
    assert ([clause.text for clause in clauses], lines) == (said, pasted)


def test_the_question_survives_in_a_long_message():
    chat = "I went out. " * 30
    clauses, _ = split(f"{chat}What is a node? {chat}", ENGLISH)
    assert "What is a node?" in [clause.text for clause in clauses]


@given(st.text("ab ,.?\n`=(—。", min_size=1).filter(str.strip))
def test_any_message_has_a_few_clauses(message):
    clauses, _ = split(message, ENGLISH)
    assert 1 <= len(clauses) <= MAX_CLAUSES and all(clause.text for clause in clauses)


def test_no_example_has_a_stray_mark():
    assert not [example.text for example in examples() if set(example.text) & set("[]{}")]
