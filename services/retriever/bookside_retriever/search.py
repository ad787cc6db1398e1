"""One search: understand the message, then find what its type of request needs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from bookside.languages import primary
from bookside.terms import passage_terms, share
from bookside.v1 import common_pb2 as common
from bookside.v1 import search_pb2 as pb
from bookside.v1.common_pb2 import Passage, Vector
from bookside_retriever.models import Models
from bookside_retriever.ranking import places
from bookside_retriever.ranking.rerank import RIVAL_DEPTH, Ranker, Ranking
from bookside_retriever.store import outline
from bookside_retriever.store.index import Index, Scope
from bookside_retriever.store.outline import Place
from bookside_retriever.understanding import readings, references
from bookside_retriever.understanding.message import ABOUT_A_PLACE, SOCIAL, Message, read_message
from bookside_retriever.understanding.readings import Reading
from bookside_retriever.understanding.request import request_of
from bookside_retriever.understanding.selection import selected_passage
from bookside_retriever.understanding.topic import Topic, topic_of
from bookside_retriever.understanding.training import Classifiers
from bookside_retriever.understanding.words import read_other, spelled, terms_of

# The best passages whose neighbours go with them, and how far an answer may read on.
WITH_NEIGHBOURS, READ_AHEAD = 3, 3
SELECTION_CHARACTERS = 300
# A message that the book answers with this logit is not about a selection that was left standing.
OWN_SUBJECT_LOGIT = 3.0
# Below this chance of pointing back, the last topic is not even tried.
MAY_POINT_BACK = 0.05


@dataclass(frozen=True)
class _Search:
    asked: pb.SearchRequest
    message: Message
    topic: Topic
    ranker: Ranker
    reply: pb.SearchResponse

    @property
    def index(self) -> Index:
        return self.ranker.index

    async def run(self) -> None:
        message, catalog = self.message, self.index.catalog
        await self._add_quizzed()
        if message.label in SOCIAL:
            words = read_other(message.text, catalog.language, catalog)
            reading = Reading(message.text, terms_of(words, catalog))
            return await self._give(await self.ranker.first_stage(reading))
        english = primary(message.language) == "en"
        named = references.references(message.text, english=english)
        for item in (reference for reference in named if reference.is_item):
            if passage := await places.captioned(item, self.ranker.scope, self.index):
                return await self._about_passage(passage, item.unit)
        parts = [reference for reference in named if not reference.is_item]
        if message.label in ABOUT_A_PLACE:
            return await self._about_place(parts)
        if self.asked.selected_text.strip() and await self._about_selection():
            return None
        if message.label == "continue" and not message.subject and self.topic.passages:
            return await self._read_on(self.topic.passages)
        await self._give(await self.ranker.best_of(readings.readings(message, self.topic, catalog)))
        if message.label == "compare":
            await self._add_sides()

    async def _give(
        self,
        ranking: Ranking,
        first: Sequence[Passage] = (),
        intent: pb.Intent.ValueType | None = None,
    ) -> None:
        reply, reading = self.reply, ranking.reading
        reply.sources.extend(await self.ranker.sources(ranking, first))
        reply.standalone_query = reading.text
        reply.terms.extend(reading.terms)
        reply.intent = intent or (pb.INTENT_FOLLOW_UP if reading.has_topic else pb.INTENT_NEW_TOPIC)
        if ranking.vector:
            reply.query_vector.CopyFrom(Vector(values=ranking.vector))
        reply.embedding_model = self.ranker.models.last.model
        if reply.sources and not (
            self.asked.limit
            or reply.surroundings
            or self.message.label in (*SOCIAL, *ABOUT_A_PLACE)
        ):
            await self._add_neighbours(
                [source.passage for source in reply.sources[:WITH_NEIGHBOURS]]
            )

    async def _add_neighbours(self, passages: Sequence[Passage]) -> None:
        ids: list[str] = []
        for n, passage in enumerate(passages):
            ids += await self.index.around(passage, before=1, after=1 if n else READ_AHEAD)
        found = await self.index.passages(list(dict.fromkeys(ids)))
        shown = [p for p in found if p.role != common.ROLE_SOLUTION or self.ranker.wants_exercises]
        self.reply.surroundings.extend(sorted(shown, key=lambda p: (p.file_path, p.position)))

    async def _add_quizzed(self) -> None:
        """The part that the last turn's quiz question came from, if the message may be about it."""
        message, request, history = self.message, self.reply.request, self.asked.history
        if not history or history[-1].request_type != common.REQUEST_TYPE_QUIZ:
            return
        names_nothing = not (message.subject or references.references(message.text, english=True))
        goes_on = names_nothing and message.label in ("quiz", "hint", "solution", "continue")
        if goes_on or request.may_be_attempt:
            request.may_be_attempt &= not goes_on
            contents = self.index.catalog.outline
            cited = await self.index.passages(history[-1].passage_ids)
            for entry in {(e := outline.entry_of(p, contents)).url: e for p in cited[-1:]}.values():
                request.quizzed.extend(
                    await outline.passages_of(Place(outline.alone(entry)), self.index)
                )
                if after := outline.following(entry, contents):
                    request.next_page.CopyFrom(after)

    async def _add_sides(self) -> None:
        for name, reading in readings.sides(self.message, self.topic, self.index.catalog):
            sources = await self.ranker.sources(await self.ranker.rank(reading, RIVAL_DEPTH))
            self.reply.request.sides.add(name=name, terms=reading.required, sources=sources)

    async def _pinned(
        self, passages: Sequence[Passage], intent: pb.Intent.ValueType, about: str
    ) -> None:
        catalog = self.index.catalog
        added = terms_of(read_other(about, catalog.language, catalog), catalog, added=True)
        own = terms_of(self.message.subject, catalog)
        terms = [*own, *(term for term in added if term.stem not in {t.stem for t in own})]
        ranker = replace(self.ranker, page=passages[0].file_path)
        ranking = await ranker.first_stage(Reading(f"{self.message.text} {about}", terms))
        await self._give(ranking, passages, intent)

    async def _about_passage(self, passage: Passage, unit: str) -> None:
        request = self.reply.request
        request.exact = True
        if passage.role == common.ROLE_EXERCISE:
            request.type = common.REQUEST_TYPE_QUIZ
            ahead = await self.index.around(passage, before=0, after=4 * READ_AHEAD)
            self.reply.surroundings.extend(await self.index.passages(ahead))
        elif self.message.label not in ("explain", "question", "why"):
            request.type, request.variant = common.REQUEST_TYPE_EXAMPLE, pb.VARIANT_UNSPECIFIED
        await self._pinned([passage], pb.INTENT_SELECTION, passage.section_title)

    async def _about_selection(self) -> bool:
        """False if the message has a subject of its own, as when a selection was left standing."""
        message, ranker, catalog = self.message, self.ranker, self.index.catalog
        selection = " ".join(self.asked.selected_text.split())
        passage = await selected_passage(selection, ranker.page, ranker.scope, self.index)
        if (
            message.label == "continue"
            and passage
            and passage.id in {p.id for p in self.topic.passages}
        ):
            return False
        if message.points_back < 0.5:
            held = (
                passage_terms(passage, catalog.language)
                if passage
                else set(catalog.language.stems(selection))
            )
            if share(terms_of(message.subject, catalog), held) < 0.5:
                alone = await ranker.best_of(readings.readings(message, Topic(), catalog))
                is_headed = any(w.stems[0] in catalog.heading_stems for w in message.subject)
                if (
                    is_headed
                    or alone.fit >= OWN_SUBJECT_LOGIT
                    or message.label not in ("why", "question", "error")
                ):
                    await self._give(alone)
                    return True
        if passage is None:
            about = read_other(selection[:SELECTION_CHARACTERS], catalog.language, catalog)
            topic = Topic([word for word in about if word.stems])
            await self._give(
                await ranker.best_of(
                    readings.readings(replace(message, points_back=1), topic, catalog)
                )
            )
        else:
            await self._pinned([passage], pb.INTENT_SELECTION, selection[:SELECTION_CHARACTERS])
        return True

    async def _read_on(self, cited: Sequence[Passage]) -> None:
        """From the end of the run of passages that the last answer's first mark begins."""
        last = cited[0]
        for passage in sorted(cited, key=lambda passage: passage.position):
            if (passage.file_path, passage.position) == (last.file_path, last.position + 1):
                last = passage
        ahead = await self.index.passages(
            await self.index.around(last, before=0, after=2 * READ_AHEAD)
        )
        shown = [passage for passage in ahead if passage.role != common.ROLE_SOLUTION] or [last]
        await self._pinned(shown[: 1 + READ_AHEAD], pb.INTENT_GO_ON, last.section_title)

    def _place_in_hand(self) -> Place | None:
        """The reader's page, or the one that the last answer came from."""
        contents, page = (
            self.index.catalog.outline,
            self.index.catalog.find_page(self.asked.chapter_context),
        )
        cited = self.topic.passages
        in_quiz = (
            self.asked.history and self.asked.history[-1].request_type == common.REQUEST_TYPE_QUIZ
        )
        points_at_answer = any(word.pointer >= 0.5 for word in self.message.words)
        if cited and (
            not page or ((in_quiz or points_at_answer) and not self.message.points_at_page)
        ):
            return Place(outline.entry_of(cited[-1 if in_quiz else 0], contents))
        if page:
            stand_in = Passage(title=page.title, url=page.url, file_path=page.file_path)
            return Place(outline.alone(outline.entry_of(stand_in, contents)))
        return None

    async def _about_place(self, named: Sequence[references.Reference]) -> None:
        message, request, catalog = self.message, self.reply.request, self.index.catalog
        ranking = None
        if named:
            found = [references.resolve(named, catalog.outline, self.ranker.page)]
        elif titled := places.by_title(message.text, self.index):
            found = [titled]
        elif message.label == "contents":
            found = []
        elif not message.subject or message.points_at_page:
            found = [self._place_in_hand()]
        else:
            ranking = await self.ranker.best_of(readings.readings(message, self.topic, catalog))
            found = [*places.by_subject(ranking, self.index)]
        request.exact = ranking is None
        chosen = [place for place in found if place]
        if named:
            request.subject = message.text[named[0].span[0] : named[0].span[1]]
        passages = await outline.passages_of(chosen[0], self.index) if chosen else []
        if not (named or chosen or ranking):
            request.places.extend(map(outline.alone, catalog.outline))
            request.type, request.variant = common.REQUEST_TYPE_LOCATE, pb.VARIANT_CONTENTS
            request.subject = catalog.title
            first = next(entry for entry in outline.walk(catalog.outline) if entry.file_path)
            passages = (await outline.passages_of(Place(outline.alone(first)), self.index))[:1]
        elif passages:
            request.places.extend(outline.alone(place.entry) for place in chosen)
            request.places[0].title = chosen[0].heading or request.places[0].title
            if after := outline.following(
                chosen[0].entry, catalog.outline, skip_children=bool(named)
            ):
                request.next_page.CopyFrom(after)
        if message.label == "next" and (after := request.next_page).url:
            passages = (await outline.passages_of(Place(after), self.index))[:READ_AHEAD]
        if not self.asked.limit:
            self.reply.surroundings.extend(passages)
        if ranking is None:
            text = f"{message.text} {chosen[0].entry.title if chosen else ''}".strip()
            terms = terms_of(read_other(text, catalog.language, catalog), catalog)
            return await self._give(
                await self.ranker.first_stage(Reading(text, terms)), passages[:READ_AHEAD]
            )
        await self._give(ranking)


