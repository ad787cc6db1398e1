"""`bookside ingest --url`, against a real `serve`."""

import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from click.testing import CliRunner

from benchmarks.harness import stack
from benchmarks.harness.waiting import wait_for
from bookside_cli import main
from tests.libs.bookside_book.books import write

QUESTION = {"question": "How many wheels does the rover have?"}


@pytest.mark.system
def test_a_served_book_is_replaced_with_no_failed_question_and_stays_replaced(
    tmp_path, embedder_addr, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    for number, name in [("six", "wheels.md"), ("eight", "tyres.md")]:
        (tmp_path / number).mkdir()
        (tmp_path / number / name).write_text(f"# Wheels\n\nThe rover has {number} wheels.")
    env = {"BOOKSIDE_EMBEDDER_ADDR": embedder_addr, "BOOKSIDE_INGEST_TOKEN": "for-ingest"}

    def ingest(*args, **more):
        return CliRunner().invoke(main, ["ingest", *args], env=env | more)

    def answer(url):
        reply = httpx.post(f"{url}/api/query", json=QUESTION, trust_env=False, timeout=60)
        return reply.raise_for_status().json()["answer"]

    def keep_asking(url):
        while not done.wait(0.05):
            assert "wheels" in answer(url)

    done = threading.Event()
    with stack.serve("six", "data", env=env, cwd=tmp_path) as served, ThreadPoolExecutor() as pool:
        for token in (None, "wrong"):
            refused = ingest("eight", "--url", served.url, BOOKSIDE_INGEST_TOKEN=token)
            assert (refused.exit_code, "BOOKSIDE_INGEST_TOKEN" in refused.stderr) == (1, True)
        assert "six" in answer(served.url)
        refused = ingest("eight", "--url", served.url)
        assert (refused.exit_code, "add --replace" in refused.stderr) == (1, True)
        asking = pool.submit(keep_asking, served.url)
        sent = ingest("eight", "--url", served.url, "--replace")
        done.set()
        asking.result()
        assert "Indexed 1 passage from 1 page: 1 embedded" in sent.stderr
        assert "New to the index: 1 file (tyres.md)" in sent.stderr
        assert "eight" in answer(served.url)

    with stack.serve("six", "data", env=env, cwd=tmp_path) as served:
        assert "not indexing six; to go back to that, add --replace" in served.output
        assert "eight" in answer(served.url)
    damaged = stack.copy_data_dir(tmp_path / "data", tmp_path / "damaged")
    # As Compose does at each `up`.
    kept = ingest("six", "--data-dir", "data")
    assert (
        kept.exit_code == 0 and "keeping the book" in kept.stderr and "Indexed" not in kept.stderr
    )
    assert "1 embedded" in ingest("six", "--data-dir", "data", "--replace").stderr

    next(damaged.glob("**/payload_storage/page_0.dat")).write_bytes(b"")
    with stack.serve("six", damaged, env=env, cwd=tmp_path) as served:
        assert "answering from six until it is sent again" in served.output
        assert "six" in answer(served.url)


def test_an_upload_and_the_served_folder_share_their_settings(tmp_path, embedder_addr):
    pages = {"a.md": "Gears mesh.", "b.md": "Belts slip.", "later.md": "Cams lift."}
    book = write(tmp_path / "book", pages | {"c.md": "Oil it.\n\n## Quiz\nHow?\n\nAnswer: Daily."})
    env = {"BOOKSIDE_EMBEDDER_ADDR": embedder_addr, "BOOKSIDE_INGEST_TOKEN": "for-ingest"}
    flags = ["--serve-site", "--exclude", "later.md"]
    with stack.serve(book, tmp_path / "data", *flags, env=env) as served:

        def page(name):
            return httpx.get(f"{served.url}/docs/{name}", trust_env=False)

        assert "Belts" in page("b").text and "Daily" in page("c").text
        args = ["ingest", book, "--url", served.url, "--exclude", "b.md"]
        said = stack.bookside(*args, env=env | {"BOOKSIDE_SOLUTIONS": "hide"}).stderr
        assert "from 2 pages" in said and "remembers: --exclude later.md --exclude b.md" in said
        wait_for(lambda: page("b").status_code == 404, "the page to be withdrawn")
        assert "Oil it" in page("c").text and "Daily" not in page("c").text
