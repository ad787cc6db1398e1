"""The widget and the page at `/`, against a running Bookside."""

import httpx
import pytest
from playwright.sync_api import expect

from benchmarks.harness import stack
from tests.widget.reader import PHONE, PLAIN_HOST, Chat, select, violations


def test_a_rating_reaches_the_gateway_and_is_remembered(visit, gateway):
    chat = visit(gateway=gateway).open()
    chat.ask("How do I create a ROS 2 subscriber?")
    expect(chat.answer).to_contain_text("create_subscription")
    with chat.page.expect_response("**/api/feedback") as rated:
        chat.button("Not helpful").click()
    assert rated.value.ok
    assert rated.value.request.post_data_json["helpful"] is False
    expect(chat.button("Not helpful")).to_have_attribute("aria-pressed", "true")
    chat.page.reload()
    expect(chat.button("Not helpful")).to_have_attribute("aria-pressed", "true")
    expect(chat.button("Helpful")).to_have_attribute("aria-pressed", "false")


def test_a_decline_offers_the_nearest_sections(visit, gateway):
    chat = visit(gateway=gateway).open()
    chat.ask("How do I bake sourdough?")
    nearest = chat.host.get_by_role("group", name="Nearest sections").get_by_role("link").first
    assert "/docs/" in nearest.get_attribute("href")
    expect(chat.host.get_by_role("group", name="Sources")).to_have_count(0)


def test_a_data_module_that_is_not_the_books_is_ignored(visit, gateway):
    chat = visit('<p data-module="accordion">Lidar often misses glass</p>', gateway=gateway)
    select(chat.page.locator("main p"))
    chat.button("Ask about this").click()
    chat.ask("Why does lidar miss glass?")
    expect(chat.answer).to_contain_text("beam passes")


def test_an_unlisted_site_is_told_that_the_tutor_is_out_of_reach(visit, gateway):
    chat = visit(gateway=gateway, host=PLAIN_HOST).open()
    chat.send("What is lidar?")
    expect(chat.notice).to_contain_text("can't be reached")


def test_the_real_rate_limit_starts_a_countdown(visit, indexed_data_dir, embedder_addr):
    env = {"BOOKSIDE_EMBEDDER_ADDR": embedder_addr, "BOOKSIDE_RATE_LIMIT": "1/minute"}
    with stack.serve(stack.SAMPLE_BOOK, indexed_data_dir, env=env) as limited:
        chat = visit(gateway=limited.url).open()
        chat.ask("What is lidar?")
        chat.page.clock.install(time=0)
        chat.page.clock.pause_at(3600)
        with chat.page.expect_response("**/stream*") as refused:
            chat.send("What is sonar?")
        expect(chat.notice).to_contain_text(f"in {refused.value.headers['retry-after']} s")


@pytest.mark.parametrize("device", [{}, PHONE | {"color_scheme": "dark"}], ids=["desktop", "phone"])
def test_the_front_page_shows_cited_passages_in_place(new_page, gateway, device):
    page, errors = new_page(reduced_motion="reduce", **device), []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.goto(gateway)
    chat, passage = Chat(page), page.get_by_role("region", name="Cited passage")
    expect(chat.host.locator(".starter")).to_have_count(3)
    chat.host.locator(".starter").first.click()
    expect(passage.get_by_role("article")).to_be_visible()
    expect(page.locator("#tag")).to_have_text(f'<script async src="{gateway}/widget.js"></script>')

    chat.ask("How do I create a ROS 2 subscriber?")
    chat.host.get_by_role("link", name="Creating a subscriber").last.click()
    expect(passage.get_by_role("heading")).to_have_text("Creating a subscriber")
    expect(passage.locator("mark").first).to_be_in_viewport()
    assert errors == []
    assert violations(page, "html") == []

    chat.ask("How do I bake sourdough?")
    nearest = chat.host.get_by_role("group", name="Nearest sections").get_by_role("link").first
    nearest.click()
    expect(passage).to_contain_text(nearest.get_attribute("href").removeprefix(gateway))
    assert page.url == f"{gateway}/"


def test_the_script_is_small_compressed_cacheable_and_open_to_any_site(gateway):
    with httpx.Client(base_url=gateway, trust_env=False, timeout=60) as http:
        script = http.get("/widget.js", headers={"Origin": "https://elsewhere.example"})
        assert script.headers["Content-Encoding"] == "gzip"
        assert script.num_bytes_downloaded <= 10_000
        assert "max-age" in script.headers["Cache-Control"]
        assert script.headers.get_list("Access-Control-Allow-Origin") == ["*"]
        again = http.get("/widget.js", headers={"If-None-Match": script.headers["ETag"]})
        assert (again.status_code, again.content) == (304, b"")
        for refusal in ("identity", "gzip;q=0"):
            plain = http.get("/widget.js", headers={"Accept-Encoding": refusal})
            assert "Content-Encoding" not in plain.headers
            assert plain.content == script.content
        assert http.post("/page/blocks", content=b"x" * 32_001).status_code == 413
