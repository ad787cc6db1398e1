"""One search in progress, and putting what it finds into its reply."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bookside.v1 import search_pb2 as pb
from bookside.v1.common_pb2 import Passage, Vector
from bookside_retriever.ranking.rerank import Ranker, Ranking
from bookside_retriever.store.index import Catalog, Index, without_solutions
from bookside_retriever.understanding.message import Message
from bookside_retriever.understanding.readings import Reading, merged, readings
from bookside_retriever.understanding.topic import Topic
from bookside_retriever.understanding.words import terms_of, terms_of_text

# The best passages whose neighbours go with them, and how far an answer may read on.
WITH_NEIGHBOURS, READ_AHEAD = 3, 3


@dataclass(frozen=True)
class Search:
    asked: pb.SearchRequest
    message: Message
    topic: Topic
    ranker: Ranker
    reply: pb.SearchResponse

    @property
    def index(self) -> Index:
        return self.ranker.index

    @property
    def catalog(self) -> Catalog:
        return self.index.catalog

    async def best_reading(self) -> Ranking:
        return await self.ranker.best_of(readings(self.message, self.topic, self.catalog))

    async def give(self, ranking: Ranking, first: Sequence[Passage] = ()) -> None:
        reply, reading = self.reply, ranking.reading
        reply.sources.extend(await self.ranker.sources(ranking, first))
        reply.standalone_query = reading.text
        reply.terms.extend(reading.terms)
        reply.intent = pb.INTENT_FOLLOW_UP if reading.has_topic else pb.INTENT_NEW_TOPIC
        if ranking.vector:
            reply.query_vector.CopyFrom(Vector(values=ranking.vector))
        reply.embedding_model = self.ranker.models.last.model

    async def give_unranked(self, text: str, first: Sequence[Passage] = ()) -> None:
        """For a request that no passage has to answer. A search still gives the nearest."""
        reading = Reading(text, terms_of_text(text, self.catalog))
        await self.give(await self.ranker.first_stage(reading), first)

    async def give_pinned(
        self, passages: Sequence[Passage], about: str, intent: pb.Intent.ValueType
    ) -> None:
        """The passages that the reader points at come first, whatever their scores."""
        own = terms_of(self.message.subject, self.catalog)
        terms = merged(own, terms_of_text(about, self.catalog, added=True))
        ranker = replace(self.ranker, page=passages[0].file_path)
        await self.give(
            await ranker.first_stage(Reading(f"{self.message.text} {about}", terms)), passages
        )
        self.reply.intent = intent

    async def add_neighbours(self) -> None:
        ids: list[str] = []
        for n, source in enumerate(self.reply.sources[:WITH_NEIGHBOURS]):
            ids += await self.index.around(source.passage, before=1, after=1 if n else READ_AHEAD)
        found = without_solutions(await self.index.passages(list(dict.fromkeys(ids))))
        self.reply.surroundings.extend(sorted(found, key=lambda p: (p.file_path, p.position)))
