"""Typing, selecting, stopping, failing and remembering."""

import threading
import uuid

import pytest
from fastapi import Response
from playwright.sync_api import expect

from bookside.v1.common_pb2 import REQUEST_TYPE_SUMMARY
from tests.widget.reader import PHONE, PLAIN_HOST, paste, select
from tests.widget.scripted import done, event

FIRST = "Lidar is a sensor that measures distance with laser light."


def test_enter_that_confirms_japanese_input_sends_nothing(visit, fake):
    chat = visit().open()
    devtools = chat.page.context.new_cdp_session(chat.page)
    composition = {"text": "ろぼっと", "selectionStart": 4, "selectionEnd": 4}
    devtools.send("Input.imeSetComposition", composition)
    devtools.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter"})
    devtools.send("Input.insertText", {"text": "ロボット"})
    expect(chat.box).to_have_value("ロボット")
    expect(chat.questions).to_have_count(0)
    chat.page.keyboard.press("Shift+Enter")
    chat.page.keyboard.type("?")
    chat.page.keyboard.press("Enter")
    expect(chat.answer).to_contain_text("12 metres")
    assert [query["question"] for query in fake.queries] == ["ロボット\n?"]


def test_a_selection_becomes_a_removable_chip_on_clicking_into_the_box(visit, fake):
    chat = visit().open()
    chat.page.locator("#first").click(click_count=3, position={"x": 20, "y": 8})
    expect(chat.button("Ask about this")).to_be_visible()
    chat.box.click()
    expect(chat.chip).to_have_text(FIRST)
    chat.button("Remove selection").click()
    expect(chat.chip).to_be_hidden()
    chat.ask()
    assert "selected_text" not in fake.queries[0]
    assert chat.page.url.endswith(fake.queries[0]["chapter_context"])


def test_a_selection_is_sent_as_plain_text_with_its_chapter_and_module(visit, fake):
    code = "<pre><b>vector</b>&lt;int&gt; v;\n\tv.clear();" + "😀" * 3000 + "</pre>"
    chat = visit(f'<div data-module="module-2"><div data-chapter="c-1">{code}</div></div>')
    select(chat.page.locator("main pre"))
    chat.button("Ask about this").click()
    expect(chat.box).to_be_focused()
    chat.page.keyboard.press("Enter")
    expect(chat.answer).to_contain_text("12 metres")
    expect(chat.chip).to_be_hidden()
    assert fake.queries[0] == {
        "question": "Explain this",
        "selected_text": ("vector<int> v;\n\tv.clear();" + "😀" * 3000)[:2000],
        "chapter_context": "c-1",
        "module_filter": "module-2",
        "session_id": fake.queries[0]["session_id"],
    }


def test_a_selection_can_be_asked_about_by_keyboard_or_by_touch(visit):
    chat = visit()
    select(chat.page.locator("#first"))
    expect(chat.button("Ask about this")).to_be_visible()
    chat.page.keyboard.press("Tab")
    chat.page.keyboard.press("Enter")
    expect(chat.chip).to_have_text(FIRST)
    expect(chat.box).to_be_focused()

    chat = visit(**PHONE)
    select(chat.page.locator("#first"))
    chat.button("Ask about this").tap()
    expect(chat.chip).to_have_text(FIRST)


def test_text_selected_in_the_chat_or_in_a_form_is_not_offered(visit):
    chat = visit('<input id="field" value="secret"><p id="first">Text</p>').open()
    chat.ask()
    offer = chat.host.locator(".offer")
    for place in (chat.answer.locator("p"), chat.page.locator("#field")):
        select(chat.page.locator("#first"))
        expect(offer).to_be_visible()
        place.click(click_count=3, position={"x": 10, "y": 8})
        expect(offer).to_be_hidden()
        chat.box.click()
        expect(chat.chip).to_be_hidden()


def test_the_conversation_and_a_draft_survive_page_changes_until_a_new_chat(visit, fake):
    chat = visit(host=PLAIN_HOST).open()
    chat.ask("First")
    chat.box.fill("Half a tho")
    chat.page.get_by_role("link", name="Next page").click()
    chat.page.wait_for_url("**/lidar.html")
    chat.page.reload()
    expect(chat.box).to_have_value("Half a tho")
    expect(chat.box).not_to_be_focused()
    chat.ask("Second")
    chat.page.go_back(wait_until="commit")
    expect(chat.questions).to_have_text(["First", "Second"])
    chat.button("New chat").click()
    chat.ask("Third")
    expect(chat.questions).to_have_text(["Third"])
    first, second, third = (uuid.UUID(query["session_id"]) for query in fake.queries)
    assert first == second != third
    assert first.version == 4


