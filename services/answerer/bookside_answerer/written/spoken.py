"""The part of a model's text that is meant for the reader."""

import re

from bookside_answerer.written.messages import NOT_IN_BOOK, TAGS

# Some servers leave a model's reasoning at the start of its text, and some without its opening tag.
OPENING, CLOSING = "<think>", "</think>"
# Small models copy the request's tags.
ECHOES = [f"<{slash}{tag}>" for tag in TAGS for slash in ("", "/")]
ECHO = re.compile("|".join([*ECHOES, NOT_IN_BOOK + r"\.?"]))


def _is_in_code(text: str, at: int) -> bool:
    return text.count("`", 0, at) % 2 == 1


def reasoning_end(text: str) -> int:
    """Where what follows the closing tag starts; 0 if there is no such tag."""
    for tag in re.finditer(CLOSING, text):
        is_alone = (
            text[tag.start() - 1 : tag.start()] == "\n"
            and not text.count("```", 0, tag.start()) % 2
        )
        if is_alone or is_opened(text) or not _is_in_code(text, tag.start()):
            return tag.end()
    return 0


def is_opened(text: str) -> bool:
    return text.lstrip().startswith(OPENING)


def after_reasoning(text: str) -> str:
    end = reasoning_end(text)
    return text[end:] if end or not is_opened(text) else ""


def spoken(text: str) -> str:
    """Without reasoning, and without our tags and our word for a decline unless they are code."""
    said = after_reasoning(text)
    if re.match(rf"\W*{NOT_IN_BOOK}", said):
        return ""
    return ECHO.sub(lambda tag: tag[0] * _is_in_code(said, tag.start()), said).lstrip()


def safe_to_show(text: str) -> str:
    """Of a reply that goes on: up to where it may be starting a tag or a decline."""
    said, held = spoken(text), [NOT_IN_BOOK, OPENING, CLOSING, *ECHOES]
    for at in range(max(len(said) - max(map(len, held)), 0), len(said)):
        if any(word.startswith(said[at:]) for word in held):
            said = said[:at]
            break
    return said if re.search(r"\w", said) else ""
