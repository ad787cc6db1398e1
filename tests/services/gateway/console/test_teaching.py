"""A teacher's way through the console, in Chromium, against `bookside serve` on each database."""

import json
from contextlib import ExitStack

import httpx
import pytest
from playwright.sync_api import expect

from benchmarks.harness import stack
from benchmarks.harness.loggers import new_id
from tests.postgres import Postgres
from tests.widget.reader import PHONE, chromium, violations

QUESTION, REWORDED = "How far can lidar see?", "whats the furthest distance a lidar can see"
MARKUP = "<img src=x onerror=\"document.title='run'\"></textarea><script>alert(1)</script>"
RIGHT = f"Our lab's lidar reaches **12 m**. {MARKUP} [x](javascript:alert(1))"
SECTION = "/docs/module-2-sensing/chapter-1-lidar#range-and-accuracy"


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def settings(request, embedder_addr):
    env = {"BOOKSIDE_EMBEDDER_ADDR": embedder_addr, "BOOKSIDE_ADMIN_TOKEN": "first"}
    with ExitStack() as running:
        if request.param == "postgres":
            env["DATABASE_URL"] = running.enter_context(Postgres()).new_database()
        yield env


def post(served, route, **body):
    reply = httpx.post(served.url + route, json=body, trust_env=False, timeout=60)
    return reply.raise_for_status().json()


def check(page):
    """Accessible, no wider than a phone, and with no element that a reader or author typed."""
    expect(page.locator("[aria-busy=true]")).to_have_count(0)
    assert not page.locator("main img, main script, main [href^=javascript]").count()
    assert violations(page, "html") == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.system
def test_from_a_thumbs_down_to_a_corrected_answer(settings, indexed_data_dir, tmp_path):
    session, port = new_id(), stack.free_port()
    with chromium() as browser:
        page = browser.new_page(viewport=PHONE["viewport"], reduced_motion="reduce")
        page.set_default_timeout(60_000)
        errors = []
        page.on("pageerror", lambda error: errors.append(error.message))
        page.on("dialog", lambda dialog: dialog.accept())

        with stack.serve(stack.SAMPLE_BOOK, indexed_data_dir, env=settings, port=port) as served:
            mine = {"session_id": session, "user_id": "reader-7"}
            post(served, "/api/query", question="Explain this", selected_text=MARKUP, **mine)
            wrong = post(served, "/api/query", question=QUESTION, **mine)
            comment = f"Ours is shorter {session} {MARKUP}"
            post(
                served, "/api/feedback", query_id=wrong["query_id"], helpful=False, comment=comment
            )
            for question in (REWORDED, "How far can sonar see?"):
                post(served, "/api/query", question=question)

            page.goto(f"{served.url}/admin#token=first")
            page.get_by_role("link", name="1 against").click()
            expect(page.locator("#turns li")).to_have_count(1)
            check(page)
            page.get_by_role("link", name=QUESTION).click()
            expect(page.locator("#turn")).to_contain_text(f"Ours is shorter [key] {MARKUP}")
            expect(page.locator("#turn .sources")).to_contain_text(wrong["sources"][0]["title"])
            expect(page.locator("#earlier")).to_contain_text(MARKUP)
            assert session not in page.content() and "reader-7" not in page.content()
            check(page)

            page.get_by_role("link", name="Write the right answer").click()
            page.get_by_label("Your answer", exact=True).fill(RIGHT)
            page.get_by_label("Where to read more").fill(SECTION)
            expect(page.locator("#preview strong").last).to_have_text("12 m", timeout=60_000)
            assert page.locator("#alone a").all_inner_texts() == [QUESTION]
            assert REWORDED in page.locator("#beside a").all_inner_texts()
            check(page)

        # The server stops with the answer unsaved, and comes back with a new token and address.
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_role("alert")).to_contain_text("Bookside cannot be reached")
        env = settings | {"BOOKSIDE_ADMIN_TOKEN": "second"}
        moved = ["--base-url", "/v2/"]
        with stack.serve(stack.SAMPLE_BOOK, indexed_data_dir, *moved, env=env, port=port) as served:
            page.get_by_role("button", name="Save").click()
            page.get_by_label("Admin token").fill("second")
            page.keyboard.press("Enter")
            expect(page.get_by_label("Your answer", exact=True)).to_be_focused(timeout=60_000)
            page.get_by_label("Where to read more").fill(f"/v2{SECTION}")
            page.get_by_role("button", name="Save").click()
            expect(page.get_by_role("status")).to_contain_text("now get your answer")
            check(page)

            similar = post(served, "/api/query", question="how far away can a lidar see things?")
            assert similar["author_answer"] == {"question": QUESTION, "answer": RIGHT}
            right = post(served, "/api/query", question=QUESTION)
            assert right["answer"] == f"**The author's answer**\n\n{RIGHT}\n\n[1]"
            assert right["by_author"] and right["answered"]
            assert [source["url"] for source in right["sources"]] == [f"/v2{SECTION}"]

            page.get_by_role("link", name="Report").click()
            expect(page.locator("#downvoted .tag.good")).to_have_text("Answered")
            assert f"/v2{SECTION}" in page.locator("#downvoted h3 a").get_attribute("href")
            expect(page.locator("#uncited")).not_to_contain_text("Sonar")
            page.locator("#comments").get_by_role("link", name=QUESTION).click()
            with page.expect_download() as download:
                page.get_by_role("button", name="Download the row").click()
            download.value.save_as(rows := tmp_path / "questions.jsonl")
            assert json.loads(rows.read_text())["history"] == ["Explain this"]
            if "DATABASE_URL" not in env:
                scored = stack.bookside("eval", rows, "--url", served.url, "--min-score", "1")
                assert scored.returncode == 0, scored.stdout + scored.stderr

            page.get_by_role("link", name="Your answers").click()
            page.get_by_role("button", name="Delete").click()
            expect(page.locator("main")).to_contain_text("You have written none yet")
            assert not post(served, "/api/query", question=QUESTION)["by_author"]
        assert errors == []


