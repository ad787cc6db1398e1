"""The author's answers through gateways that share a real logger, retriever and answerer."""

import asyncio

import pytest

from benchmarks.harness import stack
from benchmarks.harness.loggers import declined, settings_for, started
from bookside_gateway import author_answers
from bookside_gateway.recording import recorder
from tests.services.gateway.rig import assert_error, metric, session

KEY = {"Authorization": "Bearer t"}
ROUTE = "/api/admin/answers"
HOURS = {"question": "When are the office hours?", "answer": "Tuesdays at 14:00, in room B12."}
REWORDED = "what time are office hours"
LABELLED = f"**The author's answer**\n\n{HOURS['answer']}"


@pytest.fixture
async def logger(tmp_path):
    async with started(settings_for(tmp_path)) as running:
        yield running


@pytest.fixture
def start(start_gateway, logger, real_answerer):
    async def signed_in(**settings):
        wiring = {"logger_addr": logger.address, "answerer_addr": real_answerer}
        http = await start_gateway(**wiring | settings, admin_token="t")
        http.headers.update(KEY)
        return http

    return signed_in


async def test_an_answer_is_saved_given_edited_and_deleted_across_replicas(start):
    one, two = await start(), await start()
    assert not (await two.ask(REWORDED)).json()["by_author"]
    created = await one.post(ROUTE, json=HOURS)
    assert created.status_code == 201
    route = f"{ROUTE}/{created.json()['id']}"

    async with one.events("when are the  OFFICE hours") as events:
        stream = [event async for event in events]
    assert (stream[-1][1]["answer"], stream[-1][1]["by_author"]) == (LABELLED, True)
    assert not (await one.ask("How far can lidar see?")).json()["by_author"]
    await asyncio.sleep(author_answers.FRESH_SECONDS)
    chat = await two.ask(HOURS["question"], route="/api/chat", session_id=session())
    assert (chat.json()["answer"], chat.json()["citations"]) == (LABELLED, [])
    given = await one.get("/api/admin/turns", params={"answer": created.json()["id"]})
    assert [turn["answer"] for turn in given.json()["turns"]] == [LABELLED] * 2

    edit = HOURS | {"other_wordings": ["Can I drop by?", " "], "url": "https://uni.example/a b"}
    assert (await two.put(route, json=edit)).json()["other_wordings"] == ["Can I drop by?"]
    edited = (await two.ask("can i drop by")).json()["answer"]
    assert edited == f"{LABELLED}\n\n<https://uni.example/a%20b>"
    assert (await one.get(ROUTE)).json() == {"answers": [(await one.get(route)).json()]}

    assert (await one.delete(route)).status_code == 204
    assert not (await one.ask(REWORDED)).json()["by_author"]
    for gone in (one.get(route), one.put(route, json=HOURS), one.delete(route)):
        assert_error(await gone, 404)


async def logged_turn(http, reply):
    return (await http.get(f"/api/admin/turns/{reply['query_id']}")).json()


@pytest.mark.parametrize(
    ("written_for", "asked"),
    [
        ("How do I tune a PID loop?", "Is it dangerous to tune a PID loop?"),
        ("Does lidar work in rain?", "Does lidar work underwater?"),
        ("How do I convert Celsius to Fahrenheit?", "How do I convert Fahrenheit to Celsius?"),
        ("What is on the exam?", "What is not on the exam?"),
        ("How do I do exercise 2 in chapter 3?", "How do I do exercise 3 in chapter 2?"),
    ],
)
async def test_a_lookalike_keeps_the_books_answer_and_is_told_the_question(
    start, written_for, asked
):
    http, written = await start(), {"question": written_for, "answer": "Yes, zebra."}
    before = (await http.ask(asked)).json()
    await http.post(ROUTE, json=written)
    after = (await http.ask(asked)).json()
    assert after["author_answer"] in (None, written)
    if before["answered"] or not after["author_answer"]:
        assert (after["answer"], after["by_author"]) == (before["answer"], False)
    else:
        assert after["answer"].startswith(f"**The author's answer to “{written_for}”**\n\nYes")


