"""The author's own answer: alone for one of their wordings, and else beside the book's."""

from collections.abc import Sequence

from bookside.limits import MAX_ANSWER_CHARACTERS
from bookside.v1.answerer_pb2 import Answer, AnswerRequest, AuthorText
from bookside.v1.common_pb2 import OUTCOME_ANSWERED, OUTCOME_DECLINED, Passage
from bookside_answerer.reply import ReplyBuilder

# For the heading's own words, in any language, and the markup round it and the link.
LABEL_ROOM = 70


def authors_reply(asked: AnswerRequest, linked: Sequence[Passage]) -> Answer:
    """`linked` are the passages of the section that it links to, if that is in the book."""
    reply, written = ReplyBuilder(asked.found), AuthorText()
    written.CopyFrom(asked.author_text)
    # The longest answer and link leave no room for a long question, which escapes can double.
    room = (MAX_ANSWER_CHARACTERS - len(written.answer) - len(written.url) - LABEL_ROOM) // 2
    if len(written.question) > room:
        written.question = written.question[: max(room, 0)] + "…"
    if written.url.startswith("/"):
        # The site may have pages that are not in the book.
        written.mark = reply.cite(
            linked[0] if linked else Passage(id=written.id, title=written.url)
        )
        reply.answer.sources[0].passage.url = written.url
    reply.answer.parts.add(author_text=written)
    reply.answer.by_author, reply.answer.confidence = True, float(written.is_own_wording)
    return reply.finish(OUTCOME_ANSWERED)


def with_similar(answer: Answer, asked: AnswerRequest, linked: Sequence[Passage]) -> Answer:
    """Where the book has nothing, the author's leads, under the question that it answers."""
    if answer.outcome == OUTCOME_DECLINED:
        declined, answer = answer, authors_reply(asked, linked)
        answer.suggestions.extend(declined.suggestions)
        answer.usage.CopyFrom(declined.usage)
        answer.confidence = declined.confidence
        if any(part.HasField("quotation") for part in declined.parts):
            answer.parts.extend(declined.parts)
    answer.author_answer.CopyFrom(asked.author_text)
    return answer
