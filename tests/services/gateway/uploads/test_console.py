"""From an empty data folder to a class, in Chromium, with no terminal."""

import re
from io import BytesIO

import pptx
import pytest
from playwright.sync_api import expect

from benchmarks.harness import files
from tests.libs.bookside_book.books import write
from tests.services.gateway.uploads.teacher import OPERATOR, department, pdf
from tests.widget.reader import PHONE, Chat, chromium, hosted, violations

MARKUP = "<img src=x onerror=alert(1)> & 'é' #1?.txt"
MARKS = "| Name | Mark |\n|--|--|\n| Ann Lee | 4 |\n| Bo Kim | 5 |"
DROP = """(text) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], "glossary.txt"));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def slides(title, text):
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text, slide.placeholders[1].text = title, text
    deck.save(saved := BytesIO())
    return saved.getvalue()


COURSE = {
    "syllabus.pdf": pdf("Office hours are on Tuesday at 3 pm in room 204."),
    "notes.docx": files.docx(files.paragraph("The moon pulls the sea into two bulges.")),
    "lecture.pptx": slides("Waves", "Wind drags the surface of the sea into waves."),
    "period3.md": MARKS,
    "marks.xlsx": "A spreadsheet.",
    MARKUP: "Sand is ground rock.",
}


def check(page):
    """Accessible, no wider than its window, and with no element that a teacher typed."""
    expect(page.locator("[aria-busy=true]")).to_have_count(0)
    assert not page.locator("#console img").count()
    assert violations(page, "html") == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_an_operator_types_names_freely_and_keeps_each_link_while_making_more(server):
    with chromium() as browser:
        (operator := browser.new_page()).goto(f"{server.url}/admin#token={OPERATOR}")
        for typed, name in {"ECO 330T": "eco-330t", " Écologie_2": "ecologie-2"}.items():
            operator.get_by_label("Title").fill("A course")
            (field := operator.get_by_label("Name in its address")).clear()
            field.press_sequentially(typed)
            operator.get_by_role("button", name="Make the book").click()
            expect(operator.locator(f"#link-{name}")).to_be_focused()
        for name in ("eco-330t", "ecologie-2"):
            expect(link := operator.locator(f"#link-{name}")).to_be_visible()
            expect(link).to_have_value(re.compile(f"/b/{name}/admin#token=."))


def test_a_reload_in_mid_upload_says_that_files_are_missing(teacher, tmp_path):
    course = write(tmp_path, {"a.txt": "Ice floats.", "b.txt": "Fog lifts.", "c.txt": "Sand."})
    with chromium() as browser:
        (page := browser.new_page()).on("dialog", lambda dialog: dialog.accept())
        page.route("**/files/b.txt", lambda _: None)  # Never answered.
        page.goto(f"{teacher.url}/admin#token={teacher.made['author_token']}")
        page.locator("#choose-files").set_input_files(sorted(course.iterdir()))
        expect(arrivals := page.locator("#arrivals")).to_contain_text("Uploading 2 of 3")
        page.reload()
        expect(arrivals).to_contain_text("cut off, with 2 of 3 to go")
        expect(arrivals).to_be_visible()
        page.reload()
        expect(page.get_by_text("Drop files")).to_be_visible()
        expect(arrivals).to_be_hidden()


@pytest.mark.system
def test_a_teacher_takes_files_to_a_class(tmp_path, embedder_addr):
    course = write(tmp_path / "course", COURSE)
    week = write(tmp_path / "week2", {"ice.txt": "Sea ice floats.", ".DS_Store": "x"})
    errors = []
    with department(tmp_path / "data", embedder_addr) as served, chromium() as browser:

        def new_page(answer=""):
            page = browser.new_page(**PHONE, reduced_motion="reduce")
            page.set_default_timeout(60_000)
            page.on("pageerror", lambda error: errors.append(error.message))
            page.on("dialog", lambda dialog: dialog.accept(answer))
            return page

        def press(page, name):
            page.get_by_role("button", name=name).click()

        operator = new_page(answer="oceans-101")
        operator.goto(f"{served.url}/admin#token={OPERATOR}")
        operator.get_by_label("Title").fill("Océans 101")
        check(operator)
        press(operator, "Make the book")
        link = operator.get_by_label("The teacher's link", exact=True)
        expect(link).to_have_value(re.compile("/b/oceans-101/admin#token=."))
        check(operator)

        (teacher := new_page()).goto(link.input_value())
        status, row = teacher.locator("#status"), teacher.locator(".files li").filter
        expect(teacher.get_by_text("Drop files")).to_be_visible()
        expect(teacher.get_by_role("button", name="All books")).to_have_count(0)
        check(teacher)
        teacher.locator("#choose-files").set_input_files(sorted(course.iterdir()))
        expect(status).to_contain_text("Reading your files")
        check(teacher)
        expect(status).to_contain_text("Ready to publish")
        expect(row(has_text="period3.md")).to_contain_text("Held back")
        expect(status).to_contain_text(re.compile("held back: .*period3.md"))
        expect(row(has_text="marks.xlsx")).to_contain_text("Not read")
        check(teacher)
        teacher.get_by_role("link", name=MARKUP).click()
        expect(teacher.get_by_text("Sand is ground rock.")).to_be_visible()
        check(teacher)
        teacher.go_back()
        press(teacher, "Publish")
        teacher.get_by_role("link", name="Get the students' link").click()
        teacher.get_by_label("Access code").fill("high tide 7")
        teacher.get_by_label("Hide them").check()
        teacher.get_by_label("Guide.").check()
        teacher.get_by_label("A note for the model").fill("Use SI units.")
        press(teacher, "Save")
        expect(teacher.get_by_text("Saved.")).to_be_visible()
        expect(teacher.get_by_label("Guide.")).to_be_checked()
        check(teacher)
        address = teacher.get_by_label("The link", exact=True).input_value()
        tag = teacher.get_by_label("The script tag", exact=True).input_value()

        chat = Chat(student := new_page())
        student.goto(address)
        student.get_by_label("Access code").fill("high tide 7")
        check(student)
        student.keyboard.press("Enter")
        chat.ask("When are office hours?")
        expect(chat.answer).to_contain_text("Tuesday at 3 pm")
        check(student)
        chat.answer.get_by_role("link").first.click()
        picture = student.get_by_role("img", name="Page 1 of the PDF")
        expect(picture).to_have_js_property("naturalHeight", 1600)
        check(student)

        teacher.get_by_role("link", name="Files", exact=True).click()
        teacher.locator("#choose-folder").set_input_files(week)
        teacher.get_by_role("link", name="Release or withdraw week2").click()
        teacher.get_by_label("Release date").fill("2999-01-01T09:00")
        press(teacher, "Set the date")
        expect(teacher.get_by_text("Students get it from")).to_be_visible()
        check(teacher)
        teacher.get_by_role("link", name="All files").click()
        expect(row(has_text="ice.txt")).to_contain_text("From Jan 1, 2999")
        teacher.evaluate(DROP, "A fjord is a drowned valley.")
        expect(row(has_text="glossary.txt")).to_contain_text("6 words")
        press(teacher, "Publish")
        expect(status).to_contain_text("Last published")
        press(teacher, "Withdraw lecture.pptx")
        expect(row(has_text="lecture.pptx")).to_contain_text("Withdrawn")
        check(teacher)
        student.goto(address)
        student.get_by_role("button", name="Contents").click()
        contents = student.get_by_role("navigation")
        expect(contents).to_contain_text(re.compile("glossary", re.I))
        expect(contents).not_to_contain_text(re.compile("waves|lecture|week2|period", re.I))
        student.goto(f"{address}#/lecture.pptx")
        expect(student.locator("#reader .failure")).to_have_text(
            "There is no page at this address."
        )
        assert student.goto(f"{address}week2/ice.txt").status == 404
        check(student)
        student.get_by_role("link", name="Contents").click()
        expect(student).to_have_title("Océans 101")

        site = write(tmp_path / "site", {"index.html": f"<!doctype html><h1>Oceans</h1>{tag}"})
        with hosted(site) as origin:
            student.goto(origin)
            chat.open()
            chat.host.get_by_label("Access code").fill("high tide 7")
            student.keyboard.press("Enter")
            chat.ask("What is a fjord?")
            cited = chat.host.get_by_role("link").filter(has_text=re.compile("glossary", re.I))
            expect(cited.last).to_have_attribute("href", f"{address}#/glossary.txt")

        teacher.get_by_role("link", name="Report").click()
        expect(teacher.locator(".figures")).to_contain_text("2")
        check(teacher)

        press(operator, "Open Océans 101")
        expect(operator.locator("#status")).to_contain_text("Last published")
        check(operator)
        press(operator, "All books")
        press(operator, "Delete Océans 101")
        expect(operator.locator("article")).to_have_count(0)
        assert student.goto(address).status == 404
    assert errors == []
