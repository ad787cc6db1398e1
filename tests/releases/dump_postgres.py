"""`python -m tests.releases.dump_postgres VERSION PATH/TO/bookside` dumps a release's database.

The path is that release's command. It answers a few questions on Postgres, and what it stored is
written beside the release's folder.
"""

import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

import httpx

from benchmarks.harness import stack
from benchmarks.harness.postgres import Postgres
from tests import two_pages
from tests.releases.freeze import ADMIN, AUTHOR_ANSWER

HERE = Path(__file__).parent
MISSING = "Wie löte ich <b>激光雷达</b>? '); --"


def _use(http):
    def ask(question, **more):
        return http.post("/api/query", json={"question": question, **more}).json()

    def vote(query_id, comment):
        vote = {"query_id": query_id, "helpful": False, "comment": comment}
        http.post("/api/feedback", json=vote).raise_for_status()

    first = ask(two_pages.ON_GEARS, user_id="reader-7", metadata={"course": "R1"})
    second = ask(two_pages.ON_BELTS, session_id=first["session_id"], chapter_context="belts")
    vote(second["query_id"], f"How low? My session is {first['session_id']}")
    ask(MISSING)
    http.delete(f"/api/sessions/{ask('What is an idler pulley?')['session_id']}").raise_for_status()
    vote(str(uuid.uuid4()), "Its turn never came")
    http.post("/api/admin/answers", json=AUTHOR_ANSWER, headers=ADMIN).raise_for_status()


def dump(release, command, work):
    stack.BOOKSIDE[:] = [command]
    with Postgres() as server:
        url = server.new_database()
        env = {"DATABASE_URL": url, "BOOKSIDE_ADMIN_TOKEN": "admin"}
        book = two_pages.write(work / "book")
        with (
            stack.serve(book, work / "data", env=env) as served,
            httpx.Client(base_url=served.url, trust_env=False, timeout=60) as http,
        ):
            _use(http)
        # A session lasts a week, and these must be there for every later release's tests.
        server.sql("UPDATE chat_sessions SET expires_at = '2999-01-01'", url)
        pg_dump = [server.program("pg_dump"), "--no-owner", "--no-privileges", url]
        subprocess.run([*pg_dump, "--file", HERE / f"{release}-postgres.sql"], check=True)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        dump(sys.argv[1], sys.argv[2], Path(folder))
