"""A student's browser, at books under `/b/NAME`."""

import pytest
from playwright.sync_api import expect

from tests.many_books.department import QUESTION
from tests.widget.reader import PATIENCE_MS, PHONE, Chat, chromium, hosted, violations


@pytest.mark.system
def test_a_student_uses_an_open_book_and_two_private_ones(start, tmp_path):
    with start() as served, chromium() as browser:
        served.make("art", "mole", title="Drawing")
        served.change("art", access_code=None)
        private = {"physics": "otter", "music": "heron"}
        for name, animal in private.items():
            served.make(name, animal, access_code=f"for-{name}")
        page = browser.new_page(**PHONE)
        page.set_default_timeout(PATIENCE_MS)

        def answers_with(animal):
            chat = Chat(page)
            chat.send(QUESTION)
            expect(chat.host.get_by_text(f"the gate is zq{animal}").last).to_be_visible()
            others = {"mole", *private.values()} - {animal}
            assert not any(chat.host.get_by_text(f"zq{other}").count() for other in others)

        page.goto(served.url)
        assert violations(page, "html") == []
        page.get_by_role("link").click()
        expect(page).to_have_url(f"{served.url}/b/art/")
        answers_with("mole")

        for name, animal in private.items():
            assert page.goto(f"{served.url}/b/{name}").status == 401
            expect(page.locator("#name")).to_have_text(name)
            assert f"zq{animal}" not in page.content()
            page.get_by_label("Access code").fill(f"for-{name}")
            page.get_by_label("Access code").press("Enter")
            answers_with(animal)
        assert page.goto(f"{served.url}/b/physics/").status == 200

        (site := tmp_path / "site").mkdir()
        tag = f'<script async src="{served.url}/b/art/widget.js"></script>'
        (site / "index.html").write_text(f"<!doctype html><title>Art</title>{tag}<main>Art</main>")
        with hosted(site) as origin:
            page.goto(origin)
            Chat(page).open()
            answers_with("mole")
