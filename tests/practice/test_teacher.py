"""What the teacher does to the bank, what a language model adds, and what outlasts a restart."""

import json

import pytest

from tests import scripted_openai as openai
from tests.practice.course import ADMIN, BOOK, FIRING, GLAZES, HISTORY, WORDS, about, ids
from tests.services.gateway.rig import assert_error

OWN = {"prompt": "How old is pottery?", "options": ["2,000", "20,000"], "key": 1, "url": HISTORY}
EVIDENCE = "Stoneware matures at cone ten."


def edited(item, **changes):
    kept = {name: item[name] for name in ("prompt", "options", "key", "answer")}
    return kept | {"url": item["section"]["url"]} | changes


def test_the_teacher_strikes_edits_and_writes_and_all_of_it_outlasts_a_new_edition(own_course):
    learner = own_course()
    bank, practice = learner.bank(), learner.start(FIRING)
    cone, pip = about(bank, "cone measure"), about(bank, "installs")
    for choice in (2, 1, 2, 3):
        learner.attempt(learner.start(FIRING), cone, choice=choice)
    counted = learner.bank()[cone["id"]]
    assert (counted["attempts"], counted["right"]) == (4, 1)
    assert counted["commonest_wrong"] == {"choice": 2, "count": 2}

    reordered = edited(cone, options=["Heat work", "Pressure"], key=0)
    saved = learner.admin("PUT", f"/items/{cone['id']}", **reordered).json()
    assert (saved["edited"], saved["commonest_wrong"]) == (True, {"choice": 1, "count": 2})
    # The reader has the old options, by which index 3 was right and 0 was wrong.
    assert_error(learner.submit(practice, cone, choice=0), 404, "changed")
    under_way = learner.start(WORDS)
    assert learner.admin("POST", f"/items/{pip['id']}/strike").json()["status"] == "struck"
    assert_error(learner.submit(under_way, pip, choice=0), 404, "withdrawn")
    own = learner.admin("POST", "/items", **OWN).json()

    before = "## Exercise 1\n\nWhat is a flux for?\n\n## Exercise 2\n\nWhy is a glaze sieved"
    glazes = BOOK[f"{GLAZES}.md"].replace("Exercise 2", "Exercise 4")
    later = BOOK | {
        f"{GLAZES}.md": glazes.replace("## Exercise 1\n\nWhy is a glaze sieved", before),
        f"{WORDS}.md": BOOK[f"{WORDS}.md"].replace("set\n:", "list\n: Items in a row.\n\nset\n:"),
    }
    learner = own_course(book=later)
    assert len(learner.bank().keys() - bank.keys()) == 3
    assert bank.keys() <= learner.bank().keys()
    practice = learner.start()
    assert pip["id"] not in ids(practice)
    assert learner.attempt(practice, cone, choice=0)["verdict"] == "right"
    assert learner.attempt(practice, own, choice=1)["verdict"] == "right"
    assert ids(learner.ask("Quiz me", chapter_context=HISTORY)["practice"]) == [own["id"]]

    learner.admin("POST", f"/items/{pip['id']}/approve").raise_for_status()
    for item in (cone, own):
        assert learner.admin("DELETE", f"/items/{item['id']}").status_code == 204
    practice = learner.start()
    assert pip["id"] in ids(practice) and own["id"] not in ids(practice)
    assert about(practice, "cone measure")["options"] == cone["options"]


@pytest.mark.parametrize(
    ("change", "says"),
    [
        ({"key": None}, "which option is right"),
        ({"key": 2}, "which option is right"),
        ({"options": ["same", "same"]}, "all different"),
        ({"options": ["one"], "key": 0}, "at least two"),
        ({"options": ["one", " "]}, "options"),
        ({"options": []}, "needs options"),
        ({"prompt": " "}, "prompt"),
        ({"url": "/nowhere"}, "no page"),
    ],
)
def test_an_item_that_could_not_be_marked_is_refused(learner, change, says):
    assert_error(learner.admin("POST", "/items", **OWN | change), 422, says)


def test_drafting_says_that_it_needs_a_model(learner):
    assert_error(learner.admin("POST", "/drafts", chapter_context=FIRING), 422, "language model")


