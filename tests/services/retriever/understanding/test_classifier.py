"""The type of request, on messages that were written apart from the examples."""

from pathlib import Path

import numpy as np
import pytest

from benchmarks import train_classifier
from bookside.request_types import REQUEST_TYPES
from bookside.rpc.client import connect
from bookside.v1.common_pb2 import RequestType
from bookside.v1.embedder_pb2_grpc import EmbedderServiceStub
from bookside_retriever.models import EmbedderCalls
from bookside_retriever.settings import RetrieverSettings
from bookside_retriever.store.catalog import Catalog
from bookside_retriever.understanding.classifier import WEIGHTS
from bookside_retriever.understanding.examples import examples, labels
from bookside_retriever.understanding.message import Message, read_message
from bookside_retriever.understanding.request import request_of

MESSAGES = Path(__file__).parents[4] / "benchmarks" / "questions" / "messages.tsv"
NO_BOOK = Catalog("", 0, 0, 1, {}, [], "", "", "", 0)


async def test_most_unseen_wordings_of_each_type_are_known(embedder_addr):
    seen = {example.text.casefold() for example in examples()}
    marks = {}
    settings = RetrieverSettings(_env_file=None, embedder_addr=embedder_addr)
    async with connect("embedder", settings) as channel:
        embedder = EmbedderServiceStub(channel)
        for line in MESSAGES.read_text("utf-8").splitlines():
            kind, text = line.split("\t")
            if text.casefold() not in seen:
                message = await read_message(text, EmbedderCalls(embedder), NO_BOOK)
                named = RequestType.Name(request_of(message).type)
                marks.setdefault(kind, []).append(named == f"REQUEST_TYPE_{kind.upper()}")
    every = [mark for own in marks.values() for mark in own]
    print(sum(every), "of", len(every), {kind: f"{sum(m)}/{len(m)}" for kind, m in marks.items()})
    assert len(marks) == 10 and sum(every) >= 0.85 * len(every)
    assert all(sum(own) >= 0.6 * len(own) for own in marks.values())


@pytest.mark.parametrize("name", ["words", *train_classifier.LOCAL])
def test_the_shipped_weights_were_learned_from_todays_examples(name):
    with np.load(WEIGHTS / f"{name}.npz") as weights:
        is_fresh = weights["recipe"] == train_classifier.recipe()
    assert is_fresh, "run python -m benchmarks.train_classifier"


def test_the_labels_are_the_types_of_request_and_their_variants():
    requests = [request_of(Message(label, "", "en")) for label in labels()]
    assert {request.type for request in requests} == set(RequestType.values()) - {0}
    assert {label.partition(".")[0] for label in labels()} == set(REQUEST_TYPES)
