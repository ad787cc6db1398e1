import shutil
from pathlib import Path

import pytest

from tests.deploy.files import DEPLOY, PASSWORDS, SERVICES, compose_config, compose_services


def test_compose_accepts_the_file_and_publishes_no_private_port():
    services = compose_services()
    others = {"ingest", "qdrant", "postgres", "valkey", "prometheus", "grafana"}
    assert set(services) == {*SERVICES, *others}
    published = {
        (name, port["host_ip"], port["target"])
        for name, service in services.items()
        for port in service.get("ports", [])
    }
    assert published == {
        ("gateway", "127.0.0.1", 8000),
        ("prometheus", "127.0.0.1", 9090),
        ("grafana", "127.0.0.1", 3000),
    }


def test_every_mounted_file_exists():
    mounts = [mount for one in compose_services().values() for mount in one.get("volumes", [])]
    sources = [Path(mount["source"]) for mount in mounts if mount["type"] == "bind"]
    assert sources
    assert [source for source in sources if not source.exists()] == []


@pytest.mark.parametrize("missing", PASSWORDS)
def test_no_password_has_a_default(missing):
    done = compose_config(**{name: "x" for name in PASSWORDS if name != missing})
    assert done.returncode != 0
    assert missing in done.stderr


@pytest.mark.parametrize("file", [".env.example", "settings.env"])
def test_the_access_code_reaches_the_gateway_from_either_file(tmp_path, file):
    folder = shutil.copytree(DEPLOY, tmp_path / "deploy")
    with (folder / file).open("a") as settings:
        settings.write("BOOKSIDE_ACCESS_CODE=otter-kiln-47\n")
    gateway = compose_services(folder)["gateway"]
    assert gateway["environment"]["BOOKSIDE_ACCESS_CODE"] == "otter-kiln-47"


def test_health_checks_use_only_what_docker_engine_20_10_has():
    used = {
        key for service in compose_services().values() for key in service.get("healthcheck", ())
    }
    assert used <= {"test", "interval", "timeout", "retries", "start_period"}
