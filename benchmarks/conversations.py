"""How long a page of turns takes among a million, through a gateway's HTTP API.

    python -m benchmarks.conversations [--postgres] [--turns 1000000]

The turns are those of benchmarks/report.py: 90 days of them at their real size. It needs about
5 GB of disk and several minutes.
"""

import argparse
import asyncio
import json
import os
import sqlite3
import statistics
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

import httpx

from benchmarks import report
from benchmarks.harness import stack
from benchmarks.harness.loggers import ago, settings_for, started
from benchmarks.harness.postgres import Postgres

DAYS = 90
RUNS = 7
FILL_SQLITE = """
WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < :total),
turns AS (
    SELECT n, n % 20 < 3 AS declined, iif(n % 2, -(n * 7919 % 5000), n) AS wording,
        CASE WHEN n % 53 = 0 THEN 0 WHEN n % 13 = 0 THEN 1 END AS helpful,
        printf('%08x-0000-4000-8000-%012x', n * 2654435761 % 4294967296, n) AS id
    FROM numbers)
INSERT INTO query_logs (query_id, timestamp, outcome, status_code, response_time_ms, tokens_used,
    input_tokens, output_tokens, chunks_retrieved, confidence, helpful, feedback_comment,
    question_key, citation_keys, citations, question, answer, retrieved, nearest_section,
    embedding_model, question_vector)
SELECT id, strftime('%Y-%m-%dT%H:%M:%f000+00:00', julianday() - :days * (1 - 1.0 * n / :total)),
    iif(declined, 'declined', 'answered'), 200, 200 + n * 31 % 8000, 1500, 1300, 200, 5, 0.8,
    helpful, iif(n % 212 = 0, 'This is not what I asked about.', NULL), wording,
    iif(declined, '[]', json_array(:key + n * 7 % 2000, :key + n * 11 % 2000, :key + n % 2000)),
    iif(declined, '[]', replace(:cited, 'NUMBER', n % 2000)), 'How does this work? ' || wording,
    lower(hex(randomblob(330))), :retrieved, json_extract(:cited, '$[0]'), 'model', randomblob(768)
FROM turns
"""


async def fill_sqlite(folder: Path, total: int) -> None:
    async with started(settings_for(folder)):
        pass  # it has made the tables
    section = {
        "title": "Chapter 1: A title of some length › Section NUMBER",
        "url": "/docs/module-1/chapter-1-a-title#section-NUMBER",
        "chapter_id": "module-1/chapter-1",
    }
    passage = {"id": "0" * 36, "rank": 1, "score": 0.5, "cited": True, "mark": 1}
    values = {"cited": json.dumps([section] * 3), "retrieved": json.dumps([passage] * 5)}
    with closing(sqlite3.connect(folder / "bookside.db")) as database:
        database.executescript("PRAGMA journal_mode = OFF; PRAGMA cache_size = -400000")
        with database:
            database.execute(FILL_SQLITE, values | {"total": total, "days": DAYS, "key": 10**18})


def measure(http: httpx.Client) -> None:
    def get(route):
        start = time.perf_counter()
        reply = http.get(f"/api/admin/{route}").raise_for_status().json()
        return reply, (time.perf_counter() - start) * 1000

    summary, ms = get("report")
    print(f"{'the report on 30 days':<32}{ms:8,.0f} ms")
    middle = get(f"turns?until={ago(days=DAYS // 2).date()}")[0]["next"]
    gaps = summary["gaps"]
    pages = {
        "newest": "",
        "halfway back": f"cursor={middle}",
        **{kind: f"filter={kind}" for kind in ("downvoted", "declined", "commented", "failed")},
        "a gap": next(gap for gap in gaps if gap["declined"])["turns"],
        "a section's votes": next(gap for gap in gaps if not gap["declined"])["turns"],
        "a wording": summary["popular_questions"][-1]["turns"],
        "citing a section": summary["cited_sections"][-1]["turns"],
        "search: a common word": "q=work",
        "search: a word in 1 of 200": "q=asked",
        "search: down-voted, no match": "q=zebra&filter=downvoted",
        "search: no match": "q=zebra",
        "search: no match, not ASCII": "q=größe",
    }
    for name, query in pages.items():
        runs = [get(f"turns?{query}") for _ in range(RUNS)]
        median = statistics.median(ms for _, ms in runs)
        print(f"{name:<32}{median:8,.0f} ms {len(runs[0][0]['turns']):4} turns", flush=True)
    print(f"load average {os.getloadavg()[0]:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=1_000_000)
    parser.add_argument("--postgres", action="store_true")
    given = parser.parse_args()
    env = {"BOOKSIDE_ADMIN_TOKEN": "admin"}
    with ExitStack() as running:
        folder = Path(running.enter_context(tempfile.TemporaryDirectory()))
        if given.postgres:
            server = running.enter_context(Postgres(shared_buffers="128MB"))
            env["DATABASE_URL"] = asyncio.run(report.fill(server, given.turns, DAYS))
        else:
            asyncio.run(fill_sqlite(folder, given.turns))
        served = running.enter_context(stack.serve(stack.SAMPLE_BOOK, folder, env=env))
        key = {"Authorization": "Bearer admin"}
        with httpx.Client(base_url=served.url, headers=key, trust_env=False, timeout=150) as http:
            measure(http)


if __name__ == "__main__":
    main()
