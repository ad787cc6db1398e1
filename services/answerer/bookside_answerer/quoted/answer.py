"""A reply in the book's own words, of the shape that the request calls for; or a decline."""

from collections.abc import Sequence

from bookside.citations import SUGGESTIONS, cite, nearest_sections
from bookside.limits import MAX_ANSWER_CHARACTERS
from bookside.request_types import Shape, shape_of
from bookside.terms import LITERAL, heading_terms, share
from bookside.v1 import common_pb2 as common
from bookside.v1 import search_pb2 as search
from bookside.v1.answerer_pb2 import Answer, AnswerRequest
from bookside_answerer.offers import follow_ups
from bookside_answerer.plain_text import plain
from bookside_answerer.quoted import runs, sections
from bookside_answerer.quoted.confidence import search_confidence
from bookside_answerer.quoted.quotation import quotations
from bookside_answerer.quoted.relevance import candidates, stretches
from bookside_answerer.quoted.runs import Run
from bookside_answerer.reply import ReplyBuilder

# A decline is a near miss if its quotations have this share of the words that it asks about. The
# share falls to none as the confidence rises to the second.
NEAR_SHARE, SURELY_NEAR = 0.4, 0.25
MAX_MISSING = 3
# A term with this weight says what is asked about, and not how it is asked.
SUBJECT_WEIGHT = 0.5
# In a question of so few terms, so does any that the book lacks, however everyday it is.
FEW_TERMS = 4
SMALL_TALK = {
    search.VARIANT_GREETING: "Hello! Ask me a question, and I'll answer from the book.",
    search.VARIANT_THANKS: "You're welcome! Ask me anything else.",
    search.VARIANT_FAREWELL: "Goodbye, and enjoy the book!",
}


def _best_runs(asked: AnswerRequest, reply: ReplyBuilder) -> list[Run]:
    found, language = asked.found, reply.language
    if found.request.exact and not found.request.places:
        return runs.whole(stretches([source.passage for source in found.sources], language))
    selection = asked.question.selected_text if found.intent == search.INTENT_SELECTION else ""
    among = candidates(found, found.sources, found.terms, selection)
    chosen = runs.choose(among, runs.LENGTHS)
    if chosen:
        is_example = found.request.type == common.REQUEST_TYPE_EXAMPLE
        first = runs.completed(chosen[0], whole_example=is_example)
        shown = {id(candidate.excerpt) for candidate in first.shown}
        rest = (run for run in chosen[1:] if not any(id(c.excerpt) in shown for c in run.shown))
        chosen = [first, *rest]
    return chosen


def _held(chosen: Sequence[Run], reply: ReplyBuilder) -> set[str]:
    """The terms of the runs, and of their headings."""
    shown = [candidate for run in chosen for candidate in run.shown]
    held = {term for candidate in shown for term in candidate.excerpt.terms}
    for passage in {candidate.passage.id: candidate.passage for candidate in shown}.values():
        held.update(heading_terms(" ".join([passage.file_path, *passage.trail]), reply.language))
    return held


def _missing(terms: Sequence[search.Term], held: set[str]) -> list[str]:
    """The reader's own words that say what is asked about. Their numbers are seldom that."""
    lacking = [
        term
        for term in terms
        if term.word and not term.added
        if term.weight >= SUBJECT_WEIGHT or (term.rarity == 1 and len(terms) <= FEW_TERMS)
        if term.stem not in held and (term.is_name or not term.word[0].isdigit())
        if not term.stem.startswith(LITERAL)
    ]
    rarest = sorted(lacking, key=lambda term: -term.rarity * term.weight)[:MAX_MISSING]
    return [term.word for term in lacking if term in rarest]


def decline(asked: AnswerRequest, confidence: float) -> Answer:
    reply = ReplyBuilder(asked.found)
    answer, chosen = reply.answer, _best_runs(asked, reply) if confidence else []
    answer.confidence = confidence
    held = _held(chosen, reply)
    if chosen and share(asked.found.terms, held) / NEAR_SHARE + confidence / SURELY_NEAR >= 1:
        reply.notice("I'm not sure that this book answers that. This is the closest that it comes.")
        for run, quotation in zip(chosen, quotations(chosen, reply, cite=False), strict=True):
            answer.suggestions.append(cite(run.key.passage))
            answer.suggestions[-1].excerpt = plain(quotation.text)
        answer.missing.extend(_missing(asked.found.terms, held))
    else:
        reply.notice("I couldn't find that in this book.")
        answer.suggestions.extend(nearest_sections(asked.found.sources)[:SUGGESTIONS])
    return reply.finish(common.OUTCOME_DECLINED, follow_ups(reply))


def _fill(asked: AnswerRequest, reply: ReplyBuilder) -> None:
    found, request = asked.found, asked.found.request
    shape = shape_of(request.type) if request.places else Shape.PASSAGES
    if request.variant == search.VARIANT_CONTENTS:
        among = candidates(found, found.sources[:1], found.terms)
        quotations(runs.choose(among, [runs.LONGEST_STEP]), reply)
        sections.contents(reply)
    elif shape is Shape.SUMMARY:
        sections.summary(reply)
    elif shape is Shape.PLACE:
        sections.directions(reply)
    elif found.intent == search.INTENT_GO_ON and not found.sources:
        reply.notice("That is the end of this page.")
    else:
        if request.exercise and request.variant == search.VARIANT_SOLUTION and not request.exact:
            reply.notice("I have no solution to show for this exercise.")
        quotations(chosen := _best_runs(asked, reply), reply)
        if not request.exact:
            reply.answer.missing.extend(_missing(found.terms, _held(chosen, reply)))


def quoted_answer(asked: AnswerRequest, *, min_confidence: float) -> Answer:
    found, reply = asked.found, ReplyBuilder(asked.found)
    if shape_of(found.request.type) is Shape.SMALL_TALK:
        reply.notice(SMALL_TALK.get(found.request.variant, "Ask me anything else about the book."))
        return reply.finish(common.OUTCOME_SMALL_TALK, follow_ups(reply))
    confidence = search_confidence(found)
    if confidence < min_confidence:
        return decline(asked, confidence)
    _fill(asked, reply)
    cites = bool(reply.answer.sources)
    reply.answer.confidence = confidence * cites
    outcome = common.OUTCOME_ANSWERED if cites else common.OUTCOME_SMALL_TALK
    answer = reply.finish(outcome, follow_ups(reply))
    # Too long only where passages are many times their usual size.
    is_sound = answer.parts and len(answer.text) <= MAX_ANSWER_CHARACTERS
    return answer if is_sound else decline(asked, 0)
