"""Fitting a request to its budget."""

from hypothesis import given
from hypothesis import strategies as st

from bookside.v1.common_pb2 import Passage, PastTurn, Source
from bookside.v1.search_pb2 import SearchRequest
from bookside_answerer.written.briefing import Briefing
from bookside_answerer.written.messages import Conversation, Result


def count(text):
    return len(text.split())


def sources(name, sizes):
    return [
        Source(passage=Passage(id=f"{name}{n}", content="word " * size))
        for n, size in enumerate(sizes)
    ]


def conversation(budget, passages, answers=(), attachment="", **fields):
    history = [PastTurn(question=f"q{n}", answer="a " * size) for n, size in enumerate(answers)]
    first = sources("first", passages)
    briefing = Briefing(first, [source.passage.id for source in first], **fields)
    question = SearchRequest(query="Why?", history=history, attachment=attachment)
    return Conversation("Teach.", question, briefing, count, budget)


SIZES = st.lists(st.integers(1, 100), max_size=6)


@given(st.integers(150, 900), SIZES, SIZES)
def test_a_request_fits_and_keeps_the_latest_whole_turns(budget, passages, answers):
    made = conversation(budget, passages, answers)
    messages = made.messages([])
    assert made.size(messages, []) <= budget
    kept = len(messages) // 2 - 1
    assert [m["role"] for m in messages] == ["system", *["user", "assistant"] * kept, "user"]
    assert [count(m["content"]) for m in messages[2:-1:2]] == answers[len(answers) - kept :]
    assert (1 in made.shown) == bool(passages)


def test_older_turns_go_first_then_the_worst_passage_and_the_last_turn_stays():
    made = conversation(300, [100, 100, 100], [50, 50])
    assert len(made.messages([])) == 4
    assert list(made.shown) == [1, 2]


def test_new_searches_displace_earlier_passages_which_can_still_be_cited():
    made = conversation(300, [100, 100])
    made.messages([])
    results = [Result(name, made.number(sources(name, [100, 100]))) for name in "ab"]
    made.searched({"role": "assistant", "content": None}, results)
    _, asking, _, one, other = (message["content"] for message in made.messages([]))
    assert "<passage>" not in asking
    assert ("[3]" in one, "[4]" in one, "[5]" in other) == (True, False, True)
    assert list(made.shown) == [1, 2, 3, 5]


def test_the_exercise_and_its_solution_outlast_other_passages():
    exercise, solution = Passage(id="first2"), Passage(content="It is 42.")
    made = conversation(240, [100, 100, 100], exercise=[exercise], solution=[solution])
    assert "<solution>\nIt is 42." in made.messages([])[-1]["content"]
    assert list(made.shown) == [1, 3]


def test_a_paste_too_long_for_a_small_window_keeps_its_start_and_its_end():
    made = conversation(500, [100], attachment=f"START {'line ' * 2000}END")
    messages = made.messages([])
    assert made.size(messages, []) <= 500
    assert "START line" in messages[-1]["content"] and "line END" in messages[-1]["content"]
