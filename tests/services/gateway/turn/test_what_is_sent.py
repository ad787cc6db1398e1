"""What a provider of both the language model and the embeddings gets of a reader's words."""

import json

import httpx
import pytest

from benchmarks.harness import stack
from tests import scripted_openai as openai
from tests.services.gateway.rig import session

PAGE = """# Mail

## Senders

A mail's first line names its sender, such as louis@media.berkeley.edu in this mailbox.

## Logging in

A script logs in with `password = "Sunshine2024"` before it reads the mailbox.
"""
# Put together here so that no scanner takes it for a real one.
KEY = "sk-" + "a1B2" * 9
SECRETS = f"ana.zimmer@uni.example, {KEY}, password: Hunter2hunter"
ASKED = f"Which line names a mail's sender? I am {SECRETS}"


@pytest.fixture(scope="module")
def provider():
    with openai.ScriptedOpenAI() as server:
        yield server


@pytest.fixture(scope="module")
def url(tmp_path_factory, provider):
    folder = tmp_path_factory.mktemp("mail")
    (folder / "mail.md").write_text(PAGE)
    env = {
        "OPENAI_BASE_URL": provider.url,
        "OPENAI_API_KEY": openai.KEY,
        "BOOKSIDE_EMBEDDING_MODEL": "text-embedding-3-small",
        "BOOKSIDE_ENTAILMENT": "off",
        "BOOKSIDE_TOKEN_ENCODING": "estimate",
        "BOOKSIDE_ADMIN_TOKEN": "admin",
    }
    with stack.serve(folder, tmp_path_factory.mktemp("data"), env=env) as served:
        yield served.url


@pytest.fixture
def sent(url, provider):
    """Posts a body, and gives what the embedder and the model then got, in small letters."""

    def sent(route, **body):
        provider.script()
        answer = openai.says("A mail's first line names its sender [1].")
        provider.otherwise = lambda request: answer if "messages" in request else None
        headers = {"Authorization": "Bearer admin"}
        reply = httpx.post(url + route, json=body, headers=headers, trust_env=False, timeout=60)
        reply.raise_for_status()
        return [
            json.dumps(
                [each[field] for each in provider.requests + provider.reviews if field in each]
            ).lower()
            for field in ("input", "messages")
        ]

    return sent


def assert_masked(*texts):
    for text in texts:
        assert "sender" in text
        assert not [part for part in ("zimmer", "a1b2", "hunter2") if part in text]


def test_a_question_a_selection_and_the_history_are_masked(sent):
    mine = session()
    asked = {"question": f"{ASKED} in {mine}", "selected_text": SECRETS, "session_id": mine}
    embedded, prompt = sent("/api/query", **asked)
    assert_masked(embedded, prompt)
    assert mine not in embedded + prompt
    embedded, prompt = sent("/api/chat", question="Why is the sender there?", session_id=mine)
    assert_masked(embedded, prompt)
    assert "i am [email], [key], password: [key]" in prompt


def test_a_search_is_masked(sent):
    assert_masked(sent("/api/search", query=f"First {ASKED}")[0])


@pytest.mark.parametrize(("tool", "field"), [("search_book", "query"), ("ask_book", "question")])
def test_an_assistants_call_is_masked(sent, tool, field):
    call = {"name": tool, "arguments": {field: f"{field}: {ASKED}"}}
    embedded, prompt = sent("/mcp", jsonrpc="2.0", id=1, method="tools/call", params=call)
    assert_masked(embedded + prompt)


def test_a_question_is_masked_when_it_is_matched_with_the_authors(sent):
    sent("/api/admin/answers", question="Who is the sender of a bounce?", answer="The server.")
    assert_masked(*sent("/api/query", question=f"What does a sender do? {SECRETS}"))


def test_what_the_book_itself_prints_is_not_masked(sent):
    question = "Is Louis@media.berkeley.edu a sender, or ana.zimmer@uni.example?"
    _, prompt = sent("/api/query", question=question, selected_text='password = "Sunshine2024"')
    assert "is louis@media.berkeley.edu a sender, or [email]?" in prompt
    assert "[key]" not in prompt
