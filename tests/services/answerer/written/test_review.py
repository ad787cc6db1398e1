"""The model's check of its own finished answer."""

import json

import pytest

from tests.scripted_openai import HANG, Refusal, says
from tests.services.answerer.written.test_writer import RANGE, anchors, number_of

DARK = "Dark surfaces reflect less light and shorten the range."
WRONG = "Pale surfaces shorten the range"
FREE = "Expect errors no bigger than your thumb"


def reply(request):
    mark = number_of("Range and accuracy", request)
    return says(f"{WRONG} [{mark}]. {RANGE} [{mark}]. {FREE} [{mark}]. Think of a torch at night.")


def findings(backed, contradicted):
    text = json.dumps({"backed": backed, "contradicted": contradicted})
    return says(f"```json\n{text}\n```", tokens=(50, 5))


async def test_the_review_decides_the_labels_and_changes_no_word(tutor, model):
    model.script(reply)
    model.review = findings([2, 3], {1: "dark surfaces reflect less"})
    answer = await tutor.ask()
    assert answer.text == f"{WRONG}. {RANGE} [1]. {FREE} [1]. Think of a torch at night."
    (conflict,) = answer.conflicts
    assert (conflict.sentence, conflict.book_text) == (f"{WRONG}.", DARK)
    assert conflict.section.url.endswith("#range-and-accuracy")
    assert answer.unsupported == ["Think of a torch at night."]
    assert (answer.usage.input, answer.usage.output) == (150, 25)
    (review,) = model.reviews
    assert "tools" not in review
    assert len(json.loads(review["messages"][1]["content"])["passages"]) == 1


async def test_a_quotation_that_the_book_lacks_is_no_conflict(tutor, model):
    model.script(reply)
    model.review = findings([2], {1: "Pale surfaces lengthen the range."})
    answer = await tutor.ask()
    assert (answer.conflicts, answer.unsupported[0]) == ([], f"{WRONG}.")


async def test_the_review_cannot_pass_a_changed_number(tutor, model):
    model.script(says("Indoors, a small lidar sees about 21 metres [1]."))
    model.review = findings([1], {})
    assert (await tutor.ask()).sources == []


@pytest.mark.parametrize(
    "review",
    [Refusal(500), HANG, says("It looks fine."), findings([7], {}), findings([1], {1: DARK})],
    ids=["fails", "hangs", "no JSON", "no such sentence", "both verdicts"],
)
async def test_without_a_usable_review_the_streamed_marks_stand(start, model, review):
    tutor = await start(chat_timeout=1 if review is HANG else 60)
    model.otherwise, model.review = says(f"{RANGE} [1]."), review
    for _ in range(2):
        answer = await tutor.ask()
        assert (answer.text, anchors(answer)) == (f"{RANGE} [1].", ["range-and-accuracy"])


async def test_no_review_is_asked_for_if_it_is_off_or_nothing_is_cited(start, model):
    model.script(says(f"{RANGE} [1]."), says("What have you tried?"))
    await (await start(review=False)).ask()
    await (await start()).ask()
    assert (len(model.requests), model.reviews) == (2, [])
