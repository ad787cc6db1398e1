"""`python -m benchmarks.first_word [BOOKSIDE...]`: time from a question to its first written word.

The model is a server that answers at once, so the time is Bookside's own. Name another release's
`bookside` program to compare with it: they take turns, so any other load weighs on both.
"""

import json
import statistics
import sys
import threading
import time
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import httpx

from benchmarks.harness import stack

WORDS = ["Indoors,", "a", "small", "lidar", "sees", "about", "12", "metres", "[1]."]
SUBJECTS = ["lidar", "sonar", "a node", "a topic", "an action", "odometry", "a servo", "an encoder"]
# Each question is new, as the embedder remembers those that it has seen.
WORDINGS = [
    "What is {} for?", "How does {} work?", "When would I use {}?", "What can go wrong with {}?",
    "Why does a robot need {}?", "What does {} need?", "What limits {}?", "How do I use {}?",
    "Is {} reliable?", "What does {} do?", "How accurate is {}?",
]  # fmt: skip


class Model(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def log_message(self, *_: object) -> None:
        pass

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        choices = [{"delta": {"content": f"{word} "}} for word in WORDS]
        for choice in [*choices, {"delta": {}, "finish_reason": "stop"}]:
            self.wfile.write(f"data: {json.dumps({'choices': [choice]})}\n\n".encode())
            time.sleep(0.02)  # As a model's pace leaves time to pass each word on.


def first_word(client: httpx.Client, url: str, question: str) -> float:
    started = time.perf_counter()
    with client.stream("POST", f"{url}/api/query/stream", json={"question": question}) as reply:
        lines = reply.raise_for_status().iter_lines()
        (arrived, *_) = [time.perf_counter() for line in lines if WORDS[0] in line]
    return 1000 * (arrived - started)


def main(others: list[str]) -> None:
    with ExitStack() as exits:
        model = exits.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Model))
        threading.Thread(target=model.serve_forever, daemon=True).start()
        client = exits.enter_context(httpx.Client(trust_env=False, timeout=60))
        env = {
            "OPENAI_BASE_URL": f"http://127.0.0.1:{model.server_port}/v1",
            "BOOKSIDE_TOKEN_ENCODING": "estimate",
        }
        urls = {}
        for name, command in {"this tree": stack.BOOKSIDE, **{p: [p] for p in others}}.items():
            data_dir = Path(exits.enter_context(TemporaryDirectory()))
            with patch.object(stack, "BOOKSIDE", command):
                served = stack.serve(stack.SAMPLE_BOOK, data_dir, env=env)
            exits.callback(served.stop)
            urls[name] = served.url
        times: dict[str, list[float]] = {name: [] for name in urls}
        for question in (wording.format(subject) for wording in WORDINGS for subject in SUBJECTS):
            for name, url in urls.items():
                times[name].append(first_word(client, url, question))
    for name, taken in times.items():
        low, median, high = statistics.quantiles(taken[len(SUBJECTS) :])
        print(f"{name}: median {median:.0f} ms (quartiles {low:.0f} and {high:.0f})")


if __name__ == "__main__":
    main(sys.argv[1:])
