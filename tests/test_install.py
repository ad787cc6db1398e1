"""Bookside as a user installs it: in a clean environment, far from this checkout."""

import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import httpx
import pytest

from benchmarks.harness import stack
from tests import two_pages
from tests.programs import need

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
UV = Path(sys.executable).with_name("uv")


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def wheel(folder):
    """Built from the source distribution, so that a file missing from either shows."""
    run(UV, "build", "--python", sys.executable, "--out-dir", folder, cwd=ROOT)
    [built] = folder.glob("*.whl")
    return built


def git_url(folder):
    """A repository of the work tree as it stands, committed or not."""
    git = need("git")
    listed = run(git, "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    run(git, "init", cwd=folder)
    run(git, "add", ".", cwd=folder)
    run(git, *author, "commit", "--no-gpg-sign", "--message", "Bookside", cwd=folder)
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_bookside_serves_a_book(source, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    python, bookside = (tmp_path / "env" / "bin" / name for name in ("python", "bookside"))
    run(UV, "venv", "--python", sys.executable, "env", cwd=tmp_path)
    install = [UV, "pip", "install", "--python", python, "--constraint", "constraints.txt"]
    run(*install, source(tmp_path / "source"), cwd=ROOT)
    shutil.rmtree(tmp_path / "source")

    installed = run(UV, "pip", "freeze", "--python", python, cwd=tmp_path)
    assert "onnxruntime==" in installed
    assert not re.search(r"^(torch|pytest)\b", installed, re.M)
    version = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    assert run(bookside, "--version", cwd=tmp_path) == f"bookside, version {version}\n"

    monkeypatch.setattr(stack, "BOOKSIDE", [bookside])
    env = {"BOOKSIDE_ADMIN_TOKEN": "admin"}
    with (
        stack.serve(two_pages.write(tmp_path / "book"), tmp_path / "data", env=env) as served,
        httpx.Client(base_url=served.url, trust_env=False, timeout=60) as http,
    ):

        def get(route, **options):
            return http.get(route, **options).raise_for_status()

        reply = http.post("/api/query", json={"question": two_pages.ON_GEARS}).json()
        assert "the small gap between the teeth" in reply["answer"]
        # The turn can be read back only if the migration has made the tables.
        messages = get(f"/api/sessions/{reply['session_id']}").json()["messages"]
        assert [message["content"] for message in messages] == [two_pages.ON_GEARS, reply["answer"]]

        package = ROOT / "services" / "gateway" / "bookside_gateway"
        assert "widget.js" in get("/").text
        for route in ("/widget.js", "/page/page.js", "/page/page.css"):
            assert get(route).content == (package / "static" / Path(route).name).read_bytes()
        sign_in = http.get("/admin", headers={"Accept": "text/html"}).text
        for name in ("style.css", "script.js"):
            assert (package / "console" / "page" / name).read_text("utf-8") in sign_in
        assert "Backlash" in get("/admin", headers={"Authorization": "Bearer admin"}).text

        # The MCP SDK loads at its first request, so a start alone would not miss it.
        listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
        accept = {"Accept": "application/json, text/event-stream"}
        assert "search_book" in http.post("/mcp", json=listing, headers=accept).text
