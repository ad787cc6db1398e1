"""A learner's practice, over HTTP and with the default settings."""

import json

import pytest

from benchmarks.harness import stack
from tests.practice.course import (
    ADMIN,
    FIRING,
    GLAZES,
    HISTORY,
    WORDS,
    Learner,
    about,
    days_pass,
    ids,
    new_id,
)
from tests.services.gateway.rig import assert_error

# What each choice's prompt says, and its one right option.
KEYS = {
    "no duplicate": "set",
    "immutable sequence": "tuple",
    "innermost loop": "break",
    "installs packages": "pip",
    "handles an error": "except clause",
    "runs last": "finally clause",
    "cone measure": "Heat work",
    "damp pot": "False",
}


def test_every_key_is_marked_right_and_every_other_option_wrong(learner):
    practice = learner.start()
    assert sum(item["kind"] == "choice" for item in practice["items"]) == len(KEYS)
    for words, right in KEYS.items():
        item = about(practice, words)
        assert learner.bank()[item["id"]]["key"] == item["options"].index(right)
        for choice, option in enumerate(item["options"]):
            marked = learner.attempt(practice, item, choice=choice)
            assert marked["verdict"] == ("right" if option == right else "wrong")
            assert item["options"][marked["key"]] == right
            assert right in marked["answer"]


def test_nothing_before_an_attempt_holds_a_key(learner):
    practice = learner.start()
    hints = [learner.attempt(practice, item, action="hint") for item in practice["items"] * 2]
    chat = learner.ask("Quiz me", chapter_context=FIRING)
    assert all(set(item) == {"id", "kind", "prompt", "options"} for item in practice["items"])
    assert {(hint["verdict"], hint["answer"], hint["key"]) for hint in hints} == {(None,) * 3}
    assert "zq" not in json.dumps([practice, hints, chat, learner.score(practice)])
    assert not chat["sources"]
    assert learner.score(practice) == {"asked": 0, "right": 0, "reread": []}
    for words, right in KEYS.items():
        assert right == "False" or right not in about(practice, words)["prompt"]


def test_the_books_own_choice_keeps_its_options_in_order(learner):
    item = about(learner.start(FIRING), "cone measure")
    assert item["prompt"] == "What does a pyrometric cone measure?"
    assert item["options"] == ["Humidity", "Airflow", "Pressure", "Heat work"]


@pytest.mark.parametrize(
    ("page", "words", "solution"),
    [
        (GLAZES, "sieved twice", None),
        (GLAZES, "40% silica", "It takes 200 g, or zqtwohundred grams."),
        (FIRING, "porous", "The clay has not yet zqvitrified."),
    ],
)
def test_an_exercise_has_its_own_solution_or_none(learner, page, words, solution):
    practice = learner.start(page)
    item = about(practice, words)
    tried = learner.attempt(practice, item, text="my working")
    assert (item["kind"], tried["verdict"], tried["feedback"]) == ("open", None, None)
    assert (tried["answer"] and tried["answer"].lstrip("3. ")) == solution
    assert learner.score(practice)["right"] == 0
    assert learner.attempt(practice, item, action="knew")["verdict"] == "right"
    assert learner.score(practice) == {"asked": 1, "right": 1, "reread": []}


def test_a_first_hint_points_to_the_passage_and_a_second_is_the_books(learner):
    practice = learner.start(GLAZES)
    item = about(practice, "40% silica")
    first, second = (learner.attempt(practice, item, action="hint") for _ in range(2))
    assert [source["title"] for source in first["sources"]] == ["Glazes › Mixing"]
    assert "Multiply" not in item["prompt"] + first["hint"]
    assert "Multiply by a fraction" in second["hint"]
    assert (first["more_hints"], second["more_hints"]) == (True, False)


