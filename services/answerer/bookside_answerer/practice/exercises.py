"""The book's own exercises as items. One that cannot be done away from its page is left out."""

import re
from collections.abc import Iterable, Sequence
from string import ascii_uppercase

from bookside.languages import Language, cues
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
_LABEL = re.compile(
    r"(?i)\A(?:\*\*)?(?:question|challenge|solution|answer)(?:[:：](?:\*\*)?|\*\*[:：]?)\s+"
)
_NUMBER = re.compile(r"^\d+[.)]\s+")
_PICTURE_OR_TABLE = re.compile(r"(?m)!\[|^\|")


def grouped(passages: Iterable[Passage], role: int = ROLE_EXERCISE) -> dict[str, list[Passage]]:
    """By the exercise's id."""
    groups: dict[str, list[Passage]] = {}
    for passage in passages:
        if passage.role == role and passage.exercise.id:
            groups.setdefault(passage.exercise.id, []).append(passage)
    return groups


def with_options_listed(prompt: str, options: Sequence[str]) -> str:
    """For a choice that has no key to be marked by."""
    lettered = (f"{x}) {option}" for x, option in zip(ascii_uppercase, options, strict=False))
    return "\n\n".join([prompt, *lettered])


def _unlabelled(text: str) -> str:
    while label := _LABEL.match(text):
        text = text[label.end() :]
    return text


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


def exercise_item(
    asked: Sequence[Passage], solution: Sequence[Passage], language: Language
) -> Item | None:
    first, text = asked[0], rejoined(asked)
    exercise, hints = first.exercise, _HINTS.search(text)
    item = Item(id=exercise.id, origin=ITEM_ORIGIN_EXERCISE, answer=_solution_text(solution))
    if hints and hints.start():
        text, item.hint = text[: hints.start()].rstrip(), text[hints.start() :]
    keys = {passage.exercise.key for passage in solution if passage.exercise.HasField("key")}
    prompt = exercise.prompt if exercise.options else _unlabelled(text)
    heading = _NUMBER.sub("", first.section_title)
    if _QUESTION_MARK.match(heading[-1:]) and heading not in plain(prompt):
        prompt = f"{heading}\n\n{prompt}"
    if len(keys) == 1 and 0 <= min(keys) < len(exercise.options) <= MAX_OPTIONS:
        item.prompt, item.key, item.options[:] = prompt, min(keys), exercise.options
    else:
        item.prompt = with_options_listed(prompt, exercise.options)
    # Under a heading such as "Homework" there are also dates and rules. Only English is checked.
    sets_task = cues.has("sets_task", prompt, language) or not language.code.startswith("en")
    is_task = solution or exercise.options or sets_task or _QUESTION_MARK.search(prompt)
    return item if is_task and _stands_alone(item.prompt, language) else None
