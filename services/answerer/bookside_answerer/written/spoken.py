"""The part of a model's text that is meant for the reader."""

import re

from bookside_answerer.written.messages import NOT_IN_BOOK, TAGS

# Some servers leave a model's reasoning at the start of its text.
THINKING = re.compile(r"\A\s*(?:<think>.*?(?:</think>|\Z))?\s*", re.DOTALL)
# Small models copy the request's tags.
ECHOES = [f"<{slash}{tag}>" for tag in TAGS for slash in ("", "/")]
ECHO = re.compile("|".join(ECHOES))


def spoken(text: str) -> str:
    """Without reasoning, and without our tags unless they are in code."""
    said = THINKING.sub("", text)
    return ECHO.sub(lambda tag: tag[0] * (said.count("`", 0, tag.start()) % 2), said).lstrip()


def safe_to_show(text: str) -> str:
    """Of a reply that goes on: up to where it declines, or may be starting to, or starts a tag."""
    if "<think>".startswith(text.lstrip()):
        return ""
    said = spoken(text).partition(NOT_IN_BOOK)[0]
    held = [NOT_IN_BOOK, *ECHOES]
    for at in range(max(len(said) - max(map(len, held)), 0), len(said)):
        if any(word.startswith(said[at:]) for word in held):
            return said[:at]
    return said