async def search(
    asked: pb.SearchRequest,
    index: Index,
    models: Models,
    classifiers: Classifiers,
    *,
    passages: int,
) -> pb.SearchResponse:
    """`passages` is how many to return when the request names no limit."""
    catalog = index.catalog
    page = catalog.find_page(asked.chapter_context)
    scope = Scope(page.version if page else "", catalog.find_module(asked.module_filter))
    read = partial(read_message, classifiers=classifiers, models=models, catalog=catalog)
    message = await read(asked.query)
    request = request_of(message, asked.history)
    topic = Topic()
    if asked.history and (message.points_back >= MAY_POINT_BACK or message.label in ABOUT_A_PLACE):
        topic = await topic_of(asked.history, read, index)
        topic = replace(
            topic, passages=[p for p in topic.passages if scope.module_id in ("", p.module_id)]
        )
    favoured = page.file_path if page else ""
    if topic.passages and message.points_back >= 0.5 and message.label != "switch":
        favoured = topic.passages[0].file_path
    request.subject = spelled(readings.subject_of(message) or topic.words)
    ranker = Ranker(index, models, scope, asked.limit or passages, favoured, request.type)
    reply = pb.SearchResponse(request=request, book_language=catalog.language_code)
    await _Search(asked, message, topic, ranker, reply).run()
    return reply
