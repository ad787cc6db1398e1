"""How answers stream, look and link."""

import threading
from urllib.parse import unquote

from playwright.sync_api import expect

from tests.widget.reader import PHONE, PLAIN_HOST, expect_highlight, select
from tests.widget.scripted import (
    AUTHORS,
    CONFLICT,
    MAKEFILE,
    QUOTATION,
    RICH,
    done,
    near_miss,
    source,
)


def test_an_answer_shows_as_it_streams_and_is_replaced_by_the_final_one(visit, fake):
    first, rest = threading.Event(), threading.Event()
    fake.replies = [[first, "One.\n\nIt **se", "es** far. [1]", rest, done("It sees far. [1]")]]
    chat = visit().open()
    chat.send("How far?")
    expect(chat.notice).to_have_text("Thinking…")
    first.set()
    expect(chat.answer.locator("p")).to_have_text(["One.", "It sees far. 1"])
    expect(chat.answer.locator("strong")).to_have_text("sees")
    rest.set()
    expect(chat.answer).to_have_text("It sees far. 1")
    expect(chat.status).to_have_text("It sees far. 1")
    expect(chat.notice).to_be_hidden()


def test_an_event_may_be_split_inside_a_character(visit, fake):
    whole, rest = done("距離は12メートル[1]"), threading.Event()
    cut = whole.index("距".encode()) + 1
    fake.replies = [["… …", b": keep-alive\n\n" + whole[:cut], rest, whole[cut:]]]
    chat = visit().open()
    chat.send("?")
    expect(chat.answer).to_have_text("… …")
    rest.set()
    expect(chat.answer).to_have_text("距離は12メートル1")


def test_lists_tables_and_code_render_and_code_copies_exactly(visit, fake):
    for host in ("localhost", PLAIN_HOST):
        fake.replies = [[done(RICH + f"\n```\n{host}\n```")]]
        chat = visit(host=host).open()
        assert chat.page.evaluate("isSecureContext") == (host == "localhost")
        chat.ask()
        expect(chat.answer.locator("ol[start='3'] > li > ul > li")).to_have_text("nested")
        expect(chat.answer.get_by_role("columnheader")).to_have_text(["Gain", "Effect"])
        expect(chat.answer.get_by_role("link")).to_have_count(1)
        expect(chat.answer.locator(".copy")).to_have_count(3)
        copiers = chat.answer.locator(".copy").all()[1:]
        for copier, code in zip(copiers, (MAKEFILE, host), strict=True):
            copier.click()
            expect(copier).to_have_accessible_name("Copied")
            chat.box.fill("")
            chat.box.press("ControlOrMeta+v")
            expect(chat.box).to_have_value(code)


def test_markup_in_an_answer_a_title_or_a_selection_stays_text(visit, fake):
    markup = '<img src="/x.png" onerror="ran=1">'
    answer = (
        f"{markup} [a](javascript:ran=1) ![alt]({fake.url}/y.png) [1]\n\n<script>ran=1</script>"
    )
    cited = source(title=markup, section_title=markup + "!", url="javascript:ran=1")
    fake.replies = [[answer, done(answer, sources=[cited])]]
    chat = visit(f"<p>{markup.replace('<', '&lt;')}</p>", tag=f"data-title='{markup}'")
    requests = []
    chat.page.on("request", lambda request: requests.append(request.url))
    select(chat.page.locator("main p"))
    chat.button("Ask about this").click()
    chat.ask(markup)
    chat.answer.get_by_role("link").click()
    for part in ("h2", ".question q", ".question div", ".prose", ".sources a"):
        expect(chat.host.locator(part)).to_contain_text(markup)
    expect(chat.host.locator("img, script, [href^=javascript]")).to_have_count(0)
    assert chat.page.evaluate("window.ran") is None
    assert [url for url in requests if ".png" in url] == []


def test_each_mark_opens_its_own_source_at_the_supporting_sentence(visit, fake):
    sentence = "A best-effort link, & 100% of it."
    second = source(sentence, url="/top.html")
    third = source(url="/notes.pdf#page=3")
    fake.replies = [[done("A [2]. B [1][3]. C [7]", sources=[source(), second, third])]]
    chat = visit(tag='data-site-url="https://book.example.org"').open()
    chat.ask()
    two, one, three = (a.get_attribute("href") for a in chat.answer.get_by_role("link").all())
    assert unquote(one) == "https://book.example.org/lidar.html#range:~:text=It sees 12 metres."
    address, fragment = two.split("#:~:text=")
    assert (address, unquote(fragment)) == ("https://book.example.org/top.html", sentence)
    assert not set("-,&") & set(fragment)
    assert three == "https://book.example.org/notes.pdf#page=3"
    expect(chat.answer.get_by_role("link").last).to_have_attribute("target", "_blank")


