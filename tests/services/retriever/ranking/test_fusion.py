from hypothesis import given
from hypothesis import strategies as st

from bookside_retriever.ranking.fusion import fuse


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