def test_two_reveals_and_a_right_answer_are_one_of_three(learner):
    practice = learner.start(WORDS)
    shown = [about(practice, words) for words in ("innermost", "installs")]
    assert [learner.attempt(practice, i, action="reveal")["verdict"] for i in shown] == [None] * 2
    learner.answer(practice, about(practice, "no duplicate"), rightly=True)
    learner.answer(practice, shown[0], rightly=True)
    score = learner.score(practice)
    assert (score["right"], score["asked"]) == (1, 3)
    assert {link["url"].partition("#")[2] for link in score["reread"]} == {"control", "tools"}


def test_an_attempt_that_is_sent_again_counts_once(learner):
    practice = learner.start(FIRING)
    item = about(practice, "cone measure")
    before = learner.bank()[item["id"]]
    replies = [learner.attempt(practice, item, choice=3) for _ in range(3)]
    after = learner.bank()[item["id"]]
    assert replies == replies[:1] * 3
    assert (after["attempts"] - before["attempts"], after["right"] - before["right"]) == (1, 1)


def test_quick_attempts_meet_no_limit_and_are_no_turns(learner):
    def turns():
        return learner.get("/api/admin/turns", headers=ADMIN).json()["turns"]

    before, practice = turns(), learner.start(GLAZES)
    for _ in range(30):
        learner.attempt(practice, practice["items"][0], text="I think so")
    assert turns() == before
    assert learner.ask("What is a flux?")["answer"]


def test_attempts_have_a_limit_of_their_own(learner):
    practice = learner.start(WORDS)
    replies = [learner.submit(practice, practice["items"][0], action="hint") for _ in range(121)]
    assert [reply.status_code for reply in replies] == [200] * 120 + [429]
    assert_error(replies[-1], 429, "Too many attempts")


@pytest.mark.parametrize(
    ("fields", "count"),
    [
        ({"chapter_context": WORDS}, 6),
        ({"chapter_context": f"{WORDS}.md#control"}, 3),
        ({"chapter_context": GLAZES}, 2),
        ({"chapter_context": HISTORY}, 0),
        ({"chapter_context": HISTORY, "whole_chapter": True}, 5),
        ({"chapter_context": "pottery"}, 5),
        ({"chapter_context": "/no/such/page"}, 11),
        ({"topic": "glazes"}, 2),
        ({"topic": "the French Revolution"}, 0),
        ({"topic": "chapter 19"}, 0),
        ({"count": 4}, 4),
        ({"count": None}, 5),
    ],
)
def test_a_set_is_on_what_was_asked_for(learner, fields, count):
    assert len(set(ids(learner.start(**fields)))) == count


def test_a_learner_gets_new_items_before_those_they_had_right(learner):
    first = learner.start(WORDS, count=3)
    for item in first["items"]:
        learner.answer(first, item, rightly=True)
    assert set(ids(first)).isdisjoint(ids(learner.start(WORDS, count=3)))


def test_a_missed_item_comes_back_at_once_and_then_at_growing_intervals(course, learner):
    practice = learner.start(WORDS)
    missed, known, *_ = practice["items"]
    learner.answer(practice, missed, rightly=False)
    learner.answer(practice, known, rightly=True)
    assert ids(learner.start(retry=practice["practice_id"], learner_id=None)) == [missed["id"]]
    assert ids(learner.start(review=True, learner_id=new_id())) == []
    assert ids(learner.start(FIRING, review=True)) == []
    reviewed_on = []
    for day in range(16):
        if (review := learner.start(review=True))["items"]:
            assert ids(review) == [missed["id"]]
            learner.answer(review, missed, rightly=True)
            reviewed_on.append(day)
        days_pass(course.data_dir, 1)
    assert reviewed_on[:2] == [0, 1]
    assert 1 < reviewed_on[2] - reviewed_on[1] < reviewed_on[3] - reviewed_on[2]


def test_a_learner_can_be_erased_and_no_teacher_sees_them(course, learner):
    practice = learner.start(WORDS)
    learner.answer(practice, item := practice["items"][0], rightly=False)
    counted = learner.bank()[item["id"]]["attempts"]
    stored = b"".join(file.read_bytes() for file in course.data_dir.glob("bookside.db*"))
    assert learner.id.encode() not in stored + json.dumps(learner.bank()).encode()
    assert learner.delete(f"/api/practice/learners/{learner.id}").status_code == 204
    assert ids(learner.start(review=True)) == []
    assert learner.bank()[item["id"]]["attempts"] == counted