def test_stop_hangs_up_and_keeps_what_had_come(visit, fake):
    fake.replies = [["It sees", threading.Event()]]
    chat = visit().open()
    chat.send("How far?")
    expect(chat.answer).to_have_text("It sees")
    chat.button("Stop").click()
    expect(chat.notice).to_contain_text("Stopped.")
    expect(chat.answer).to_have_text("It sees")
    assert fake.hung_up.wait(30)
    chat.button("Try again").click()
    expect(chat.answer).to_contain_text("12 metres")
    expect(chat.questions).to_have_text(["How far?"])


def test_an_answer_cut_off_by_a_reload_or_a_new_chat_leaves_the_chat_usable(visit, fake):
    fake.replies = [["It sees", threading.Event()]] * 2
    chat = visit().open()
    chat.send("How far?")
    expect(chat.answer).to_have_text("It sees")
    chat.page.reload()
    expect(chat.notice).to_contain_text("Stopped.")
    chat.button("Try again").click()
    expect(chat.answer).to_have_text("It sees")
    chat.button("New chat").click()
    expect(chat.questions).to_have_count(0)
    chat.ask()


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Response("<h1>Bad Gateway</h1>", 502), "waking up"),
        pytest.param(Response(status_code=500), "Something went wrong", marks=pytest.mark.slow),
        (["Not checked", event("error", {"error": "x", "detail": "y"})], "Something went wrong"),
        (["Not checked"], "Something went wrong"),
        (None, "You are offline"),
    ],
    ids=["502", "500", "error event", "cut stream", "offline"],
)
def test_a_failure_is_told_in_plain_words_and_loses_nothing(visit, fake, reply, words):
    fake.replies = [reply] if reply else []
    chat = visit()
    select(chat.page.locator("#first"))
    chat.button("Ask about this").click()
    expect(chat.panel).to_be_visible()
    chat.page.context.set_offline(not reply)
    chat.send("Why?")
    expect(chat.notice).to_contain_text(words)
    expect(chat.status).to_contain_text(words)
    expect(chat.answer).to_have_text("")
    expect(chat.box).to_have_value("Why?")
    chat.page.context.set_offline(False)
    chat.button("Try again").click()
    expect(chat.answer).to_contain_text("12 metres")
    expect(chat.questions).to_have_count(1)
    expect(chat.box).to_have_value("")
    expect(chat.chip).to_be_hidden()
    assert fake.queries[-1]["selected_text"] == FIRST


def test_a_busy_tutor_is_tried_again_only_so_often(visit, fake):
    fake.replies = [Response(status_code=503, headers={"Retry-After": "0.01"}) for _ in range(5)]
    chat = visit().open()
    chat.send("Why?")
    expect(chat.notice).to_contain_text("waking up or busy")
    assert len(fake.queries) == 4


def test_a_button_whose_chat_cannot_be_loaded_says_so_and_works_later(visit):
    chat = visit()
    expect(chat.launcher).to_be_visible()
    chat.page.context.set_offline(True)
    chat.launcher.click()
    expect(chat.host.get_by_role("alert")).to_contain_text("can't be reached")
    chat.page.context.set_offline(False)
    chat.open().ask()


def test_after_a_429_a_countdown_holds_the_question_back(visit, fake):
    fake.replies = [Response(status_code=429, headers={"Retry-After": "42"})]
    chat = visit().open()
    chat.page.clock.install(time=0)
    chat.page.clock.pause_at(3600)
    chat.send("Why?")
    expect(chat.notice).to_contain_text("again in 42 s")
    chat.box.press("Enter")
    chat.page.clock.fast_forward(40_000)
    expect(chat.notice).to_contain_text("again in 2 s")
    expect(chat.button("Try again")).to_be_disabled()
    chat.page.clock.fast_forward(2000)
    chat.button("Send").click()
    expect(chat.answer).to_contain_text("12 metres")
    assert len(fake.queries) == 2


def test_a_new_chat_is_not_silently_held_by_the_last_ones_countdown(visit, fake):
    fake.replies = [Response(status_code=429, headers={"Retry-After": "600"})]
    chat = visit().open()
    chat.send("Why?")
    expect(chat.notice).to_contain_text("Too many")
    chat.button("New chat").click()
    chat.ask()


def test_a_question_that_is_too_long_stays_in_the_box(visit):
    chat = visit().open()
    chat.send("x" * 2001)
    expect(chat.host.get_by_role("alert")).to_contain_text("2000 characters")
    expect(chat.box).to_have_value("x" * 2001)
    chat.ask("😀" * 2000)


