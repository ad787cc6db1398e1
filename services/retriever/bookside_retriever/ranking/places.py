"""The part of the book that a request for a summary, a quiz or directions leads to."""

import re
from collections import defaultdict
from collections.abc import Sequence

from bookside.languages import letters
from bookside.terms import heading_terms, share
from bookside.v1.common_pb2 import Passage
from bookside_retriever.ranking import bm25
from bookside_retriever.ranking.rerank import Ranking
from bookside_retriever.store.index import Index, Scope, without_solutions
from bookside_retriever.store.outline import Place, entry_of, walk
from bookside_retriever.understanding.references import Reference
from bookside_retriever.understanding.words import terms_of_text

# A page gains this for holding the subject in its title, and 1/n for holding the nth best passage.
TITLE_WEIGHT = 2.0
MAX_PLACES = 3
# Another page is worth naming if it scores this share of the best one.
RUNNER_UP = 0.45
# A heading with this share of the subject is about it, and so is a page's title with the second.
HEADS, TITLES = 0.8, 0.5
_QUOTED = re.compile(r"[\"“„«「](.+)[\"”“»」]")


def quoted_name(text: str) -> str:
    return found[1] if (found := _QUOTED.search(text)) else ""


def by_title(text: str, near: str, index: Index) -> Place | None:
    """The entry whose title the message quotes, as a follow-up does, or mostly consists of.

    Of several with that title, the nearest to the page `near`.
    """
    said, quoted = letters(text), letters(quoted_name(text))
    entries = list(walk(index.catalog.outline))
    at = next((n for n, entry in enumerate(entries) if near and entry.file_path == near), 0)
    named = []
    for n, entry in enumerate(entries):
        page = index.catalog.find_page(entry.file_path) if "#" not in entry.url else None
        for title in filter(None, map(letters, [entry.title, page.title if page else ""])):
            if title == quoted or (title in said and 2 * len(title) > len(said)):
                named.append((-len(title), abs(n - at), n))
    return Place(entries[min(named)[-1]]) if named else None


def by_heading(name: str, ranking: Ranking, index: Index) -> list[Place]:
    """The best-ranked page or section whose heading has all of the name, if one does."""
    language = index.catalog.language
    wanted = set(heading_terms(name, language))
    for passage in ranking.passages if wanted else ():
        entry = entry_of(passage, index.catalog.outline)
        if wanted <= set(heading_terms(f"{entry.title} {passage.title}", language)):
            return [Place(entry)]
        for heading in passage.trail:
            if wanted <= set(heading_terms(heading, language)):
                return [Place(entry, heading)]
    return []


def by_subject(ranking: Ranking, index: Index, *, headed: bool = False) -> list[Place]:
    """The pages that are most about the query, or their sections that are; best first.

    `headed` asks for none unless the best has the subject in its title or in a heading.
    """
    catalog, terms = index.catalog, ranking.query.terms

    def heads(heading: str) -> float:
        return share(terms, set(heading_terms(heading, catalog.language)))

    scores: dict[str, float] = defaultdict(float)
    found: dict[str, list[Passage]] = defaultdict(list)
    entries = {}
    for rank, passage in enumerate(ranking.passages, 1):
        entry = entry_of(passage, catalog.outline)
        entries[entry.url] = entry
        found[entry.url].append(passage)
        scores[entry.url] += 1 / (rank + 1)
    for url, entry in entries.items():
        scores[url] += TITLE_WEIGHT * heads(f"{entry.title} {found[url][0].title}")
    places: list[Place] = []
    for url in sorted(scores, key=lambda url: -scores[url])[:MAX_PLACES]:
        if scores[url] >= RUNNER_UP * max(scores.values()):
            headings = [h for passage in found[url] for h in passage.trail if heads(h) >= HEADS]
            is_titled = heads(f"{entries[url].title} {found[url][0].title}") >= TITLES
            if headed and not (places or is_titled or headings):
                return []
            is_page = is_titled or not headings
            places.append(Place(entries[url], "" if is_page else headings[0]))
    return places


async def captioned(
    reference: Reference, pages: Sequence[str], scope: Scope, index: Index
) -> Passage | None:
    """The passage of a numbered listing, figure or exercise, rather than one that mentions it.

    Where chapters number theirs anew, one on the `pages` wins.
    """
    catalog = index.catalog
    spellings = f"{reference.unit} {reference.number} {reference.number.replace('.', ' ')}"
    weights = bm25.query_vector(terms_of_text(spellings, catalog))
    passages = await index.passages([key for key, _ in await index.matching(weights, scope, 200)])

    def opens_a_line(passage: Passage) -> bool:
        lines = [passage.section_title, *passage.search_text.splitlines()]
        return any(
            line.lower().startswith(reference.unit[:3]) and reference.is_in(line[:20])
            for line in lines
        )

    def fit(passage: Passage) -> tuple[bool, bool, bool]:
        return opens_a_line(passage), passage.file_path in pages, "```" in passage.content

    holders = [p for p in without_solutions(passages) if reference.is_in(p.search_text)]
    return max(holders, key=fit, default=None)
