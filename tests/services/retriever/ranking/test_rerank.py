"""The reranker is most of a turn's work, so it reads only the passages that may still win."""

from types import SimpleNamespace

import pytest

from bookside.languages import language
from bookside.v1.search_pb2 import Term
from bookside_retriever.ranking.rerank import Ranker, Ranking
from bookside_retriever.store.index import Scope
from bookside_retriever.understanding.queries import Query
from tests.services.retriever.books import long_book

CLOSE = [1, 0.95, 0.9, 0.85, 0.8, 0.75]


@pytest.mark.parametrize(
    ("scores", "stem", "logit", "read"),
    [
        pytest.param(CLOSE, "fact", 0, 5, id="close and doubtful"),
        pytest.param(CLOSE, "fact", 8, 2, id="answered at once"),
        pytest.param([1, 0.7, 0.7, 0.7], "fact", 0, 2, id="far ahead, with the terms"),
        pytest.param([1, 0.7, 0.7, 0.7], "absent", 0, 4, id="far ahead, without the terms"),
        pytest.param([1, 0.9, 0.8, 0.3, 0.2], "fact", 0, 3, id="the last far behind"),
    ],
)
async def test_how_many_passages_are_reranked(scores, stem, logit, read, monkeypatch):
    passages = long_book(len(scores))

    async def first_stage(self, query):
        by_id = {passage.id: score for passage, score in zip(passages, scores, strict=True)}
        return Ranking(query, [], passages, by_id, {})

    async def rerank(query, given):
        return {passage.id: logit for passage in given}

    monkeypatch.setattr(Ranker, "first_stage", first_stage)
    index = SimpleNamespace(catalog=SimpleNamespace(language=language("en")))
    ranker = Ranker(index, SimpleNamespace(rerank=rerank), Scope(), limit=5)
    ranking = await ranker.rank(Query(stem, [Term(stem=stem, rarity=1, weight=1)]))
    assert list(ranking.logits) == [passage.id for passage in passages[:read]]
    assert ranking.passages == passages
