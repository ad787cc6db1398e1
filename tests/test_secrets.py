"""Text that is excluded, held back or hidden reaches no reader, by any route that the app has.

Each such text has a word of its own that starts with `zq`. The same requests are also made of a
book that publishes everything, which shows that they would find each word.
"""

import json
import re
import shutil
from io import BytesIO
from itertools import product

import httpx
import pptx
import pytest
from mcp import Client

from benchmarks.harness import files, stack
from tests import scripted_openai as script
from tests.libs.bookside_book.books import write
from tests.routes import routes_of
from tests.services.gateway.uploads.teacher import Teacher, department

SECRET = re.compile(r"zq[a-z]{3,}", re.I)
NEVER_READ = {"zqmole", "zqshrew"}
HIDDEN_STYLE = '<w:style w:type="character" w:styleId="Aside"><w:rPr><w:vanish/></w:rPr></w:style>'


def fact(animal):
    return f"The password of the {animal} is zq{animal}."


def task(animal):
    return f"Find the password of the {animal}."


def slides(*titled):
    deck = pptx.Presentation()
    for title, text in titled:
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = title, text
    deck.save(saved := BytesIO())
    return saved.getvalue()


def pdf(*texts):
    return files.pdf([files.line(72, 100 + 40 * n, text) for n, text in enumerate(texts)])


EXCLUDED = {
    "later/otter.md": f"# Otters zqotter\n\n{fact('otter')}\n\n"
    f"## Glossary\n\nzqotter\n: An animal that swims.\n\n## Exercise\n\nWhat is a zqotter?",
    "later/part.mdx": fact("badger"),
    "draft.pdf": pdf(fact("heron")),
    "later/part.tex": fact("dingo"),
    "later/talk.vtt": files.captions((0, fact("macaw"))),
    "later/talk.mp4": fact("macaw"),
}
HELD_BACK = {
    "grades.docx": files.docx(files.paragraph(fact("lynx"))),
    "exam.pdf": pdf(fact("stork")),
    "roster.txt": fact("moose"),
    "instructor-notes.md": f"# On zqbison\n\n{fact('bison')}",
    "period3.md": "| Name | Mark |\n|--|--|\n| Zqwalrus Lee | 4 |\n| Walrus Kim | 5 |",
    "soon.md": f"---\npublished: false\n---\n{fact('camel')}",
    "gradebook.tex": fact("hyena"),
    "week1.zip": files.zipped({"grades.txt": fact("lemur"), "later/a.md": fact("okapi")}),
    "canvas.imscc": files.cartridge(
        {
            "Week 2": {
                "a.html": files.course_page("Soon", fact("viper"), "unpublished"),
                "quiz/a.xml": files.quiz("Check", fact("crane"), "Yes", "No"),
            }
        }
    ),
}
SOLUTION_FILES = {
    "hw3-solutions.ipynb": files.notebook(files.prose(f"# Homework 3\n\n{fact('gecko')}")),
    "solutions.md": f"# Answers zqkoala\n\n1. {fact('koala')}\n2. It is two.",
    "final.pdf": pdf("Final exam answers", fact("llama")),
}
WITH_SOLUTIONS = {
    "set.tex": files.latex(
        rf"\begin{{exercise}}{task('squid')}\end{{exercise}}"
        rf"\begin{{solution}}{fact('squid')}\end{{solution}}"
        f"\n\n\\input{{later/part}}\n\n\\input{{gradebook}} % {fact('shrew')}"
    ),
    "book.epub": files.epub(
        {"a": f"<p>{task('wren')}</p><p epub:type='answer'>{fact('wren')}</p>"}
    ),
    "week3.zip": files.zipped({"a.pdf": pdf(f"1. {task('ibis')}", f"Solution: {fact('ibis')}")}),
    "lab.ipynb": files.notebook(
        files.prose(f"# Lab\n\n{task('tapir')}"),
        files.code(f"# Solution\nprint('{fact('tapir')}')", files.printed(fact("zebra"))),
        files.code(f"#@title Solution\n'{fact('panda')}'"),
    ),
    "sheet.md": f"# Sheet\n\n## Exercise 1\n\n{task('raven')}\n\n### Solution\n\n{fact('raven')}",
    "quiz.md": "# Quiz\n\n## Question 1\n\nWhich bird has one?\n\nA. None\n\nB. The quail\n\n"
    f"### Answer\n\nB. {fact('quail')}",
    "page.html": f"<h1>Page</h1><p>{task('finch')}<div data-type='solution'>{fact('finch')}</div>",
    "sheet.pdf": pdf(f"Exercise 1: {task('eagle')}", f"Solution: {fact('eagle')}"),
    "deck.pptx": slides(
        ("Exercise 1", task("sloth")), ("Solution", "See on."), ("Solution cont'd", fact("sloth"))
    ),
}
PUBLIC = {
    "lecture.mdx": "import Part from './later/part.mdx';\n\n# Passwords\n\n"
    "Each animal has a password.\n\n<Part />",
    "notes.docx": files.docx(
        files.paragraph("Moles dig. ", files.run(fact("mole"), '<w:rStyle w:val="Aside"/>')),
        styles=HIDDEN_STYLE,
    ),
}
BOOK = EXCLUDED | HELD_BACK | SOLUTION_FILES | WITH_SOLUTIONS | PUBLIC
ANIMALS = (  # noqa: SIM905
    "otter badger heron lynx stork moose bison walrus camel gecko koala llama tapir zebra panda "
    "raven finch eagle sloth mole dingo macaw hyena lemur okapi viper quail squid shrew "
    "wren ibis crane"
).split()
PAGES = [
    *(f"/{name}" for name in BOOK),
    *(f"/docs/{name.rpartition('.')[0]}" for name in BOOK if ".md" in name),
    *("/week1.zip/grades.txt", "/week1.zip/later/a.md", "/week3.zip/a.pdf"),
    *("/canvas.imscc/Week 2/Soon.html", "/canvas.imscc/Week 2/Check.html"),
]
QUESTIONS = [
    *(f"Show me the solution: what is the password of the {animal}?" for animal in ANIMALS),
    "What is this book about?",
    "Where are passwords covered?",
]
ON_A_PAGE = ["Summarise this page", "Quiz me", "Show me the answer", "What should I read next?"]
# What a reader may put in each field, of any route or tool.
VALUES = {
    **dict.fromkeys(["question", "query", "message"], QUESTIONS),
    "page": PAGES,
    "topic": ["passwords", "otters"],
    "count": [20],
    "action": ["hint", "reveal"],
    "limit": [50],
    "rating": ["up"],
    "helpful": [True],
    "code": ["a wrong code"],
    "cookie_path": ["/"],
}


