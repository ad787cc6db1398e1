"""The snippets of docs/widget.md, in real builds, against a running Bookside on another origin."""

import re
import shutil

from playwright.sync_api import expect

from benchmarks.harness import stack
from benchmarks.harness.waiting import wait_for
from tests.sites.build import build_docusaurus, build_mdbook, build_mkdocs
from tests.widget.reader import DARK, LIGHT, ROOT, Chat, highlighted, hosted, violations

TYPED = "inverse kinematics, fps/n."


def snippet(language, gateway):
    manual = (ROOT / "docs/widget.md").read_text("utf-8")
    code = re.search(rf"```{language}\n(.*?)```", manual, re.DOTALL)[1]
    return code.replace("https://tutor.example.org", gateway)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return folder


def type_and_ask(chat):
    address = chat.page.url
    chat.open()
    chat.page.keyboard.type(TYPED + "?s")
    for key in ("ArrowLeft", "ArrowRight", "Backspace", "Backspace"):
        chat.page.keyboard.press(key)
    expect(chat.box).to_have_value(TYPED)
    expect(chat.box).to_be_focused()
    chat.ask("What is inverse kinematics?")
    expect(chat.answer).to_contain_text("joint angles")
    assert chat.page.url == address


def test_docusaurus_from_a_selection_to_the_cited_heading(gateway, new_page, tmp_path):
    site = shutil.copytree(stack.SAMPLE_BOOK, tmp_path / "site")
    shutil.copy(ROOT / "widget/docusaurus/bookside.cjs", site)
    config = site / "docusaurus.config.js"
    config.write_text(config.read_text().replace("presets:", snippet("js", gateway) + "presets:"))

    with hosted(build_docusaurus(site)) as origin:
        page = new_page(reduced_motion="reduce")
        page.goto(f"{origin}/docs/module-2-sensing/chapter-1-lidar/")
        expect(page.locator("html")).to_have_attribute("data-has-hydrated", "true")
        chat = Chat(page)
        paragraph = page.get_by_text("Lidar often misses glass")
        paragraph.click(click_count=3)
        chat.button("Ask about this").click()
        chat.ask("Explain this")
        expect(chat.answer).to_contain_text("glass")
        assert violations(page) == []

        page.evaluate("scrollTo(0, 0)")
        expect(page.locator("#where-it-fails")).not_to_be_in_viewport()
        chat.answer.get_by_role("link").first.click()
        page.wait_for_url(re.compile("lidar/?#where-it-fails"))
        expect(page.locator("#where-it-fails")).to_be_in_viewport()
        expect(chat.answer).to_be_visible()

        chat.ask("What is integral windup?")
        chat.host.locator(".sources").last.get_by_role("link", name="Integral windup").click()
        expect(page.locator("#integral-windup")).to_be_in_viewport()
        expect(chat.questions).to_have_count(2)
        expect(page.locator("html")).to_have_attribute("data-has-hydrated", "true")
        cited = page.locator("main").get_by_text("Integral windup happens")
        wait_for(lambda: highlighted(cited), "the highlight", seconds=30)

        page.evaluate("window.sameDocument = true")
        page.get_by_role("link", name="Chapter 2: Motors").first.click()
        expect(page.locator("h1")).to_contain_text("Motors")
        with page.expect_request("**/stream*") as asked:
            chat.ask("What is PWM?")
        assert "chapter-2-motors" in asked.value.post_data
        assert page.evaluate("sameDocument")
        expect(chat.host).to_have_count(1)

        expect(chat.panel).to_have_css("background-color", LIGHT)
        page.get_by_role("button", name="dark and light mode").click()
        expect(chat.panel).to_have_css("background-color", DARK)
        assert violations(page) == []


def test_material_for_mkdocs_keeps_its_shortcuts_out_of_the_box(gateway, new_page, tmp_path):
    config = """site_name: Book
theme:
  name: material
  font: false
  features: [navigation.footer]
  palette:
    - {scheme: default, toggle: {icon: material/brightness-7, name: Go dark}}
    - {scheme: slate, toggle: {icon: material/brightness-4, name: Go light}}
"""
    pages = {f"docs/{name}.md": f"# {name}" for name in ("index", "middle", "then")}
    write(tmp_path, pages | {"mkdocs.yml": config + snippet("yaml", gateway)})
    with hosted(build_mkdocs(tmp_path)) as origin:
        chat = Chat(page := new_page())
        page.goto(f"{origin}/middle/")
        type_and_ask(chat)
        page.get_by_title("Go dark").click()
        expect(chat.panel).to_have_css("background-color", DARK)
        # Outside the widget, the shortcuts still work.
        page.locator("h1").click()
        page.keyboard.press("n")
        page.wait_for_url("**/then/")
        expect(chat.answer).to_contain_text("joint angles")


def test_mdbook_keeps_its_shortcuts_out_of_the_box(gateway, new_page, tmp_path):
    files = {
        "book.toml": '[book]\ntitle = "Book"',
        "src/SUMMARY.md": "- [A](a.md)\n- [B](b.md)\n- [C](c.md)",
        "theme/head.hbs": snippet("hbs", gateway),
    }
    with hosted(build_mdbook(write(tmp_path, files))) as origin:
        chat = Chat(page := new_page())
        page.goto(f"{origin}/b.html")
        type_and_ask(chat)
        page.get_by_title("Change theme").click()
        page.get_by_role("menuitem", name="Navy").click()
        expect(chat.panel).to_have_css("background-color", DARK)
