"""Steady load: readers who keep asking, behind a balancer that follows the gateways' /readyz."""

import itertools
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from uuid import uuid4

import httpx

from benchmarks.harness.cluster import QUESTION
from benchmarks.harness.waiting import wait_for

READERS = 4
PAUSE_SECONDS = 0.1


@dataclass(frozen=True)
class Failure:
    gateway: str
    cause: object


def _ask(client, url, session_id, *, streamed):
    route = "/api/query/stream" if streamed else "/api/query"
    reply = client.post(url + route, json={"question": QUESTION, "session_id": session_id})
    assert reply.status_code == 200, reply.text
    text = reply.text.rpartition("data: ")[2] if streamed else reply.text
    answer = json.loads(text)
    # A turn that did without the answerer or the embedder is also a 200, and would not do here.
    assert answer.get("answered"), text
    assert answer["sources"][0]["similarity_score"] > 0, text
    return answer["query_id"]


class Readers:
    def __init__(self, gateways):
        self.gateways = gateways
        self.ready = list(gateways)
        self.answered = []
        self.failures = []
        self._done = threading.Event()
        self._threads = ThreadPoolExecutor(READERS + len(gateways))

    def __enter__(self):
        self._running = [self._threads.submit(self._watch, url) for url in self.gateways]
        self._running += [self._threads.submit(self._read, n) for n in range(READERS)]
        return self

    def __exit__(self, *_):
        self._done.set()
        for thread in self._running:
            thread.result()

    def wait_for_turns(self, count):
        goal = len(self.answered) + len(self.failures) + count
        wait_for(lambda: len(self.answered) + len(self.failures) >= goal, "more turns")

    def _watch(self, url):
        with httpx.Client(trust_env=False, timeout=60) as client:
            while not self._done.wait(0.2):
                ready = False
                with suppress(httpx.TransportError):
                    ready = client.get(f"{url}/readyz").is_success
                if ready and url not in self.ready:
                    self.ready.append(url)
                elif not ready and url in self.ready:
                    self.ready.remove(url)

    def _read(self, number):
        session_id = str(uuid4())
        with httpx.Client(trust_env=False, timeout=120) as client:
            for turn in itertools.count(number):
                if self._done.wait(PAUSE_SECONDS):
                    return
                self._take_turn(client, session_id, turn, streamed=number % 2)

    def _take_turn(self, client, session_id, turn, *, streamed):
        # On a busy machine both checks can time out at once. Balancers then try every backend.
        ready = list(self.ready) or self.gateways
        for offset in range(len(ready)):
            url = ready[(turn + offset) % len(ready)]
            try:
                self.answered.append(_ask(client, url, session_id, streamed=streamed))
            except httpx.ConnectError:
                continue  # Nothing was sent, so any balancer tries the next.
            except (httpx.TransportError, AssertionError, ValueError) as error:
                self.failures.append(Failure(url, error))
            return
        self.failures.append(Failure("", "no gateway was listening"))
