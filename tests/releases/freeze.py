"""`python -m tests.releases.freeze VERSION` records a release's promises. Needs buf and GNU tar."""

import json
import lzma
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import httpx

from benchmarks.harness import stack
from tests import two_pages
from tests.releases import course
from tests.releases.names import public_names

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
RELEASES = sorted(folder for folder in HERE.glob("[0-9]*") if folder.is_dir())
ADMIN = {"Authorization": "Bearer admin"}
AUTHOR_ANSWER = {
    "question": "When are office hours?",
    "other_wordings": ["Can I visit the teacher?"],
    "answer": "On **Mondays**, in the workshop.",
    "url": "https://example.org/hours",
}


def _call(served, route, **body):
    method = "POST" if body else "GET"
    reply = httpx.request(
        method, served.url + route, json=body or None, headers=ADMIN, trust_env=False, timeout=60
    )
    return reply.raise_for_status().json()


def _write_json(path, value):
    path.write_text(json.dumps(value, indent=2, sort_keys=True) + "\n", "utf-8")


def _converse(served):
    """Two turns in one session, and a vote on the first."""
    first = _call(served, "/api/query", question=two_pages.ON_GEARS)
    session_id = first["session_id"]
    _call(served, "/api/query", question=two_pages.ON_BELTS, session_id=session_id)
    _call(served, "/api/feedback", query_id=first["query_id"], helpful=False, comment="How small?")
    return _call(served, f"/api/sessions/{session_id}")


def _never_expire(database):
    """A session lasts a week, and this one must be there for every later release's tests."""
    with closing(sqlite3.connect(database)) as db, db:
        db.execute("UPDATE chat_sessions SET expires_at = '2999-01-01' || substr(expires_at, 11)")


def _pack(work):
    anonymous = ["--owner=0", "--group=0", "--numeric-owner", "--mtime=@0", "--sort=name"]
    tar = ["tar", "--create", "--sparse", "--hole-detection=raw", *anonymous, "book", "data"]
    archive = subprocess.run(tar, cwd=work, check=True, stdout=subprocess.PIPE).stdout
    for private in (work, ROOT, Path.home()):
        assert bytes(private) not in archive, f"the data folder names {private}"
    return lzma.compress(archive)


def freeze(release, work):
    book, data = two_pages.write(work / "book"), work / "data"
    day = datetime.now(UTC).date().isoformat()
    with stack.serve(book, data, env={"BOOKSIDE_ADMIN_TOKEN": "admin"}) as served:
        session = _converse(served)
        answers = [_call(served, "/api/admin/answers", **AUTHOR_ANSWER)]
        named = course.make(served, ADMIN)
        document = _call(served, "/openapi.json")
        names = public_names(served.url)
    with stack.serve(book, data, env={"BOOKSIDE_LOGGER_ADDR": f"unix:{work}/no-logger"}) as served:
        _call(served, "/api/query", question=two_pages.ON_GEARS)
    _never_expire(data / "bookside.db")
    archive = _pack(work)

    release.mkdir(exist_ok=True)
    image = ["buf", "build", "protos", "--exclude-source-info", "-o", release / "protos.binpb"]
    subprocess.run(image, cwd=ROOT, check=True)
    _write_json(release / "openapi.json", document)
    (release / "names.txt").write_text("".join(f"{name}\n" for name in sorted(names)), "utf-8")
    (release / "data.tar.xz").write_bytes(archive)
    made = {"day": day, "session": session, "answers": answers, "course": named}
    _write_json(release / "data.json", made)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as work:
        freeze(HERE.resolve() / sys.argv[1], Path(work))
