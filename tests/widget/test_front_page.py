"""The book's front page, against a running Bookside."""

import re
import wave

import httpx
import pytest
from playwright.sync_api import expect

from benchmarks.harness import files, stack
from tests.widget.reader import PHONE, Chat, expect_highlight, select, violations

LIDAR = "#/docs/module-2-sensing/chapter-1-lidar"
SECTIONS = {
    "Grading": "Homework counts for forty percent of the final grade.",
    "Office hours": "Office hours are held on Tuesdays in the library.",
    "Late work": "Late work loses a tenth of its marks each day.",
}


@pytest.fixture(scope="module")
def syllabus(tmp_path_factory, embedder_addr):
    """A served PDF, with all its sections on one page."""
    folder = tmp_path_factory.mktemp("syllabus")
    drawn = [files.line(72, 60, "Syllabus", "bold", 24)]
    for n, (heading, text) in enumerate(SECTIONS.items()):
        drawn.append(files.line(72, 120 + 80 * n, heading, "bold", 16))
        drawn.append(files.line(72, 150 + 80 * n, text))
    (folder / "syllabus.pdf").write_bytes(files.pdf(drawn))
    env = {"BOOKSIDE_EMBEDDER_ADDR": embedder_addr}
    with stack.serve(folder, tmp_path_factory.mktemp("data"), "--serve-site", env=env) as served:
        yield f"{served.url}/front-page"


@pytest.mark.parametrize(
    "device", [{}, PHONE | {"color_scheme": "dark", "locale": "ar"}], ids=["desktop", "phone"]
)
def test_the_front_page_is_the_books_and_shows_its_text_in_place(new_page, gateway, device):
    page, errors = new_page(reduced_motion="reduce", **device), []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.goto(gateway)
    chat, article = Chat(page), page.get_by_role("article")
    described = httpx.get(f"{gateway}/api/book", trust_env=False, timeout=60).json()
    expect(page).to_have_title(described["title"])
    expect(page.get_by_role("heading", level=1)).to_have_text(described["title"])
    expect(page.locator("nav ol:not(.headings) > li > a")).to_have_count(13)
    # The summary of the page that is shown comes first.
    expect(chat.starters).to_have_count(1 + len(described["starters"]))
    expect(page.locator("#access")).to_be_empty()
    assert violations(page, "html") == []
    with chat.answering():
        chat.starters.first.click()
    expect(chat.answer.get_by_role("link").first).to_be_visible()

    chat.ask("What is integral windup?")
    chat.follow("Integral windup")
    expect_highlight(page, ".*windup.*")
    page.reload()
    expect_highlight(page, ".*windup.*")
    on_site = page.locator(".bar [target]").get_attribute("href")
    assert re.match(r"https://[^/]+/docs/.*pid/?#integral-windup:~:text=", on_site)
    assert violations(page, "html") == []

    page.locator(".neighbours .next").click()
    expect(article.get_by_role("heading", level=2)).to_contain_text("Motors")
    page.evaluate("history.back()")
    expect(article.get_by_role("heading", level=2)).to_contain_text("PID")
    assert errors == []


@pytest.mark.parametrize(
    ("address", "shown"),
    [("/Week%25202%2520%2526%25203.pdf", "/Week 2 & 3.pdf"), ("/100%25.pdf", "/100%.pdf")],
)
def test_with_no_site_the_front_page_spells_out_a_files_address(new_page, gateway, address, shown):
    page = new_page()
    html = httpx.get(gateway, trust_env=False, timeout=60).text
    without_site = re.sub(r'data-site-url="[^"]*"', "", html)
    page.route(
        f"{gateway}/", lambda route: route.fulfill(body=without_site, content_type="text/html")
    )
    page.goto(f"{gateway}/#{address}")
    expect(page.locator(".bar bdi")).to_have_text(shown)


