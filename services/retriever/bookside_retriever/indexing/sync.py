"""Making the index equal to a book, doing only the work that its changes call for."""

import asyncio
import logging
import time
from collections import Counter, defaultdict
from collections.abc import AsyncGenerator, AsyncIterator, Iterable, Iterator, Sequence
from contextlib import aclosing
from typing import TYPE_CHECKING, TypeVar

from google.protobuf.json_format import MessageToDict

from bookside.languages import Language, language
from bookside.v1.common_pb2 import ROLE_SOLUTION, Passage
from bookside.v1.retriever_pb2 import BookEnd, SyncResponse, SyncStage
from bookside_retriever.indexing.embedding import BATCH, Model, embed_all, is_sound, model_of
from bookside_retriever.ranking import bm25
from bookside_retriever.store import points
from bookside_retriever.store.catalog import FORMAT, Catalog, pages_of, solutions_of
from bookside_retriever.store.index import Index
from bookside_retriever.store.protocol import Collection, Edition, PendingEdition, Store

if TYPE_CHECKING:
    from bookside.v1.embedder_pb2_grpc import EmbedderServiceAsyncStub

log = logging.getLogger(__name__)

STORE_BATCH = 64
"""Points in one write: a few megabytes of JSON at most, where a Qdrant server takes 32."""

T = TypeVar("T")
Waiting = dict[str, list[Passage]]
"""Passages that still need a vector, by the hash of that vector."""


def is_made_with(catalog: Catalog, model: Model) -> bool:
    """Whether the index has the vectors that this model and this release's terms would give."""
    recipe = (catalog.embedding_model, catalog.dimensions, catalog.terms_version)
    return recipe == (model.name, model.dimensions, bm25.VERSION)


