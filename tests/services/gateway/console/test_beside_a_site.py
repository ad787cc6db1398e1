"""The console on the origin of a served site, whose scripts must not get the admin token."""

from contextlib import contextmanager

import httpx
import pytest
from playwright.sync_api import expect

from benchmarks.harness import stack
from bookside_gateway.console.routes import console_link
from tests.widget.reader import PATIENCE_MS, PLAIN_HOST, chromium

TOKEN = "the-admin-token"
QUESTION = "What is the median?"
GAME = """<!doctype html><title>Game</title><main><h1>Game</h1>
<p>The median is the middle value of a sorted list.</p></main>
<script>
  // All that this page can read of a window.
  function seenIn(other) {
    const places = [
      () => other.location.href,
      () => [...other.document.querySelectorAll("input")].map((input) => input.value),
      () => [other.name, other.document.cookie, other.document.referrer, other.history.state],
      () => [other.sessionStorage, other.localStorage],
      () => other.navigation.entries().map((entry) => [entry.url, entry.getState()]),
      () => other.performance.getEntries().map((entry) => entry.name),
    ];
    const read = (place) => { try { return [place()]; } catch { return []; } };
    return JSON.stringify(places.flatMap(read));
  }
</script>"""


@pytest.fixture(scope="module")
def serving(tmp_path_factory, embedder_addr):
    folder = tmp_path_factory.mktemp("course")
    (folder / "game.html").write_text(GAME)
    env = {
        "BOOKSIDE_EMBEDDER_ADDR": embedder_addr,
        "BOOKSIDE_ADMIN_TOKEN": TOKEN,
        "BOOKSIDE_ALLOWED_HOSTS": PLAIN_HOST,
    }

    @contextmanager
    def serving(*flags, **options):
        data_dir = tmp_path_factory.mktemp("data")
        with stack.serve(folder, data_dir, *flags, env=env, **options) as served:
            yield served.url

    return serving


@pytest.fixture(scope="module")
def course(serving):
    with serving("--serve-site") as url:
        body = {"question": QUESTION}
        httpx.post(f"{url}/api/query", json=body, trust_env=False, timeout=60).raise_for_status()
        yield url


@pytest.fixture(params=[PLAIN_HOST, "localhost"])
def origin(request, course):
    return course.replace("127.0.0.1", request.param)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    errors = []
    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda error: errors.append(error.error.message))
        yield context.new_page()
    assert errors == []


def expect_signed_in(console):
    expect(console.get_by_role("link", name="Conversations", exact=True)).to_be_visible()


def sign_in(console):
    console.get_by_label("Admin token").fill(TOKEN)
    console.get_by_role("button", name="Sign in").click()
    expect_signed_in(console)


def open_window(page, path):
    with page.context.expect_page() as opened:
        page.evaluate("path => void (window.other = open(path))", path)
    opened.value.wait_for_load_state()
    return opened.value


def test_a_page_reads_nothing_of_a_console_that_it_opened(origin, page):
    page.goto(f"{origin}/game.html")
    console = open_window(page, "/admin")
    console.get_by_label("Admin token").fill(TOKEN)
    assert page.evaluate("seenIn(other)") == "[]"
    sign_in(console)
    assert page.evaluate("seenIn(other)") == "[]"
    page.evaluate("other.location = '/game.html'")
    console.wait_for_url("**/game.html")
    seen = console.evaluate("seenIn(window)")
    assert "game.html" in seen and TOKEN not in seen


@pytest.mark.parametrize("path", ["/admin", "/admin/preview"], ids=["console", "error"])
def test_a_page_cannot_read_a_link_that_is_opened_in_its_window(origin, page, path):
    page.goto(f"{origin}/game.html")
    other = open_window(page, "/game.html")
    assert "game.html" in page.evaluate("seenIn(other)")
    other.goto(f"{origin}{path}#token={TOKEN}")
    assert page.evaluate("seenIn(other)") == "[]"


def test_a_page_cannot_frame_the_console_or_install_a_worker(origin, page):
    page.goto(f"{origin}/game.html")
    page.evaluate("""new Promise((onload) => document.body.append(
        Object.assign(document.createElement("iframe"), { src: "/admin", onload })))""")
    assert page.evaluate("seenIn(frames[0])") == "[]"
    assert not page.frames[1].locator("#sign-in").count()
    for script in ("/game.html", "/widget.js"):
        install = "path => navigator.serviceWorker?.register(path).then(() => true, () => false)"
        assert not page.evaluate(install, script)


def test_a_page_that_takes_the_consoles_address_gets_nothing_from_the_history(origin, page):
    page.goto(f"{origin}/game.html")
    page.evaluate("history.pushState(null, '', '/admin')")
    page.goto(origin + console_link(TOKEN, shares_origin=True))
    expect_signed_in(page)
    assert page.url == f"{origin}/admin"

    page.goto(f"{origin}/game.html")
    assert TOKEN not in page.evaluate("seenIn(window)")
    page.evaluate("history.pushState(null, '', '/admin')")
    page.reload()
    sign_in(page)
    assert TOKEN not in page.evaluate("JSON.stringify(history.state)")
    page.evaluate("history.back()")
    expect(page.get_by_role("heading", name="Game")).to_be_visible()
    assert TOKEN not in page.evaluate("seenIn(window)")


def test_a_console_from_before_the_site_was_served_leaves_it_no_token(serving, page):
    port = stack.free_port()
    with serving(port=port) as url:
        page.goto(url + console_link(TOKEN, shares_origin=False))
        page.get_by_role("link", name="Your answers").click()
        expect(page.locator("main")).to_contain_text("You have written none yet")
        page.reload()
        expect(page.locator("main")).to_contain_text("You have written none yet")
    with serving("--serve-site", port=port) as url:
        page.goto(f"{url}/game.html")
        assert TOKEN not in page.evaluate("seenIn(window)")


def test_the_console_still_does_everything(origin, page):
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(origin + console_link(TOKEN, shares_origin=True))
    page.get_by_role("link", name="Conversations", exact=True).click()
    page.locator("#turns").get_by_role("link", name=QUESTION).click()
    expect(page.locator("#turn")).to_be_visible()
    page.go_back()
    expect(page.locator("#turns")).to_be_visible()
    page.go_forward()
    expect(page.locator("#turn")).to_be_visible()
    page.reload()
    sign_in(page)

    with page.expect_download() as download:
        page.get_by_role("button", name="Download the row").click()
    assert download.value.suggested_filename.startswith("question-")
    assert QUESTION in download.value.path().read_text()
    with page.context.expect_page() as opened:
        page.locator("#turn .sources a").first.click()
    opened.value.wait_for_url("**/game.html*")
    assert opened.value.evaluate("[origin, opener]") == [origin, None]

    page.get_by_role("link", name="Write the right answer").click()
    page.get_by_label("Your answer", exact=True).fill("The **middle** one.")
    expect(page.locator("#preview strong").last).to_have_text("middle")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("status")).to_contain_text("now get your answer")
    page.get_by_role("button", name="Delete").click()
    expect(page.locator("main")).to_contain_text("You have written none yet")


def test_the_consoles_origin_opens_nothing_else(course):
    with httpx.Client(base_url=course, headers={"Origin": "null"}, trust_env=False) as http:
        assert http.get("/api/admin/turns").status_code == 401
        assert http.get("/api/book").status_code == 403
        assert "access-control-allow-origin" not in http.get("/game.html").headers
