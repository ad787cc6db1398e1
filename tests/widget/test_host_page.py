"""Living on someone else's page, for every reader."""

import re
import threading

import pytest
from fastapi import Response
from playwright.sync_api import expect

from bookside.languages import translation
from tests.widget.reader import DARK, LIGHT, PHONE, paste, select, violations
from tests.widget.scripted import AUTHORS, CONFLICT, QUOTATION, RICH, done, near_miss

RED = re.compile(r"^lch\(3[56]\.")  # #aa0000
OPEN = {"Access-Control-Allow-Origin": "*"}
LOOKS = """element => [element, ...element.querySelectorAll('*')].map(each => {
    const style = getComputedStyle(each)
    return [...style].map(name => name + style.getPropertyValue(name)).join()
})"""


def test_a_page_whose_chat_stays_shut_loads_one_script_and_stores_nothing(visit, new_page, fake):
    page, requests = new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    chat = visit(page=page)
    expect(chat.launcher).to_be_visible()
    page.wait_for_load_state("networkidle")
    assert requests == [page.url, f"{fake.url}/widget.js"]
    assert page.context.cookies() == []
    assert page.evaluate("localStorage.length + sessionStorage.length") == 0


def test_neither_the_page_nor_a_floating_widget_restyles_the_other(visit, new_page):
    chat = visit(reduced_motion="reduce", tag="data-float")
    assert chat.launcher.bounding_box()["x"] == pytest.approx(1280 - 76, abs=2)
    expect(chat.launcher).to_have_css("width", "56px")
    assert chat.open().panel.bounding_box() == {"x": 880, "y": 144, "width": 384, "height": 600}
    widget = chat.panel.evaluate(LOOKS)
    chat.page.add_style_tag(
        content="""html { font-size: 62.5% } button { font-size: 40px; height: 40px !important }
        * { letter-spacing: 3px !important; text-transform: uppercase; font-style: italic }
        body > * { margin: 30px; transform: scale(.5); color: maroon } dialog { display: none }"""
    )
    assert chat.panel.evaluate(LOOKS) == widget

    bare = visit(gateway="/missing").page.locator("main").evaluate(LOOKS)
    assert visit(tag="data-float").open().page.locator("main").evaluate(LOOKS) == bare


def test_the_page_makes_room_keeps_the_readers_place_and_gets_its_width_back(visit):
    top = '<a id="top" href="#" style="position:fixed;right:90px;top:9px">Top</a>'
    top += '<p id="aside" style="position:fixed;right:0;top:99px;height:300px">On this page</p>'
    chat = visit(top + "".join(f'<p id="p{n}">{"Many words. " * 50}</p>' for n in range(40)))
    main, place = chat.page.locator("main"), chat.page.locator("#p20")
    place.evaluate("p => scrollBy(0, p.getBoundingClientRect().top - innerHeight / 3 + 9)")
    before, y = main.bounding_box()["width"], place.bounding_box()["y"]
    chat.open()
    for width in (384, 538):
        assert chat.panel.bounding_box()["width"] == pytest.approx(width, abs=1)
        assert main.bounding_box()["width"] == pytest.approx(before - width, abs=1)
        assert place.bounding_box()["y"] == pytest.approx(y, abs=2)
        chat.page.locator("#top").click(trial=True)
        assert chat.page.locator("#aside").bounding_box()["x"] > before - width
        chat.button("Widen").click()
    chat.button("Close").click()
    assert main.bounding_box()["width"] == before


def test_text_that_is_drawn_late_and_has_no_room_makes_the_panel_float(visit):
    chat = visit().open()
    expect(chat.panel).to_have_css("height", "760px")
    article = '<article style="margin-left:700px">Text</article>'
    chat.page.locator("main").evaluate("(main, html) => main.innerHTML = html", article)
    expect(chat.panel).to_have_css("height", "600px")


def test_the_theme_follows_the_site_live(visit):
    style = """<style>[data-mode=night] { color: oklch(.9 .02 250) }
    @media (prefers-color-scheme: dark) { [data-mode=auto] { color: #eee } }</style>"""
    chat = visit(head=style, color_scheme="dark").open()
    expect(chat.panel).to_have_css("background-color", LIGHT)
    for mode, colour in (("night", DARK), ("day", LIGHT), ("auto", DARK)):
        chat.page.evaluate("mode => document.body.dataset.mode = mode", mode)
        expect(chat.panel).to_have_css("background-color", colour)
    chat.page.emulate_media(color_scheme="light")
    expect(chat.panel).to_have_css("background-color", LIGHT)


def test_attributes_set_the_title_colour_starters_and_words(visit, fake):
    tag = """data-title="Tuteur" data-color="#aa0000" data-questions="Un ?|Deux ?"
        data-text-placeholder="Votre question" data-theme="dark" """
    chat = visit(tag=tag)
    expect(chat.launcher).to_have_css("background-color", RED)
    chat.button("Tuteur").click()
    expect(chat.panel).to_have_css("background-color", DARK)
    expect(chat.box).to_have_attribute("placeholder", "Votre question")
    chat.button("Deux ?").click()
    expect(chat.answer).to_contain_text("12 metres")
    assert fake.queries[0]["question"] == "Deux ?"


def test_a_tag_given_twice_makes_one_widget(visit, fake):
    chat = visit(head=f'<script src="{fake.url}/widget.js"></script>').open()
    expect(chat.host).to_have_count(1)


