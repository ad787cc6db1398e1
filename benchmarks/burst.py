"""Sixty students each send a question and 900 characters of log at the same moment.

    python -m benchmarks.burst [--book BOOK --data-dir DATA_DIR --questions QUESTIONS]

It runs `bookside serve` with default settings, on the sample book unless another is named. The
students ask one by one, then all at once, then all at once while another program uses one core.
Each round has a new server, which remembers nothing. It exits with 1 if any reply differs from
the one given alone, or if the burst on an idle machine takes over 10 seconds.
"""

import argparse
import asyncio
import itertools
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

from benchmarks.harness import stack

STUDENTS, LOG_CHARACTERS, WITHIN_SECONDS = 60, 900, 10
COMPARED = ("answer", "answered", "confidence", "sources", "suggestions")
EVENTS = [
    "INFO [worker-{n}] request {key} finished in {n} ms",
    "WARN [pool] connection {n} was reset by the peer, retrying",
    "ERROR [main] task {key} failed with exit code {n}",
    "DEBUG [config] read {n} values from /etc/app/{key}.yaml",
]


@dataclass(frozen=True)
class Reply:
    status: int
    seconds: float
    said: list[object]


def messages(questions: Path) -> list[str]:
    chance = random.Random(0)

    def log() -> str:
        lines = (
            f"2025-03-04 10:15:{second:02} "
            + chance.choice(EVENTS).format(n=chance.randrange(999), key=chance.randbytes(4).hex())
            for second in range(60)
        )
        return "\n".join(lines)[:LOG_CHARACTERS]

    asked = [json.loads(line)["question"] for line in questions.read_text("utf-8").splitlines()]
    # With its log, a message must stay within the API's 1,000 characters.
    short = itertools.cycle(question for question in asked if len(question) < 100)
    return [f"{question}\n{log()}" for question in itertools.islice(short, STUDENTS)]


async def ask(url: str, texts: list[str], *, at_once: bool) -> list[Reply]:
    async with httpx.AsyncClient(base_url=url, trust_env=False, timeout=120) as http:

        async def one(text: str) -> Reply:
            start = time.perf_counter()
            reply = await http.post("/api/query", json={"question": text})
            said = [reply.json().get(field) for field in COMPARED]
            return Reply(reply.status_code, time.perf_counter() - start, said)

        if at_once:
            return await asyncio.gather(*map(one, texts))
        return [await one(text) for text in texts]


@contextmanager
def busy_core() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as program:
        try:
            yield
        finally:
            program.kill()


@contextmanager
def served(book: Path, data_dir: Path) -> Iterator[str]:
    process = stack.serve(book, data_dir, env=dict.fromkeys(stack.DEFAULTS))
    try:
        yield process.url
    finally:
        process.stop()


def report(name: str, replies: list[Reply], alone: list[Reply]) -> bool:
    same = sum(a.status == 200 and a.said == b.said for a, b in zip(replies, alone, strict=True))
    seconds = [reply.seconds for reply in replies]
    print(
        f"{name}: {same} of {len(replies)} as alone; median {statistics.median(seconds):.2f} s, "
        f"slowest {max(seconds):.2f} s; statuses {dict(Counter(r.status for r in replies))}",
        flush=True,
    )
    return same == len(replies)


def measure(book: Path, data_dir: Path, texts: list[str]) -> bool:
    with served(book, data_dir) as url:
        alone = asyncio.run(ask(url, texts, at_once=False))
    holds = report("one by one", alone, alone)
    with served(book, data_dir) as url:
        idle = asyncio.run(ask(url, texts, at_once=True))
    holds &= report("at once", idle, alone)
    with served(book, data_dir) as url, busy_core():
        busy = asyncio.run(ask(url, texts, at_once=True))
    holds &= report("at once, with one core busy", busy, alone)
    return holds and max(reply.seconds for reply in idle) <= WITHIN_SECONDS


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--book", type=Path, default=stack.SAMPLE_BOOK)
    parser.add_argument("--data-dir", type=Path, help="one that already holds the book's index")
    parser.add_argument("--questions", type=Path, default=stack.SAMPLE_BOOK / "questions.jsonl")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        data_dir = Path(temporary) / "data"
        if options.data_dir:
            stack.copy_data_dir(options.data_dir, data_dir)
        return measure(options.book.resolve(), data_dir, messages(options.questions))


if __name__ == "__main__":
    sys.exit(not main())
