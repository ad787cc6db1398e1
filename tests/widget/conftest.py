import itertools

import pytest

from tests.widget import scripted
from tests.widget.reader import DESKTOP, PATIENCE_MS, Chat, chromium, hosted

BODY = """<h1>Lidar</h1>
<p id="first">Lidar is a sensor that measures distance with laser light.</p>
<p><a href="/lidar.html">Next page</a> <button id="own">The site's button</button></p>
<h2 id="range">Range</h2><p>It sees 12 metres.</p>"""
numbers = itertools.count()


# Not for the whole session: while Playwright is open, no asyncio test can run in this thread.
@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def new_page(browser):
    """Opens a page in a fresh profile. An uncaught error in the widget fails the test."""
    contexts, errors = [], []

    def new_page(**options):
        contexts.append(browser.new_context(**(DESKTOP | options)))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: errors.append(error.stack or error.message))
        return page

    yield new_page
    for context in contexts:
        context.close()
    assert [error for error in errors if "widget.js" in error or "page.js" in error] == []


@pytest.fixture(scope="module")
def scripted_server():
    with scripted.running() as gateway:
        yield gateway


@pytest.fixture
def fake(scripted_server):
    scripted_server.reset()
    return scripted_server


@pytest.fixture(scope="module")
def plain_site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    with hosted(folder) as origin:
        yield folder, origin


@pytest.fixture
def visit(new_page, plain_site, fake):
    """Opens a small page that has the widget's tag, and gives its `Chat`."""
    folder, origin = plain_site

    def visit(
        body=BODY, *, head="", tag="", html="", gateway=fake.url, host="localhost", **options
    ):
        document = (
            f'<!doctype html><html {html} lang="en"><meta charset="utf-8"><title>Book</title>'
            '<meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">'
            f'{head}<script async src="{gateway}/widget.js" {tag}></script><main>{body}</main>'
        )
        name = f"page-{next(numbers)}.html"
        for file in (name, "lidar.html"):
            (folder / file).write_text(document, encoding="utf-8")
        page = options.pop("page", None) or new_page(**options)
        page.goto(f"{origin.replace('localhost', host)}/{name}")
        return Chat(page)

    return visit
