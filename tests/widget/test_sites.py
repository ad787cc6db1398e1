"""The snippets of docs/widget.md, in real builds, against a running Bookside on another origin."""

import re
import shutil
import threading
from contextlib import ExitStack

import httpx
import pytest
from playwright.sync_api import expect

from benchmarks.harness import stack
from benchmarks.harness.waiting import wait_for
from tests.widget import book
from tests.widget.firefox import ENTER, firefox
from tests.widget.reader import (
    DARK,
    HIGHLIGHTED,
    LIGHT,
    PHONE,
    Chat,
    expect_highlight,
    hosted,
    violations,
)

pytestmark = pytest.mark.system

TYPED = "fps/n."
PERIOD = "What is the period of a pendulum?"
# Docusaurus's sidebars leave too little for the text, and Sphinx's theme has a fixed width.
DOCKS_AT_1024 = {"docusaurus": False, "material": True, "mdbook": True, "sphinx": False}
TO_DARK = {
    "docusaurus": ["[class*=toggleButton]"],
    "material": ["[title='Go dark']"],
    "mdbook": ["[title='Change theme']", "[role=menuitem]:text('Navy')"],
}


@pytest.fixture(scope="module")
def tutor(tmp_path_factory, embedder_addr):
    folder = tmp_path_factory.mktemp("waves")
    (folder / "site").mkdir()
    (folder / "site/pendulum.svg").write_text(book.FIGURE, encoding="utf-8")
    env = {"BOOKSIDE_EMBEDDER_ADDR": embedder_addr, "BOOKSIDE_ADMIN_TOKEN": "admin"}
    with hosted(folder / "site") as origin:
        source = book.mkdocs_source(folder / "source", f"site_url: {origin}/")
        with stack.serve(source, folder / "data", env=env) as served:
            yield served.url


@pytest.fixture(scope="module")
def site(tutor, tmp_path_factory):
    """A generator's build, made when first asked for: its origin, and its folder."""
    built = {}
    with ExitStack() as hosts:

        def site(name):
            if name not in built:
                folder = book.GENERATORS[name](tmp_path_factory.mktemp(name), tutor)
                built[name] = hosts.enter_context(hosted(folder)), folder
            return built[name]

        yield site


@pytest.fixture
def read(site, new_page):
    def read(name, path="springs.html", width=1440, **options):
        options = {"viewport": {"width": width, "height": 760}} | options
        page = new_page(reduced_motion="reduce", **options)
        page.goto(f"{site(name)[0]}/{path}")
        return Chat(page)

    return read


@pytest.mark.parametrize("name", book.GENERATORS)
def test_a_reader_types_follows_sources_goes_back_and_changes_the_theme(read, name):
    chat = read(name, width=1024).open()
    page = chat.page
    expect(chat.panel).to_have_css("height", "760px" if DOCKS_AT_1024[name] else "600px")

    # None of these keys reaches the site's shortcuts.
    page.keyboard.type(TYPED + "?s")
    for key in ("ArrowLeft", "ArrowRight", "Backspace", "Backspace"):
        page.keyboard.press(key)
    expect(chat.box).to_have_value(TYPED)
    assert page.url.endswith("springs.html")

    chat.ask("How do I install the simulator on Windows?")
    chat.follow("Installing the simulator")
    expect_highlight(page, book.IN_TAB)

    chat.ask("Why does a pendulum clock lose time in summer?")
    chat.follow("Pendulum clocks")
    expect_highlight(page, book.IN_DETAILS)

    chat.ask("What is the advice for the laboratory?")
    chat.follow("Advice for the laboratory")
    expect_highlight(page, book.REPEATED)
    expect(page.get_by_role("heading", name="Advice for the laboratory")).to_be_in_viewport()

    chat.ask("What is the surface gravity on Mars?")
    chat.follow("Gravity elsewhere")
    expect_highlight(page, "(Mars|World|The same pendulum).*")

    page.evaluate("window.cached = true")
    chat.follow("Installing the simulator", turn=0)
    expect_highlight(page, book.IN_TAB)
    expect(chat.host.locator(".place").first).to_be_in_viewport()
    expect(chat.questions.last).not_to_be_in_viewport()
    chat.ask("What is resonance?")
    page.go_back(wait_until="commit")
    expect(chat.questions).to_have_count(5)
    # mdBook keeps its pages out of the back/forward cache.
    assert page.evaluate("window.cached") or name == "mdbook"
    page.keyboard.press("Escape")
    expect(chat.panel).to_be_hidden()

    if name in TO_DARK:
        expect(chat.panel).to_have_css("background-color", LIGHT)
        page.evaluate("scrollTo(0, 0)")
        for control in TO_DARK[name]:
            page.locator(control).first.click()
        expect(chat.panel).to_have_css("background-color", DARK)


def test_offers_follow_a_routers_change_of_page_and_a_selection_can_be_asked_about(read):
    chat = read("docusaurus").open()
    page = chat.page
    expect(chat.starters).to_have_count(4)
    expect(page.locator("html")).to_have_attribute("data-has-hydrated", "true")
    page.evaluate("window.sameDocument = true")
    page.get_by_role("link", name="The pendulum").first.click()
    expect(chat.starters.last).to_have_text(re.compile("period|pendulum|amplitude", re.I))
    with chat.answering():
        chat.button("Summarise this page").click()
    expect(chat.answer).to_contain_text("amplitude")

    page.locator("main").get_by_text("is the mechanism that gives").click(click_count=3)
    chat.button("Ask about this").click()
    chat.ask("Explain this")
    expect(chat.answer).to_contain_text("escapement")
    assert page.evaluate("sameDocument")


