"""`serve --serve-site` in a browser: a citation opens its page."""

import pytest
from playwright.sync_api import expect

from benchmarks.harness import files, stack

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def course(tmp_path_factory, embedder_addr):
    folder = tmp_path_factory.mktemp("course")
    cell = files.prose("# Lab\n\n## The median\n\nThe median is the middle value of a sorted list.")
    (folder / "lab.ipynb").write_text(files.notebook(cell))
    env = {"BOOKSIDE_EMBEDDER_ADDR": embedder_addr}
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