def _batches(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


async def _politely(items: Sequence[T], step: int = 256) -> AsyncIterator[T]:
    """The items, with a pause for readers' questions after every few."""
    for batch in _batches(items, step):
        for item in batch:
            yield item
        await asyncio.sleep(0)


def _fingerprint(end: BookEnd, hashes: Iterable[str]) -> str:
    """Of all that an edition is made from."""
    book = BookEnd()
    book.CopyFrom(end)
    for name in ("settings", "replace", "withheld"):
        book.ClearField(name)
    described = book.SerializeToString(deterministic=True)
    return points.digest(described + "\n".join([str(FORMAT), *hashes]).encode())


class _Writer:
    """Puts passages in a draft, and keeps the vocabulary in step."""

    def __init__(self, draft: PendingEdition, model: Model, language: Language) -> None:
        self.draft, self.model, self.language = draft, model, language
        self.vocabulary: Counter[str] = Counter()
        self.waiting: Waiting = defaultdict(list)

    async def start_from(self, old: Edition, outdated: Sequence[str]) -> None:
        self.vocabulary.update(old.catalog.vocabulary)
        for ids in _batches(outdated, BATCH):
            for passage in await Index(old).passages(ids):
                self.vocabulary.subtract(bm25.term_weights(passage, self.language).keys())
            await self.draft.delete(ids)

    async def put(self, vectors: dict[str, Sequence[float]]) -> None:
        pairs = [(passage, vectors[key]) for key in vectors for passage in self.waiting.pop(key)]
        for batch in _batches(pairs, STORE_BATCH):
            made = []
            async for passage, vector in _politely(batch, BATCH):
                weights = bm25.term_weights(passage, self.language)
                self.vocabulary.update(weights.keys())
                made.append(points.point_of(passage, vector, weights, self.model.name))
            await self.draft.put(made)

    async def terms_only_in(self, passages: Sequence[Passage]) -> list[str]:
        counts: Counter[str] = Counter()
        async for passage in _politely(passages, BATCH):
            counts.update(bm25.term_weights(passage, self.language).keys())
        return [term for term, count in counts.items() if count >= self.vocabulary[term]]

    async def reuse(self, collection: Collection) -> None:
        if not self.waiting:
            return
        holders = {
            payload[points.VECTOR_HASH]: point_id
            async for point_id, payload in collection.scan({}, [points.VECTOR_HASH])
            if payload.get(points.VECTOR_HASH) in self.waiting
        }
        for keys in _batches(list(holders), STORE_BATCH):
            stored = await collection.vectors([holders[key] for key in keys])
            found = {key: stored.get(holders[key], ()) for key in keys}
            await self.put({key: v for key, v in found.items() if is_sound(v, self.model)})


async def sync(
    passages: Sequence[Passage], end: BookEnd, store: Store, embedder: "EmbedderServiceAsyncStub"
) -> AsyncGenerator[SyncResponse]:
    """Publish the passages as the next edition, reporting progress. Hold the write lock."""
    model = await model_of(embedder, end.language)
    hashes = {passage.id: points.passage_hash(passage) async for passage in _politely(passages)}
    fingerprint = _fingerprint(end, hashes.values())
    old = store.current
    compatible = old is not None and is_made_with(old.catalog, model)
    compatible &= old is not None and old.catalog.language_code == end.language
    if old and compatible and old.catalog.fingerprint == fingerprint:
        yield SyncResponse(stage=SyncStage.SYNC_STAGE_DONE)
        return

    stored: dict[str, str] = {}
    if old:
        scanned = old.collection.scan({}, [points.PASSAGE_HASH])
        stored = {key: payload[points.PASSAGE_HASH] async for key, payload in scanned}
    removed = len(stored.keys() - hashes.keys())
    outdated = [key for key in stored if stored[key] != hashes.get(key)]
    # Changing most of a copy costs more than a fresh start, and leaves a worse graph.
    may_copy = compatible and len(outdated) <= len(stored) // 2

    async with store.draft(model.dimensions, may_copy=may_copy) as draft:
        writer = _Writer(draft, model, language(end.language))
        if old and draft.is_copy:
            await writer.start_from(old, outdated)
        async for passage in _politely(passages):
            if not draft.is_copy or stored.get(passage.id) != hashes[passage.id]:
                key = points.vector_hash(passage, model.name, model.dimensions)
                writer.waiting[key].append(passage)
        if old:
            await writer.reuse(old.collection)
        async with draft.leftovers() as leftovers:
            for collection in leftovers:
                await writer.reuse(collection)

        keys = list(writer.waiting)
        texts = [writer.waiting[key][0].search_text for key in keys]
        embedded = 0

        def progress(stage: SyncStage.ValueType) -> SyncResponse:
            return SyncResponse(stage=stage, embedded=embedded, to_embed=len(keys), removed=removed)

        yield progress(SyncStage.SYNC_STAGE_EMBEDDING)
        async with aclosing(embed_all(texts, embedder, model)) as batches:
            async for vectors in batches:
                done = keys[embedded : embedded + len(vectors)]
                await writer.put(dict(zip(done, vectors, strict=True)))
                embedded += len(vectors)
                yield progress(SyncStage.SYNC_STAGE_EMBEDDING)

        yield progress(SyncStage.SYNC_STAGE_OPTIMIZING)
        catalog = Catalog(
            embedding_model=model.name,
            dimensions=model.dimensions,
            terms_version=bm25.VERSION,
            size=len(passages),
            vocabulary=dict(+writer.vocabulary),
            pages=pages_of(passages),
            title=end.title,
            site_url=end.site_url,
            fingerprint=fingerprint,
            built_at=time.time(),
            headings=sorted(
                set(writer.language.stems("\n".join({h for p in passages for h in p.trail})))
            ),
            language_code=end.language,
            contents=[MessageToDict(entry) for entry in end.outline],
            knows_roles=all(passage.role for passage in passages),
            uploaded=end.uploaded,
            upload_edition=end.upload_edition,
            all_files=end.all_files,
            solutions=solutions_of(passages),
            solution_terms=await writer.terms_only_in(
                [passage for passage in passages if passage.role == ROLE_SOLUTION]
            ),
        )
        await draft.publish(catalog)
    log.info("indexed %d passages, of which %d were embedded", len(passages), embedded)
    yield progress(SyncStage.SYNC_STAGE_DONE)
