from collections import Counter

import pytest

from bookside.languages import language
from bookside.v1.common_pb2 import Passage
from bookside_retriever.ranking.bm25 import term_weights
from bookside_retriever.understanding.spelling import correct_spelling


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("calibarte the gyrscope", "calibrate the gyroscope"),
        ("Gyrosscope?", "gyroscope?"),
        ("an exmaple", "an example"),
        ("a z-gyrscope", "a z-gyroscope"),
        ("run ros-gyrscope-node --calibarte", None),
        ("is bread good", None),
        ("set gyroscop_rate", None),
        ("use Webots", None),
    ],
)
def test_only_typos_are_corrected(typed, meant):
    text = "Calibrate the gyroscope, or robots break."
    vocabulary = Counter(term_weights(Passage(search_text=text), language("en")).keys())
    assert correct_spelling(typed, vocabulary) == (meant or typed)
