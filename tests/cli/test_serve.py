"""`bookside serve` as a person runs it: starting, failing to start, and stopping."""

import re
import signal
import socket
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from benchmarks.harness import stack
from benchmarks.harness.waiting import wait_for

WHEELS = "# Wheels\n\nThe rover has six wheels, and each wheel has a motor of its own.\n"
QUESTION = "How many wheels does the rover have?"


@pytest.fixture
def book(tmp_path):
    (tmp_path / "book").mkdir()
    (tmp_path / "book" / "wheels.md").write_text(WHEELS)
    return tmp_path / "book"


@pytest.fixture
def env(embedder_addr):
    return {"BOOKSIDE_EMBEDDER_ADDR": embedder_addr}


def client(process):
    return httpx.Client(base_url=process.url, trust_env=False, timeout=60)


def assert_one_line(result, *says):
    assert result.returncode != 0
    (line,) = (result.stdout + result.stderr).splitlines()
    assert all(str(words) in line for words in says), line


def test_a_first_run_an_edit_and_a_restart(book, tmp_path, env):
    temp = tmp_path / "t"
    temp.mkdir()
    data_dir, env = tmp_path / "data", env | {"TMPDIR": temp}
    with stack.serve(book, data_dir, "--watch", env=env) as first, client(first) as http:
        assert f'<script async src="{first.url}/widget.js">' in first.output
        token = re.search(r"/admin#token=(\S+)", first.output)[1]
        admin = {"Authorization": f"Bearer {token}"}
        assert http.get("/api/admin/report", headers=admin).status_code == 200
        asked = http.post("/api/query", json={"question": QUESTION}).json()
        assert "six wheels" in asked["answer"]

        (book / "wheels.md").write_text(WHEELS.replace("six", "eight"))
        wait_for(lambda: "eight" in http.post("/api/search", json={"query": QUESTION}).text)
        second = stack.bookside("serve", book, "--data-dir", data_dir, "--port", 0, env=env)
        assert_one_line(second, data_dir, "--data-dir")
        assert first.stop(signal.SIGINT) == 0
        assert "Traceback" not in first.output
    assert not list(temp.glob("bookside-*"))

    env["BOOKSIDE_ADMIN_TOKEN"] = "a-set-secret"
    with stack.serve(book, data_dir, env=env, port=first.port) as again, client(again) as http:
        kept = http.get(f"/api/sessions/{asked['session_id']}").json()["messages"]
        assert [message["content"] for message in kept] == [QUESTION, asked["answer"]]
        assert " 0 embedded" in again.output
        assert "a-set-secret" not in again.output
        assert again.stop(signal.SIGTERM) == 0


@pytest.mark.parametrize("folder", ["missing", "empty"])
def test_a_folder_that_is_no_book_is_one_line(tmp_path, folder):
    (tmp_path / "empty").mkdir()
    result = stack.bookside("serve", folder, "--port", 0, cwd=tmp_path)
    assert_one_line(result, folder)
    assert not (tmp_path / ".bookside").exists()


@pytest.mark.parametrize("command", [("serve", stack.SAMPLE_BOOK), ("run", "logger")])
def test_a_port_in_use_is_one_line_before_any_work(tmp_path, command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = stack.bookside(*command, "--port", port, cwd=tmp_path)
    assert_one_line(result, port, "in use", "--port")
    assert not list(tmp_path.iterdir())


def test_a_bad_setting_in_dotenv_is_one_line(book):
    (book / ".env").write_text("BOOKSIDE_TRUSTED_PROXIES=nginx\n")
    result = stack.bookside("serve", ".", "--port", 0, cwd=book)
    assert_one_line(result, "BOOKSIDE_TRUSTED_PROXIES", "nginx")


@pytest.fixture
def hub(tmp_path):
    """Stands in for huggingface.co. It refuses each request, once `answer` is set."""

    class Refusing(BaseHTTPRequestHandler):
        def do_HEAD(self):
            server.asked.set()
            server.answer.wait()
            with suppress(ConnectionError):
                self.send_error(403)

        do_GET = do_HEAD

    with ThreadingHTTPServer(("127.0.0.1", 0), Refusing) as server:
        server.asked, server.answer = threading.Event(), threading.Event()
        server.env = {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": tmp_path / "no-models",
            "HF_HUB_CACHE": None,
            "HF_HUB_OFFLINE": None,
            "HF_TOKEN": None,
            "no_proxy": "127.0.0.1",
        }
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.answer.set()
        server.shutdown()


def test_a_model_that_cannot_be_downloaded_is_one_line(book, hub):
    hub.answer.set()
    result = stack.bookside("serve", book, "--port", 0, env=hub.env)
    assert_one_line(result, "cannot download", "huggingface.co")


def test_ctrl_c_ends_a_download_that_hangs(tmp_path, hub):
    env = hub.env | {"HF_HUB_ETAG_TIMEOUT": 600}
    with stack.run("embedder", tmp_path, env=env, wait=False) as embedder:
        wait_for(hub.asked.is_set)
        assert embedder.stop(signal.SIGINT) == 0
        assert embedder.output == ""


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "SIGTERM"])
def test_a_signal_stops_indexing_cleanly(book, tmp_path, how):
    parts = (f"## Part {n}\n\n" + f"Bolt {n} holds the chassis. " * 25 for n in range(300))
    (book / "bolts.md").write_text("\n\n".join(parts))
    with stack.serve(book, tmp_path / "data", wait=False) as process:
        process.wait_for_output("Embedding")
        with pytest.raises(OSError, match="in use"):
            socket.create_server(("127.0.0.1", process.port))
        assert process.stop(how) == 0
        assert all(line.startswith("Embedding") for line in process.output.splitlines())
