"""Telling a page's exercises apart."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from bookside_book.document.blocks import Block, Heading, Item, paragraph
from bookside_book.document.choices import choice_in, key_of
from bookside_book.document.numbering import label_number, leading_number
from bookside_book.document.role_names import OPTION, named, names_several
from bookside_book.document.tasks import Question
from bookside_book.document.tree import Mark

_PART = re.compile(r"(?:step|part|requirements?|starter|expected|instructions?|tips?)\b", re.I)
_ASKS = re.compile(r"[?？]\W{0,3}$")
# How far above its options an unmarked question may start.
_MAX_QUESTION_BLOCKS = 30


def find_questions(items: list[Item]) -> list[Item]:
    """Gives each item of an exercise its `task`. What leads up to several exercises gets none."""
    _mark_unnamed_choices(items)
    units = _units(items)
    # What stands round an exercise's box introduces it, even if it has a numbered list.
    boxed = {
        outer
        for item in items
        if isinstance(item, Block) and not item.list_item
        for outer, inner in pairwise(_chain(item))
        if inner in units and inner.kind == "box"
    }
    own: dict[Mark, Question] = {}
    groups: dict[Mark | None, _Group] = {}
    headings: list[Heading] = []
    before: Item | None = None
    for at, item in enumerate(items):
        if isinstance(item, Heading):
            headings = [*(h for h in headings if h.level < item.level), item]
        if item.role == "exercise" and not item.task:
            chain = _chain(item)
            unit = next((mark for mark in chain if mark in units), None)
            if unit is None:
                mark = chain[-1] if chain else None
                if mark not in boxed:
                    groups.setdefault(mark, _Group(mark)).add(item, before, items[at + 1 : at + 12])
            elif unit in own:
                own[unit].add(item)
            else:
                above = chain[: chain.index(unit)]
                own[unit] = _begin(unit, above[-1] if above else None, item, before)
                if above:
                    groups.setdefault(above[-1], _Group(above[-1])).interrupt()
        if isinstance(question := item.task, Question) and not question.headings:
            question.headings = [heading.text for heading in headings]
        before = item
    return _with_headings_as_text(items)


def _chain(item: Item) -> list[Mark]:
    return [m for m in item.marks if m.role == "exercise" and not m.is_hint]


def _units(items: Sequence[Item]) -> set[Mark]:
    """The boxes, headings and labels that each hold one exercise."""
    inner: dict[Mark, dict[Mark, None]] = defaultdict(dict)
    solved: dict[Mark, set[object]] = defaultdict(set)
    solved_items: dict[Mark, set[object]] = defaultdict(set)
    for item in items:
        chain = _chain(item)
        solution = next((mark for mark in item.marks if mark.role == "solution"), None)
        for at, mark in enumerate(chain):
            inner[mark].update(dict.fromkeys(chain[at + 1 : at + 2]))
            if solution:
                solved[mark].add(solution)
                if isinstance(item, Block) and item.list_item and item.list_item.has_task:
                    solved_items[mark].add(item.list_item)
            elif isinstance(item, Block) and item.list_item:
                item.list_item.has_task = True

    def holds_several(mark: Mark) -> bool:
        alike = Counter(m.name if m.kind == "box" else "" for m in inner[mark])
        has_parts = label_number(mark.name)[0] and len(solved[mark]) < 2
        if (max(alike.values(), default=0) > 1 and not has_parts) or len(solved_items[mark]) > 1:
            return True
        is_headed = any(m.kind == "heading" and names_several(m.name) for m in inner[mark])
        return names_several(mark.name) or (mark.kind == "box" and is_headed)

    return {mark for mark in list(inner) if not holds_several(mark)}


def _begin(unit: Mark, group: Mark | None, item: Item, before: Item | None) -> Question:
    is_code = isinstance(item, Block) and item.kind == "code"
    if is_code and unit.kind == "box" and before and isinstance(before.task, Question):
        # A notebook's cell for the reader to fill in.
        question = before.task
    else:
        number = label_number(item.text)[0] or leading_number(item)[0]
        if not number and isinstance(item, Block) and item.list_item:
            number = item.list_item.number
        question = Question(number, unit.kind, group, unit)
    question.add(item)
    return question


@dataclass
class _Group:
    """Splits what stands under a name such as "Exercises"."""

    mark: Mark | None
    current: Question | None = None
    style: str = ""
    """How its exercises begin: as a `list`'s items, as `typed` numbers or as `bullets`."""
    has_others: bool = False
    label: Block | None = None

    def interrupt(self) -> None:
        self._drop_lead_in()
        self.current, self.has_others = None, True

    def _drop_lead_in(self) -> None:
        if self.current and self.current.rank == "paragraph" and not self.current.asks:
            for item in self.current.items:
                item.task = None

    def add(self, item: Item, before: Item | None, after: Sequence[Item]) -> None:
        is_solved = before is not None and before.role == "solution"
        if self.current and is_solved:
            self.current.asks = True
        if self.mark and self.mark.kind != "box" and not (before and self.mark in before.marks):
            if isinstance(item, Heading) and item.text == self.mark.name.strip():
                return
            if isinstance(item, Block) and item.is_label:
                self.label = item
                return
        if (
            self.current
            and any(m.is_hint for m in item.marks)
            and not self._starts_item(item, before)
        ):
            pass
        elif isinstance(item, Heading):
            self._heading(item, after)
        elif not (self.current and self.current.rank == "heading"):
            self._block(item, before, after, is_solved=is_solved)
        if self.current:
            self.current.add(item)
            if self.label:
                self.label.task, self.label = self.current, None

    def _starts_item(self, item: Item, before: Item | None) -> bool:
        outer = item.list_item if isinstance(item, Block) else None
        return bool(outer) and not (isinstance(before, Block) and before.list_item is outer)

    def _start(self, number: str, rank: str) -> None:
        if rank != "paragraph":
            self._drop_lead_in()
            self.has_others = True
        self.current = Question(number, rank, self.mark)

    def _heading(self, heading: Heading, after: Sequence[Item]) -> None:
        first = self.current.items[0] if self.current else None
        is_below = isinstance(first, Heading) and first.level < heading.level
        if self.current and (
            is_below or (isinstance(first, Heading) and _PART.match(heading.text))
        ):
            return
        number, self.style = leading_number(heading)[0], ""
        blocks = (
            [b for b in after[:2] if isinstance(b, Block)]
            if after and isinstance(after[0], Block)
            else []
        )
        heads_list = any(b.is_numbered for b in blocks[:1]) or any(
            b.is_numbered and _ASKS.search(b.text) for b in blocks
        )
        heads_others = bool(after) and (
            isinstance(after[0], Heading) and after[0].role == "exercise"
        )
        is_question = number or _ASKS.search(heading.text)
        if (
            heading.level == 1
            or not heading.text
            or heads_others
            or (heads_list and not is_question)
        ):
            self._drop_lead_in()
            self.current = None
        else:
            self._start(number, "heading")

    def _block(
        self, block: Block, before: Item | None, after: Sequence[Item], *, is_solved: bool
    ) -> None:
        current, outer = self.current, block.list_item
        if outer and not self._starts_item(block, before):
            return
        is_lettered = bool(OPTION.match(block.text))
        number = outer.number if outer else leading_number(block)[0]
        style = "list" if outer and number else "typed" if number else "bullets" if outer else ""
        asks = bool(_ASKS.search(block.text))
        is_open = current and current.rank == "paragraph" and current.asks and not is_solved
        if is_open and outer and not asks:
            return  # A list under a question is its options or its data.
        if style == "bullets" and (is_lettered or not (asks or not current or self.style == style)):
            style = ""
        if style and self.style in ("", style):
            self.style = style
            self._start(number, "item")
        elif outer or is_lettered or block.kind != "paragraph":
            if not current and not self.has_others:
                self._start("", "paragraph")
        elif current and current.rank == "item":
            is_lead_in = block.is_label or block.text.endswith(":")
            restarts = any(isinstance(b, Block) and b.is_numbered for b in after[:1])
            if is_solved or (is_lead_in and restarts and self.style == "list"):
                self.current = None
        elif (
            (not current and (asks or not self.has_others))
            or is_solved
            or (current and current.asks and asks)
        ):
            self._start("", "paragraph")
        if self.current and asks:
            self.current.asks = True


