"""The compose file's commands and settings as local processes, watched by a real Prometheus."""

import re
import shutil
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
import yaml

from benchmarks.harness import stack
from benchmarks.harness.cluster import QUESTION, http, total
from benchmarks.harness.stack import free_port
from benchmarks.harness.waiting import wait_for
from tests.cluster.programs import background, listening, valkey
from tests.deploy.containers import Containers
from tests.deploy.files import DEPLOY, SERVICES, alerts, compose_services, dashboard_queries
from tests.postgres import PASSWORD
from tests.programs import need
from tests.scripted_openai import ScriptedOpenAI, says
from tests.services.retriever.qdrant_server import API_KEY

pytestmark = pytest.mark.system

INGEST_TOKEN = {"BOOKSIDE_INGEST_TOKEN": "for-ingest"}


@pytest.fixture(scope="module")
def services():
    return compose_services(POSTGRES_PASSWORD=PASSWORD, QDRANT_API_KEY=API_KEY, **INGEST_TOKEN)


@pytest.fixture(scope="module")
def model():
    with ScriptedOpenAI() as server:
        server.otherwise = says("A lidar measures range with laser light [1].")
        yield server


@pytest.fixture(scope="module")
def up(tmp_path_factory, services, postgres, qdrant, model, book):
    postgres.sql(f"CREATE DATABASE {services['postgres']['environment']['POSTGRES_USER']}")
    settings_env = {
        "OPENAI_BASE_URL": model.url,
        "BOOKSIDE_TOKEN_ENCODING": "estimate",
        "BOOKSIDE_RATE_LIMIT": "10/minute",
    }
    with Containers(tmp_path_factory.mktemp("compose")) as up:
        up.ports["postgres:5432"] = postgres.port
        up.ports["qdrant:6333"] = urlsplit(qdrant.url).port
        up.ports["valkey:6379"] = port = free_port()
        up.enter_context(valkey(up.folder, port, *services["valkey"]["command"][1:]))
        for name in SERVICES:
            up.reserve(name, services[name]["command"])
        for name in SERVICES:
            up.start(name, services[name]["command"], settings_env | services[name]["environment"])
        up.wait_started()
        run_ingest(up, services["ingest"], book)
        wait_for(lambda: http.get(gateway(up, "/readyz")).json().get("status") == "ok")
        yield up


def run_ingest(up, ingest, book, *flags):
    [mount] = ingest["volumes"]
    args = [book if arg == mount["target"] else arg for arg in ingest["command"]]
    up.run_job("ingest", [*args, *flags], ingest["environment"])


def gateway(up, route):
    return up.local(f"http://gateway:8000{route}")


def ask(up):
    return http.post(gateway(up, "/api/query"), json={"question": QUESTION}).json()


def test_a_question_is_answered_with_each_store_in_use(up, postgres, qdrant):
    reply = ask(up)
    assert "lidar" in reply["sources"][0]["url"]
    stored = postgres.sql("SELECT query_id FROM query_logs", postgres.url("bookside"))
    assert [reply["query_id"]] in stored
    assert [one.alias_name for one in qdrant.client.get_aliases().aliases] == ["textbook_chunks"]
    assert total(up.processes["gateway"], "bookside_valkey_down") == 0


def test_only_the_gateway_needs_a_folder_to_write_in(up, services):
    wrote = {name for name in [*SERVICES, "ingest"] if (up.folder / name).exists()}
    assert wrote == {"gateway"}
    assert [mount["target"] for mount in services["gateway"]["volumes"]] == ["/data"]


def test_bringing_it_up_again_keeps_an_uploaded_book(up, services, book, tmp_path):
    def has_the_new_page():
        return "Radar" in http.get(gateway(up, "/page/read?page=radar.md")).text

    newer = shutil.copytree(book, tmp_path / "book")
    (newer / "radar.md").write_text("# Radar\n\nA radar measures range with radio waves.")
    sent = stack.bookside("ingest", newer, "--url", gateway(up, ""), env=INGEST_TOKEN)
    assert sent.returncode == 0, sent.stderr
    run_ingest(up, services["ingest"], book)
    assert has_the_new_page()
    run_ingest(up, services["ingest"], book, "--replace")
    assert not has_the_new_page()


