"""`bookside serve` with a provider set, as a reader and an operator see it."""

import json
import subprocess
import threading
from contextlib import contextmanager, suppress

import httpx
import pytest
from mcp import Client

from benchmarks.harness import stack
from benchmarks.harness.waiting import wait_for
from tests.programs import need
from tests.scripted_openai import HANG, KEY, Refusal, ScriptedOpenAI, says, words

WRITTEN = "Indoors, a small lidar sees about 12 metres [1]."
QUESTION = {"question": "How far can a lidar see?"}
BUDGET = 50_000


@contextmanager
def events(url, body):
    def parse(lines):
        for line in lines:
            if line.startswith("event:"):
                name = line[6:].strip()
            elif line.startswith("data:"):
                yield name, json.loads(line[5:])

    options = {"json": body, "timeout": 180, "trust_env": False}
    with httpx.stream("POST", f"{url}/api/query/stream", **options) as response:
        yield parse(response.raise_for_status().iter_lines())


def ask(url, body=QUESTION):
    reply = httpx.post(f"{url}/api/query", json=body, timeout=120, trust_env=False)
    return reply.raise_for_status().json()


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    """Answers and embeddings from one scripted server."""
    with ScriptedOpenAI() as model:
        env = {
            "OPENAI_API_KEY": KEY,
            "OPENAI_BASE_URL": model.url,
            "BOOKSIDE_EMBEDDING_MODEL": "text-embedding-3-small",
            "BOOKSIDE_TOKEN_ENCODING": "estimate",
            "BOOKSIDE_DAILY_TOKEN_BUDGET": BUDGET,
            "BOOKSIDE_CHAT_TIMEOUT": 60,
            "BOOKSIDE_LOG_LEVEL": "debug",
        }
        with stack.serve(stack.SAMPLE_BOOK, tmp_path_factory.mktemp("data"), env=env) as served:
            yield served, model


def chat(model, reply, embeddings=None):
    model.script()
    model.otherwise = lambda request: reply if "messages" in request else embeddings


def test_words_stream_and_done_has_the_checked_answer(both):
    served, model = both
    finish, reply = threading.Event(), says(WRITTEN.replace("[1]", "[7]"), tokens=(400, 15))
    chat(model, [*reply[:2], finish, *reply[2:]])
    with events(served.url, QUESTION) as stream:
        assert next(stream) == ("delta", {"text": "Indoors,"})
        finish.set()
        name, done = list(stream)[-1]
    assert (name, done["answer"]) == ("done", WRITTEN)
    assert done["token_usage"] == {"input": 400, "output": 15, "total": 415}
    (source,) = done["sources"]
    assert source["supporting_text"].startswith("A small indoor lidar")
    assert source["similarity_score"] > 0
    assert 'bookside_model_tokens_total{direction="output"}' in served.metrics()


def test_reasoning_is_taken_from_the_stream_when_its_tag_comes(both):
    served, model = both
    tag, finish = threading.Event(), threading.Event()
    *said, stop, usage = says(f"</think>\n{WRITTEN} Outdoors it")
    chat(model, [*words("The solution is 42. So"), tag, *said, finish, stop, usage])
    with events(served.url, QUESTION) as stream:
        assert next(stream)[1]["text"].startswith("The")
        tag.set()
        assert ("reset", {}) in stream
        assert next(stream)[1]["text"].startswith("Indoors")
        finish.set()
        assert "42" not in list(stream)[-1][1]["answer"]
    # A reply with no tag ends the waiting for one, which would hold up later tests.
    chat(model, says(WRITTEN))
    assert ask(served.url)["answer"] == WRITTEN


async def test_an_assistant_is_told_what_is_not_from_the_book(both):
    served, model = both

    async def ask_book(written):
        chat(model, says(written))
        async with Client(f"{served.url}/mcp") as client:
            return (await client.call_tool("ask_book", QUESTION)).structured_content

    reply = await ask_book(f"{WRITTEN} Hughes built the first one.")
    assert reply["unsupported"] == ["Hughes built the first one."]
    assert (reply["request_type"], bool(reply["follow_ups"])) == ("question", True)
    assert "12 metres" in (await ask_book("NOT_IN_BOOK"))["suggestions"][0]["excerpt"]


def test_a_reader_who_leaves_cancels_the_models_request(both):
    served, model = both
    chat(model, [*says(WRITTEN)[:2], HANG])
    with events(served.url, QUESTION) as stream:
        next(stream)
    assert model.abandoned.wait(30)


def test_with_a_bad_key_search_and_answer_go_on_and_the_key_is_nowhere(both):
    served, model = both
    refusal = Refusal(401, f"Incorrect API key provided: {KEY}")
    chat(model, refusal, embeddings=refusal)
    reply = ask(served.url, {"question": "What is the range of a small indoor lidar?"})
    assert "12 metres" in reply["answer"]
    assert reply["sources"][0]["similarity_score"] == 0
    metrics = served.metrics()
    for api in ("chat", "embeddings"):
        assert f'bookside_provider_failures_total{{api="{api}",reason="key"}}' in metrics
    assert "check OPENAI_API_KEY" in served.output
    assert KEY[-8:] not in f"{served.output} {metrics} {reply}"


def test_a_spent_budget_turns_answers_back_to_quoting(both):
    """Last, since the day's tokens stay spent."""
    served, model = both
    chat(model, says(WRITTEN, tokens=(BUDGET, 15)))
    assert ask(served.url)["answer"] == WRITTEN
    quoted = ask(served.url)
    assert "can see as far as about 12 metres" in quoted["answer"]
    assert quoted["token_usage"]["total"] == 0
    assert sum("messages" in request for request in model.requests) == 1


@pytest.fixture
def llama_url(tmp_path):
    from tests.services.answerer.written.small_model import convert

    port, program = stack.free_port(), need("llama-server")
    flags = f"--port {port} --threads 1 --ctx-size 4096 --parallel 1 --temp 0 --jinja".split()
    file = convert(tmp_path / "model.gguf")

    def ready():
        assert server.poll() is None, "llama-server ended"
        with suppress(httpx.TransportError):
            return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success

    with subprocess.Popen([program, "--model", file, *flags]) as server:
        try:
            wait_for(ready, "llama-server")
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()
            file.unlink()


@pytest.mark.slow
def test_llama_cpp_writes_answers(llama_url, indexed_data_dir, embedder_addr):
    env = {
        "OPENAI_BASE_URL": llama_url,
        "BOOKSIDE_CHAT_MODEL": "smollm2",
        "BOOKSIDE_CHAT_TIMEOUT": 110,
        "BOOKSIDE_MAX_ANSWER_TOKENS": 120,
        "BOOKSIDE_MAX_PROMPT_TOKENS": 1500,
        "BOOKSIDE_REVIEW": "off",
        "BOOKSIDE_TOKEN_ENCODING": "estimate",
        "BOOKSIDE_EMBEDDER_ADDR": embedder_addr,
    }
    questions = ["What is lidar?", "Why does a gyroscope drift?", "What is integral windup?"]
    with stack.serve(stack.SAMPLE_BOOK, indexed_data_dir, env=env) as served:
        for question in questions:
            with events(served.url, {"question": question}) as stream:
                *deltas, (_, done) = stream
            print(f"\n{question}\n{done['answer']}\n{len(deltas)} deltas, {done['token_usage']}")
            assert len(deltas) > 5
            assert done["answered"]
            assert done["token_usage"]["output"] > 5
        assert 'bookside_model_answers_total{result="written"}' in served.metrics()
        assert "bookside_provider_failures_total{" not in served.metrics()
