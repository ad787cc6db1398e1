"""The book's own exercises as items. One that cannot be done away from its page is left out."""

import re
from collections.abc import Iterable, Sequence
from string import ascii_uppercase

from bookside.languages import Language, cues, say
from bookside.passages import rejoined
from bookside.practice import MAX_OPTIONS, MAX_PROMPT
from bookside.v1.common_pb2 import ROLE_EXERCISE, Passage
from bookside.v1.practice_pb2 import ITEM_ORIGIN_EXERCISE, Item
from bookside_answerer.plain_text import plain

SHORTEST_PROMPT = 8
# A longer solution is cut at a passage's end, to keep a reply small.
LONGEST_SOLUTION = 40_000
_QUESTION_MARK = re.compile("[?？؟]")
_HINTS = re.compile(r"(?im)^\W{0,4}hints?(?: \d)?\W{0,3}(?:[:：]|$)")
_LABELS = "(?:question|challenge|solution|answer)"
_LABEL = re.compile(rf"(?i)(?:{_LABELS}[:：]|\*\*{_LABELS}[:：]?\*\*[:：]?)\s+")
_COMPONENT_OPTIONS = "Options: (1) "
_NUMBER = re.compile(r"^\d+[.)]\s+")
_PICTURE_OR_TABLE = re.compile(r"(?m)!\[(?!\]\(\))|^\|")
_LIST_ITEM = re.compile(r"(?m)^(?:[-*]|\d+[.)]) +")
# A quiz component's options are HTML in some books.
_CODE_TAG = re.compile(r"(?s)(`+).*?\1|\\?<code>([^`<]+?)\\?</code>")


def grouped(passages: Iterable[Passage], role: int = ROLE_EXERCISE) -> dict[str, list[Passage]]:
    """By the exercise's id."""
    groups: dict[str, list[Passage]] = {}
    for passage in passages:
        if passage.role == role and passage.exercise.id:
            groups.setdefault(passage.exercise.id, []).append(passage)
    return groups


def with_options_listed(prompt: str, options: Sequence[str]) -> str:
    lettered = (f"{x}) {option}" for x, option in zip(ascii_uppercase, options, strict=False))
    return "\n\n".join([prompt, *lettered])


def _unlabelled(text: str) -> str:
    while label := _LABEL.match(text):
        text = text[label.end() :]
    # The only item of a list is this exercise's place in the book's.
    if (marker := _LIST_ITEM.match(text)) and not _LIST_ITEM.search(text, marker.end()):
        text = text[marker.end() :].replace("\n" + " " * marker.end(), "\n")
    return _with_code(text)


def _with_code(text: str) -> str:
    def as_code(found: re.Match[str]) -> str:
        return "`" + re.sub(r"\\([\W_])", r"\1", found[2]) + "`" if found[2] else found[0]

    return _CODE_TAG.sub(as_code, text)


def _solution_text(solution: Sequence[Passage]) -> str:
    kept = list(solution)
    while sum(len(passage.content) for passage in kept) > LONGEST_SOLUTION:
        kept.pop()
    return _unlabelled(rejoined(kept)) + "\n\n…" * (len(kept) < len(solution))


def _stands_alone(prompt: str, language: Language) -> bool:
    text = plain(prompt)
    lacks_picture = cues.has("shows", text, language) and not _PICTURE_OR_TABLE.search(prompt)
    is_sized = len(text) >= SHORTEST_PROMPT and len(prompt) <= MAX_PROMPT
    return is_sized and not (lacks_picture or cues.has("builds_on", text, language))


def _task_and_hints(text: str) -> tuple[str, str]:
    """A hint stays in the task if more than its own paragraph follows, since the task may go on."""
    first = _HINTS.search(text)
    if not (first and first.start()):
        return text, ""
    task, hints = text[: first.start()].rstrip(), text[first.start() :].lstrip()
    goes_on = any("\n\n" in hint.strip("*_ \n") for hint in _HINTS.split(hints))
    return (text, "") if goes_on else (task, hints)


def exercise_item(
    asked: Sequence[Passage], solution: Sequence[Passage], language: Language
) -> Item | None:
    first, text = asked[0], rejoined(asked)
    exercise = first.exercise
    item = Item(id=exercise.id, origin=ITEM_ORIGIN_EXERCISE, answer=_solution_text(solution))
    text, item.hint = _task_and_hints(text)
    keys = {passage.exercise.key for passage in solution if passage.exercise.HasField("key")}
    options = list(map(_with_code, exercise.options))
    if len(keys) == 1 and 0 <= min(keys) < len(options) <= MAX_OPTIONS:
        prompt, item.key, item.options[:] = exercise.prompt, min(keys), options
    elif options and _COMPONENT_OPTIONS in text:
        prompt = with_options_listed(exercise.prompt, options)
    else:  # With the book's own letters or numbers, to which its solution refers.
        prompt = _unlabelled(text)
    if options and solution and not item.options:
        prompt += "\n\n" + say("One or more may be right.", language.code)
    heading = _NUMBER.sub("", first.section_title)
    asks = _QUESTION_MARK.search(prompt) or cues.has("sets_task", prompt, language)
    is_in_heading = _QUESTION_MARK.match(heading[-1:]) and not asks
    item.prompt = f"{heading}\n\n{prompt}" if is_in_heading else prompt
    # Under a heading such as "Homework" there are also dates and rules. Only English is checked.
    is_task = solution or options or asks or is_in_heading or not language.code.startswith("en")
    return item if is_task and _stands_alone(item.prompt, language) else None
