"""The teacher's page of practice over a million attempts, on SQLite and on Postgres.

    python -m benchmarks.practice_page [--attempts 1000000]

The book has 1,000 choices on 100 pages. The attempts are filled in by SQL, all within the eight
weeks that the page shows, and so that each item has every wrong option chosen in every week.
"""

import argparse
import asyncio
import os
import statistics
import tempfile
import time
import uuid
from pathlib import Path

import httpx
import sqlalchemy as sa

from benchmarks.harness import stack
from benchmarks.harness.loggers import ago, on_connection, settings_for
from benchmarks.harness.postgres import Postgres
from bookside.practice import option_key
from bookside_logger import tables
from bookside_logger.practice.counts import week_of

PAGES, ITEMS_A_PAGE, WEEKS, LOADS = 100, 10, 8, 15
OPTIONS = ["Bisque", "Glaze", "Raku", "Slip"]
ADMIN = {"Authorization": "Bearer admin"}
scratch = sa.MetaData()
SETS = sa.Table(
    "made_sets",
    scratch,
    sa.Column("id", tables.ID),
    sa.Column("learner", sa.LargeBinary),
    sa.Column("at", tables.TIME),
    sa.Column("week", sa.Date),
    sa.Column("page", sa.Integer),
    sa.Column("option_key", sa.BigInteger),
)
ITEMS = sa.Table("made_items", scratch, sa.Column("id", tables.ID), sa.Column("page", sa.Integer))
TRIED = "FROM made_sets s JOIN made_items i ON s.page = i.page"
FILL = [
    f"""INSERT INTO practice_attempts (practice_id, item_id, learner, result, hints, timestamp)
    SELECT s.id, i.id, learner, CASE WHEN option_key IS NULL THEN 'right' ELSE 'wrong' END, 0, at
    {TRIED}""",
    f"""INSERT INTO practice_counts (week, item_id, attempts, right_attempts)
    SELECT week, i.id, count(*), count(*) - count(option_key) {TRIED} GROUP BY 1, 2""",
    f"""INSERT INTO practice_wrong_choices (week, item_id, option_key, chosen)
    SELECT week, i.id, option_key, count(*) {TRIED}
    WHERE option_key IS NOT NULL GROUP BY 1, 2, 3""",
    "ANALYZE",
]


def write_book(folder):
    folder.mkdir()
    listed = "".join(f"- [{'x' if n == 0 else ' '}] {text}\n" for n, text in enumerate(OPTIONS))
    for page in range(PAGES):
        quiz = "".join(f"Which is pot {page}-{n}?\n\n{listed}\n" for n in range(ITEMS_A_PAGE))
        text = f"Each pot on shelf {page} is fired once. " * 12
        (folder / f"{page:03}.md").write_text(f"# Shelf {page}\n\n{text}\n\n## Quiz\n\n{quiz}")


def fill(connection, item_ids, attempts):
    keys, sets = [None, *map(option_key, OPTIONS[1:])], []
    for n in range(attempts // ITEMS_A_PAGE):
        at, key = ago(weeks=n // PAGES % WEEKS), keys[n // (PAGES * WEEKS) % len(keys)]
        learner = (n % 5000).to_bytes(16)
        sets.append((str(uuid.uuid4()), learner, at, week_of(at), n % PAGES, key))
    items = [(item_id, n // ITEMS_A_PAGE) for n, item_id in enumerate(item_ids)]
    with connection.begin():
        scratch.create_all(connection)
        for table, rows in ((SETS, sets), (ITEMS, items)):
            names = table.c.keys()
            connection.execute(table.insert(), [dict(zip(names, r, strict=True)) for r in rows])
        for statement in FILL:
            connection.exec_driver_sql(statement)


def median_ms(call):
    def seconds():
        start = time.perf_counter()
        call().raise_for_status()
        return time.perf_counter() - start

    times = [1000 * seconds() for _ in range(LOADS)]
    return f"median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms"


def measure(name, folder, url, attempts):
    env = {"BOOKSIDE_ADMIN_TOKEN": "admin", "DATABASE_URL": url}
    with (
        stack.serve(folder / "book", folder / "data", env=env) as served,
        httpx.Client(base_url=served.url, trust_env=False, timeout=120) as http,
    ):

        def bank():
            return http.get("/api/admin/practice", headers=ADMIN).json()["items"]

        ids = [item["id"] for item in bank()]
        assert len(ids) == PAGES * ITEMS_A_PAGE
        settings = settings_for(folder / "data", url)
        asyncio.run(on_connection(settings, lambda connection: fill(connection, ids, attempts)))
        print(f"{name}: {sum(item['attempts'] for item in bank()):,} attempts")
        practice = http.post("/api/practice").json()
        route = f"/api/practice/{practice['practice_id']}/attempts"
        made = {"item_id": practice["items"][0]["id"], "choice": 0}
        print("  the page:", median_ms(lambda: http.get("/admin?view=practice", headers=ADMIN)))
        print("  a new set:", median_ms(lambda: http.post("/api/practice")))
        print("  an attempt:", median_ms(lambda: http.post(route, json=made)))
        print(f"  load average {os.getloadavg()[0]:.1f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--attempts", type=int, default=1_000_000)
    attempts = parser.parse_args().attempts
    with tempfile.TemporaryDirectory() as name:
        write_book((folder := Path(name)) / "book")
        measure("SQLite", folder, None, attempts)
        with Postgres(shared_buffers="128MB") as server:
            measure("Postgres", folder, server.new_database(), attempts)


if __name__ == "__main__":
    main()
