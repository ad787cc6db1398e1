"""A student's browser, at a private book."""

import pytest
from playwright.sync_api import expect

from benchmarks.harness import stack
from bookside.languages import translation
from tests.nginx import nginx
from tests.widget.reader import PATIENCE_MS, PHONE, PLAIN_HOST, Chat, chromium, violations

CODE = "otter-kiln-47"


def test_under_a_proxys_path_a_browser_is_asked_once_and_lands_where_it_was_going(
    backends, public_again, tmp_path
):
    env = {
        "BOOKSIDE_ACCESS_CODE": "Grüße 2026",
        "BOOKSIDE_TRUSTED_PROXIES": "127.0.0.1",
        "BOOKSIDE_RETRIEVER_ADDR": backends.retriever,
        "BOOKSIDE_LOGGER_ADDR": backends.logger,
        "BOOKSIDE_ANSWERER_ADDR": f"127.0.0.1:{stack.free_port()}",
    }
    with (
        chromium() as browser,
        stack.run("gateway", tmp_path, env=env) as gateway,
        nginx(tmp_path, gateway.port, under="/tutor/") as proxy,
    ):
        root = f"{proxy.replace('127.0.0.1', PLAIN_HOST)}/tutor/"
        page = browser.new_page(**PHONE)
        page.set_default_timeout(PATIENCE_MS)
        deep_link = f"{root}page/page.css?x=1#range"
        assert page.goto(deep_link).status == 401
        code = page.get_by_label("Access code")
        code.fill("Grüße 2025")
        code.press("Enter")
        expect(page.get_by_role("alert")).to_have_text("That code is not right.")
        code.fill("Grüße 2026 ")
        with page.expect_response("**/page.css?x=1") as reloaded:
            page.get_by_role("button").click()
        assert reloaded.value.status == 200
        expect(page).to_have_url(deep_link)
        assert [cookie["path"] for cookie in page.context.cookies()] == ["/tutor/"]

        assert page.goto(root).status == 200
        chat = Chat(page)
        chat.send("How far can lidar see?")
        expect(chat.host.get_by_role("link", name="Range").first).to_be_visible()


@pytest.fixture(scope="module")
def private(tmp_path_factory, embedder_addr):
    """A served site whose one page has a section far down."""
    folder = tmp_path_factory.mktemp("notes")
    filler = "A line.\n\n" * 80
    (folder / "notes.md").write_text(f"# Notes\n\n{filler}## Range\n\nIt sees far.\n\n{filler}")
    env = {"BOOKSIDE_EMBEDDER_ADDR": embedder_addr, "BOOKSIDE_ACCESS_CODE": CODE}
    with stack.serve(folder, tmp_path_factory.mktemp("data"), "--serve-site", env=env) as served:
        yield served.url


def enter(page, code=CODE):
    page.locator("input").fill(code)
    page.locator("input").press("Enter")


def test_signing_in_is_in_the_readers_language_and_ends_at_the_section(private):
    words = translation("ar").widget
    with chromium() as browser:
        page = browser.new_page(locale="ar-EG")
        page.goto(address := f"{private}/docs/notes#range")
        expect(page.locator("h1:lang(ar)")).to_have_text(words["private"])
        enter(page, "wrong")
        expect(page.get_by_role("alert")).to_have_text(words["refused"])
        expect(page.get_by_role("alert")).to_have_css("direction", "rtl")
        assert violations(page, "html") == []
        enter(page)
        expect(page.get_by_role("heading", name="Range")).to_be_in_viewport()
        assert page.url == address


def test_a_code_given_in_the_chat_opens_the_pages_too_and_signing_out_forgets_all(private):
    with chromium() as browser:
        chat = Chat(page := browser.new_page())
        page.goto(f"{private}/front-page")
        enter(page)
        # Any request that the page has yet to make would ask for the code before the chat does.
        expect(page.get_by_role("heading", name="Range")).to_be_attached()
        expect(chat.starters.filter(has_text="Summarise").first).to_be_visible()
        # As after a change of code, the cookie no longer opens the book.
        page.context.clear_cookies()
        with chat.answering():
            chat.send("Hello")
            enter(page)
        assert page.reload().status == 200

        page.get_by_role("button", name="Sign out").click()
        expect(page).to_have_title("Access code")
        assert page.context.cookies() == []
        kept = page.evaluate("JSON.stringify([localStorage, sessionStorage])")
        assert "token" not in kept and "Hello" not in kept
