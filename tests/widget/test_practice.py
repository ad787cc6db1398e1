"""A student's practice and review, and the teacher's view of both, against a running Bookside."""

import pytest
from playwright.sync_api import expect

from benchmarks.harness import stack
from tests.libs.bookside_book.books import write
from tests.practice.course import BOOK, FIRING, HISTORY, days_pass
from tests.widget.reader import PHONE, Chat, violations

MARKUP = "<img src=x onerror=\"document.title='run'\">"
RIGHT = {"cone measure": "Heat work", "damp pot": "False"}


@pytest.fixture(scope="module")
def course(tmp_path_factory, embedder_addr):
    folder = tmp_path_factory.mktemp("course")
    env = {"BOOKSIDE_EMBEDDER_ADDR": embedder_addr, "BOOKSIDE_ADMIN_TOKEN": "admin"}
    with stack.serve(write(folder / "book", BOOK), folder / "data", env=env) as served:
        served.data_dir = folder / "data"
        yield served


class Student(Chat):
    def __init__(self, chat):
        super().__init__(chat.page)
        self.view = self.host.locator(".practice")
        self.prompt, self.options = self.view.locator(".prompt"), self.view.locator(".option")
        self.progress = self.view.locator(".progress h3")

    def check(self):
        assert violations(self.page) == []
        assert self.view.evaluate("view => view.scrollWidth <= view.clientWidth")

    def answer_rightly(self):
        asked = self.prompt.inner_text()
        if "porous" in asked:
            self.view.get_by_role("textbox").fill("It is not yet glassy.")
            self.button("Show the answer").click()
            expect(self.view).to_contain_text("zqvitrified")
            self.button("I had it").click()
        else:
            [right] = [option for words, option in RIGHT.items() if words in asked]
            self.options.filter(has_text=right).click()
            expect(self.view).to_contain_text("Right!")
            self.page.keyboard.press("Enter")

    def miss_the_cone(self):
        self.button("Hint").click()
        expect(self.view.locator(".outcome a")).to_contain_text("Cones")
        self.page.reload()
        expect(self.view.locator(".outcome a")).to_contain_text("Cones")
        self.check()
        self.button("Ask about this").click()
        expect(self.chip).to_contain_text("pyrometric cone")
        self.ask("What does the spyhole do?")
        self.host.get_by_role("button", name="Back to practice").click()
        expect(self.progress).to_be_focused()
        self.page.keyboard.press("c")
        expect(self.view.locator(".option.wrong")).to_contain_text("Pressure")
        expect(self.view.locator(".option.right")).to_contain_text("Heat work")
        expect(self.status.last).to_contain_text("Not quite.")
        self.check()
        self.page.keyboard.press("Enter")


def test_a_set_its_review_the_next_day_and_the_teachers_view(visit, new_page, course):
    body = f'<h1>Firing</h1><p data-chapter="{FIRING}">Kilns are hot.</p>'
    options = {"gateway": course.url, "tag": f'data-chapter="{FIRING}"'}
    student = Student(visit(body, **options, **PHONE, reduced_motion="reduce").open())
    page = student.page
    expect(student.button("Quiz me on this page")).to_be_visible()
    assert page.evaluate("Object.keys(localStorage)") == []
    student.button("Quiz me on this page").click()
    for number in (1, 2, 3):
        expect(student.progress).to_have_text(f"{number} of 3")
        is_cone = "cone measure" in student.prompt.inner_text()
        student.miss_the_cone() if is_cone else student.answer_rightly()
    expect(student.progress).to_have_text("2 of 3 right")
    expect(student.view.get_by_role("group", name="Read again")).to_contain_text("Cones")
    student.check()
    student.button("Retry what I missed").click()
    expect(student.progress).to_have_text("1 of 1")
    student.answer_rightly()
    student.button("More practice").click()
    student.button("Review what I missed").click()
    expect(student.view.get_by_role("alert")).to_have_text("There is nothing to review now.")
    student.check()

    days_pass(course.data_dir, 1)
    student = Student(visit(body, **options, page=page.context.new_page()).open())
    student.button("Practice").click()
    student.button("Review what I missed").click()
    expect(student.prompt).to_contain_text("cone measure")
    student.answer_rightly()
    student.button("More practice").click()
    student.button("Erase my practice").click()
    expect(student.view.get_by_role("alert")).to_have_text("Your practice is erased.")
    assert student.page.evaluate("Object.keys(localStorage)") == []

    console = new_page(viewport=PHONE["viewport"], reduced_motion="reduce")
    console.goto(f"{course.url}/admin#token=admin")
    console.get_by_role("link", name="Practice").click()
    expect(console.get_by_role("row").nth(1)).to_contain_text("Firing › Cones 33%1 of 3")
    wrong = console.locator("#missed .options li").filter(has_text="Commonest wrong choice: 1")
    expect(wrong).to_contain_text("Pressure")
    assert violations(console, "html") == []
    assert console.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_teacher_writes_and_strikes_an_item_while_a_student_has_it(visit, new_page, course):
    console = new_page(reduced_motion="reduce")
    console.goto(f"{course.url}/admin?view=practice#token=admin")
    console.get_by_role("link", name="History").click()
    expect(console.get_by_role("heading", name="History")).to_be_visible()
    console.get_by_role("link", name="Write an item").click()
    console.get_by_label("Question", exact=True).fill(f"Is $2^4$ years the age of pots? {MARKUP}")
    console.get_by_label("Option 2", exact=True).fill(MARKUP)
    console.get_by_label("Option 4", exact=True).fill("Far older")
    console.get_by_role("button", name="Save").click()
    expect(console.get_by_role("alert")).to_have_text("Mark the option that is right.")
    assert violations(console, "html") == []
    console.get_by_label("Option 4 is right").check()
    console.get_by_role("button", name="Save").click()
    expect(console.locator(".options li").filter(has_text="Key")).to_contain_text("Far older")
    assert (console.locator("main math").count(), console.locator("main img").count()) == (1, 0)

    student = Student(visit(gateway=course.url, tag=f'data-chapter="{HISTORY}"').open())
    student.button("Practice").click()
    student.button("This page").click()
    expect(student.options.first).to_contain_text(MARKUP)
    student.page.context.set_offline(True)
    student.options.last.click()
    expect(student.view.get_by_role("alert")).to_contain_text("offline")
    student.page.context.set_offline(False)
    console.get_by_role("button", name="Strike").click()
    expect(console.get_by_role("button", name="Restore")).to_be_focused()
    student.options.last.click()
    expect(student.view).to_contain_text("changed or withdrawn")
