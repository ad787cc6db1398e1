"""The explanation and the fix that follow the book's own copy of an error."""

from bookside_answerer.quoted import composing, question
from bookside_answerer.quoted.material import Material, Quote
from bookside_answerer.quoted.relevance import Candidate, quotable


async def answer(material: Material) -> Quote | None:
    if not (copy := material.error_copy):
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
