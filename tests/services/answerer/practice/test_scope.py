from bookside.v1.search_pb2 import SearchResponse
from bookside_answerer.practice.scope import searched


def test_a_set_that_is_named_after_a_subject_needs_all_of_its_words():
    terms = [{"stem": "unit", "weight": 0.1}, {"stem": "test", "word": "testing", "weight": 1}]
    scope = searched(SearchResponse(request={"subject": "unit testing"}, terms=terms), 0)
    assert (scope.title, scope.topic) == ("unit testing", {"unit", "test"})
