"""Finding the book's own copy of an error that the reader tells of."""

import re
from itertools import pairwise

from bookside.languages import Language
from bookside.v1.search_pb2 import SearchResponse
from bookside_answerer.quoted.excerpts import excerpts
from bookside_answerer.quoted.relevance import Candidate, language_of

# The reader's own names differ from the book's, so a line is a copy if it has this share of its
# pairs of words in common with theirs, and at least this many.
COPY_SHARE, COPY_PAIRS = 0.4, 3
SEARCHED = 3
_TOLD = re.compile(r"\w\]?: (?:\S+ ){2}")


def _pairs(text: str, language: Language) -> set[tuple[str, str]]:
    return set(pairwise(word.casefold() for word in language.words(text)))


def book_copy(found: SearchResponse) -> Candidate | None:
    """The listing among the best passages that prints the reader's error."""
    language = language_of(found)
    theirs = _pairs(" ".join([found.standalone_query, *found.request.pasted]), language)
    copies = []
    for source in found.sources[:SEARCHED]:
        for order, excerpt in enumerate(excerpts(source.passage.content, language)):
            for line in excerpt.markdown.splitlines() if excerpt.kind == "code" else ():
                # An error is told in words, where code that the two merely share is not.
                if not (excerpt.is_output or _TOLD.search(line)):
                    continue
                printed = _pairs(line, language)
                shared = len(printed & theirs)
                if shared >= max(COPY_PAIRS, COPY_SHARE * len(printed)):
                    copies.append(
                        (shared + excerpt.is_output, Candidate(source.passage, order, excerpt))
                    )
    return max(copies, key=lambda copy: copy[0])[1] if copies else None
