"""What a box, heading or label stands over, and whether coursework's name sets a task there."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from bookside_book.document.tree import Element, Mark

_SYLLABUS = re.compile(r"syllabus|course (?:outline|information|policies)", re.I)
# A syllabus uses these names to say how the work is set and marked.
_COURSEWORK = re.compile(r"homework|quiz|problem set|worksheet", re.I)
SETS_TASK = re.compile(
    r"[?？=$]|__|(?:^|[.:] )\W*(?:write|solve|prove|show|find|calculate|compute|explain|describe"
    r"|implement|create|build|draw|derive|design|compare|list|name|define|give|make|use|try)\b",
    re.I,
)


@dataclass(eq=False)
class Scope(Mark):
    level: int = 0
    is_empty: bool = True
    is_brief: bool = False
    """An exercise that starts on its label's line ends at the next plain paragraph."""
    number: int = 0
    """That of the last numbered item that it held."""
    leaves: list[Element] = field(default_factory=list)
    is_solved: bool = False
    has_steps: bool = False


def unmark_coursework(exercises: Iterable[Scope], titles: Iterable[str]) -> None:
    """Makes ordinary text of a "Homework" that sets no task and has no solution."""
    is_syllabus = any(map(_SYLLABUS.search, titles))
    for scope in exercises:
        is_text = is_syllabus or (_COURSEWORK.search(scope.name) and not _sets_task(scope))
        for leaf in scope.leaves if is_text and not scope.is_solved else ():
            leaf.marks = tuple(mark for mark in leaf.marks if mark is not scope)
            if not any(mark.role and not mark.is_hint for mark in leaf.marks):
                leaf.attrs.pop("role", None)


def _sets_task(scope: Scope) -> bool:
    return scope.has_steps or any(
        leaf.tag == "pre"
        or any(mark.role and mark is not scope for mark in leaf.marks[-1:])
        or SETS_TASK.search(leaf.text())
        for leaf in scope.leaves
    )