@pytest.mark.system
def test_a_wrong_match_is_undone_and_no_edit_is_lost(indexed_data_dir, embedder_addr):
    env = {"BOOKSIDE_EMBEDDER_ADDR": embedder_addr, "BOOKSIDE_ADMIN_TOKEN": "t"}
    tuning, danger = "How do I tune a PID loop?", "Is it dangerous to tune a PID loop?"
    site = ["--site-url", "https://book.example"]
    with (
        chromium() as browser,
        stack.serve(stack.SAMPLE_BOOK, indexed_data_dir, *site, env=env) as served,
    ):
        laptop, phone = browser.new_page(), browser.new_page(viewport=PHONE["viewport"])

        def press(page, name, role="link"):
            page.get_by_role(role, name=name, exact=True).click()

        def field(page):
            return page.get_by_label("Your answer", exact=True)

        def save(page, text):
            field(page).fill(text)
            press(page, "Save", "button")

        for page in (laptop, phone):
            page.set_default_timeout(60_000)
            page.emulate_media(reduced_motion="reduce")
        laptop.goto(f"{served.url}/admin?view=write#token=t")
        laptop.get_by_label("Question", exact=True).fill(tuning)
        save(laptop, "Raise kp. See [Lidar](/docs/lidar).")
        expect(laptop.get_by_role("status")).to_contain_text("Saved", timeout=60_000)
        link = laptop.get_by_role("link", name="Lidar")
        expect(link).to_have_attribute("href", "https://book.example/docs/lidar")
        assert post(served, "/api/query", question=danger)["author_answer"]

        # An edit is abandoned, and another is saved by way of a turn.
        press(laptop, "Edit")
        field(laptop).fill("Abandoned")
        press(laptop, "Conversations")
        expect(laptop.locator("#turns .tag")).to_have_text("Yours beside the book's")
        press(laptop, danger)
        press(laptop, "Edit your answer")
        expect(laptop.locator("#restored")).to_be_visible()
        save(laptop, "Saved")
        press(laptop, "Edit")
        expect(field(laptop)).to_have_value("Saved")

        phone.goto(f"{served.url}/admin?view=answers#token=t")
        press(phone, "Edit")
        expect(field(phone)).to_have_value("Saved")
        save(laptop, "From the laptop")
        expect(laptop.get_by_role("status")).to_contain_text("Saved")
        save(phone, "From the phone")
        expect(phone.locator("#conflict")).to_be_visible(timeout=60_000)
        expect(phone.locator("#conflict")).to_contain_text("From the laptop")
        expect(field(phone)).to_have_value("From the phone")
        check(phone)
        press(phone, "Save", "button")
        expect(phone.locator("article")).to_contain_text("From the phone")

        press(phone, "Conversations")
        press(phone, danger)
        expect(phone.get_by_role("link", name="Write the right answer")).to_be_visible()
        check(phone)
        press(phone, "Not this question", "button")
        expect(phone.get_by_role("status")).to_contain_text("no longer gets")
        assert not post(served, "/api/query", question=danger)["author_answer"]