async def test_each_placement_is_given_recorded_and_previewed(start):
    http, tuning = await start(), {"question": "How do I tune a PID loop?", "answer": "Raise kp."}
    for each in (HOURS, tuning):
        await http.post(ROUTE, json=each)
    pressed = {"request_type": "explain", "target": ""}
    for asked, more, placement in [
        ("how do I tune a PID loop", {}, "alone"),
        ("Is it dangerous to tune a PID loop?", {}, "beside"),
        (REWORDED, {}, "leading"),
        ("How do I tune a PID loop?", {"attachment": "kp = 90"}, "beside"),
        ("How do I tune a PID loop?", {"offer": pressed}, None),
        ("Summarise PID tuning", {}, None),
    ]:
        reply = (await http.ask(asked, **more)).json()
        assert (await logged_turn(http, reply))["author_answer_placement"] == placement, asked
        assert reply["by_author"] == (placement in ("alone", "leading"))
        assert bool(reply["author_answer"]) == (placement in ("beside", "leading"))
        assert ("Raise kp." in reply["answer"]) == (placement == "alone")
    selected = await http.ask(tuning["question"], selected_text="A gyroscope drifts.")
    assert not selected.json()["answer"].startswith("**The author's answer**")

    draft = tuning | {"other_wordings": [REWORDED]}
    takes = (await http.post(f"{ROUTE}/preview", json=draft)).json()["takes"]
    assert {(REWORDED, True), ("Is it dangerous to tune a PID loop?", False)} <= {
        (each["question"], each["alone"]) for each in takes
    }
    page = (await http.post("/admin/preview", json=draft)).text
    assert "s answer</strong>" in page and "s answer to “How do I tune a PID loop?”" in page


async def test_the_longest_answer_leads_within_the_limit(start):
    http, question = await start(), "When are the office hours? " + "_" * 300
    longest = {"question": question, "answer": "x" * 9000, "url": "https://a.example/" + "b" * 880}
    await http.post(ROUTE, json=longest | {"other_wordings": [HOURS["question"]]})
    assert 9900 < len((await http.ask(REWORDED)).json()["answer"]) <= 10_000


async def test_a_follow_up_is_not_given_the_same_answer_again(start):
    http, mine = await start(), session()
    await http.post(ROUTE, json={"question": "What is lidar?", "answer": "Radar, with light."})
    asked = ["what is a lidar", "i still dont get it", "explain it again", "What is lidar?"]
    replies = [(await http.ask(question, session_id=mine)).json() for question in asked]
    assert [bool(r["author_answer"] or r["by_author"]) for r in replies] == [
        True,
        False,
        False,
        True,
    ]


async def test_not_this_question_takes_a_turns_question_from_its_answer(start):
    http = await start()
    saved = (await http.post(ROUTE, json=HOURS | {"other_wordings": ["Can I drop by?"]})).json()

    async def exclude(question):
        query_id = (await http.ask(question)).json()["query_id"]
        return await http.post(f"/api/admin/turns/{query_id}/not-this-question")

    wrong = ["Where are the office hours?", "can I drop by"]
    for question in wrong:
        assert (await exclude(question)).status_code == 200
    assert_error(await exclude(HOURS["question"]), 422, "written for this question")
    assert_error(await exclude("How do I bake bread?"), 422, "none of your answers")
    # A client that does not know of exclusions leaves them as they are.
    now = (await http.put(f"{ROUTE}/{saved['id']}", json=HOURS)).json()
    assert (now["other_wordings"], now["excluded_wordings"]) == ([], wrong)
    for question in [*wrong, REWORDED]:
        assert (await http.ask(question)).json()["by_author"] == (question == REWORDED)


async def test_a_save_over_a_later_one_is_refused(start):
    one, two = await start(), await start()
    opened = (await one.post(ROUTE, json=HOURS)).json()
    route = f"{ROUTE}/{opened['id']}"
    for _ in range(2):  # The second is a retry.
        assert (await one.put(route, json=opened | {"answer": "Mondays."})).status_code == 200
    assert_error(await two.put(route, json=opened | {"answer": "Fridays."}), 409, "not saved")
    assert (await two.get(route)).json()["answer"] == "Mondays."


