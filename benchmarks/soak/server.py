"""The server under a soak: its restarts, its memory, and the requests to it that fail."""

import json
import signal
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
import psutil

from benchmarks.harness import stack
from benchmarks.harness.waiting import PATIENCE_SECONDS

ADMIN_TOKEN = "the-admin-token"
# The harness would lift the rate limits. This load is within them, and their counts take memory.
ENV = {"BOOKSIDE_ADMIN_TOKEN": ADMIN_TOKEN, "BOOKSIDE_RATE_LIMIT": None}
RETRY_SECONDS = 0.5


@dataclass(frozen=True)
class Sample:
    at: float
    megabytes: float
    """Resident, with its subprocesses."""
    has_subprocess: bool
    open_files: int
    threads: int


@dataclass(frozen=True)
class Restart:
    how: signal.Signals
    start: float
    stopped: float
    end: float
    exit_code: int


@dataclass(frozen=True)
class Failure:
    start: float
    end: float
    status: str
    detail: str


def _last_event(stream: str) -> tuple[str, Any]:
    """An event that no blank line ends was not fully received."""
    name, data = "", None
    for event in stream.split("\n\n")[:-1]:
        fields = dict(line.partition(": ")[::2] for line in event.split("\n"))
        if "event" in fields:
            name, data = fields["event"], json.loads(fields["data"])
    return name, data


class Server:
    """Its data and `server.log` are in `folder`, and its port stays the same."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.log = folder, folder / "server.log"
        self.restarts: list[Restart] = []
        self.failures: list[Failure] = []
        self._port = stack.free_port()
        self._http = httpx.Client(
            base_url=f"http://127.0.0.1:{self._port}", trust_env=False, timeout=PATIENCE_SECONDS
        )
        self._start()

    def _start(self) -> None:
        self._process = stack.serve(None, self.folder / "data", env=ENV, port=self._port)

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        exit_code = self._process.stop(how)
        with self.log.open("a") as log:
            print(f"{self._process.output}--- {how.name}, exit code {exit_code}", file=log)
        return exit_code

    def restart(self, how: signal.Signals) -> None:
        start = time.monotonic()
        exit_code, stopped = self.stop(how), time.monotonic()
        self._start()
        self.restarts.append(Restart(how, start, stopped, time.monotonic(), exit_code))

    def meets_restart(self, start: float, end: float) -> bool:
        return any(start <= restart.end and restart.start <= end for restart in self.restarts)

    def failures_by_status(self, *, in_restarts: bool) -> Counter[str]:
        wanted = (f for f in self.failures if self.meets_restart(f.start, f.end) == in_restarts)
        return Counter(failure.status for failure in wanted)

    def sample(self) -> Sample:
        if (exit_code := self._process.popen.poll()) is not None:
            raise SystemExit(f"the server ended by itself, with code {exit_code}; see {self.log}")
        process = psutil.Process(self._process.popen.pid)
        size, children = process.memory_info().rss, process.children(recursive=True)
        for child in children:
            with suppress(psutil.NoSuchProcess):
                size += child.memory_info().rss
        return Sample(
            time.monotonic(), size / 1e6, bool(children), process.num_fds(), process.num_threads()
        )

    def send(
        self, method: str, path: str, token: str, *, may_be_absent: bool = False, **options: Any
    ) -> dict | None:
        """The whole reply, or None for a failure. It is empty for a 204 or an allowed 404."""
        start, headers = time.monotonic(), {"Authorization": f"Bearer {token}"}
        try:
            reply = self._http.request(method, path, headers=headers, **options)
        except httpx.TransportError as error:
            status, detail = type(error).__name__, str(error)
        else:
            status, detail = str(reply.status_code), reply.text[-300:]
            if reply.status_code == 204 or (may_be_absent and reply.status_code == 404):
                return {}
            if reply.headers.get("content-type", "").startswith("text/event-stream"):
                name, data = _last_event(reply.text)
                if name == "done":
                    return data
                status = "stream error" if name == "error" else "stream cut short"
            elif reply.is_success:
                return reply.json()
        self.failures.append(Failure(start, time.monotonic(), status, f"{method} {path}: {detail}"))
        return None

    def send_until_answered(self, method: str, path: str, token: str, **options: Any) -> dict:
        """For a request that is safe to send again."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while (reply := self.send(method, path, token, **options)) is None:
            if time.monotonic() > deadline:
                last = next(
                    f for f in self.failures[::-1] if f.detail.startswith(f"{method} {path}")
                )
                raise SystemExit(f"gave up after {last.status} from {last.detail}")
            time.sleep(RETRY_SECONDS)
        return reply