@pytest.mark.parametrize("device", [{}, PHONE], ids=["desktop", "phone"])
def test_a_keyboard_is_enough_and_focus_comes_back(visit, device):
    chat = visit(**device)
    expect(chat.launcher).to_be_visible()
    keys = chat.page.keyboard
    for key in ("Tab", "Tab", "Tab", "Enter"):
        keys.press(key)
    expect(chat.panel).to_be_visible()
    # By touch the box is not focused at once, since that would raise the keyboard.
    for _ in range(4 if device else 0):
        keys.press("Tab")
    keys.type("How far?\n")
    expect(chat.status).to_contain_text("12 metres")
    keys.press("Escape")
    expect(chat.panel).to_be_hidden()
    expect(chat.launcher).to_be_focused()

    chat.page.locator("#own").focus()
    keys.press("Alt+a")
    expect(chat.panel).to_be_visible()
    keys.press("Escape")
    expect(chat.page.locator("#own")).to_be_focused()


@pytest.mark.parametrize(
    ("tag", "html", "device"),
    [
        ("", "", {}),
        ('data-theme="dark"', "", PHONE),
        ('data-color="gold" data-lang="ar"', 'dir="rtl"', {}),
    ],
    ids=["light", "dark phone", "right to left in a pale colour"],
)
def test_axe_finds_nothing_in_any_state(visit, fake, tag, html, device):
    sections = {"links": [{"title": "Range", "url": "/a", "sentence": "Far."}, {"title": "…"}]}
    fake.replies = [
        [done(RICH, {"notice": "Cut."}, unsupported=["Second"], conflicts=[CONFLICT])],
        [near_miss()],
        [done({"quotation": QUOTATION}, {"sections": sections}, author_answer=AUTHORS)],
        Response(status_code=503),
    ]
    # Tall enough for every turn, since axe cannot judge the contrast of what is scrolled away.
    device = device | {"viewport": {"width": 375 if device else 1280, "height": 2400}}
    chat = visit(tag=f'{tag} data-questions="One?"', html=html, reduced_motion="reduce", **device)
    chat.page.route("**/api/feedback", lambda route: route.fulfill(json={}, headers=OPEN))
    expect(chat.launcher).to_be_visible()
    select(chat.page.locator("#first"))
    expect(chat.host.locator(".offer")).to_be_visible()
    assert violations(chat.page) == []
    chat.host.locator(".offer").click()
    expect(chat.starters).to_be_visible()
    assert violations(chat.page) == []
    for _ in range(3):
        chat.ask()
    chat.host.locator(".unhelpful").last.click()
    for part in (".why", ".copy"):
        expect(chat.host.locator(part).first).to_be_visible()
    assert violations(chat.page) == []
    paste(chat, "x = 1\n" * 30)
    chat.send("Why `x`?")
    expect(chat.host.locator(".retry")).to_be_visible()
    assert violations(chat.page) == []


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"locale": "ur-PK"}, "ur"),
        ({"html": 'lang="de"', "locale": "sw"}, "de"),
        ({"tag": 'data-lang="en"', "locale": "es"}, "en"),
    ],
)
def test_the_words_are_in_the_readers_language_and_quotations_in_the_books(
    visit, fake, options, code
):
    fake.replies = [[done({"quotation": QUOTATION})]]
    chat, words = visit(**options), translation(code)
    chat.button(words.widget["title"]).click()
    expect(chat.box).to_have_attribute("placeholder", words.widget["placeholder"])
    chat.ask()
    expect(chat.button(words.widget["helpful"])).to_have_css("direction", words.direction)
    expect(chat.host.locator(f".privacy:lang({code})")).to_have_text(words.widget["privacy"])
    expect(chat.answer.locator("p:lang(en)").first).to_have_css("direction", "ltr")


def test_nothing_moves_for_a_reader_who_asks_for_reduced_motion(visit, fake):
    fake.replies = [[threading.Event()]]
    chat = visit().open()
    chat.send("Why?")
    moving = "host => host.shadowRoot.getAnimations().length"
    expect(chat.notice).to_have_text("Thinking…")
    assert chat.host.evaluate(moving) > 0
    chat.page.emulate_media(reduced_motion="reduce")
    assert chat.host.evaluate(moving) == 0


def test_a_right_to_left_page_mirrors_the_widget_but_not_code(visit, fake):
    fake.replies = [[done("يقيس الليدار المسافة [1]\n\n```\nx = 1\n```")]]
    chat = visit(html='dir="rtl"').open()
    chat.ask("ما هو الليدار؟")
    assert chat.panel.bounding_box()["x"] == 0
    expect(chat.answer.locator("p")).to_have_css("direction", "rtl")
    expect(chat.answer.locator("pre")).to_have_css("direction", "ltr")


def test_it_works_with_storage_blocked_under_a_strict_policy(visit, fake, new_page):
    page = new_page()
    page.add_init_script("""
        for (const name of ["localStorage", "sessionStorage"])
            Object.defineProperty(window, name, { get() { throw new DOMException("Denied") } })
        window.refused = []
        addEventListener("securitypolicyviolation", event => refused.push(event.violatedDirective))
    """)
    policy = (
        f"default-src 'none'; script-src {fake.url}; connect-src {fake.url}; img-src data:; "
        "require-trusted-types-for 'script'"
    )
    fake.replies = [[done(RICH)]]
    head = f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
    chat = visit(page=page, head=head, tag='data-color="#aa0000"').open()
    chat.ask()
    expect(chat.answer.locator("mtd").first).to_have_css("text-align", "right")
    expect(chat.answer.locator(".copy").first).to_be_visible()
    chat.ask()
    expect(chat.launcher).to_have_css("background-color", RED)
    assert fake.queries[0]["session_id"] == fake.queries[1]["session_id"]
    assert page.evaluate("refused") == []
