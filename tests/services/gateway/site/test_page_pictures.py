"""Pictures of a served PDF's pages."""

import asyncio
from io import BytesIO

from PIL import Image, ImageChops

from benchmarks.harness.files import SCAN, line, lines, pdf
from bookside_book.model import Rule
from bookside_gateway.site import page_pictures
from tests.services.gateway.site.test_site import write

CLAY = "Wedge the clay well. It will then shrink evenly, with-\nout cracks, as it dries. Fire it."
NOTES = pdf([line(72, 100, "Welcome to the studio.")], lines(72, 300, CLAY))


def marked(reply):
    """The box round all that is yellow, in the page's points."""
    assert reply.headers["content-type"] == "image/png"
    red, _, blue = Image.open(BytesIO(reply.content)).split()
    box = ImageChops.subtract(red, blue).getbbox()
    return box and [side / 2 for side in box]


async def test_a_page_is_drawn_with_its_sentence_marked(tmp_path, serving):
    _, gateway = serving(write(tmp_path / "course", {"Notes.PDF": NOTES, "a.md": "# A\n\nText."}))
    async with gateway as http:

        def get(headers=None, **query):
            return http.get("/Notes.PDF", params=query, headers=headers)

        for mark, box in [
            ("Wedge the clay well.", [72, 291, 153, 302]),
            ("It will then shrink *evenly*, without [formula], as it dries.", [72, 291, 286, 314]),
            ("As it dries. Fire it overleaf.", [119, 303, 187, 314]),
        ]:
            found = marked(await get(page=2, mark=mark))
            assert all(abs(a - b) < 4 for a, b in zip(found, box, strict=True)), (mark, found)
        assert marked(await get(page=1, mark="Wedge the clay well.")) is None
        assert marked(plain := await get(page=2)) is None
        assert (await get({"If-None-Match": plain.headers["etag"]}, page=2)).status_code == 304
        statuses = [(await get(page=page)).status_code for page in (3, 0, "two", "")]
        assert statuses == [404, 422, 422, 422]
        assert (await http.get("/Notes.PDF")).content == NOTES


async def test_no_page_is_drawn_that_is_withheld_or_may_show_a_solution(tmp_path, serving):
    def sheet(heading, text):
        return [line(72, 72, heading, "bold", 16), line(72, 110, text)]

    quiz = pdf(
        sheet("Exercise 1", "How hot does a kiln get when it fires stoneware?"),
        sheet("Solution", "It gets to quokka degrees in the usual course of things."),
        [SCAN.replace("600 0 0 800", "90 0 0 90")],
        sheet("Cooling", "Leave the door shut until the morning after the firing."),
        sheet("Unloading", "Wear gloves, since a pot can be hotter than it looks."),
    )
    contents = {"quiz.pdf": quiz, "draft.pdf": NOTES, "exam-answers.pdf": NOTES, "a.pdf": NOTES}
    folder = write(tmp_path / "course", contents)
    _, gateway = serving(folder, hide_solutions=True, rules=[Rule("draft.pdf")])
    async with gateway as http:

        async def drawn(name):
            return [n for n in range(1, 6) if (await http.get(f"/{name}?page={n}")).is_success]

        assert await drawn("quiz.pdf") == [1, 5]
        assert await drawn("draft.pdf") == await drawn("exam-answers.pdf") == []
        (folder / "quiz.pdf").write_bytes(quiz + b"\n")
        (folder / "a.pdf").unlink()
        (folder / "a.pdf").symlink_to(folder / "draft.pdf")
        assert await drawn("quiz.pdf") == await drawn("a.pdf") == []


async def test_a_picture_needs_the_access_code(tmp_path, serving, public_again):
    folder = write(tmp_path / "course", {"notes.pdf": NOTES})
    _, gateway = serving(folder, settings={"access_code": "open-sesame"})
    async with gateway as http:
        assert (await http.get("/notes.pdf?page=1")).status_code == 401
        code = {"Authorization": "Bearer open-sesame"}
        assert marked(await http.get("/notes.pdf?page=1", headers=code)) is None


async def test_pages_past_the_limit_are_refused(tmp_path, serving, monkeypatch):
    monkeypatch.setattr(page_pictures, "MAX_WAITING", 1)
    _, gateway = serving(write(tmp_path / "course", {"notes.pdf": NOTES}))
    async with gateway as http:
        replies = await asyncio.gather(*(http.get(f"/notes.pdf?page=1&mark={n}") for n in "abc"))
    assert {reply.status_code for reply in replies} == {200, 503}
