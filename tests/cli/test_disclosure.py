"""What a start says is sent where. No test asks a question, so none of these hosts is called."""

import json
import os

import pytest

from benchmarks.harness import stack
from bookside_cli.disclosure import disclosure
from bookside_cli.run import SERVICES
from bookside_cli.services import load_settings

KEY = {"OPENAI_API_KEY": "sk-zebra"}
HOSTED = {"BOOKSIDE_EMBEDDING_MODEL": "text-embedding-3-small"}


@pytest.fixture
def said(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith((*stack.SETTINGS, "PG"))]:
        monkeypatch.delenv(name)

    def said(env, services=SERVICES):
        for name, value in env.items():
            monkeypatch.setenv(name, value)
        return disclosure({name: load_settings(name) for name in services})

    return said


@pytest.mark.parametrize(
    "env",
    [
        {},
        {"OPENAI_BASE_URL": "http://localhost:11434/v1"},
        KEY | HOSTED | {"OPENAI_BASE_URL": "http://127.0.0.1:8080/v1"},
        KEY | {"OPENAI_BASE_URL": "http://[::1]:8080/v1"},
        KEY | {"BOOKSIDE_DAILY_TOKEN_BUDGET": "0"},
        {"QDRANT_URL": "http://localhost:6333", "DATABASE_URL": "postgresql://me@127.0.0.1/book"},
        {"DATABASE_URL": "postgresql:///book?host=/run/postgresql"},
    ],
)
def test_nothing_is_said_when_nothing_leaves(said, env):
    assert said(env) == []


def test_a_key_alone_names_the_host_the_budget_and_the_way_out(said):
    sent, budget = said(KEY | {"BOOKSIDE_DAILY_TOKEN_BUDGET": "250000"})
    assert "questions (with e-mail addresses and keys masked) and passages" in sent
    assert "go to api.openai.com," in sent and sent.endswith("unset OPENAI_API_KEY.")
    assert "up to 250,000 tokens a day" in budget
    assert "any number of tokens" in said({"BOOKSIDE_DAILY_TOKEN_BUDGET": "off"})[1]


def test_each_host_is_named_and_no_secret(said):
    model, _, embeddings, index, database = lines = said(
        KEY
        | HOSTED
        | {
            "OPENAI_BASE_URL": "https://zebra:zebra@localhost.example/zebra/v1?key=zebra",
            "QDRANT_URL": "https://zebra:zebra@index.example:6333",
            "DATABASE_URL": "psql 'postgresql://zebra:a@zebra@db.example/x?password=zebra'",
        }
    )
    assert "zebra" not in str(lines)
    assert "to localhost.example," in model and "OPENAI_API_KEY and OPENAI_BASE_URL" in model
    assert "to localhost.example," in embeddings and "BOOKSIDE_EMBEDDING_MODEL" in embeddings
    assert "at index.example." in index and "at db.example." in database


def test_a_service_speaks_only_for_itself(said):
    counts = {name: len(said(KEY | HOSTED, [name])) for name in SERVICES}
    assert counts == {"gateway": 0, "retriever": 0, "answerer": 1, "embedder": 1, "logger": 0}


def test_a_service_run_alone_logs_its_line(tmp_path):
    env = KEY | {"OPENAI_BASE_URL": "http://model.invalid", "BOOKSIDE_TOKEN_ENCODING": "estimate"}
    env |= {f"BOOKSIDE_{name}_ADDR": f"unix:{tmp_path}/none" for name in ("RETRIEVER", "EMBEDDER")}
    with stack.run("answerer", tmp_path, env=env) as answerer:
        first = json.loads(answerer.output.splitlines()[0])
    assert "go to model.invalid," in first["message"] and "zebra" not in answerer.output
