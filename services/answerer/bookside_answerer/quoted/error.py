"""The explanation and the fix that follow the book's own copy of an error."""

import re
from itertools import pairwise

from bookside.languages import Language
from bookside_answerer.quoted import composing, question
from bookside_answerer.quoted.excerpts import excerpts
from bookside_answerer.quoted.material import Material, Quote
from bookside_answerer.quoted.relevance import Candidate, quotable

# The reader's own names differ from the book's, so a line is a copy if it has this share of its
# pairs of words in common with theirs, and at least this many.
COPY_SHARE, COPY_PAIRS = 0.4, 3
SEARCHED = 3
_TOLD = re.compile(r"\w\]?: (?:\S+ ){2}")


def _pairs(text: str, language: Language) -> set[tuple[str, str]]:
    return set(pairwise(word.casefold() for word in language.words(text)))


def book_copy(material: Material) -> Candidate | None:
    """The listing among the best passages that prints the reader's error."""
    language = material.language
    theirs = _pairs(" ".join([material.found.standalone_query, *material.request.pasted]), language)
    copies = []
    for source in material.found.sources[:SEARCHED]:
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


async def answer(material: Material) -> Quote | None:
    if not (copy := book_copy(material)):
        return await question.answer(material)
    at = copy.passage
    after = [p for p in material.found.surroundings if p.url == at.url and p.position > at.position]
    run: list[Candidate] = []
    for passage in [at, *after]:
        for candidate in quotable(passage, [], material.language):
            if (passage is at and candidate.order <= copy.order) or candidate.listing:
                continue
            if run and composing.size([*run, candidate]) > 1.5 * composing.ROOM:
                return await question.quote_runs([run], material)
            if run or not candidate.excerpt.is_output:
                run.append(candidate)
    if any(candidate.excerpt.kind == "sentence" for candidate in run):
        return await question.quote_runs([run], material)
    return await question.answer(material)
