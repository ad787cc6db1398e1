"""A student's browser, at a private book that a real nginx serves under a path."""

from playwright.sync_api import expect

from benchmarks.harness import stack
from tests.nginx import nginx
from tests.widget.reader import PATIENCE_MS, PHONE, PLAIN_HOST, Chat, chromium


def test_a_browser_is_asked_once_and_lands_where_it_was_going(backends, public_again, tmp_path):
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
        expect(page.get_by_role("alert")).to_have_text("The access code is wrong.")
        code.fill("Grüße 2026 ")
        with page.expect_navigation() as reloaded:
            page.get_by_role("button").click()
        assert (reloaded.value.status, page.url) == (200, deep_link)
        assert [cookie["path"] for cookie in page.context.cookies()] == ["/tutor/"]

        assert page.goto(root).status == 200
        chat = Chat(page)
        chat.send("How far can lidar see?")
        expect(chat.host.get_by_role("link", name="Range").first).to_be_visible()
