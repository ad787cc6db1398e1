"""Tracing selected text to its passage."""

from dataclasses import replace

from bookside.languages import letters
from bookside.v1.common_pb2 import ROLE_SOLUTION, Passage
from bookside_retriever.ranking import bm25
from bookside_retriever.store.index import Index, Scope
from bookside_retriever.understanding.words import terms_of_text

# Passages to look through, and the letters that identify a piece of the selection.
CANDIDATES, RUN = 10, 24


async def selected_passage(selection: str, page: str, scope: Scope, index: Index) -> Passage | None:
    """The passage that holds most of the selection; of equals, one on the reader's page."""
    catalog = index.catalog
    weights = bm25.query_vector(terms_of_text(selection, catalog))
    ids: list[str] = []
    for within in [replace(scope, file_path=page), scope] if page else [scope]:
        ids += [key for key, _ in await index.matching(weights, within, CANDIDATES)]
    wanted = letters(selection)
    runs = [wanted[n : n + RUN] for n in range(0, len(wanted), RUN)]
    runs = runs[:-1] or runs

    def held(passage: Passage) -> int:
        text = letters(passage.search_text)
        return sum(run in text for run in runs)

    best = max(
        await index.passages(ids), key=lambda p: (held(p), p.role != ROLE_SOLUTION), default=None
    )
    return best if best and held(best) else None