def test_a_button_sends_what_it_means_on_every_attempt(visit, fake):
    offer = {"label": "Sum it up", "type": REQUEST_TYPE_SUMMARY, "target": "/lidar.html"}
    fake.replies = [[done(offers=[offer])], Response(status_code=500), Response(status_code=500)]
    chat = visit().open()
    chat.ask()
    chat.button("Sum it up").click()
    with chat.page.expect_response("**/stream*"):
        chat.button("Try again").click()
    expect(chat.box).to_have_value("Sum it up")
    with chat.answering():
        chat.box.press("Enter")
    chat.ask("Sum it up")
    meant = {"request_type": "summary", "target": "/lidar.html"}
    assert [query.get("offer") for query in fake.queries] == [None, meant, meant, meant, None]
    assert {query["question"] for query in fake.queries[1:]} == {"Sum it up"}


def test_a_long_paste_becomes_an_attachment_that_a_failure_does_not_lose(visit, fake):
    code = "  if a < b:\n\tgo()\n\n  stop()"
    fake.replies = [Response(status_code=500)]
    chat = visit().open()
    attached = chat.host.locator(".attachment")
    paste(chat, "Why does\nit stop?")
    expect(chat.box).to_have_value("Why does\nit stop?")
    paste(chat, "😀" * 10_000)
    expect(attached).to_be_visible()
    paste(chat, code)
    expect(chat.host.get_by_role("alert")).to_contain_text("10000 characters")
    expect(attached).to_have_text("😀" * 10_000)
    chat.button("Remove pasted text").click()
    expect(attached).to_be_hidden()

    paste(chat, code.replace("\n", "\r\n") + "\r\n")
    chat.page.reload()
    chat.box.press("Enter")
    expect(chat.notice).to_contain_text("Something went wrong")
    expect(attached).to_be_visible()
    with chat.answering():
        chat.button("Try again").click()
    expect(attached).to_be_hidden()
    assert chat.questions.locator("pre").text_content() == code
    chat.ask("Thanks")
    assert [query.get("attachment") for query in fake.queries] == [code, code, None]


def test_code_in_a_readers_message_is_shown_as_code(visit, fake):
    message = "Is `a*b*c` or ``x`y`` *so*?\n```py\n<b>\n  1\n```\nAnd ` this?\n```\nopen"
    chat = visit().open()
    chat.ask(message)
    assert chat.questions.locator("code").all_text_contents() == ["a*b*c", "x`y"]
    assert chat.questions.locator("pre").all_text_contents() == ["<b>\n  1", "open"]
    expect(chat.questions).to_contain_text("*so*?")
    expect(chat.questions).to_contain_text("And ` this?")
    assert fake.queries[0]["question"] == message


def test_a_selected_formula_is_sent_as_its_tex_once(visit, fake):
    tex = r"\frac{v^{2}}{\sqrt{g}}"
    mathml = "<mfrac><msup><mi>v</mi> <mn>2</mn></msup><msqrt><mi>g</mi></msqrt></mfrac>"
    annotation = f'<annotation encoding="application/x-tex">{tex}</annotation>'
    formulas = [
        f'<span class="katex"><span class="katex-mathml"><math><semantics><mi>?</mi>{annotation}'
        '</semantics></math></span><span class="katex-html"><b>g</b><b>v</b>2</span></span>',
        '<mjx-container><mjx-math><b></b></mjx-math><mjx-assistive-mml style="user-select:none">'
        f"<math>{mathml}</math></mjx-assistive-mml></mjx-container>",
        '<span id="MathJax-Element-1-Frame"><b>gv2</b></span>'
        f'<script type="math/tex" id="MathJax-Element-1">{tex}</script>',
        f'<math alttext="{tex}"><mi>?</mi></math>',
        f'<math><semantics>{mathml}<annotation encoding="Star">a</annotation></semantics></math>',
    ]
    chat = visit("".join(f"<p>So {formula} is far.</p>" for formula in formulas)).open()

    def expect_selected(locator, text):
        select(locator)
        chat.button("Ask about this").click()
        assert chat.chip.text_content() == text

    for paragraph in chat.page.locator("main p").all():
        expect_selected(paragraph, f"So ${tex}$ is far.")
        expect_selected(paragraph.locator("b, mi").last, f"${tex}$")
    expect_selected(chat.page.locator("main"), "\n\n".join([f"So ${tex}$ is far."] * 5))
    chat.ask("Explain this")
    assert fake.queries[0]["selected_text"].count(tex) == 5


def test_a_rating_that_did_not_arrive_is_not_shown_as_given(visit):
    chat = visit().open()
    chat.ask()
    chat.button("Helpful").click()
    expect(chat.host.get_by_role("alert")).to_contain_text("can't be reached")
    expect(chat.button("Helpful")).to_have_attribute("aria-pressed", "false")