def test_losing_qdrant_gives_a_503_until_it_is_back(up, qdrant):
    qdrant.down = True
    try:
        wait_for(lambda: http.get(gateway(up, "/readyz")).status_code == 503, "unreadiness", 30)
        reply = http.post(gateway(up, "/api/query"), json={"question": QUESTION})
        assert reply.status_code == 503
    finally:
        qdrant.down = False
    wait_for(lambda: http.get(gateway(up, "/readyz")).is_success, "recovery", 30)
    assert ask(up)["answered"]


def test_losing_postgres_loses_no_turn(up, postgres):
    postgres.kill()
    try:
        reply = ask(up)
        assert reply["answered"]
        wait_for(lambda: http.get(gateway(up, "/readyz")).json()["down"] == ["logger"], seconds=30)
    finally:
        postgres.start()
    query, url = "SELECT query_id FROM query_logs", postgres.url("bookside")
    wait_for(lambda: [reply["query_id"]] in postgres.sql(query, url), "the replay", 60)
    wait_for(lambda: http.get(gateway(up, "/readyz")).json()["status"] == "ok", "recovery", 30)


def test_metrics_are_not_on_the_public_port(up):
    assert http.get(gateway(up, "/metrics")).status_code == 404


@pytest.mark.parametrize("name", SERVICES)
def test_the_health_check_passes(up, services, name):
    kind, program, flag, code = services[name]["healthcheck"]["test"]
    assert (kind, program) == ("CMD", "python")
    subprocess.run([sys.executable, flag, up.local(code.replace("127.0.0.1", name))], check=True)


@pytest.fixture
def query(up, tmp_path):
    """Asks a Prometheus that has the shipped configuration, with loopback in place of DNS."""
    config = yaml.safe_load((DEPLOY / "prometheus" / "prometheus.yml").read_text())
    config["global"] = {"scrape_interval": "1s"}
    config["rule_files"] = [str(DEPLOY / "prometheus" / name) for name in config["rule_files"]]
    for job in config["scrape_configs"]:
        [dns] = job.pop("dns_sd_configs")
        job["static_configs"] = [
            {"targets": [up.local(f"{n}:{dns['port']}") for n in dns["names"]]}
        ]
    (tmp_path / "prometheus.yml").write_text(yaml.safe_dump(config))
    port = free_port()
    url = f"http://127.0.0.1:{port}"

    def query(expression):
        reply = http.get(f"{url}/api/v1/query", params={"query": expression})
        assert reply.is_success, f"{expression}: {reply.text}"
        return reply.json()["data"]["result"]

    command = [need("prometheus"), f"--web.listen-address=127.0.0.1:{port}"]
    # Debian's build defaults to the system's files.
    command += ["--config.file=prometheus.yml", "--storage.tsdb.path=data"]
    with background(command, tmp_path):
        wait_for(lambda: listening(port) and http.get(f"{url}/-/ready").is_success, "Prometheus")
        yield query


def test_prometheus_scrapes_all_five_and_every_query_finds_its_series(up, query):
    ask(up)
    wait_for(lambda: len(query("sum_over_time(up[1m]) >= 3")) == 5, "five targets")
    assert {one["metric"]["job"] for one in query("up")} == {f"bookside-{s}" for s in SERVICES}
    assert [expression for expression in dashboard_queries() if not query(expression)] == []
    # An alert gives nothing while all is well, so each series that it selects is asked for.
    for name, expression in alerts().items():
        selectors = re.findall(r"\b(?:up|[a-z]+_\w+)\b(?!\()(?:\{.*?\})?", expression)
        assert selectors, name
        assert [selector for selector in selectors if not query(selector)] == [], name
    assert query(alerts()["BooksideServiceDown"]) == []
