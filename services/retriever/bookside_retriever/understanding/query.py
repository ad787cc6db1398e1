"""What to search for, given the reader's words, selection, page and conversation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bookside.v1.common_pb2 import Passage, PastTurn
from bookside.v1.search_pb2 import Intent, SearchRequest, Term
from bookside.words import letters, stems, subject_words
from bookside_retriever.ranking import bm25
from bookside_retriever.store.index import Catalog, Index, Scope
from bookside_retriever.understanding import conversation
from bookside_retriever.understanding.spelling import correct_spelling

# The models read a question beside a passage; more than this crowds the passage out.
QUESTION_CHARACTERS, SELECTION_CHARACTERS = 600, 300
# Passages to look through for a selection or a subject, and the letters that identify a selection.
LOOKED_AT, SELECTION_RUN = 10, 24
# An answer's worth of passages after the one that was last quoted.
READ_AHEAD = 3


@dataclass(frozen=True)
class Query:
    text: str
    terms: list[Term]
    intent: Intent.ValueType
    page: str = ""
    """The file of the page to favour."""
    pinned: tuple[Passage, ...] = ()
    """Passages that come first whatever their scores."""
    required: Sequence[Term] = ()
    """Terms without which a passage is about something else."""


def _terms(own: str, added: str, catalog: Catalog) -> list[Term]:
    is_added = dict.fromkeys(stems(added), True) | dict.fromkeys(stems(own), False)
    return [
        Term(stem=stem, rarity=bm25.idf(catalog.vocabulary.get(stem, 0), catalog.size), added=a)
        for stem, a in is_added.items()
    ]


def _subject_terms(question: str, catalog: Catalog) -> list[Term]:
    return _terms(" ".join(subject_words(question)), "", catalog)


async def _reading_on(passage: Passage, index: Index, count: int) -> tuple[Passage, ...]:
    """The passage and those that follow it on its page."""
    page = index.catalog.find_page(passage.url)
    passages = await index.page(page) if page else [passage]
    return tuple(other for other in passages if other.position >= passage.position)[:count]


async def _last_quoted(turn: PastTurn, index: Index) -> Passage | None:
    """Where an answer left off: the end of the run of passages that its first mark begins."""
    cited = await index.passages(turn.passage_ids)
    if not cited:
        return None
    last = cited[0]
    for passage in sorted(cited, key=lambda passage: passage.position):
        if (passage.file_path, passage.position) == (last.file_path, last.position + 1):
            last = passage
    return last


async def _selected(selection: str, page: str, scope: Scope, index: Index) -> Passage | None:
    """The passage that holds most of the selection; of equals, one on the reader's page."""
    weights = bm25.query_vector(_terms(selection, "", index.catalog))
    ids: list[str] = []
    for within in [replace(scope, file_path=page), scope] if page else [scope]:
        matches = await index.matching(weights, within, LOOKED_AT)
        ids += [key for key, _ in matches]
    wanted = letters(selection)
    runs = [wanted[n : n + SELECTION_RUN] for n in range(0, len(wanted), SELECTION_RUN)]
    runs = runs[:-1] or runs

    def held(passage: Passage) -> int:
        text = letters(passage.search_text)
        return sum(run in text for run in runs)

    best = max(await index.passages(ids), key=held, default=None)
    return best if best and held(best) else None


async def _about_selection(
    question: str, selection: str, page: str, scope: Scope, index: Index
) -> Query | None:
    """None if the question is about something else, as when a selection was left standing."""
    passage = await _selected(selection, page, scope, index)
    if not conversation.leans_on_context(question):
        held = set(stems(passage.search_text if passage else selection))
        own = _subject_terms(question, index.catalog)
        known = [term for term in own if term.stem in index.catalog.vocabulary or term.stem in held]
        if not known or max(known, key=lambda term: term.rarity).stem not in held:
            return None
    subject = selection[:SELECTION_CHARACTERS]
    text = f"{question[:SELECTION_CHARACTERS]} {subject}"
    searched = _terms(question, subject, index.catalog)
    if passage is None:
        return Query(text, searched, Intent.INTENT_FOLLOW_UP, page)
    return Query(text, searched, Intent.INTENT_SELECTION, passage.file_path, (passage,))


async def _follow_up(question: str, earlier: list[str], scope: Scope, index: Index) -> Query | None:
    resolved = conversation.resolve(question, earlier)
    searched = _terms(question, resolved.subject, index.catalog)
    required = subject = [term for term in searched if term.added]
    if not subject:
        return None
    if conversation.may_be_new(question):
        # It continues the old topic only if the book speaks of the two together.
        required = _subject_terms(question, index.catalog)
        matches = await index.matching(bm25.query_vector(searched), scope, LOOKED_AT)
        if not any(
            bm25.share(required, passage.search_text) > 0.5
            and bm25.share(subject, passage.search_text)
            for passage in await index.passages([key for key, _ in matches])
        ):
            return None
    text = resolved.text[-QUESTION_CHARACTERS:]
    return Query(text, searched, Intent.INTENT_FOLLOW_UP, required=required)


async def understand(request: SearchRequest, page: str, scope: Scope, index: Index) -> Query:
    """`page` is the file of the page that the reader is on, or empty."""
    vocabulary = index.catalog.vocabulary
    question = correct_spelling(" ".join(request.query.split()), vocabulary)
    answered = [turn for turn in request.history if turn.passage_ids]

    async def left_off() -> Passage | None:
        last = await _last_quoted(answered[-1], index) if answered else None
        return last if last and scope.module_id in ("", last.module_id) else None

    if conversation.asks_for_more(question) and (last := await left_off()):
        pinned = await _reading_on(last, index, 1 + READ_AHEAD)
        return Query(f"{question} ({last.section_title})", [], Intent.INTENT_GO_ON, pinned=pinned)
    selection = " ".join(request.selected_text.split())
    if selection and (query := await _about_selection(question, selection, page, scope, index)):
        return query
    if request.history and conversation.leans_on_context(question):
        earlier = [correct_spelling(turn.question, vocabulary) for turn in request.history]
        if query := await _follow_up(question, earlier, scope, index):
            return replace(query, page=last.file_path if (last := await left_off()) else page)
    searched = _terms(question, "", index.catalog)
    return Query(question[-QUESTION_CHARACTERS:], searched, Intent.INTENT_NEW_TOPIC, page)