def _mark_unnamed_choices(items: Sequence[Item]) -> None:
    """Lettered options that a key follows are an exercise, though nothing calls them one."""
    for at, item in enumerate(items):
        if not (at and item.role == "solution" and not items[at - 1].role):
            continue
        start = at
        while start and at - start < _MAX_QUESTION_BLOCKS:
            if not isinstance(block := items[start - 1], Block) or block.role not in (
                "",
                "caption",
            ):
                break
            start -= 1
        blocks = [block for block in items[start:at] if isinstance(block, Block)]
        heading = items[start - 1] if start and isinstance(items[start - 1], Heading) else None
        if heading and not (_ASKS.search(heading.text) or leading_number(heading)[0]):
            heading = None
        asked: list[Item] = [heading, *blocks] if heading else [*_last_question(blocks)]
        solution = [i for i in items[at : at + 4] if i.role == "solution"]
        choice = choice_in(asked, "")
        if choice and choice.style in ("letters", "truth") and key_of(choice, solution) is not None:
            question = Question(
                leading_number(asked[0])[0], "heading" if heading else "label", None
            )
            for part in asked:
                part.role = "exercise"
                question.add(part)


def _last_question(blocks: list[Block]) -> list[Block]:
    """From the last paragraph before the options."""
    for at in reversed(range(len(blocks))):
        if blocks[at].kind == "paragraph" and not OPTION.match(blocks[at].text):
            return blocks[at:]
    return []


def _with_headings_as_text(items: list[Item]) -> list[Item]:
    """A heading that is the whole question is repeated, so that the exercise has a passage."""
    found: list[Item] = []
    for item in items:
        found.append(item)
        task = item.task
        if isinstance(item, Heading) and isinstance(task, Question) and task.items == [item]:
            text = item.text[label_number(item.text)[1] or leading_number(item)[1] :]
            for block in [] if named(text) else paragraph([text]):
                block.role, block.page, block.marks = item.role, item.page, item.marks
                block.task, task.items = task, [block]
                found.append(block)
    return found
