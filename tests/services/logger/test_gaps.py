import json
import random
from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.gaps import QUESTIONS
from benchmarks.harness.loggers import declined, settings_for, started, turn
from benchmarks.harness.stack import SAMPLE_BOOK
from bookside.rpc.client import connect
from bookside.settings import Settings
from bookside.v1.embedder_pb2 import EmbedRequest
from bookside.v1.embedder_pb2_grpc import EmbedderServiceStub
from bookside_logger import clustering, gaps

TOPICS = json.loads(QUESTIONS.read_text())["held_out"]


async def test_forty_questions_on_three_missing_topics_are_three_gaps(
    embedder_addr, tmp_path, monkeypatch
):
    monkeypatch.setattr(gaps, "EXAMPLES", 100)  # to see every member
    topic_of = {question: topic for topic, questions in TOPICS.items() for question in questions}
    assert sum(topic != "stray" for topic in topic_of.values()) == 40
    lines = (SAMPLE_BOOK / "questions.jsonl").read_text().splitlines()
    traffic = [*topic_of, *(json.loads(line)["question"] for line in lines)]
    random.Random(0).shuffle(traffic)
    async with connect("embedder", Settings.load(embedder_addr=embedder_addr)) as channel:
        embedded = await EmbedderServiceStub(channel).Embed(EmbedRequest(texts=traffic))

    async with started(settings_for(tmp_path)) as logger:
        for question, vector in zip(traffic, embedded.vectors, strict=True):
            make = declined if question in topic_of else turn
            await logger.record(make(question, question_vector=vector, embedding_model="m"))
        found = (await logger.report()).gaps

    members = [Counter(topic_of[question] for question in gap.examples) for gap in found]
    strays = sum(counts.pop("stray", 0) for counts in members[:3])
    assert members[:3] == [{"drones": 15}, {"soldering": 13}, {"version_control": 12}]
    assert strays <= 1
    assert all(counts == {"stray": 1} for counts in members[3:])


async def test_two_small_topics_are_not_joined_by_one_loose_likeness(embedder_addr):
    questions = [
        *("How do I solder header pins?", "what temperature for a soldering iron"),
        *("How do I fix a solder bridge between two pins?", "best flux for soldering"),
        *("How do I undo a git commit?", "git merge conflict help"),
    ]
    async with connect("embedder", Settings.load(embedder_addr=embedder_addr)) as channel:
        embedded = await EmbedderServiceStub(channel).Embed(EmbedRequest(texts=questions))
    vectors = np.array([vector.values for vector in embedded.vectors], np.float32)
    assert clustering.cluster(vectors, 0.25) == [[0, 1, 2, 3], [4, 5]]


@given(st.lists(st.integers(0, 5), min_size=1, max_size=40))
def test_groups_hold_each_row_once_and_never_join_unrelated_ones(directions):
    groups = clustering.cluster(np.eye(6, dtype=np.float32)[directions], 0.25)
    assert sorted(row for group in groups for row in group) == list(range(len(directions)))
    assert all(len({directions[row] for row in group}) == 1 for group in groups)
