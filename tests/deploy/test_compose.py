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


def test_every_containers_log_is_rotated():
    for service in compose_services().values():
        assert set(service["logging"]["options"]) == {"max-size", "max-file"}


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


@pytest.mark.parametrize(
    ("name", "value", "service"),
    [
        ("BOOKSIDE_PUBLIC", "true", "gateway"),
        ("BOOKSIDE_ALLOWED_HOSTS", "tutor.example", "gateway"),
        ("BOOKSIDE_DAILY_TOKEN_BUDGET", "off", "gateway"),
        ("BOOKSIDE_SOLUTIONS", "show", "retriever"),
    ],
)
def test_only_the_author_widens_what_is_published_or_spent(tmp_path, name, value, service):
    shipped = [file for file in DEPLOY.rglob("*.yaml") if name in file.read_text()]
    assert shipped == []
    folder = shutil.copytree(DEPLOY, tmp_path / "deploy")
    (folder / "settings.env").write_text(f"{name}={value}\n")
    assert compose_services(folder)[service]["environment"][name] == value


def test_health_checks_use_only_what_docker_engine_20_10_has():
    used = {
        key for service in compose_services().values() for key in service.get("healthcheck", ())
    }
    assert used <= {"test", "interval", "timeout", "retries", "start_period"}
