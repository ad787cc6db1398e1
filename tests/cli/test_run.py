"""Five `bookside run` processes, fed by `bookside ingest`, against one `bookside serve`."""

import json
from contextlib import ExitStack
from uuid import uuid4

import httpx
import pytest

from benchmarks.harness import stack
from benchmarks.harness.waiting import wait_for

SERVICES = ["embedder", "retriever", "answerer", "logger"]
VARYING = {"session_id", "query_id", "answer_id", "response_time_ms"}


def conversation(url):
    lines = (stack.SAMPLE_BOOK / "questions.jsonl").read_text().splitlines()
    questions = [json.loads(line)["question"] for line in lines[::3]]
    questions += ["What is lidar?", "How far can it see?", "thanks"]
    body = {"session_id": str(uuid4())}
    with httpx.Client(base_url=url, trust_env=False, timeout=60) as http:
        replies = [http.post("/api/query", json=body | {"question": q}).json() for q in questions]
    return [{name: reply[name] for name in reply.keys() - VARYING} for reply in replies]


@pytest.mark.system
def test_five_processes_answer_as_one_does(gateway, tmp_path):
    ports = {name: stack.free_port() for name in SERVICES}
    env = {f"BOOKSIDE_{name.upper()}_ADDR": f"127.0.0.1:{port}" for name, port in ports.items()}
    with ExitStack() as running:
        five = {
            name: running.enter_context(
                stack.run(name, tmp_path, env=env, port=ports.get(name), metrics=True, wait=False)
            )
            for name in ["gateway", *SERVICES]
        }
        for process in five.values():
            process.wait_ready()
        ingest = stack.bookside("ingest", stack.SAMPLE_BOOK, env=env)
        assert ingest.returncode == 0, ingest.stderr
        url = five["gateway"].url
        wait_for(lambda: httpx.get(f"{url}/readyz", trust_env=False).json().get("status") == "ok")

        replies = conversation(url)
        assert replies == conversation(gateway)
        assert {reply["answered"] for reply in replies} == {True, False}

        for name, process in five.items():
            counted = [other for other in SERVICES if f'service="{other}"' in process.metrics()]
            assert counted == ([] if name == "gateway" else [name])
        assert 'route="/api/query",status="200"} 13.0' in five["gateway"].metrics()
        assert httpx.get(f"{url}/metrics", trust_env=False).status_code == 404
        assert [process.stop() for process in five.values()] == [0] * 5
        lines = [json.loads(line) for p in five.values() for line in p.output.splitlines()]
        assert "error" not in {line["level"] for line in lines}