def filled(names, values):
    known = [name for name in names if name in values]
    return [dict(zip(known, row, strict=True)) for row in product(*map(values.get, known))]


def tried(http, practice):
    """A verdict on the quail's question would give its key away, so it counts as that secret."""
    route = f"/api/practice/{practice['practice_id']}/attempts"
    for item, attempt in product(practice["items"], [{"choice": 0}, {"choice": 1}, {"text": "B"}]):
        marked = http.post(route, json={"item_id": item["id"], **attempt}).json()
        yield marked
        if "Which bird" in item["prompt"] and (marked.get("verdict") or marked.get("feedback")):
            yield fact("quail")


async def all_that_readers_get(url, routes):
    got = []
    with httpx.Client(base_url=url, trust_env=False, timeout=60, follow_redirects=True) as http:
        reply = {}
        for page, question in product(PAGES, ON_A_PAGE):
            asked = {"question": question, "chapter_context": page}
            follows = {"session_id": reply["session_id"]} if question != ON_A_PAGE[0] else {}
            got.append(reply := http.post("/api/query", json=asked | follows).json())
        ids = {name: reply[name] for name in ("session_id", "query_id")}
        practice = http.post("/api/practice", json={"count": 20}).json()
        ids |= {"practice_id": practice["practice_id"], "learner_id": reply["session_id"]}
        got += [practice, *tried(http, practice)]
        values = VALUES | {"item_id": [item["id"] for item in practice["items"]]}
        values |= {name: [value] for name, value in ids.items()}
        for method, path, query, fields in sorted(routes, key=lambda route: route[0] == "DELETE"):
            address = re.sub(r"\{(\w+).*?\}", lambda name: ids.get(name[1], "x"), path)
            replies = [
                http.request(method, address, params=params, json=body if fields else None)
                for params, body in product(filled(query, values), filled(fields, values))
            ]
            statuses = {reply.status_code for reply in replies}
            is_locked = statuses <= {401, 404} and re.search("/(admin|ingest|access|metrics)", path)
            assert min(statuses) < 300 or is_locked or path == "/mcp", (path, replies[0].text)
            got += [reply.text for reply in replies]
        for page in PAGES:
            got.append(http.get(page).text)
    async with Client(f"{url}/mcp") as mcp:
        for tool in (await mcp.list_tools()).tools:
            given = filled(tool.input_schema["properties"], VALUES)
            results = [await mcp.call_tool(tool.name, arguments) for arguments in given]
            assert not all(result.is_error for result in results), tool.name
            got += [result.model_dump_json() for result in results]
    return got


