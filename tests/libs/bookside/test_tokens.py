import threading

import tiktoken

from benchmarks.harness.waiting import wait_for
from bookside.tokens import TokenCounter

# A vocabulary of our own, with a token for each byte, so that nothing is downloaded.
BYTES = tiktoken.Encoding(
    "bytes",
    pat_str=r"\S+|\s+",
    mergeable_ranks={bytes([n]): n for n in range(256)},
    special_tokens={"<|endoftext|>": 256},
)
TEXT = "a <|endoftext|> token"


def test_it_estimates_until_the_vocabulary_arrives(monkeypatch):
    arrived = threading.Event()
    monkeypatch.setattr(tiktoken, "get_encoding", lambda _: arrived.wait(60) and BYTES)
    count = TokenCounter("bytes")
    assert count(TEXT) == 6
    arrived.set()
    wait_for(lambda: count(TEXT) == len(TEXT), "the vocabulary", 30)


def test_a_vocabulary_that_never_arrives_is_logged(caplog):
    count = TokenCounter("no-such-encoding")
    wait_for(lambda: "TIKTOKEN_CACHE_DIR" in caplog.text, "the warning", 30)
    assert count(TEXT) == 6
