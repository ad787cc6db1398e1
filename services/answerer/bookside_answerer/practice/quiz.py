"""The chat's reply to "Quiz me", which opens a set."""

from textwrap import indent

from bookside.limits import MAX_ANSWER_CHARACTERS
from bookside.v1 import common_pb2 as common
from bookside.v1.answerer_pb2 import Answer, AnswerRequest
from bookside.v1.practice_pb2 import ChooseItemsRequest
from bookside.v1.search_pb2 import VARIANT_AGAIN
from bookside_answerer.offers import follow_ups
from bookside_answerer.practice.exercises import with_options_listed
from bookside_answerer.practice.servicer import Practice
from bookside_answerer.reply import ReplyBuilder


async def quiz_reply(asked: AnswerRequest, practice: Practice) -> Answer:
    """It cites nothing, since a passage that teaches an item may hold its key."""
    reply, is_again = ReplyBuilder(asked.found), asked.found.request.variant == VARIANT_AGAIN
    wanted = ChooseItemsRequest(found=asked.found, review=is_again)
    wanted.MergeFrom(asked.practice)
    chosen = await practice.ChooseItems(wanted, None)
    if wanted.review and not chosen.items:
        wanted.review, wanted.page = False, asked.question.chapter_context
        if not asked.found.request.places:
            wanted.ClearField("found")
        chosen = await practice.ChooseItems(wanted, None)
    if not chosen.items:
        reply.notice("I have no practice questions on that.")
        return reply.finish(common.OUTCOME_DECLINED, follow_ups(reply))
    if wanted.review:
        reply.notice("Here is what you missed.")
    elif chosen.title:
        reply.notice("Here are some questions on “{title}”.", title=chosen.title)
    else:
        reply.notice("Here are some questions on the book.")
    reply.answer.practice.CopyFrom(chosen)
    reply.answer.confidence = 1
    answer = reply.finish(common.OUTCOME_ANSWERED)
    # For a client that shows only the text, such as a terminal or an assistant.
    for number, item in enumerate(chosen.items, 1):
        text = indent(with_options_listed(item.prompt, item.options), "   ").lstrip()
        if len(longer := f"{answer.text}\n\n{number}. {text}") > MAX_ANSWER_CHARACTERS:
            break
        answer.text = longer
    return answer
