"""Debian's Firefox, over WebDriver BiDi. Playwright drives only a Firefox that it has patched."""

import itertools
import json
import re
import subprocess
from contextlib import contextmanager

from websockets.sync.client import connect

from benchmarks.harness.waiting import wait_for
from tests.programs import need

# It looks up no name, so that its own services are not called. `localhost` needs no look-up.
PREFERENCES = """
user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
user_pref("fission.autostart", false);
user_pref("dom.ipc.processPrelaunch.enabled", false);
"""
ENTER = "\ue007"


class Firefox:
    def __init__(self, socket):
        self._socket, self._ids = socket, itertools.count()
        self._send("session.new", capabilities={})
        self._tab = self._send("browsingContext.getTree")["contexts"][0]["context"]
        viewport = {"width": 1280, "height": 760}
        self._send("browsingContext.setViewport", context=self._tab, viewport=viewport)

    def _send(self, method, **params):
        number = next(self._ids)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (reply := json.loads(self._socket.recv(60))).get("id") != number:
            pass
        # A script fails while its page is on the way out.
        assert "result" in reply or method == "script.evaluate", reply
        return reply.get("result", {})

    def go(self, url):
        self._send("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    def wait_for(self, expression):
        """Its value, once it has one. `$` finds the last match in the widget."""
        script = f"""{{
            const $ = css => [...document.querySelector("bookside-chat").shadowRoot
                .querySelectorAll(css)].at(-1)
            JSON.stringify({expression})
        }}"""

        def value():
            target = {"context": self._tab}
            reply = self._send(
                "script.evaluate", expression=script, target=target, awaitPromise=False
            )
            return json.loads(reply.get("result", {}).get("value", "null"))

        return wait_for(value, expression, seconds=60)

    def click(self, element):
        box = self.wait_for(
            f"({element}.scrollIntoView({{block: 'nearest'}}), {element}.getClientRects()[0])"
        )
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        move = {"type": "pointerMove", "x": int(x), "y": int(y)}
        self._act(
            "pointer", [move, *({"type": t, "button": 0} for t in ("pointerDown", "pointerUp"))]
        )

    def type(self, text):
        self._act("key", [{"type": t, "value": key} for key in text for t in ("keyDown", "keyUp")])

    def _act(self, kind, actions):
        source = {"type": kind, "id": kind, "actions": actions}
        self._send("input.performActions", context=self._tab, actions=[source])


@contextmanager
def firefox(profile):
    (profile / "user.js").write_text(PREFERENCES)
    log = profile / "output"
    command = [need("firefox-esr"), "--headless", "--profile", profile, "--remote-debugging-port=0"]
    with (
        log.open("w") as output,
        subprocess.Popen(command, stdout=output, stderr=output) as process,
    ):
        try:
            address = wait_for(lambda: re.search(r"ws://\S+", log.read_text()), "Firefox")[0]
            with connect(f"{address}/session", proxy=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()
