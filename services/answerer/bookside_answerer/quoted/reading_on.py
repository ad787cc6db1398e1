"""What comes next on the page, for a reader who says "go on"."""

from itertools import groupby

from bookside.languages import cues, say
from bookside.v1.search_pb2 import INTENT_GO_ON
from bookside_answerer.quoted import composing, example, explain, question
from bookside_answerer.quoted.excerpts import excerpts
from bookside_answerer.quoted.listings import is_cut
from bookside_answerer.quoted.material import Material, Quote
from bookside_answerer.quoted.relevance import Candidate


def _unread(material: Material) -> list[Candidate]:
    """The first excerpts not yet quoted, up to a cut listing, which needs an answer of its own."""
    chosen: list[Candidate] = []
    for passage in (source.passage for source in material.found.sources):
        parts = excerpts(passage.content, material.language)
        for order, excerpt in enumerate(parts):
            cut = is_cut(passage, excerpt, parts)
            text = excerpt.markdown.partition("\n")[2] if cut else excerpt.markdown
            if material.was_said(text) or (
                excerpt.kind == "sentence" and cues.is_signpost(text, material.language)
            ):
                continue
            more = [*chosen, Candidate(passage, order, excerpt, excerpt if cut else None)]
            if cut or composing.size(more) > composing.ROOM:
                return chosen or more
            chosen = more
    return chosen


async def answer(material: Material) -> Quote | None:
    if material.found.intent != INTENT_GO_ON:
        return await explain.answer(material)
    if not (unread := _unread(material)):
        return Quote([say("That is the end of this page.", material.request.language)])
    # A listing that is too long to quote whole is given a passage at a time.
    if unread[0].listing and (quote := await example.quote_listing(unread, material)):
        return quote
    runs = [list(run) for _, run in groupby(unread, lambda candidate: candidate.passage.url)]
    return await question.quote_runs(runs, material)
