"""A page's or a chapter's main points in order, each linked."""

from bookside.languages import cues, say
from bookside_answerer.quoted import composing, key_sentences
from bookside_answerer.quoted.excerpts import excerpts
from bookside_answerer.quoted.material import Material, Quote
from bookside_answerer.quoted.relevance import Candidate

MAX_POINTS, RECAP_ROOM = 8, 1200


def _own_recap(material: Material) -> list[Candidate]:
    """The list with which a page sums itself up, if it has one."""
    passages, language = material.found.surroundings, material.language
    if len({passage.file_path for passage in passages}) > 1:
        return []
    listed = [
        Candidate(passage, order, excerpt)
        for passage in passages
        if cues.cue("recap", language).fullmatch(passage.section_title)
        for order, excerpt in enumerate(excerpts(passage.content, language))
        if excerpt.kind in ("item", "whole")
    ]
    return listed if composing.size(listed) <= RECAP_ROOM else []


async def answer(material: Material) -> Quote | None:
    language, code = material.language, material.request.language
    passages = [p for p in material.found.surroundings if key_sentences.teaches(p, language)]
    if not (passages and material.request.places):
        return None
    title = material.request.places[0].title
    quote, points = Quote([composing.label(say("Main points of “{title}”", code, title=title))]), []
    recap = _own_recap(material)
    told = [p for p in passages if not (recap and p.url == recap[0].passage.url)]
    topics = key_sentences.topics(told, MAX_POINTS - 3 * bool(recap))
    for heading, own in topics:
        best = key_sentences.ranked(own, language)[: 1 + (len(topics) < 4)]
        for n, point in enumerate(sorted(best, key=lambda c: (c.passage.position, c.order))):
            named = f"{composing.label(heading)}: " if heading not in ("", title) and not n else ""
            text = " ".join(composing.without_marks(point.excerpt.markdown).split())
            points.append(f"- {named}{text} {quote.mark(point.passage, point.excerpt)}")
        if not best and heading and own:
            points.append(f"- {composing.label(heading)} {quote.mark(own[0])}")
    quote.paragraphs.append("\n".join(points))
    if recap:
        quote.paragraphs.append(composing.label(recap[0].passage.section_title))
        composing.add_run(quote, recap)
    return quote if quote.passages else None
