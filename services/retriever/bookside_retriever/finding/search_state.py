"""One search in progress, and putting what it finds into its reply."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from bookside.v1 import search_pb2 as pb
from bookside.v1.common_pb2 import ROLE_WORKED_EXAMPLE, Passage, Source, Vector
from bookside_retriever.ranking.rerank import NOT_ANSWERS, Ranker, Ranking
from bookside_retriever.store.index import Catalog, Index
from bookside_retriever.understanding.message import Message
from bookside_retriever.understanding.queries import Query, queries
from bookside_retriever.understanding.topic import Topic
from bookside_retriever.understanding.words import terms_of_text

# The best passages whose neighbours go with them.
WITH_NEIGHBOURS = 3
# The most passages on either side that one listing, exercise or list of steps is followed over.
MAX_CONTINUED = 12
_STEP = re.compile(r"^\d+[.)] ", re.MULTILINE)


def _continues(before: Passage, after: Passage) -> bool:
    if before.role in NOT_ANSWERS or after.role in NOT_ANSWERS:
        return (before.role, before.exercise.id) == (after.role, after.exercise.id)
    if before.role == after.role == ROLE_WORKED_EXAMPLE:
        return before.trail == after.trail
    has_steps = _STEP.search(before.content) and _STEP.match(after.content)
    return after.starts_in_listing or bool(has_steps and before.url == after.url)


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

    async def best_ranking(self) -> Ranking:
        return await self.ranker.best_of(queries(self.message, self.topic, self.catalog))

    async def give(self, ranking: Ranking, first: Sequence[Passage] = ()) -> None:
        reply, query = self.reply, ranking.query
        reply.sources.extend(await self.ranker.sources(ranking, first))
        reply.standalone_query = query.text
        reply.terms.extend(query.terms)
        reply.intent = pb.INTENT_FOLLOW_UP if query.has_topic else pb.INTENT_NEW_TOPIC
        if ranking.vector:
            reply.query_vector.CopyFrom(Vector(values=ranking.vector))
        reply.embedding_model = self.ranker.models.last.model

    async def give_unranked(self, text: str) -> None:
        """For a request that no passage has to answer. A plain search still gets the nearest."""
        self.reply.standalone_query, self.reply.intent = text, pb.INTENT_NEW_TOPIC
        if self.asked.limit:
            query = Query(text, terms_of_text(text, self.catalog))
            await self.give(await self.ranker.first_stage(query))

    async def give_exactly(self, passages: Sequence[Passage], intent: pb.Intent.ValueType) -> None:
        """The passages that the reader named, in reading order, and no others."""
        reply = self.reply
        reply.request.exact, reply.intent = True, intent
        reply.sources.extend(Source(passage=p) for p in passages[: self.asked.limit or None])
        reply.standalone_query = " ".join(
            [self.message.text, *(p.section_title for p in passages[:1])]
        )

    async def continued(self, passage: Passage) -> list[Passage]:
        """The passage, with the rest of its listing, steps, exercise or worked example."""
        run = [passage]
        for step in (-1, 1):
            for _ in range(MAX_CONTINUED):
                beside = await self.index.beside(run[0 if step < 0 else -1], step)
                pair = (beside, run[0]) if step < 0 else (run[-1], beside)
                if not (pair[0] and pair[1] and _continues(pair[0], pair[1])):
                    break
                run = [pair[0], *run] if step < 0 else [*run, pair[1]]
        return run

    async def add_neighbours(self) -> None:
        best, ids = [source.passage for source in self.reply.sources[:WITH_NEIGHBOURS]], []
        for passage in best:
            ids += await self.index.around(passage, before=1, after=1)
        found = {s.passage.id: s.passage for s in self.reply.sources if s.passage.id in ids}
        unread = [key for key in dict.fromkeys(ids) if key not in found]
        found |= {passage.id: passage for passage in await self.index.passages(unread)}
        near = sorted(found.values(), key=lambda passage: passage.position)
        for before, after in pairwise(p for p in near if p.file_path == best[0].file_path):
            if best[0] in (before, after) and _continues(before, after):
                found |= {passage.id: passage for passage in await self.continued(best[0])}
                break
        shown = (passage for passage in found.values() if passage.role not in NOT_ANSWERS)
        self.reply.surroundings.extend(sorted(shown, key=lambda p: (p.file_path, p.position)))
