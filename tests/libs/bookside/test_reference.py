"""docs/grpc.md against the protos, the retry policy and a real retriever."""

import json
import re
import shlex
import subprocess
from importlib import import_module
from itertools import chain
from pathlib import Path

from benchmarks.harness import stack
from bookside.rpc import served_by
from bookside.rpc.replicas import IDEMPOTENT
from bookside.settings import DEFAULT_PORTS
from tests.programs import need

DOC = (Path(__file__).parents[3] / "docs" / "grpc.md").read_text("utf-8")


def methods_of(service):
    [described] = import_module(f"bookside.v1.{service}_pb2").DESCRIPTOR.services_by_name.values()
    return [method.name for method in described.methods]


def test_the_table_lists_every_method_and_port():
    for service, port in DEFAULT_PORTS.items():
        rows = [line for line in DOC.splitlines() if f"| {port} |" in line]
        for name, row in zip(served_by(service), rows, strict=True):
            assert f"{name}.proto" in row
            assert re.findall(r"`(\w+)`", row) == methods_of(name)


def test_only_what_cannot_be_repeated_is_left_out_of_retries():
    for service in chain(*map(served_by, DEFAULT_PORTS)):
        assert set(methods_of(service)) - {"Sync", "CreateBook"} == set(IDEMPOTENT[service])


def test_the_grpcurl_examples_work(indexed_data_dir, embedder_addr):
    need("grpcurl")
    examples = re.findall(r"^grpcurl .*", DOC.replace("\\\n", ""), re.M)
    env = {"BOOKSIDE_EMBEDDER_ADDR": embedder_addr}
    with stack.run("retriever", indexed_data_dir, env=env) as retriever:
        commands = [shlex.split(one.replace("127.0.0.1:50052", retriever.addr)) for one in examples]
        listed, found, health = (subprocess.check_output(one, text=True) for one in commands)
    assert {"bookside.v1.RetrieverService", "bookside.v1.MatcherService"} < set(listed.split())
    [source] = json.loads(found)["sources"]
    assert "lidar" in source["passage"]["url"]
    assert json.loads(health) == {"status": "SERVING"}
