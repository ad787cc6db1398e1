"""The contract that Qdrant Edge and a Qdrant server both keep."""

import random
import uuid
from collections import Counter
from contextlib import asynccontextmanager

import numpy as np
import pytest

from bookside.languages import language
from bookside.rpc.client import connect
from bookside.v1.embedder_pb2_grpc import EmbedderServiceStub
from bookside.v1.retriever_pb2 import BookEnd
from bookside_retriever.indexing.sync import sync
from bookside_retriever.ranking import bm25
from bookside_retriever.store.index import Index, Scope
from bookside_retriever.store.opening import open_store
from tests.services.retriever.books import BOOK, LIDAR, PID, SONAR, long_book, page

OLD_SONAR = page("sensing/sonar.md", {"range": "sonar reaches two metres"}, version="1.0")


async def publish(store, settings, passages):
    async with connect("embedder", settings) as channel, store.write_lock():
        steps = sync(passages, BookEnd(), store, EmbedderServiceStub(channel))
        return [step async for step in steps][-1]


@asynccontextmanager
async def index_of(passages, settings):
    async with open_store(settings) as store:
        await publish(store, settings, passages)
        yield Index(store.current)


def ids(passages):
    return [passage.id for passage in passages]


async def test_dense_scores_are_cosines_and_sparse_scores_are_dot_products(settings, embedder):
    question = embedder.vector("lidar reaches metres")
    cosines = {p.id: np.dot(question, embedder.vector(p.search_text)) for p in BOOK}
    weights = bm25.sparse_vector(dict.fromkeys(bm25.term_weights(SONAR[0], language("")), 2.0))
    stored = {p.id: bm25.sparse_vector(bm25.term_weights(p, language(""))) for p in BOOK}
    dots = {key: sum(w * weights.get(t, 0) for t, w in v.items()) for key, v in stored.items()}
    async with index_of(BOOK, settings) as index:
        nearest = await index.nearest(question, Scope(), 3)
        assert [key for key, _ in nearest] == sorted(cosines, key=cosines.get, reverse=True)[:3]
        assert dict(nearest) == pytest.approx({key: cosines[key] for key, _ in nearest}, abs=1e-4)
        asked = [PID[0].id, "no uuid", str(uuid.UUID(int=1))]
        expected = {PID[0].id: cosines[PID[0].id]}
        assert await index.similarities(question, asked) == pytest.approx(expected, abs=1e-4)
        matching = await index.matching(weights, Scope(), 10)
        assert dict(matching) == pytest.approx({k: v for k, v in dots.items() if v}, rel=1e-4)
        assert matching[0][0] == SONAR[0].id
        assert await index.matching({}, Scope(), 10) == []


async def test_a_scope_limits_both_kinds_of_search(settings, embedder):
    book = BOOK + OLD_SONAR
    every_term = bm25.sparse_vector(
        {t: 1.0 for p in book for t in bm25.term_weights(p, language(""))}
    )
    async with index_of(book, settings) as index:
        for scope, expected in [
            (Scope(), BOOK),
            (Scope(version="1.0"), OLD_SONAR),
            (Scope(module_id="sensing"), LIDAR + SONAR),
            (Scope(file_path="sensing/sonar.md"), SONAR),
            (Scope(version="1.0", module_id="control"), []),
        ]:
            dense = await index.nearest(embedder.vector("metres"), scope, 50)
            sparse = await index.matching(every_term, scope, 50)
            assert dict(dense).keys() == dict(sparse).keys() == set(ids(expected)), scope


async def test_passages_come_back_whole_and_in_order(settings):
    long = long_book(530)
    async with index_of(BOOK + long, settings) as index:
        asked = [PID[1].id, "'; no uuid", str(uuid.UUID(int=1)), LIDAR[0].id]
        assert await index.passages(asked) == [PID[1], LIDAR[0]]
        assert await index.passages([]) == []
        assert await index.page(index.catalog.find_page("long")) == long


async def test_a_passage_without_terms_is_stored(settings):
    book = page("marks.md", {"only": "?! ..."})
    async with index_of(book, settings) as index:
        assert await index.passages(ids(book)) == book


async def test_a_pinned_edition_outlives_the_next(settings):
    async with open_store(settings) as store:
        await publish(store, settings, BOOK)
        async with store.pinned() as edition:
            await publish(store, settings, PID)
            assert await Index(edition).passages(ids(BOOK)) == BOOK
        assert await Index(store.current).passages(ids(BOOK)) == PID


async def test_any_run_of_edits_leaves_what_a_fresh_index_would_hold(settings, embedder):
    rng = random.Random(7)
    words = ["lidar", "sonar", "gain", "wheel", "motor", "frame", "topic", "node"]
    sections, texts = {}, set()
    async with open_store(settings) as store:
        for edits in (20, 1, 3, 2, 25, 1, 4, 2):
            for _ in range(edits):
                sections[f"s{rng.randrange(20)}"] = " ".join(rng.sample(words, 2))
            if rng.random() < 0.5:
                sections.popitem()
            book = page("edited.md", sections)
            embedder.embedded.clear()
            await publish(store, settings, book)

            index = Index(store.current)
            assert await index.page(index.catalog.pages[0]) == book
            assert index.catalog.vocabulary == Counter(
                t for p in book for t in bm25.term_weights(p, language(""))
            )
            question = embedder.vector("gain")
            cosines = {p.id: np.dot(question, embedder.vector(p.search_text)) for p in book}
            found = dict(await index.nearest(question, Scope(), 50))
            assert found == pytest.approx(cosines, abs=1e-4)
            assert len(embedder.embedded) == len(set(embedder.embedded))
            assert not texts & set(embedder.embedded)
            texts = set(sections.values())