@pytest.mark.parametrize("question", ["Quiz me", "test me on this page", "quiz me on collections"])
def test_quiz_me_opens_a_set_that_outlasts_a_side_question(learner, question):
    reply = learner.ask(question, chapter_context=WORDS)
    practice = reply["practice"]
    assert (reply["request_type"], reply["answered"]) == ("quiz", True)
    assert set(ids(practice)) <= set(ids(learner.start(WORDS, learner_id=None)))
    assert learner.ask("Why does a damp pot crack?")["practice"] is None
    learner.answer(practice, missed := practice["items"][0], rightly=False)
    learner.answer(practice, practice["items"][1], rightly=True)
    assert ids(learner.ask("Quiz me again")["practice"]) == [missed["id"]]
    learner.delete(f"/api/sessions/{learner.session}").raise_for_status()
    assert ids(learner.start(review=True, learner_id=learner.session)) == []


def test_quiz_me_with_no_page_is_on_the_book_and_says_when_there_is_nothing(learner):
    assert len(learner.ask("Quiz me")["practice"]["items"]) == 5
    for question, page in [("Quiz me", HISTORY), ("quiz me on chapter 19", None)]:
        reply = learner.ask(question, chapter_context=page)
        assert (reply["practice"], reply["answered"]) == (None, False)
        assert reply["answer"] == "I have no practice questions on that."


def test_a_quiz_is_offered_only_where_there_are_items(learner):
    def quizzes(offers):
        return [offer for offer in offers if offer["request_type"] == "quiz"]

    def opening(page):
        return learner.get("/api/book/offers", params={"page": page}).json()["page"]

    assert quizzes(opening(HISTORY)) == []
    summary = learner.ask("Summarise this page", chapter_context=GLAZES)
    [first], [second] = quizzes(opening(GLAZES)), quizzes(summary["offers"])
    for offer in (first, second):
        assert len(learner.ask(offer["label"], offer=offer)["practice"]["items"]) == 2


def test_bookside_ask_prints_the_questions(course):
    printed = stack.bookside("ask", "quiz me on firing", "--url", course.url).stdout
    assert "What does a pyrometric cone measure?\n\n   A) Humidity\n" in printed
    assert "zq" not in printed


@pytest.mark.parametrize(
    ("words", "attempt", "says"),
    [
        ("cone measure", {}, "exactly one"),
        ("cone measure", {"choice": 0, "action": "hint"}, "exactly one"),
        ("cone measure", {"choice": 4}, "from 0 to 3"),
        ("cone measure", {"choice": -1}, "choice"),
        ("cone measure", {"choice": True}, "choice"),
        ("cone measure", {"text": "Heat work"}, "index"),
        ("cone measure", {"action": "knew"}, "index"),
        ("porous", {"choice": 0}, "no options"),
        ("porous", {"text": "x" * 10_001}, "text"),
    ],
)
def test_a_bad_attempt_is_refused_and_not_counted(learner, words, attempt, says):
    practice = learner.start(FIRING)
    assert_error(learner.submit(practice, about(practice, words), **attempt), 422, says)
    assert learner.score(practice)["asked"] == 0


def test_only_a_sets_own_items_can_be_tried(course, learner):
    practice, other = learner.start(FIRING), learner.start(WORDS)
    assert_error(learner.submit(practice, other["items"][0], choice=0), 404, "not in this")
    assert_error(learner.get(f"/api/practice/{new_id()}"), 404, "No such practice")
    assert_error(learner.post("/api/practice", json={"review": True}), 422, "learner_id")
    with Learner(course.url) as reader:
        assert reader.get("/api/admin/practice").status_code == 401
        assert len(reader.post("/api/practice").json()["items"]) == 5
