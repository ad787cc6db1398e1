"""A reader's browser, and the sites that they visit."""

import functools
import re
import threading
from contextlib import contextmanager, suppress
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import Error, expect, sync_playwright

from benchmarks.harness.waiting import wait_for
from tests.programs import need, need_node_modules

ROOT = Path(__file__).parents[2]
DESKTOP = {"viewport": {"width": 1280, "height": 760}}
PHONE = {"viewport": {"width": 390, "height": 780}, "has_touch": True, "is_mobile": True}
# The panel's background in each theme.
LIGHT, DARK = "rgb(255, 255, 255)", "rgb(30, 33, 38)"
# Names this machine, but unlike localhost is not a secure context.
PLAIN_HOST = "book.test"
# No other name resolves, so no page can wait on the network.
HOSTS = f"MAP {PLAIN_HOST} 127.0.0.1, MAP *.* ~NOTFOUND, EXCLUDE 127.0.0.1"
PATIENCE_MS = 30_000
DISABLED_FEATURES = [
    # Renderers that each new window starts and no test uses: 30% of the CPU of opening a page.
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIReloadButton", "InitialWebUI"),
    *("PreloadTopChromeWebUI", "SpareRendererForSitePerProcess"),
    # This list replaces Playwright's own, which keeps these from calling out or delaying a page.
    *("HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable", "PaintHolding", "MediaRouter"),
    *("OptimizationHints", "NetworkTimeServiceQuerying", "PreconnectToSearch", "AimEnabled"),
    *("LensOverlay", "DestroyProfileOnBrowserClose"),
]

expect.set_options(timeout=PATIENCE_MS)


@contextmanager
def chromium():
    path = need("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=path,
            ignore_default_args=["--disable-back-forward-cache"],
            args=[
                f"--host-resolver-rules={HOSTS}",
                f"--disable-features={','.join(DISABLED_FEATURES)}",
            ],
        )
        yield browser
        browser.close()


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def hosted(folder):
    """Serves a folder on an origin of its own."""
    handler = functools.partial(Quiet, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://localhost:{server.server_port}"
        server.shutdown()


class Chat:
    """The widget on a page, by the roles and names that a reader meets."""

    def __init__(self, page):
        self.page = page
        self.host = page.locator("bookside-chat")
        self.launcher = self.host.locator(".launcher")
        self.panel = self.host.locator(".panel")
        self.box = self.host.locator(".composer").get_by_role("textbox")
        self.questions = self.host.locator(".question")
        self.answer = self.host.locator(".prose").last
        self.notice = self.host.locator(".notice")
        self.chip = self.host.locator(".chip")
        self.starters = self.host.locator(".starter")
        self.status = self.host.get_by_role("status")

    def button(self, name):
        return self.host.get_by_role("button", name=name, exact=True).last

    def open(self):
        self.launcher.click()
        expect(self.panel).to_be_visible()
        return self

    def send(self, question):
        self.box.fill(question)
        self.box.press("Enter")

    def ask(self, question="How far can it see?"):
        with self.answering():
            self.send(question)

    @contextmanager
    def answering(self):
        expect(self.panel).to_be_visible()
        answered = self.host.locator(".thumbs")
        before = answered.count()
        yield
        expect(answered).to_have_count(before + 1)

    def follow(self, section, turn=-1):
        turn = self.host.locator(".turn").nth(turn)
        turn.locator(".place, .sources a").filter(has_text=section).first.click()


def paste(chat, text):
    chat.page.evaluate("text => navigator.clipboard.writeText(text)", text)
    chat.box.press("ControlOrMeta+v")


def select(locator):
    locator.evaluate("element => getSelection().selectAllChildren(element)")


# The highlighted text, if all of it is in the window and nothing is over it.
HIGHLIGHTED = """() => {
    const [range] = CSS.highlights.get("bookside") ?? []
    const holder = range?.commonAncestorContainer
    const element = holder?.nodeType == Node.TEXT_NODE ? holder.parentElement : holder
    const boxes = [...(range?.getClientRects() ?? [])].filter(box => box.width > 4)
    const seen = boxes.length && boxes.every(box => [box.left + 2, box.right - 2].every(
        x => element.contains(document.elementFromPoint(x, box.top + box.height / 2))))
    return seen ? `${range}`.replace(/\\s+/g, " ").trim() : ""
}"""


def expect_highlight(page, pattern):
    def shown():
        # The page may be on its way out.
        with suppress(Error):
            page.wait_for_timeout(100)
            return re.fullmatch(pattern, page.evaluate(HIGHLIGHTED))

    wait_for(shown, f"{pattern!r} to be highlighted, in view", seconds=PATIENCE_MS / 1000)


def violations(page, within="bookside-chat"):
    """What axe finds wrong. Ask for reduced motion, or it may measure text that is fading in."""
    axe = need_node_modules("widget") / "axe-core/axe.min.js"
    if not page.evaluate("'axe' in window"):
        page.evaluate(axe.read_text())
    found = page.evaluate("within => axe.run(within)", within)["violations"]
    return [
        (rule["id"], node["html"], node["failureSummary"])
        for rule in found
        for node in rule["nodes"]
    ]
