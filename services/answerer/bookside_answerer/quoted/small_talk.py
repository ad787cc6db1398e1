"""Replies to greetings and thanks, which are no questions for the book."""

import re

from bookside.v1.answerer_pb2 import Answer
from bookside.v1.common_pb2 import Outcome
from bookside.words import words

_FILLER = (
    r"ok(?:ay)?|oh|ah|yes|great|cool|nice|perfect|awesome|good|got it|i see|i understand|alright"
    r"|(?:that )?makes sense|that (?:helps|helped|worked|was helpful)|there|again|everyone|all"
    r"|so much|very much|a lot|for (?:the|your|that) (?:help|answer|information|info|explanation)"
)
_GREETING = (
    r"hi+|hello+|hey+|hiya|howdy|yo|greetings|good (?:morning|afternoon|evening)|how are you"
    r"|who are you|what can you do|help"
)
_REPLIES = {
    r"thanks?(?: you| u)?|many thanks|thx|ty|cheers": "You're welcome! Ask me anything else.",
    r"(?:good ?)?bye|see you(?: later)?|good night": "Goodbye, and enjoy the book!",
    _GREETING: "Hello! Ask me a question, and I'll answer from the book.",
    _FILLER: "Ask me anything else about the book.",
}
_ANY = "|".join(_REPLIES)
LONGEST = 80


def small_talk(question: str) -> Answer | None:
    """A friendly line if the words are nothing but pleasantries."""
    # A thumbs-up or a row of dots has no words, and is taken as a nod.
    said = (" ".join(words(question)).lower() or "ok") + " "
    if len(said) > LONGEST or not re.fullmatch(rf"(?:(?:{_ANY}) )+", said):
        return None
    reply = next(text for kind, text in _REPLIES.items() if re.search(rf"\b(?:{kind}) ", said))
    return Answer(text=reply, outcome=Outcome.OUTCOME_SMALL_TALK)
