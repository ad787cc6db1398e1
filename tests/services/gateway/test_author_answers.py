"""The author's answers through gateways that share a real logger and retriever."""

import asyncio

import pytest

from benchmarks.harness import stack
from benchmarks.harness.loggers import declined, settings_for, started, turn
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
def start(start_gateway, logger):
    async def signed_in(**settings):
        http = await start_gateway(**{"logger_addr": logger.address} | settings, admin_token="t")
        http.headers.update(KEY)
        return http

    return signed_in


async def test_an_answer_is_saved_given_edited_and_deleted_across_replicas(start, paced):
    one, two = await start(), await start()
    assert not (await two.ask(REWORDED)).json()["by_author"]
    created = await one.post(ROUTE, json=HOURS)
    assert created.status_code == 201
    route = f"{ROUTE}/{created.json()['id']}"
    paced.requests.clear()

    async with one.events(REWORDED) as events:
        stream = [event async for event in events]
    assert (stream[-1][1]["answer"], stream[-1][1]["by_author"]) == (LABELLED, True)
    assert not paced.requests  # so no language model is asked either
    assert not (await one.ask("How far can lidar see?")).json()["by_author"]
    await asyncio.sleep(author_answers.FRESH_SECONDS)
    chat = await two.ask(REWORDED, route="/api/chat", session_id=session())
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


async def test_a_follow_up_is_not_given_the_same_answer_again(start):
    http, mine = await start(), session()
    await http.post(ROUTE, json={"question": "What is lidar?", "answer": "Radar, with light."})
    asked = ["what is a lidar", "i still dont get it", "What is lidar?"]
    replies = [(await http.ask(question, session_id=mine)).json() for question in asked]
    assert [reply["by_author"] for reply in replies] == [True, False, True]


async def test_an_attempt_at_a_quiz_question_is_not_taken_for_a_question(start, logger):
    http, mine = await start(), session()
    await http.post(ROUTE, json={"question": "What is lidar?", "answer": "Radar, with light."})
    assert (await http.ask("lidar")).json()["by_author"]
    (found,) = (await http.post("/api/search", json={"query": "lidar", "limit": 1})).json()[
        "results"
    ]
    asked = {"request_type": "REQUEST_TYPE_QUIZ", "retrieved": [{"id": found["id"], "mark": 1}]}
    await logger.record(turn("Quiz me", session_id=mine, **asked))
    assert not (await http.ask("lidar", session_id=mine)).json()["by_author"]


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
    monkeypatch.setattr(author_answers.AuthorAnswers, "match", None)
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
        assert (await http.ask(REWORDED)).json()["answer"] == LABELLED
    assert_error(await http.get(ROUTE), 503, "The logger is down")
