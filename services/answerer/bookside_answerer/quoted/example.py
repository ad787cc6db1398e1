"""The listing that shows a thing, whole, with the sentence that introduces it."""

from collections import defaultdict
from collections.abc import Sequence

from bookside_answerer.quoted import composing, listings, question
from bookside_answerer.quoted.excerpts import excerpts
from bookside_answerer.quoted.material import Material, Quote
from bookside_answerer.quoted.relevance import Candidate, normalized

# With less of a chance than this in its best listing, the book shows the thing in prose.
LISTING_CHANCE = 0.1


async def quote_listing(lines: Sequence[Candidate], material: Material) -> Quote | None:
    """All of the listing that these excerpts are from, unless it is too long."""
    best, language = lines[0], material.language
    code, passage = best.listing or best.excerpt, best.passage
    is_cut = listings.is_cut(passage, code, excerpts(passage.content, language))
    section = await material.page(passage.url) if is_cut else [passage]
    if not section:
        return None
    listing, passages = listings.whole(section, passage, code, language)
    if len(listing.markdown) > question.LONGEST:
        return None
    quote = Quote()
    if best.listing and listing.markdown.find(best.excerpt.markdown.split("`")[1]) > composing.ROOM:
        # The lines that matched lie far down, so they are shown first.
        composing.add_runs(quote, [list(lines)], material)
    before = excerpts(passages[0].content, language)
    told = [e.markdown for e in before if e.block == listing.block - 1 and e.kind == "sentence"]
    lead = listing.lead or "".join(told[-1:]) or composing.label(passage.section_title)
    marks = " ".join(
        quote.mark(held, *([best.excerpt] if held.id == passage.id else [])) for held in passages
    )
    quote.paragraphs.append(composing.marked(f"{lead}\n\n{listing.markdown}", marks))
    return quote


async def answer(material: Material) -> Quote | None:
    among = material.candidates
    if material.request.exact:
        among = [c for c in among if c.passage.id == material.found.sources[0].passage.id]
    elif question.names_nothing(material):
        on_topic = [c for c in among if not c.features["elsewhere"]]
        shown = [c for c in on_topic if c.features["example"] or c.features["code_example"]]
        among = question.unsaid(shown, material) or normalized(shown or on_topic)
    by_listing: dict[tuple[str, int], list[Candidate]] = defaultdict(list)
    for candidate in among:
        if candidate.features["code_example"]:
            by_listing[candidate.passage.id, candidate.excerpt.block].append(candidate)
    best = max(by_listing.values(), key=lambda lines: sum(c.chance for c in lines), default=[])
    is_shown = best and (material.request.exact or sum(c.chance for c in best) >= LISTING_CHANCE)
    if is_shown and (quote := await quote_listing(best, material)):
        return quote
    return await question.quote_runs(composing.choose(among, material.language), material)
