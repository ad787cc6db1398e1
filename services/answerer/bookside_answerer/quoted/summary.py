"""A page's or a chapter's main points in order, each linked."""

import re

from bookside.languages import Language, cues, say
from bookside.v1.common_pb2 import Passage
from bookside_answerer.quoted import composing, key_sentences
from bookside_answerer.quoted.excerpts import excerpts
from bookside_answerer.quoted.material import Material, Quote
from bookside_answerer.quoted.relevance import Candidate

MAX_POINTS, RECAP_ROOM = 8, 1200
_BULLET = re.compile(r"(?:[-*+]|\d+[.)]) +")


def _own_recap(material: Material) -> list[Candidate]:
    """The list with which a page sums itself up, if it has one."""
    passages, language = material.found.surroundings, material.language
    if len({passage.file_path for passage in passages}) > 1:
        return []
    listed = [
        Candidate(passage, order, excerpt)
        for passage in passages
        for order, excerpt in enumerate(excerpts(passage.content, language))
        if excerpt.kind in ("item", "whole")
        and (
            cues.is_label("recap", excerpt.lead, language)
            or (len(passage.trail) == 2 and cues.is_label("recap", passage.section_title, language))
        )
    ]
    return listed if composing.size(listed) <= RECAP_ROOM else []


def _one_line(markdown: str) -> str:
    return " ".join(composing.without_marks(markdown).split())


def _outline_of(heading: str, passages: list[Passage], quote: Quote, language: Language) -> str:
    """For a section with no sentence to quote: its first short list, or else its subheadings."""
    for passage in passages[:1]:
        for listed in excerpts(passage.content, language)[:1]:
            items = [_BULLET.sub("", line) for line in listed.markdown.splitlines()]
            if listed.lead.endswith(":") and all(map(_BULLET.match, listed.markdown.splitlines())):
                text = _one_line(f"{listed.lead} {'; '.join(items)}")
                return f"{text} {quote.mark(passage, listed)}"
    under = [
        p.trail[list(p.trail).index(heading) + 1 :][:1] for p in passages if heading in p.trail
    ]
    names = [
        composing.escaped(name) for name in dict.fromkeys(name for own in under for name in own)
    ]
    return f"{'; '.join(names[:MAX_POINTS])} {quote.mark(passages[0])}" if names else ""


async def answer(material: Material) -> Quote | None:
    language, code = material.language, material.request.language
    passages = [p for p in material.found.surroundings if key_sentences.teaches(p, language)]
    if not (passages and material.request.places):
        return None
    title = material.request.places[0].title
    quote, points = Quote([composing.label(say("Main points of “{title}”", code, title=title))]), []
    recap = _own_recap(material)
    told = [
        p for p in passages if not (recap and cues.is_label("recap", p.section_title, language))
    ]
    topics = key_sentences.topics(told, MAX_POINTS - 2 * bool(recap))
    is_one_page = len({passage.file_path for passage in passages}) == 1
    for heading, own in topics:
        best = key_sentences.ranked(own, language)[: 1 + (len(topics) < 5)]
        best.sort(key=lambda c: (c.passage.position, c.order))
        text = " … ".join(
            f"{_one_line(c.excerpt.markdown)} {quote.mark(c.passage, c.excerpt)}" for c in best
        )
        if text := text or _outline_of(heading, own, quote, language):
            is_named = heading not in ("", title) and (heading != own[0].title or not is_one_page)
            points.append(f"- {composing.label(heading)}: {text}" if is_named else f"- {text}")
    if not quote.passages:
        # A page of nothing but code, tables or lists is summed up by its start.
        start = [Candidate(passages[0], 0, e) for e in excerpts(passages[0].content, language)[:1]]
        recap = recap or start
    quote.paragraphs += ["\n".join(points)] if points else []
    if recap:
        composing.add_runs(quote, [recap], material)
    return quote if quote.passages else None
