"""The reply that a model's checked text becomes."""

from collections.abc import Sequence

from bookside.v1.answerer_pb2 import Answer, AnswerRequest, Part
from bookside.v1.common_pb2 import OUTCOME_ANSWERED, Passage
from bookside.v1.search_pb2 import SearchResponse
from bookside_answerer.offers import follow_ups
from bookside_answerer.quoted.answer import decline
from bookside_answerer.quoted.confidence import search_confidence
from bookside_answerer.reply import ReplyBuilder


def answered(
    written: Answer,
    searches: Sequence[SearchResponse],
    exercise: Sequence[Passage],
    *,
    is_cut: bool,
) -> Answer:
    """`searches` starts with the reader's own."""
    reply = ReplyBuilder(searches[0])
    reply.answer.MergeFrom(written)
    reply.answer.parts.add(model_text=written.text)
    if is_cut:
        reply.notice("This answer was cut short. Ask me to go on.")
    cited = {source.passage.id for source in written.sources}
    # A turn's sources are how the next turn knows that the exercise is still under discussion.
    is_about_it = searches[0].request.exercise or not cited
    if exercise and is_about_it and cited.isdisjoint(passage.id for passage in exercise):
        reply.cite(exercise[0])
    finders = [found for found in searches if any(s.passage.id in cited for s in found.sources)]
    reply.answer.confidence = max(map(search_confidence, finders or searches[:1]))
    return reply.finish(OUTCOME_ANSWERED, follow_ups(reply))


def declined(asked: AnswerRequest, written: Answer) -> Answer:
    """Whatever the model said before it gave up has been shown, and stays."""
    answer = decline(asked, search_confidence(asked.found))
    if written.text:
        answer.parts.insert(0, Part(model_text=written.text))
        answer.text = f"{written.text}\n\n{answer.text}"
        answer.unsupported.extend(written.unsupported)
        answer.conflicts.extend(written.conflicts)
    return answer
