"""`serve --serve-site` in a browser: a citation opens its page, and no page gets the token."""

import pytest
from playwright.sync_api import expect

from benchmarks.harness import stack
from tests.libs.bookside_book.formats import files

pytestmark = pytest.mark.slow

TOKEN = "the-admin-token"


@pytest.fixture(scope="module")
def course(tmp_path_factory, embedder_addr):
    folder = tmp_path_factory.mktemp("course")
    cell = files.prose("# Lab\n\n## The median\n\nThe median is the middle value of a sorted list.")
    (folder / "lab.ipynb").write_text(files.notebook(cell))
    (folder / "game.html").write_text(
        "<main><h1>Game</h1><p>This page may run any script.</p></main>"
    )
    env = {"BOOKSIDE_EMBEDDER_ADDR": embedder_addr, "BOOKSIDE_ADMIN_TOKEN": TOKEN}
    with stack.serve(folder, tmp_path_factory.mktemp("data"), "--serve-site", env=env) as served:
        yield served.url


def test_a_citation_opens_the_notebook_at_its_section(course, browser):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(course)
        page.locator("bookside-chat").get_by_role("button").first.click()
        page.get_by_role("textbox").fill("What is the median?")
        page.keyboard.press("Enter")
        page.locator("bookside-chat a[href*='lab.ipynb']").first.click()
        page.wait_for_url("**/lab.ipynb#The-median*")
        expect(page.locator("h2#The-median")).to_have_text("The median")


def test_a_served_page_cannot_reach_the_admin_token(course, browser):
    with browser.new_context() as context:
        page = context.new_page()
        with page.expect_response(lambda r: "authorization" in r.request.headers and r.ok):
            page.goto(f"{course}/admin#token={TOKEN}")
        page.goto(f"{course}/game.html")
        seen = (
            "[sessionStorage, localStorage, document.cookie, navigation.entries().map(e => e.url)]"
        )
        assert TOKEN not in page.evaluate(f"JSON.stringify({seen})")
        worker = "navigator.serviceWorker.register('/game.html').catch(String)"
        assert "403" in page.evaluate(worker)
        with context.expect_page() as opened:
            page.evaluate("void (window.opened = open('/admin'))")
        opened.value.wait_for_load_state()
        page.wait_for_function("opened.closed")
