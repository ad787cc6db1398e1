"""A plain question gets the likeliest runs of the book, and steps to their last."""

from collections.abc import Sequence

from bookside.v1.search_pb2 import INTENT_FOLLOW_UP, VARIANT_WHY
from bookside_answerer.quoted import composing, steps
from bookside_answerer.quoted.material import Material, Quote
from bookside_answerer.quoted.relevance import Candidate, normalized

# Listings and steps are quoted whole up to this length; longer ones are for reading on the page.
LONGEST = 5000


def names_nothing(material: Material) -> bool:
    """Whether the message leaves its whole subject to the conversation, as "why?" does."""
    own = [term for term in material.found.terms if not term.added and term.weight > 0.5]
    return material.found.intent == INTENT_FOLLOW_UP and not own


def unsaid(among: Sequence[Candidate], material: Material) -> list[Candidate]:
    return normalized([c for c in among if not material.was_said(c.excerpt.markdown)])


async def quote_runs(runs: Sequence[composing.Run], material: Material) -> Quote | None:
    if not runs:
        return None
    if begun := steps.unfinished(runs[0], material.language):
        rest = steps.rest(await material.page(begun.passage.url), begun, material.language)
        if rest and composing.size(runs[0] + rest) <= LONGEST:
            runs = [[c for c in runs[0] if c.passage.position <= begun.passage.position] + rest]
    composing.add_runs(quote := Quote(), runs, material)
    return quote


async def answer(material: Material) -> Quote | None:
    among = material.candidates
    if material.request.variant == VARIANT_WHY and names_nothing(material):
        # A reason that the last answer gave in passing is still the reason.
        among = normalized(
            [c for c in among if c.features["reason"] or not material.was_said(c.excerpt.markdown)]
        )
    return await quote_runs(composing.choose(among, material.language), material)
