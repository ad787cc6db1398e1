"""The image, built and run by buildah, which needs no container engine.

No registry is asked: a minimal Debian with its own Python 3.11 stands in for the base image.
DEBIAN_MIRROR names a mirror other than debootstrap's.
"""

import os
import re
import shlex
import shutil
import ssl
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from benchmarks.harness import files, stack
from benchmarks.harness.cluster import QUESTION, http
from benchmarks.harness.waiting import wait_for
from tests.cluster.programs import valkey
from tests.deploy.containers import Containers
from tests.deploy.files import DEPLOY, SERVICES, compose_services
from tests.postgres import PASSWORD
from tests.services.retriever.qdrant_server import API_KEY

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("buildah"), reason="needs buildah"),
    pytest.mark.skipif(not shutil.which("debootstrap"), reason="needs debootstrap"),
    pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="needs root on Linux"),
]

CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"
GERMAN = "Ein Gletscher entsteht, wenn über viele Jahre mehr Schnee fällt, als im Sommer schmilzt."


def output(*command):
    return subprocess.check_output(command, text=True).strip()


def download_settings():
    """What this machine's pip and hub client need to reach their servers."""
    env = {name: os.environ[name] for name in os.environ if re.match("HF_(HUB_|ENDPOINT)", name)}
    pip = output(sys.executable, "-m", "pip", "config", "list")
    if index := re.search(r"\.index-url='(.*)'", pip):
        env["PIP_INDEX_URL"] = index[1]
    return env | dict.fromkeys(["PIP_CERT", "SSL_CERT_FILE"], CERTIFICATES)


def make_base(buildah, root):
    packages = "--include=python3,python3-venv,python-is-python3,ca-certificates"
    mirror = os.environ.get("DEBIAN_MIRROR", "").split()
    output("debootstrap", "--variant=minbase", packages, "bookworm", root, *mirror)
    (root / "etc/mime.types").unlink()  # Debian's Python brings it, and the real base has none.
    shutil.copy(ssl.get_default_verify_paths().cafile or CERTIFICATES, f"{root}{CERTIFICATES}")
    base = output(*buildah, "from", "scratch")
    output(*buildah, "add", base, root, "/")
    env = {"PATH": "/usr/sbin:/usr/bin", "LANG": "C.UTF-8"} | download_settings()
    output(*buildah, "config", *(f"--env={name}={value}" for name, value in env.items()), base)
    output(*buildah, "commit", "--rm", base, "docker.io/library/python:3.11-slim")


@pytest.fixture(scope="module")
def buildah(tmp_path_factory):
    """The command, with a store of its own that holds the image `bookside`."""
    store = tmp_path_factory.mktemp("buildah")
    buildah = ["buildah", f"--root={store}/images", f"--runroot={store}/run"]
    try:
        make_base(buildah, store / "base")
        build = ["build", "--isolation=chroot", "--pull=never", "--tag=bookside"]
        build += [f"--file={DEPLOY}/Dockerfile", f"--ignorefile={DEPLOY}/Dockerfile.dockerignore"]
        subprocess.run([*buildah, *build, DEPLOY.parent], check=True)
        yield buildah
    finally:
        output(*buildah, "rm", "--all")
        output(*buildah, "rmi", "--all", "--force")
        shutil.rmtree(store / "base", ignore_errors=True)


@pytest.fixture
def use_image(buildah, tmp_path, monkeypatch):
    """Makes `stack` run its commands in a new container, with these volumes. Gives its root."""

    def use_image(*volumes):
        container = output(*buildah, "from", "--pull=never", "localhost/bookside")
        # buildah has no read-only root. Beside /tmp and /data, the user can write only in these.
        (empty := tmp_path / "empty").mkdir()
        volumes += (f"{empty}:/var/tmp:ro", f"{empty}:/run/lock:ro")
        run = [*buildah, "run", "--isolation=chroot", "--cap-drop=all"]
        run += [f"--volume={volume}" for volume in volumes]
        settings = f"$(env | grep -E '^({'|'.join(stack.SETTINGS)})' | sed 's/^/--env=/')"
        script = f'exec {shlex.join(run)} {settings} {container} -- bookside "$@"'
        monkeypatch.setattr(stack, "BOOKSIDE", ["sh", "-fc", script, "sh"])
        return Path(output(*buildah, "mount", container))

    return use_image


def ask(url, question):
    return http.post(f"{url}/api/query", json={"question": question}).raise_for_status().json()


def test_the_sample_book_is_served(use_image):
    root = use_image(f"{stack.SAMPLE_BOOK}:/book:ro")
    assert "Usage: bookside" in stack.bookside("--help").stdout
    with stack.serve("/book", "/data") as served:
        reply = ask(served.url, QUESTION)
        assert "12 metres" in reply["answer"]
        assert "lidar" in reply["sources"][0]["url"]
        assert http.get(f"{served.url}/widget.js").is_success
    assert (root / "data/bookside.db").stat().st_uid == 10001
    assert not (root / "data/.cache/Microsoft").exists(), "ONNX Runtime's telemetry is on"


def test_a_pdf_a_word_file_and_a_german_page_are_read(use_image, tmp_path):
    (book := tmp_path / "book").mkdir()
    kiln = files.line(72, 100, "A kiln fires stoneware at 1,250 degrees.")
    (book / "kilns.pdf").write_bytes(files.pdf([kiln]))
    (book / "bees.docx").write_bytes(files.docx(files.paragraph("A queen bee lives four years.")))
    (book / "gletscher.md").write_text(f"# Gletscher\n\n{GERMAN}\n", "utf-8")
    use_image(f"{book}:/book:ro")
    with stack.serve("/book", "/data") as served:
        for question, answer in {
            "At how many degrees does a kiln fire stoneware?": "1,250",
            "How long does a queen bee live?": "four years",
            "Wie entsteht ein Gletscher?": "mehr Schnee",
        }.items():
            assert answer in ask(served.url, question)["answer"]


def test_the_compose_services_answer_with_only_the_outbox_to_write_in(
    use_image, tmp_path, postgres, qdrant
):
    services = compose_services(POSTGRES_PASSWORD=PASSWORD, QDRANT_API_KEY=API_KEY)
    postgres.sql(f"CREATE DATABASE {services['postgres']['environment']['POSTGRES_USER']}")
    (outbox := tmp_path / "gateway").mkdir()
    os.chown(outbox, 10001, 10001)
    use_image(f"{stack.SAMPLE_BOOK}:/book:ro", f"{tmp_path}/empty:/data:ro", f"{outbox}:{outbox}")
    with Containers(tmp_path) as up:
        up.ports["postgres:5432"] = postgres.port
        up.ports["qdrant:6333"] = urlsplit(qdrant.url).port
        up.ports["valkey:6379"] = port = stack.free_port()
        up.enter_context(valkey(tmp_path, port, *services["valkey"]["command"][1:]))
        for name in SERVICES:
            up.reserve(name, services[name]["command"])
        for name in SERVICES:
            up.start(name, services[name]["command"], services[name]["environment"])
        up.wait_started()
        up.run_job("ingest", services["ingest"]["command"], services["ingest"]["environment"])
        url = up.local("http://gateway:8000")
        wait_for(lambda: http.get(f"{url}/readyz").json().get("status") == "ok")
        reply = ask(url, QUESTION)
        assert "lidar" in reply["sources"][0]["url"]
        stored = postgres.sql("SELECT query_id FROM query_logs", postgres.url("bookside"))
        assert [reply["query_id"]] in stored