def test_on_arrival_this_page_is_the_one_that_is_shown(new_page, gateway):
    chat = Chat(page := new_page())
    page.goto(gateway)
    shown = page.get_by_role("article").get_attribute("data-chapter")
    with page.expect_request("**/stream*") as asked:
        chat.ask("Summarise this page")
    assert asked.value.post_data_json["chapter_context"] == shown
    assert shown in chat.answer.get_by_role("link").first.get_attribute("href")


def test_on_a_phone_what_the_reader_asks_for_is_in_view(new_page, gateway):
    chat = Chat(page := new_page(**PHONE | {"viewport": {"width": 375, "height": 667}}))
    page.goto(address := f"{gateway}/{LIDAR}")
    title = page.get_by_role("article").get_by_role("heading", level=2)
    expect(title).to_be_in_viewport()
    expect(page).to_have_title(re.compile("^Chapter 1: Lidar · ."))
    expect(chat.panel).to_be_hidden()

    select(page.locator("article p").first)
    chat.button("Ask about this").tap()
    expect(chat.box).to_be_focused()
    chat.button("Remove selection").tap()
    chat.ask("What is integral windup?")
    expect(chat.answer.get_by_role("blockquote").first).to_be_in_viewport()
    assert page.url == address
    page.get_by_role("button", name="Page", exact=True).tap()
    expect(title).to_have_text("Chapter 1: Lidar")

    page.get_by_role("button", name="Ask", exact=True).tap()
    chat.follow("Integral windup")
    expect(title).to_contain_text("PID")
    page.evaluate("history.back()")
    expect(chat.panel).to_be_visible()

    for name in ("Chapter 1: Lidar", "Motors"):
        page.get_by_role("button", name="Contents").tap()
        page.get_by_role("navigation").get_by_role("link", name=name).first.tap()
        expect(title).to_contain_text(name)
        expect(title).to_be_in_viewport()


def test_each_section_on_a_page_of_a_pdf_opens_at_the_top(new_page, syllabus):
    page = new_page()
    page.goto(syllabus)
    for name in reversed(SECTIONS):
        page.get_by_role("navigation").get_by_role("link", name=name).click()
        page.reload()
        top = page.get_by_role("article").get_by_role("heading", name=name).bounding_box()["y"]
        assert top - page.locator("#reader").bounding_box()["y"] == pytest.approx(60, abs=3)


def test_a_served_pdfs_cited_page_is_shown_with_the_sentence_marked(new_page, syllabus):
    chat = Chat(page := new_page(reduced_motion="reduce"))
    page.goto(syllabus)
    chat.ask("When are office hours?")
    expect_highlight(page, SECTIONS["Office hours"])
    picture = page.get_by_role("img", name="Page 1 of the PDF")
    expect(picture).to_have_js_property("naturalHeight", 1600)
    assert "mark=Office+hours+are" in picture.get_attribute("src")
    link = chat.answer.get_by_role("link").first
    expect(link).to_have_attribute("href", "#/syllabus.pdf%23page%3D1")
    assert violations(page, "html") == []


@pytest.mark.system
def test_a_transcripts_citation_opens_its_recording_at_that_minute(
    new_page, tmp_path, embedder_addr
):
    (folder := tmp_path / "course").mkdir()
    (folder / "talk.vtt").write_text(files.captions((0, "Hello."), (65, SECTIONS["Office hours"])))
    with wave.open(str(folder / "talk.wav"), "wb") as sound:
        sound.setparams((1, 1, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(8000 * 70))
    env = {"BOOKSIDE_EMBEDDER_ADDR": embedder_addr}
    with stack.serve(folder, tmp_path / "data", "--serve-site", env=env) as served:
        chat = Chat(page := new_page(reduced_motion="reduce"))
        page.goto(f"{served.url}/front-page")
        chat.ask("When are office hours?")
        chat.follow("1:05")
        expect(page.locator("audio")).to_have_js_property("currentTime", 65)
        page.goto(served.url)
        chat.open().ask("When are office hours?")
        link = chat.host.get_by_role("link").filter(has_text="1:05").last
        expect(link).to_have_attribute("href", f"{served.url}/talk.wav#t=65")
