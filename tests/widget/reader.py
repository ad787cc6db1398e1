"""A reader's browser, and the sites that they visit."""

import base64
import functools
import threading
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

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
        self.box = self.host.get_by_role("textbox")
        self.questions = self.host.locator(".question")
        self.answer = self.host.locator(".prose").last
        self.notice = self.host.locator(".notice")
        self.chip = self.host.locator(".chip")
        self.status = self.host.get_by_role("status")

    def button(self, name):
        return self.host.get_by_role("button", name=name, exact=True).last

    def open(self):
        self.launcher.click()
        return self

    def send(self, question):
        self.box.fill(question)
        self.box.press("Enter")

    def ask(self, question="How far can it see?"):
        answered = self.host.locator(".thumbs")
        before = answered.count()
        self.send(question)
        expect(answered).to_have_count(before + 1)


def select(locator):
    locator.evaluate("element => getSelection().selectAllChildren(element)")


def highlighted(locator):
    """Whether a text fragment is painted there. No script can ask, so this looks at the pixels."""
    image = locator.screenshot(style="::target-text { background: #0f0 !important }")
    has_green = """async data => {
        const bytes = Uint8Array.from(atob(data), character => character.charCodeAt())
        const image = await createImageBitmap(new Blob([bytes]))
        const canvas = new OffscreenCanvas(image.width, image.height).getContext("2d")
        canvas.drawImage(image, 0, 0)
        const pixels = canvas.getImageData(0, 0, image.width, image.height).data
        return new Uint32Array(pixels.buffer).includes(0xff00ff00)
    }"""
    return locator.page.evaluate(has_green, base64.b64encode(image).decode())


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
