"""Directions by the outline: where a subject is, what to read next, and what the book holds."""

from bookside.languages import say
from bookside.v1.common_pb2 import OutlineEntry, Passage
from bookside.v1.search_pb2 import VARIANT_NEXT
from bookside_answerer.quoted import composing, key_sentences
from bookside_answerer.quoted.material import Material, Quote

MAX_LISTED = 25


def _name(entry: OutlineEntry) -> str:
    number = entry.number if entry.number not in entry.title else ""
    return composing.label(f"{number} {entry.title}".strip())


def _opening(quote: Quote, passages: list[Passage], material: Material) -> None:
    if best := key_sentences.ranked(passages[:2], material.language)[:1]:
        composing.add_run(quote, best)


def contents(material: Material) -> Quote:
    """The top of the outline. Its first page is the source, as the place to start."""
    request, code, quote = material.request, material.request.language, Quote()
    if request.subject:
        quote.paragraphs.append(
            say("This book is {title}.", code, title=composing.label(request.subject))
        )
    names = [f"- {_name(entry)[2:-2]}" for entry in request.places]
    listed = names[:MAX_LISTED] + ["- …"] * (len(names) > MAX_LISTED)
    quote.paragraphs += [composing.label(say("Contents", code)), "\n".join(listed)]
    if first := material.found.surroundings[:1]:
        start = say("Start with {title}.", code, title=composing.label(first[0].title))
        quote.paragraphs.append(f"{start} {quote.mark(first[0])}")
    return quote


async def answer(material: Material) -> Quote | None:
    request, code, quote = material.request, material.request.language, Quote()
    passages = list(material.found.surroundings)
    if not (request.places and passages):
        return None
    if request.variant == VARIANT_NEXT:
        if not request.next_page.url:
            return Quote([say("That is the last page of the book.", code)])
        told = say("Next comes {title}.", code, title=_name(request.next_page))
        quote.paragraphs.append(f"{told} {quote.mark(passages[0])}")
        _opening(quote, passages, material)
        return quote
    found = [source.passage for source in material.found.sources]
    ids = {passage.id for passage in passages}
    best = next((p for p in found if p.id in ids), passages[0])
    place = _name(request.places[0])
    if best.section_title not in (request.places[0].title, best.title):
        place += f" › {composing.label(best.section_title)}"
    elif best.title != request.places[0].title and best.section_title != best.title:
        place = f"{composing.label(best.title)} › {place}"
    quote.paragraphs.append(f"{say('See {title}.', code, title=place)} {quote.mark(best)}")
    _opening(quote, [best], material)
    others = {p.file_path: p for p in reversed(found) if p.file_path != best.file_path}
    if also := [
        f"- {_name(e)[2:-2]} {quote.mark(others[e.file_path])}"
        for e in request.places[1:]
        if e.file_path in others
    ]:
        quote.paragraphs += [composing.label(say("Also in", code)), "\n".join(also)]
    return quote
