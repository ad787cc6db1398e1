"""What comes next in the book, for a reader who says "go on"."""

from collections.abc import Sequence

from bookside.v1.common_pb2 import PastTurn
from bookside.v1.search_pb2 import SearchResponse
from bookside.words import letters
from bookside_answerer.quoted.composing import MOST_SOURCES, ROOM, size
from bookside_answerer.quoted.excerpts import excerpts
from bookside_answerer.quoted.listings import is_cut
from bookside_answerer.quoted.relevance import Candidate


def next_excerpts(found: SearchResponse, history: Sequence[PastTurn]) -> list[Candidate]:
    """The first excerpts not yet quoted, up to a cut listing, which needs an answer of its own."""
    said = letters(" ".join(turn.answer for turn in history))
    chosen: list[Candidate] = []
    for source in found.sources:
        passage = source.passage
        parts = excerpts(passage.content)
        for order, excerpt in enumerate(parts):
            cut = is_cut(passage, excerpt, parts)
            if letters(excerpt.markdown.partition("\n")[2] if cut else excerpt.markdown) in said:
                continue
            more = [*chosen, Candidate(passage, order, excerpt, listing=excerpt if cut else None)]
            if cut or size(more) > ROOM or len({c.passage.id for c in more}) > MOST_SOURCES:
                return chosen or more
            chosen = more
    return chosen