def test_hiding_and_excluding_reach_sets_under_way_and_the_teachers_copies(own_course):
    learner = own_course()
    bank, under_way = learner.bank(), learner.start()
    cone, pip = about(bank, "cone measure"), about(bank, "installs")
    for item in (cone, pip):
        learner.admin("PUT", f"/items/{item['id']}", **edited(item, answer="zqcopy"))
    own = learner.admin("POST", "/items", **OWN | {"url": WORDS}).json()

    learner = own_course("--exclude", "language/", BOOKSIDE_SOLUTIONS="hide")
    assert learner.bank()[own["id"]]["status"] == "orphaned"
    practice, got = learner.start(), []
    assert len(practice["items"]) == 5
    assert "D) Heat work" in about(practice, "cone measure")["prompt"]
    for each in (under_way, practice):
        for item in each["items"]:
            attempts = [{"choice": 0}, {"choice": 3}, {"text": "D"}, {"action": "reveal"}]
            got += [learner.submit(each, item, **attempt).json() for attempt in attempts]
    assert "zq" not in json.dumps([practice, got])
    assert {(each.get("verdict"), each.get("key"), each.get("answer")) for each in got} == {
        (None, None, None)
    }


def test_what_was_acknowledged_outlasts_a_kill_and_counts_once(own_course):
    learner = own_course()
    practice = learner.start(WORDS)
    for item in practice["items"][:3]:
        learner.answer(practice, item, rightly=True)
    learner.served.kill()
    learner = own_course()
    assert learner.score(practice)["right"] == 3
    for item in practice["items"]:
        learner.answer(practice, item, rightly=True)
    assert {learner.bank()[item_id]["attempts"] for item_id in ids(practice)} == {1}


def draft(prompt, **changes):
    wrong = ["Cone four", "Cone six", "Cone one"]
    usual = {"right": "Cone ten", "wrong": wrong, "passage": 2, "evidence": EVIDENCE}
    return {"prompt": prompt} | usual | changes


@pytest.mark.system
def test_a_model_remarks_on_working_and_drafts_items_that_wait_for_approval(own_course):
    with openai.ScriptedOpenAI() as model:
        env = {"OPENAI_API_KEY": openai.KEY, "OPENAI_BASE_URL": model.url}
        env |= {"BOOKSIDE_TOKEN_ENCODING": "estimate", "BOOKSIDE_DAILY_TOKEN_BUDGET": 1000}
        learner = own_course(**env)
        practice = learner.start(GLAZES)
        silica = about(practice, "40% silica")
        model.script(openai.says("<think>It is 200.</think>You divided. Multiply by 0.4."))
        tried = learner.attempt(practice, silica, text="500/40, says ann@school.edu")
        assert (tried["feedback"], tried["verdict"]) == ("You divided. Multiply by 0.4.", None)
        sent = json.dumps(model.requests[-1])
        assert "zqtwohundred" in sent and "500/40" in sent and "ann@" not in sent
        model.script(openai.Refusal(400, code="content_filter"))
        tried = learner.attempt(practice, silica, text="200")
        assert tried["feedback"] is None and "200 g" in tried["answer"]

        drafts = [
            draft("At which cone does stoneware mature?"),
            draft("Which is invented?", evidence="Porcelain matures at cone ten."),
            draft("Which has two keys?", wrong=["cone ten", "Cone six"]),
            draft("Which cites nothing?", passage=9),
            draft("What does a pyrometric cone measure?"),
        ]
        cut_short = "```json\n" + json.dumps({"items": drafts})[:-2] + ', {"prompt": "And'
        model.script(openai.says(cut_short, finish="length", tokens=(800, 200)))
        [drafted] = learner.admin("POST", "/drafts", chapter_context=FIRING).json()["items"]
        assert "zq" not in json.dumps(model.requests[-1])
        assert (drafted["status"], drafted["options"][drafted["key"]]) == ("draft", "Cone ten")
        assert drafted["section"]["title"] == "Firing › Cones"
        assert "Waiting for you</h2>" in learner.get("/admin?view=practice", headers=ADMIN).text
        learner.admin("PUT", f"/items/{drafted['id']}", **edited(drafted)).raise_for_status()
        assert drafted["id"] not in ids(learner.start())
        learner.admin("POST", f"/items/{drafted['id']}/approve")
        approved = learner.start(FIRING)
        assert learner.attempt(approved, drafted, choice=drafted["key"])["verdict"] == "right"

        # The day's tokens are spent, and a restart does not bring them back.
        learner = own_course(**env)
        model.script()
        assert_error(learner.admin("POST", "/drafts", chapter_context=FIRING), 422, "spent")
        assert learner.attempt(practice, silica, text="200")["feedback"] is None
        assert not model.requests
