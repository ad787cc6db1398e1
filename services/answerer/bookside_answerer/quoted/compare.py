"""Both sides of a comparison, each under its name."""

from dataclasses import replace

from bookside.languages import letters
from bookside.terms import share, text_terms
from bookside.v1.search_pb2 import Side
from bookside_answerer.quoted import composing, question
from bookside_answerer.quoted.material import Material, Quote
from bookside_answerer.quoted.relevance import Candidate, candidates, normalized

SIDE_ROOM = 560
# How much the search for the whole comparison counts, against that for the side alone.
TOGETHER = 0.6
# An excerpt that does not name the side still has this share of its chance.
UNNAMED = 0.1


def _about(side: Side, together: list[Candidate], material: Material) -> list[Candidate]:
    def naming(among: list[Candidate], weight: float) -> list[Candidate]:
        def names(c: Candidate) -> float:
            own = share(
                side.terms, text_terms(f"{c.excerpt.lead} {c.excerpt.markdown}", material.language)
            )
            headed = share(side.terms, text_terms(c.passage.section_title, material.language))
            return UNNAMED + max(own, headed / 2)

        named = normalized([replace(c, chance=c.chance * names(c)) for c in among])
        return [replace(c, chance=weight * c.chance) for c in named]

    merged: dict[tuple[str, int, int, str], Candidate] = {}
    alone = candidates(material.found, side.sources, side.terms)
    for c in naming(together, TOGETHER) + naming(alone, 1 - TOGETHER):
        key = c.passage.file_path, c.passage.position, c.order, c.excerpt.markdown
        merged[key] = replace(c, chance=c.chance + merged[key].chance) if key in merged else c
    return [merged[key] for key in sorted(merged, key=lambda key: key[:3])]


async def answer(material: Material) -> Quote | None:
    sides = material.request.sides
    if len(sides) != 2:
        return await question.answer(material)
    together = material.candidates
    pools = [_about(side, together, material) for side in sides]
    chances = [{letters(c.excerpt.markdown): c.chance for c in pool} for pool in pools]
    quote = Quote()
    for n, side in enumerate(sides):
        # Each excerpt goes to the side that it says more of; a tie, to the first.
        others = chances[1 - n]
        own = [
            c
            for c in pools[n]
            if c.chance * (1.5 if n == 0 else 1 / 1.5) >= others.get(letters(c.excerpt.markdown), 0)
        ]
        if runs := composing.choose(own, material.language, SIDE_ROOM)[:2]:
            quote.paragraphs.append(
                composing.label(
                    side.name[0].upper() + side.name[1:]
                    if side.name.islower() and side.name.replace(" ", "").isalpha()
                    else side.name
                )
            )
            for run in runs:
                composing.add_run(quote, run)
    return quote if quote.passages else None
