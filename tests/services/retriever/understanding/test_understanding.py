"""Follow-ups, typos and fusion, as pure functions."""

from collections import Counter

import pytest
from bookside_retriever.understanding.conversation import asks_for_more, resolve
from hypothesis import given
from hypothesis import strategies as st

from bookside.v1.common_pb2 import Passage
from bookside_retriever.ranking.bm25 import term_weights
from bookside_retriever.ranking.fusion import fuse
from bookside_retriever.understanding.spelling import correct_spelling

LIDAR = ["What is lidar?"]


@pytest.mark.parametrize(
    ("earlier", "question", "wanted"),
    [
        (LIDAR, "How far can it see?", "How far can lidar see?"),
        (LIDAR, "What is its range?", "What is lidar's range?"),
        (LIDAR, "Why?", "Why lidar?"),
        (LIDAR, "What about glass?", "What about glass lidar?"),
        ([*LIDAR, "go on", "thanks"], "Is it safe?", "Is lidar safe?"),
        ([*LIDAR, "What is sonar?"], "Is it cheap?", "Is sonar cheap?"),
        ([*LIDAR, "How does it work?"], "Is it cheap?", "Is lidar cheap?"),
        (LIDAR, "How do I tune a PID loop?", None),
        (LIDAR, "Is it possible to brake a motor?", None),
        (LIDAR, "Which motor that we stock is quiet?", None),
        (LIDAR, "My stepper motor stalls, is it broken?", None),
        (LIDAR, "Who is this book for?", None),
        ([], "How far can it see?", None),
    ],
)
def test_a_follow_up_gets_its_subject_and_a_new_topic_none(earlier, question, wanted):
    assert resolve(question, earlier).text == (wanted or question)


@pytest.mark.parametrize(
    ("question", "more"),
    [
        ("Go on.", True),
        ("ok, tell me more please", True),
        ("What's next?", True),
        ("more torque?", False),
    ],
)
def test_a_request_for_more_is_recognised(question, more):
    assert asks_for_more(question) == more


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("calibarte the gyrscope", "calibrate the gyroscope"),
        ("Gyrosscope?", "gyroscope?"),
        ("is bread good", None),
        ("set gyroscop_rate", None),
        ("use Webots", None),
    ],
)
def test_only_typos_are_mended(typed, meant):
    text = "Calibrate the gyroscope, or robots break."
    vocabulary = Counter(term_weights(Passage(search_text=text)).keys())
    assert correct_spelling(typed, vocabulary) == (meant or typed)


def ranking(scores):
    return sorted(scores.items(), key=lambda item: -item[1])


SCORES = st.dictionaries(st.sampled_from("abcdef"), st.floats(0.01, 30))


@given(SCORES, SCORES)
def test_a_passage_ahead_in_both_rankings_is_not_behind_once_fused(dense, lexical):
    fused = fuse(ranking(dense), ranking(lexical), depth=4)
    assert fused.keys() == dense.keys() | lexical.keys()
    for one in fused:
        for other in fused:
            if all(scores.get(one, 0) >= scores.get(other, 0) for scores in (dense, lexical)):
                assert 1 >= fused[one] >= fused[other] >= 0