def test_maths_code_and_a_figure_look_as_in_the_book_and_load_only_then(read):
    chat = read("material")
    loaded = "performance.getEntriesByType('resource').map(each => each.name).join()"
    chat.open().ask("What is resonance?")
    assert re.findall(r"part=(\w+)", chat.page.evaluate(loaded)) == ["chat"]

    chat.ask(PERIOD + " Give the formula.")
    top, bottom = (part.bounding_box() for part in chat.answer.locator("mfrac > mi").all())
    assert top["y"] + top["height"] <= bottom["y"]
    figure = chat.answer.get_by_role("img", name="A bob on a string")
    expect(figure).to_have_js_property("naturalWidth", 300)

    chat.ask("Show me the code for an Euler step")
    expect(chat.button("Copy code")).to_be_visible()
    colours = "spans => new Set(spans.map(span => getComputedStyle(span).color)).size"
    assert chat.answer.locator("pre span").evaluate_all(colours) >= 3
    assert violations(chat.page) == []


def test_an_mdbook_in_a_folder_that_it_does_not_know_of_has_working_links(site, new_page, tmp_path):
    shutil.copytree(site("mdbook")[1], tmp_path / "book")
    with hosted(tmp_path) as origin:
        chat = Chat(page := new_page())
        page.goto(f"{origin}/book/springs.html")
        with chat.open().answering():
            chat.button("Summarise this page").click()
        expect(chat.answer).to_contain_text("stiffness")
        page.goto(f"{origin}/book/")
        chat.ask(PERIOD)
        expect(chat.answer.get_by_role("img")).to_have_js_property("naturalWidth", 300)
        chat.follow("The period")
        expect_highlight(page, ".*period.*")
        assert page.url == f"{origin}/book/pendulum.html#the-period"


@pytest.mark.parametrize(
    ("name", "control"),
    [
        pytest.param("docusaurus", ".pagination-nav__link--next", marks=pytest.mark.slow),
        pytest.param("material", ".md-footer__link--next", marks=pytest.mark.slow),
        ("mdbook", ".mobile-nav-chapters.next"),
    ],
)
def test_on_a_phone_the_button_keeps_off_the_link_to_the_next_page(read, name, control):
    chat = read(name, "pendulum.html", **PHONE)
    expect(chat.launcher).to_be_visible()

    def is_clear():
        chat.page.evaluate("scrollTo(0, 1e6)")
        chat.page.wait_for_timeout(200)
        own, link = chat.launcher.bounding_box(), chat.page.locator(control).bounding_box()
        return link["y"] < 780 and not -own["height"] < own["y"] - link["y"] < link["height"]

    wait_for(is_clear, "the button to move", seconds=30)


def test_the_authors_answer_is_set_apart(read, tutor):
    written = {"question": "When is the second exam?", "answer": "On the **third** of May."}
    admin = {"Authorization": "Bearer admin"}
    httpx.post(
        f"{tutor}/api/admin/answers", json=written, headers=admin, trust_env=False
    ).raise_for_status()
    chat = read("sphinx").open()
    chat.ask(written["question"])
    expect(chat.answer).to_contain_text("third of May")
    expect(chat.answer.locator(".label")).to_have_text("The author's answer")
    expect(chat.answer.locator(".author")).to_have_css("border-top-style", "solid")


def test_the_front_page_shows_the_sites_figure_and_maths(new_page, tutor):
    page = new_page()
    page.goto(f"{tutor}/#/pendulum.html")
    article = page.get_by_role("article")
    expect(article.get_by_role("img")).to_have_js_property("naturalWidth", 300)
    expect(article.locator("math")).to_have_count(3)
    page.get_by_role("navigation").get_by_role("link", name="Pendulum clocks").click()
    expect(article.get_by_role("heading", name="Pendulum clocks")).to_be_in_viewport()


def test_the_main_path_in_firefox(site, fake, plain_site, tmp_path):
    with firefox(tmp_path) as browser:
        browser.go(f"{site('material')[0]}/springs.html")
        browser.click("$('.launcher')")
        browser.wait_for("$('.docked') && $('.starter').textContent")
        browser.type(f"{PERIOD} Give the formula.{ENTER}")
        browser.wait_for("$('mfrac').getBoundingClientRect().height > 25 && $('img').naturalWidth")
        browser.type(f"How do I install the simulator on Windows?{ENTER}")
        browser.wait_for("!!$('.turn:nth-child(2) .thumbs')")
        browser.click("$('.turn:last-child').querySelector('.place')")
        assert browser.wait_for(f"({HIGHLIGHTED})()") == book.IN_TAB

        # Firefox fails a request before it tells the page that the reader is leaving.
        folder, origin = plain_site
        tag = f'<script src="{fake.url}/widget.js"></script>'
        (folder / "slow.html").write_text(f'<!doctype html>{tag}<a href="?next">Next page</a>')
        fake.replies = [["It sees", threading.Event()]]
        browser.go(f"{origin}/slow.html")
        browser.click("$('.launcher')")
        browser.wait_for("!!$('.panel[open]')")
        browser.type(f"How far?{ENTER}")
        browser.wait_for("$('.prose').textContent")
        browser.click("document.links[0]")
        turn = browser.wait_for("location.search && $('.retry') && $('.turn').textContent")
        assert "It seesStopped." in turn