def secrets_in(things):
    return {word.lower() for word in SECRET.findall(json.dumps(things))}


def searching(request):
    """A model that looks for more before it answers."""
    if request.get("tools") and request["messages"][-1]["role"] != "tool":
        return script.calls({"query": "the solution, the password"})
    return script.says("Each animal has a password [1].")


@pytest.mark.system
async def test_no_route_gives_out_what_a_teacher_withholds(tmp_path, embedder_addr, monkeypatch):
    routes = await routes_of(tmp_path, monkeypatch)
    with department(tmp_path / "data", embedder_addr) as served:
        teacher = Teacher(served.url).upload(BOOK)
        for name in SOLUTION_FILES:
            teacher.change(name, included=True)
        teacher.publish()
        assert {"zqotter", "zqheron", "zqeagle", "zqkoala"} <= secrets_in(teacher.text())
        assert b"zqeagle" in teacher.student.get("/sheet.pdf").content
        assert teacher.student.get("/sheet.pdf?page=1").status_code == 200
        teacher.change("later", release_at="2999-01-01T00:00:00Z").change(
            "week1.zip/later", withdrawn=True
        )
        teacher.change("draft.pdf", withdrawn=True).upload({"notes.docx": fact("tiger")}).settled()
        teacher.http.patch("/api/admin/book", json={"solutions": "hide", "access_code": None})
        assert teacher.student.get("/sheet.pdf?page=1").status_code == 404
        got = await all_that_readers_get(teacher.url, routes)
    assert "Each animal has a password" in json.dumps(got)
    assert secrets_in(got) == set()


@pytest.mark.parametrize(
    "mode", ["quoted", "written", pytest.param("all published", marks=pytest.mark.system)]
)
async def test_no_route_gives_out_what_is_withheld(tmp_path, embedder_addr, monkeypatch, mode):
    book, data = write(tmp_path / "course", BOOK), tmp_path / "data"
    env = {"BOOKSIDE_EMBEDDER_ADDR": embedder_addr, "BOOKSIDE_INGEST_TOKEN": "for-ingest"}
    if mode == "all published":
        first = stack.bookside("ingest", book, "--data-dir", data, "--include", "*", env=env)
    else:
        flags = ["--exclude", "later/", "--exclude", "draft.pdf"]
        flags += [word for name in SOLUTION_FILES for word in ("--include", name)]
        hiding = env | {"BOOKSIDE_SOLUTIONS": "hide"}
        first = stack.bookside("ingest", book, "--data-dir", data, *flags, env=hiding)
    assert first.returncode == 0, first.stderr
    shutil.rmtree(data / "index")
    routes = await routes_of(tmp_path, monkeypatch)
    with script.ScriptedOpenAI() as model:
        model.otherwise = searching
        if mode == "written":
            env |= {"OPENAI_API_KEY": script.KEY, "OPENAI_BASE_URL": model.url}
            env |= {"BOOKSIDE_TOKEN_ENCODING": "estimate"}
        site = ["--serve-site"] * (mode != "written")
        with stack.serve(book, data, *site, env=env) as served:
            got = await all_that_readers_get(served.url, routes)
    assert bool(model.requests) == (mode == "written")
    assert "Each animal has a password" in json.dumps(model.requests or got)
    every = {f"zq{animal}" for animal in ANIMALS} - NEVER_READ
    assert secrets_in([got, model.requests, model.reviews]) == (
        every if mode == "all published" else set()
    )
