"""The widget, against a running Bookside."""

import re
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from playwright.sync_api import expect

from benchmarks.harness import stack
from benchmarks.harness.waiting import wait_for
from bookside.languages.phrases import translated
from tests import scripted_openai as openai
from tests.widget import book
from tests.widget.reader import PLAIN_HOST, select, violations

CODE = "Grüße 2026"
DAMPING = "Damping is the loss of energy to friction. [1] It makes each oscillation smaller. [1]"


@pytest.fixture(scope="module")
def model():
    with openai.ScriptedOpenAI() as server:
        yield server


@pytest.fixture(scope="module")
def private(tmp_path_factory, embedder_addr, model):
    """A private book with a language model, which has room for one question at a time."""
    folder = tmp_path_factory.mktemp("private")
    env = {
        "BOOKSIDE_EMBEDDER_ADDR": embedder_addr,
        "BOOKSIDE_ACCESS_CODE": CODE,
        "BOOKSIDE_RATE_LIMIT": "2/minute",
        "BOOKSIDE_MAX_TURNS": 1,
        "OPENAI_BASE_URL": model.url,
        "OPENAI_API_KEY": openai.KEY,
    }
    with stack.serve(book.mkdocs_source(folder / "book"), folder / "data", env=env) as served:
        yield served


@pytest.fixture
def member(visit, private, model):
    """A reader of the private book who has given its code."""
    model.script()
    model.otherwise = openai.says(DAMPING)
    chat = visit(gateway=private.url).open()
    sign_in(chat, CODE)
    expect(chat.starters.first).to_be_visible()
    return chat


def sign_in(chat, code):
    field = chat.host.get_by_role("textbox", name="Access code")
    field.fill(code)
    field.press("Enter")


def slowly(rest):
    steps = openai.says(DAMPING)
    return [*steps[:11], rest, *steps[11:]]


@pytest.mark.system
def test_a_private_book_asks_for_its_code_once_and_again_when_it_changes(visit, private, model):
    model.script(*[openai.says(DAMPING)] * 2)
    chat = visit(gateway=private.url, reduced_motion="reduce").open()
    sign_in(chat, "wrong")
    expect(chat.host.get_by_role("alert")).to_have_text("That code is not right.")
    assert violations(chat.page) == []
    sign_in(chat, CODE)
    expect(chat.starters.first).to_be_visible()
    # The offers were checked by the quoted answerer.
    assert model.requests == []
    chat.page.reload()
    chat.ask("What is damping?")
    assert "2026" not in chat.page.evaluate(
        "JSON.stringify([localStorage, sessionStorage])"
    ).replace(private.url, "")
    assert chat.page.context.cookies() == []

    chat.page.evaluate("for (const key of Object.keys(localStorage)) localStorage[key] = 'old'")
    chat.page.reload()
    with chat.answering():
        chat.send("What does damping do?")
        sign_in(chat, CODE)
    expect(chat.questions).to_have_count(2)


@pytest.mark.parametrize("leave", ["link", pytest.param("reload", marks=pytest.mark.slow)])
def test_leaving_during_an_answer_keeps_the_text_so_far(member, model, leave):
    model.script(slowly(openai.HANG))
    member.send("What is damping?")
    expect(member.answer).to_contain_text("loss of energy")
    if leave == "link":
        member.page.get_by_role("link", name="Next page").click()
    else:
        member.page.reload()
    expect(member.notice).to_contain_text("Stopped.")
    expect(member.answer).to_contain_text("loss of energy")
    assert model.abandoned.wait(30)


def test_a_slow_model_is_thinking_and_a_frozen_server_is_an_error(member, model, private):
    model.script([go_on := threading.Event(), *openai.says(DAMPING)])
    member.page.clock.install()
    with member.answering():
        member.send("What is damping?")
        expect(member.notice).to_have_text("Thinking…")
        member.page.clock.fast_forward(10_000)
        expect(member.notice).to_have_text("Thinking…")
        go_on.set()

    private.popen.send_signal(signal.SIGSTOP)
    try:
        member.send("Hello")
        member.page.clock.fast_forward(10_000)
        expect(member.notice).to_contain_text("waking up")
        member.page.clock.fast_forward(21_000)
        expect(member.notice).to_contain_text("can't be reached")
    finally:
        private.popen.send_signal(signal.SIGCONT)


def test_a_busy_tutor_is_tried_again_with_no_help(member, model, private):
    model.script(slowly(go_on := threading.Event()), openai.says(DAMPING))
    other = {"json": {"question": "What is damping?"}, "trust_env": False, "timeout": 60}
    with ThreadPoolExecutor() as pool, member.answering():
        bearer = {"Authorization": f"Bearer {CODE}".encode()}
        pool.submit(httpx.post, f"{private.url}/api/query", headers=bearer, **other)
        wait_for(lambda: model.requests, "the other reader's question")
        member.send("What is damping?")
        try:
            expect(member.notice).to_contain_text("Trying again")
        finally:
            go_on.set()


