"""The OpenAPI document: the stored copy, and the gateway's faithfulness to it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from benchmarks.harness import stack

STORED = Path(__file__).parents[3] / "docs" / "openapi.json"
CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
    "ignored_auth",
]


def test_the_stored_document_is_current(gateway):
    served = httpx.get(f"{gateway}/openapi.json", trust_env=False).json()
    if os.environ.get("UPDATE_OPENAPI"):
        STORED.write_text(json.dumps(served, indent=2, sort_keys=True) + "\n")
    assert json.loads(STORED.read_text()) == served, (
        "the HTTP contract changed; if no client can break, run this test with UPDATE_OPENAPI=1"
    )


@pytest.fixture
def own_gateway(indexed_data_dir, embedder_addr):
    """The admin routes change the book's settings, which other tests rely on."""
    env = {"BOOKSIDE_EMBEDDER_ADDR": embedder_addr, "BOOKSIDE_ADMIN_TOKEN": "admin"}
    with stack.serve(None, indexed_data_dir, env=env) as served:
        yield served.url


@pytest.mark.system
@pytest.mark.parametrize(
    "phases", ["examples,coverage", pytest.param("fuzzing", marks=pytest.mark.slow)]
)
def test_schemathesis_finds_no_500_and_no_breach(own_gateway, tmp_path, phases):
    fuzz = [Path(sys.executable).with_name("schemathesis"), "run", f"{own_gateway}/openapi.json"]
    fuzz += ["--seed", "1", "--max-examples", "20", "--phases", phases]
    fuzz += ["--checks", ",".join(CHECKS), "--header", "Authorization: Bearer admin"]
    fuzz += ["--suppress-health-check", "all", "--request-timeout", "60"]
    env = os.environ | {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
    result = subprocess.run(fuzz, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-6000:] + result.stderr[-2000:]
