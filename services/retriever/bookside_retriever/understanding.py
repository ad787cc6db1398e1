"""What to search for, given the reader's words, selection, page and conversation."""

from dataclasses import dataclass, replace

from bookside.v1.common_pb2 import Passage, PastTurn
from bookside.v1.search_pb2 import Intent, SearchRequest, Term
from bookside.words import letters, stems
from bookside_retriever import conversation, terms
from bookside_retriever.index import Catalog, Index, Scope
from bookside_retriever.spelling import mend

# The models read a question beside a passage; more than this crowds the passage out.
QUESTION_CHARACTERS, SELECTION_CHARACTERS = 600, 300
# Passages to look through for a selection, and the run of its letters that identifies one.
SELECTION_CANDIDATES, SELECTION_RUN = 10, 24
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


def _terms(own: str, added: str, catalog: Catalog) -> list[Term]:
    is_added = dict.fromkeys(stems(added), True) | dict.fromkeys(stems(own), False)
    return [
        Term(stem=stem, rarity=terms.rarity(catalog.vocabulary.get(stem, 0), catalog.size), added=a)
        for stem, a in is_added.items()
    ]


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
    weights = {term.stem: term.rarity for term in _terms(selection, "", index.catalog)}
    ids: list[str] = []
    for within in [replace(scope, file_path=page), scope] if page else [scope]:
        matches = await index.matching(terms.sparse_vector(weights), within, SELECTION_CANDIDATES)
        ids += [key for key, _ in matches]
    wanted = letters(selection)
    runs = [wanted[n : n + SELECTION_RUN] for n in range(0, len(wanted), SELECTION_RUN)]
    runs = runs[:-1] or runs

    def held(passage: Passage) -> int:
        text = letters(passage.search_text)
        return sum(run in text for run in runs)

    best = max(await index.passages(ids), key=held, default=None)
    return best if best and held(best) else None


async def understand(request: SearchRequest, page: str, scope: Scope, index: Index) -> Query:
    """`page` is the file of the page that the reader is on, or empty."""
    catalog = index.catalog
    question = mend(" ".join(request.query.split()), catalog.vocabulary)
    selection = " ".join(request.selected_text.split())
    if selection:
        passage = await _selected(selection, page, scope, index)
        shared = set(stems(" ".join(conversation.subject_words(question)))) & set(
            stems(passage.search_text if passage else selection)
        )
        if shared or conversation.leans_on_context(question):
            subject = selection[:SELECTION_CHARACTERS]
            text = f"{question[:SELECTION_CHARACTERS]} {subject}"
            searched = _terms(question, subject, catalog)
            if passage is None:
                return Query(text, searched, Intent.INTENT_FOLLOW_UP, page)
            return Query(text, searched, Intent.INTENT_SELECTION, passage.file_path, (passage,))

    earlier = [mend(turn.question, catalog.vocabulary) for turn in request.history]
    resolved = conversation.resolve(question, earlier)
    query = Query(
        resolved.text[-QUESTION_CHARACTERS:],
        _terms(question, resolved.subject, catalog),
        Intent.INTENT_FOLLOW_UP if resolved.subject else Intent.INTENT_NEW_TOPIC,
        page,
    )
    answered = [turn for turn in request.history if turn.passage_ids]
    more = conversation.asks_for_more(question)
    last = (
        await _last_quoted(answered[-1], index) if answered and (more or resolved.subject) else None
    )
    if last is None or scope.module_id not in ("", last.module_id):
        return query
    if more:
        pinned = await _reading_on(last, index, 1 + READ_AHEAD)
        return replace(query, intent=Intent.INTENT_GO_ON, pinned=pinned)
    return replace(query, page=last.file_path)
