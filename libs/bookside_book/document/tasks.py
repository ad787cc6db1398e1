"""One exercise, and one solution, as the blocks of a page point to them."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from bookside_book.document.tree import Mark

if TYPE_CHECKING:
    from bookside_book.document.blocks import Item


@dataclass(eq=False)
class Question:
    number: str
    rank: str
    """What sets it apart: a `box`, `heading`, `label`, list `item` or only its `paragraph`."""
    group: Mark | None
    """What holds it and others like it."""
    mark: Mark | None = None
    items: list["Item"] = field(default_factory=list)
    headings: list[str] = field(default_factory=list)
    """Those in force where it starts."""
    asks: bool = False
    """Whether it holds a question, and so is no mere lead-in."""
    asked: list["Item"] = field(default_factory=list)
    """Those of its items that come before its solution."""
    answers: list["Answer"] = field(default_factory=list)

    def add(self, item: "Item") -> None:
        item.task = self
        self.items.append(item)

    @property
    def names(self) -> list[str]:
        return [mark.name for mark in (self.mark, self.group) if mark]


@dataclass(eq=False)
class Answer:
    items: list["Item"]
    number: str = ""
    names: tuple[str, ...] = ()
    """Of an entry in an answer key: the key's name, and the headings over the entry."""
    question: Question | None = None
    is_sought: bool = False
    """Its exercise may be on another page."""

    def tie(self, question: Question) -> None:
        self.question = question
        question.answers.append(self)
