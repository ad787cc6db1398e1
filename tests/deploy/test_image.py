"""The Dockerfile's build stage, run in a temporary folder in place of a container."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from benchmarks.harness import stack
from benchmarks.harness.cluster import QUESTION, http
from tests.deploy.containers import image_settings
from tests.deploy.files import DEPLOY

pytestmark = pytest.mark.slow


def copy_context(target):
    target.mkdir()
    for name in re.findall(r"^!(.*)", (DEPLOY / "Dockerfile.dockerignore").read_text(), re.M):
        source = DEPLOY.parent / name
        if source.is_dir():
            shutil.copytree(source, target / name, ignore=shutil.ignore_patterns("__pycache__"))
        elif source.exists():
            shutil.copy(source, target)


def changed_at(folder):
    return {path: path.lstat().st_mtime_ns for path in folder.rglob("*")}


def test_what_the_build_leaves_answers_offline_and_only_reads_the_models(tmp_path, monkeypatch):
    copy_context(tmp_path / "src")
    models = tmp_path / "opt" / "models"
    stage = (DEPLOY / "Dockerfile").read_text().split("\nFROM ")[1].replace("\\\n", " ")
    for step in re.findall(r"^RUN (.*)", stage, re.M):
        step = re.sub(r"(?<!\S)/(opt|src)\b", rf"{tmp_path}/\1", step)
        step = re.sub(r"^python\b", shlex.quote(sys.executable), step)
        env = os.environ | {"HF_HOME": str(models)}
        subprocess.run(["sh", "-ec", step], cwd=tmp_path, env=env, check=True)
    shutil.rmtree(tmp_path / "src")
    built = changed_at(models)

    monkeypatch.setattr(stack, "BOOKSIDE", [tmp_path / "opt" / "bookside" / "bin" / "bookside"])
    env = image_settings() | {"HF_HOME": models}
    with stack.serve(stack.SAMPLE_BOOK, tmp_path / "data", env=env) as served:
        reply = http.post(f"{served.url}/api/query", json={"question": QUESTION}).json()
        assert "lidar" in reply["sources"][0]["url"]
        assert http.get(f"{served.url}/widget.js").is_success
    assert changed_at(models) == built