def test_a_sentence_is_found_across_markup_maths_and_other_punctuation(visit, fake):
    body = """<p>So it’s “quite” a <em>lo</em>ng way<sup><a href="#n">7</a></sup> to the wall.</p>
    <p>The restoring force is <math><mi>θ</mi></math> times the weight of it.</p>
    <p>距離は<b>十二</b>メートルです。</p><table><tr><td>Moon<td>1.62<tr><td>Mars<td>3.71</table>"""
    cases = {
        'So it\'s "quite" a long way to the wall.': "So it’s “quite” a long way7 to the wall.",
        r"The restoring force is \theta times the weight of it.": "The restoring .* of it.",
        "距離は十二メートルです。": "距離は十二メートルです。",
        "Mars\t3.71": "Mars3.71",
    }
    sources = [source(text, url=f"/lidar.html#{n}") for n, text in enumerate(cases)]
    fake.replies = [[done("A [1]. B [2]. C [3]. D [4].", sources=sources)]]
    chat = visit(body).open()
    chat.ask()
    for n, shown in enumerate(cases.values()):
        chat.answer.get_by_role("link").nth(n).click()
        expect_highlight(chat.page, shown)


def test_a_quotation_opens_in_place_and_its_heading_leads_to_the_key_sentence(visit, fake):
    fake.replies = [[done({"quotation": QUOTATION})]]
    chat = visit().open()
    chat.ask()
    quoted = chat.answer.get_by_role("blockquote")
    expect(quoted).to_have_text("It sees 12 metres. Glass hides from it.")
    expect(quoted.locator("strong")).to_have_text(QUOTATION["key_text"])
    expect(chat.host.get_by_role("link")).to_have_text(["Range Chapter 1: Lidar"])
    expect(chat.status).not_to_contain_text("Rain")
    chat.button("Show more").click()
    expect(quoted).to_contain_text("Rain blurs it.")
    expect(chat.button("Show less")).to_have_attribute("aria-expanded", "true")
    chat.button("Show less").click()
    expect(quoted).not_to_contain_text("Rain")
    chat.follow("Range")
    expect_highlight(chat.page, QUOTATION["key_text"])


def test_a_near_miss_and_the_authors_answer_say_what_they_are(visit, fake):
    fake.replies = [[near_miss()], [done({"quotation": QUOTATION}, author_answer=AUTHORS)]]
    chat = visit().open()
    chat.ask()
    expect(chat.answer.locator(".quiet")).to_have_text("Not in these passages: radar, price")
    expect(chat.host.get_by_role("link")).to_have_count(1)
    chat.ask()
    framed = chat.answer.locator(".author")
    expect(framed).to_contain_text(f"The author's answer to “{AUTHORS['question']}”")
    expect(chat.answer.get_by_role("blockquote")).to_be_visible()
    framed.get_by_role("link").click()
    chat.page.wait_for_url("**/lidar.html")


def test_a_written_answer_has_three_labels(visit, fake):
    own = "Think of a bat."
    text = f"It spins. [1] {own} {CONFLICT['sentence']}"
    fake.replies = [
        [done(text, {"notice": "Cut short."}, unsupported=[own], conflicts=[CONFLICT])],
        [done(own, sources=[], unsupported=[own])],
    ]
    chat = visit().open()
    chat.ask()
    expect(chat.answer.locator("a.mark")).to_have_count(1)
    expect(chat.answer.locator(".conflict")).to_have_text(["It sees", "9", "miles."])
    expect(chat.answer.locator(".quiet")).to_contain_text("no mark are the tutor's own")
    expect(chat.answer.locator(".aside")).to_have_text("Cut short.")
    warning = chat.answer.get_by_role("note")
    expect(warning).to_contain_text("the book says otherwise")
    expect(warning.get_by_role("blockquote")).to_have_text(CONFLICT["book_text"])
    warning.get_by_role("link").click()
    expect_highlight(chat.page, CONFLICT["book_text"])
    chat.ask()
    expect(chat.answer.locator(".quiet")).to_contain_text("cites nothing from the book")


def test_a_long_answer_is_shown_from_its_start(visit, fake):
    fake.replies = [[done("Line.\n\n" * 40)]] * 2
    chat = visit().open()
    chat.ask("First")
    chat.ask("Second")
    expect(chat.questions.last).to_be_in_viewport()
    expect(chat.questions.first).not_to_be_in_viewport()


def test_on_a_phone_the_panel_fills_the_screen_and_makes_way_for_a_source(visit):
    chat = visit(reduced_motion="reduce", **PHONE).open()
    assert chat.panel.bounding_box() == {"x": 0, "y": 0} | PHONE["viewport"]
    chat.ask()
    chat.answer.get_by_role("link").tap()
    expect_highlight(chat.page, "It sees 12 metres.")
    expect(chat.open().answer).to_contain_text("12 metres")