def test_passages_of_one_section_are_one_source_and_the_limit_starts_a_countdown(member, model):
    def one_of_each(request):
        sent = request["messages"][-1]["content"] + request["messages"][0]["content"]
        passages = re.split(r"\[(\d)\]", sent)[1:]
        cited = {
            n: text
            for n, passage in zip(passages[::2], passages[1::2], strict=True)
            for text in book.HISTORY
            if text in passage
        }
        return openai.says(" ".join(f"{text} [{n}]" for n, text in list(cited.items())[:3]))

    model.otherwise = one_of_each
    member.ask("Which observers compared their clocks with the stars?")
    marks = member.answer.get_by_role("link")
    expect(marks).to_have_text(["1"] * 3)
    assert len({mark.get_attribute("href") for mark in marks.all()}) == 3
    expect(member.host.locator(".sources a")).to_have_count(1)

    model.otherwise = openai.says(DAMPING)
    member.ask("Thanks")
    member.page.clock.install(time=0)
    member.page.clock.pause_at(3600)
    with member.page.expect_response(lambda response: response.status == 429) as refused:
        member.send("What is damping?")
    expect(member.notice).to_contain_text(f"in {refused.value.headers['retry-after']} s")


def test_a_thumbs_down_counts_at_once_asks_why_and_is_remembered(visit, gateway):
    chat = visit(gateway=gateway).open()

    def sent(action):
        with chat.page.expect_response("**/api/feedback") as rated:
            action()
        assert rated.value.ok
        return rated.value.request.post_data_json

    chat.ask("How do I create a ROS 2 subscriber?")
    assert sent(chat.button("Not helpful").click)["helpful"] is False
    assert sent(chat.button("Hard to follow").click)["comment"] == "Hard to follow"
    expect(chat.host.get_by_text("The author will see this")).to_be_visible()
    chat.page.reload()
    expect(chat.button("Not helpful")).to_have_attribute("aria-pressed", "true")
    expect(chat.button("Helpful")).to_have_attribute("aria-pressed", "false")
    chat.button("Not helpful").click()
    words = chat.host.get_by_role("textbox", name="few words")
    words.fill("No imports")
    assert sent(lambda: words.press("Enter"))["comment"] == "No imports"

    follow_up = chat.host.locator(".next .pill").first
    offered = follow_up.inner_text()
    with chat.answering():
        follow_up.click()
    expect(chat.questions.last).to_have_text(offered)


def test_a_quoted_reply_is_not_first_streamed_as_markdown(visit, gateway):
    chat = visit(gateway=gateway).open()
    with chat.page.expect_response("**/stream*") as asked, chat.answering():
        chat.starters.first.click()
    assert asked.value.request.post_data_json["offer"]["target"]
    expect(chat.answer.get_by_role("blockquote").first).to_be_visible()
    body = asked.value.request.post_data_json
    events = httpx.post(asked.value.url, json=body, trust_env=False, timeout=60).text
    assert re.findall(r"(?m)^event: (\w+)", events) == ["done"]


def test_a_data_module_that_is_not_the_books_is_ignored(visit, gateway):
    chat = visit('<p data-module="accordion">Lidar often misses glass</p>', gateway=gateway)
    expect(chat.launcher).to_be_visible()
    select(chat.page.locator("main p"))
    chat.button("Ask about this").click()
    chat.ask("Why does lidar miss glass?")
    expect(chat.answer).to_contain_text("beam passes")


def test_an_unlisted_site_is_told_that_the_tutor_is_out_of_reach(visit, gateway):
    chat = visit(gateway=gateway, host=PLAIN_HOST).open()
    chat.send("What is lidar?")
    expect(chat.notice).to_contain_text("can't be reached")


def test_the_scripts_are_small_compressed_cacheable_and_open_to_any_site(gateway):
    with httpx.Client(base_url=gateway, trust_env=False, timeout=60) as http:
        script = http.get("/widget.js", headers={"Origin": "https://elsewhere.example"})
        chat = http.get("/widget.js?part=chat")
        words = [
            f"/widget.js?words={code}&only=title,selection,unreachable" for code in translated()
        ]
        most = max(http.get(each).num_bytes_downloaded for each in words)
        assert script.num_bytes_downloaded + most <= 5_000
        assert script.num_bytes_downloaded + chat.num_bytes_downloaded <= 15_000
        assert "max-age" in script.headers["Cache-Control"]
        assert script.headers.get_list("Access-Control-Allow-Origin") == ["*"]
        again = http.get("/widget.js", headers={"If-None-Match": script.headers["ETag"]})
        assert (again.status_code, again.content) == (304, b"")
        for refusal in ("identity", "gzip;q=0"):
            plain = http.get("/widget.js", headers={"Accept-Encoding": refusal})
            assert "Content-Encoding" not in plain.headers
            assert plain.content == script.content
        for part in ("", "nothing", "../page"):
            assert http.get("/widget.js", params={"part": part}).status_code == 404
