"""The deployment files, as their own tools render them."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import yaml

from tests.programs import need

DEPLOY = Path(__file__).parents[2] / "deploy"
SERVICES = ("embedder", "retriever", "answerer", "logger", "gateway")
PASSWORDS = ("POSTGRES_PASSWORD", "VALKEY_PASSWORD", "QDRANT_API_KEY", "GRAFANA_PASSWORD")


def compose_config(folder=DEPLOY, **variables):
    """`docker-compose config`, with the example's settings and these."""
    command = [need("docker-compose"), "-f", folder / "compose.yaml"]
    command += ["--env-file", folder / ".env.example", "config", "--format", "json"]
    env = {"PATH": os.environ["PATH"], **variables}
    return subprocess.run(command, env=env, capture_output=True, text=True)


def compose_services(folder=DEPLOY, **variables):
    done = compose_config(folder, **{name: name.lower() for name in PASSWORDS} | variables)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)["services"]


def manifests(folder, *components):
    """The example overlay's objects, with these components switched on."""
    shutil.copytree(DEPLOY / "kubernetes", folder, dirs_exist_ok=True)
    overlay = folder / "example" / "kustomization.yaml"
    chosen = {"components": [f"../components/{name}" for name in components]}
    overlay.write_text(yaml.safe_dump(yaml.safe_load(overlay.read_text()) | chosen))
    rendered = subprocess.check_output([need("kubectl"), "kustomize", overlay.parent], text=True)
    return list(yaml.safe_load_all(rendered))


def named(objects, *kinds):
    return {item["metadata"]["name"]: item for item in objects if item["kind"] in kinds}


def pods(objects):
    workloads = named(objects, "Deployment", "StatefulSet", "Job")
    return {name: workload["spec"]["template"] for name, workload in workloads.items()}


def alerts():
    [group] = yaml.safe_load((DEPLOY / "prometheus" / "alerts.yml").read_text())["groups"]
    return {rule["alert"]: rule["expr"] for rule in group["rules"]}


def dashboard_queries():
    panels = json.loads((DEPLOY / "grafana" / "dashboard.json").read_text())["panels"]
    queries = [target["expr"] for panel in panels for target in panel.get("targets", [])]
    return [query.replace("$__rate_interval", "1m") for query in queries]
