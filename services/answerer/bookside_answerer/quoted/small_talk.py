"""Replies to greetings and thanks, which are no questions for the book."""

from bookside.languages import say
from bookside.v1.search_pb2 import VARIANT_FAREWELL, VARIANT_GREETING, VARIANT_THANKS
from bookside_answerer.quoted.material import Material, Quote


def answer(material: Material) -> Quote:
    code = material.request.language
    replies = {
        VARIANT_GREETING: say("Hello! Ask me a question, and I'll answer from the book.", code),
        VARIANT_THANKS: say("You're welcome! Ask me anything else.", code),
        VARIANT_FAREWELL: say("Goodbye, and enjoy the book!", code),
    }
    otherwise = say("Ask me anything else about the book.", code)
    return Quote([replies.get(material.request.variant, otherwise)])
