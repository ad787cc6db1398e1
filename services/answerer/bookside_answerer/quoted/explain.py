"""The definition, then the book's analogy or example. Asked again, something new."""

from bookside.languages import cues, say
from bookside.v1.common_pb2 import REQUEST_TYPE_EXPLAIN
from bookside_answerer.quoted import composing, question
from bookside_answerer.quoted.composing import Run
from bookside_answerer.quoted.material import Material, Quote
from bookside_answerer.quoted.relevance import Candidate, normalized

# An analogy is added beyond an answer's usual room if it is this likely, and holds the subject.
ANALOGY_CHANCE, ANALOGY_ROOM = 0.01, 400


def _is_asked_again(material: Material) -> bool:
    subject = set(material.language.stems(material.request.subject))
    return question.names_nothing(material) or any(
        turn.request_type == REQUEST_TYPE_EXPLAIN
        and turn.passage_ids
        and subject
        and subject <= set(material.language.stems(turn.question))
        for turn in material.history[-2:]
    )


def _illustration(among: list[Candidate], runs: list[Run], material: Material) -> list[Run]:
    def illustrates(candidate: Candidate) -> bool:
        text, language = candidate.excerpt.markdown, material.language
        return bool(candidate.features["analogy"] or cues.cue("example", language).match(text))

    chosen = [candidate for run in runs for candidate in run]
    sections = {candidate.passage.url for candidate in chosen}
    fitting = [
        c
        for c in among
        if illustrates(c)
        and c.chance >= ANALOGY_CHANCE
        and (c.features["terms"] > 0.5 or c.passage.url in sections)
        and composing.size([c]) <= ANALOGY_ROOM
    ]
    if not fitting or any(map(illustrates, chosen)):
        return []
    return [[max(fitting, key=lambda candidate: candidate.chance)]]


async def answer(material: Material) -> Quote | None:
    among = material.candidates
    if _is_asked_again(material):
        fresh = question.unsaid(among, material)
        among = [
            c for c in fresh if c.features["passage_terms"] > 0 and not c.features["elsewhere"]
        ]
        among = normalized([c for c in among if not c.features["code"]] or among)
        if not among:
            return Quote(
                [say("That is all that I can find on it in this book.", material.request.language)]
            )
    runs = composing.choose(among, material.language)
    defining = [run[0].passage.url for run in runs if any(c.features["defines"] for c in run)]
    runs.sort(key=lambda run: run[0].passage.url not in defining[:1])
    return await question.quote_runs(runs + _illustration(among, runs, material), material)
