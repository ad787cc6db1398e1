"""A data folder that any release made opens whole. Each store's tests show a newer one refused."""

import json
import sqlite3
import tarfile
from contextlib import closing

import httpx
import pytest

from benchmarks.harness import stack
from benchmarks.harness.waiting import wait_for
from tests import two_pages
from tests.releases import course
from tests.releases.freeze import ADMIN, RELEASES


def waiting(data):
    with closing(sqlite3.connect(data / "outbox" / "outbox.db")) as outbox:
        return outbox.execute("SELECT count(*) FROM records").fetchone()[0]


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_a_released_data_folder_opens_whole(release, tmp_path, embedder_addr):
    with tarfile.open(release / "data.tar.xz") as archive:
        # Debian 12 has Python 3.11.2, which has no filters.
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(tmp_path)
    made = json.loads((release / "data.json").read_text("utf-8"))
    book, data = tmp_path / "book", tmp_path / "data"
    assert waiting(data) == 1
    env = {
        "BOOKSIDE_EMBEDDER_ADDR": embedder_addr,
        "BOOKSIDE_ADMIN_TOKEN": "admin",
        "BOOKSIDE_RETENTION_DAYS": 0,
    }
    with (
        stack.serve(book, data, env=env) as served,
        httpx.Client(base_url=served.url, headers=ADMIN, trust_env=False, timeout=60) as http,
    ):
        assert "2 pages: 0 embedded, 0 removed" in served.output

        session = http.get(f"/api/sessions/{made['session']['session_id']}").json()
        assert len(session["messages"]) == 4
        for now, then in zip(session["messages"], made["session"]["messages"], strict=True):
            assert now.items() >= then.items()

        wait_for(lambda: waiting(data) == 0, "the outbox to be replayed")
        period = {"since": made["day"], "until": made["day"]}
        report = http.get("/api/admin/report", params=period).raise_for_status()
        assert report.json()["totals"]["questions"] == 3  # Two were stored, and one waited.
        assert report.json()["totals"]["unhelpful"] == 1

        answers = http.get("/api/admin/answers").json()["answers"]
        for now, then in zip(answers, made.get("answers", []), strict=True):
            assert now.items() >= then.items()
            reply = http.post("/api/query", json={"question": then["question"]}).json()
            assert then["answer"] in reply["answer"]

        reply = http.post("/api/query", json={"question": two_pages.ON_BELTS}).json()
        assert "tension is too low" in reply["answer"]
        assert reply["sources"][0]["similarity_score"] > 0.5

        if "course" in made:
            course.check(served, made["course"])