async def test_a_gap_is_open_until_every_wording_is_taken(start, logger):
    http = await start()
    common = [f"When are office hours{end}?" for end in ("", " held", " today", " now", " then")]
    rare = [f"Is the {who} ill?" for who in ("tutor", "dean", "cook", "porter", "nurse", "coach")]
    alike = {"question_vector": {"values": [1, 0]}, "embedding_model": "an earlier one"}
    await logger.record(*(declined(question, **alike) for question in common * 2 + rare))
    saved = (await http.post(ROUTE, json=HOURS)).json()
    gaps = (await http.get("/api/admin/report")).json()["gaps"]
    assert [(gap["count"], gap["answered"]) for gap in gaps] == [(16, False)]
    missed = {each["question"] for each in gaps[0]["wordings"] if not each["author_answer_id"]}
    assert missed and missed <= set(rare)
    await http.put(f"{ROUTE}/{saved['id']}", json=HOURS | {"other_wordings": rare})
    assert (await http.get("/api/admin/report")).json()["gaps"][0]["answered"]


async def test_a_gap_on_a_subject_of_the_book_is_told_from_what_it_lacks(start):
    http, near, far = await start(), "Is a servo waterproof?", "What is the capital of Peru?"
    for question in (near, far):
        assert not (await http.ask(question)).json()["answered"]
    gaps = (await http.get("/api/admin/report")).json()["gaps"]
    assert {gap["examples"][0]: gap["covered"] for gap in gaps} == {near: True, far: False}
    lacking, covered = (await http.get("/admin")).text.split('id="covered"')
    assert far in lacking and near not in lacking and near in covered


async def test_a_gap_shows_as_answered_and_a_preview_saves_nothing(start, logger):
    http = await start()
    await logger.record(declined(REWORDED), declined(REWORDED), declined("How do I bake bread?"))
    preview = (await http.post(f"{ROUTE}/preview", json=HOURS)).json()
    assert [(each["question"], each["count"]) for each in preview["takes"]] == [(REWORDED, 2)]

    async def answered():
        return [gap["answered"] for gap in (await http.get("/api/admin/report")).json()["gaps"]]

    assert await answered() == [False, False]
    await http.post(ROUTE, json=HOURS)
    assert await answered() == [True, False]


async def test_bad_answers_are_refused_and_an_export_keeps_a_question_text(start):
    http = await start()
    for change, says in [
        ({"answer": " "}, "answer is required"),
        ({"question": None}, "question is required"),
        ({"answer": "x" * 9001}, "9000"),
        ({"other_wordings": ["x"] * 21}, "20"),
        *(({"url": url}, "url") for url in ("javascript:alert(1)", "//other.example", "/\\x", "a")),
    ]:
        assert_error(await http.post(ROUTE, json=HOURS | change), 422, says)
    await http.post(ROUTE, json={"question": "Is <b>\n{x}\0 *ok*?", "answer": "`x`", "url": "/a"})
    assert_error(await http.post(ROUTE, json=HOURS | {"question": "is <b> {x} *OK*"}), 422, "Edit")
    page = (await http.get(ROUTE, params={"format": "markdown"})).text
    assert page.endswith("## Is \\<b\\> \\{x\\} \\*ok\\*?\n\n`x`\n\n[Read more](</a>)\n")


async def test_with_no_answers_a_turn_matches_nothing_and_seldom_asks(start, monkeypatch):
    def calls():
        return metric("bookside_rpc_requests_total", service="logger", method="ListAuthorAnswers")

    monkeypatch.setattr(author_answers, "FRESH_SECONDS", 600)
    monkeypatch.setattr(author_answers.AuthorAnswers, "_call", None)
    http, before = await start(), calls()
    assert [(await http.ask()).status_code for _ in range(5)] == [200] * 5
    assert calls() == before + 1


async def test_answers_go_on_while_the_logger_is_down(start, tmp_path_factory, monkeypatch):
    monkeypatch.setattr(author_answers, "FRESH_SECONDS", 0)
    monkeypatch.setattr(recorder, "DRAIN_SECONDS", 0.01)
    address = f"127.0.0.1:{stack.free_port()}"
    async with started(settings_for(tmp_path_factory.mktemp("logger")), address):
        http = await start(logger_addr=address)
        assert (await http.post(ROUTE, json=HOURS)).status_code == 201
    for _ in range(2):
        assert (await http.ask(HOURS["question"])).json()["answer"] == LABELLED
    assert_error(await http.get(ROUTE), 503, "The logger is down")
