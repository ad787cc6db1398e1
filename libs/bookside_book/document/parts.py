"""Finding a page's objectives, summary, glossary and worked examples."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby

from bookside_book.document.blocks import Block, Heading, Item
from bookside_book.document.role_names import is_bare_summary, is_promise, part_named
from bookside_book.document.tree import Mark

_LABEL = re.compile(r"[^:：]{1,40}[:：]")
_BELOW_ALL_HEADINGS = 7


def with_examples_headed(items: Sequence[Item]) -> Iterator[Item]:
    """A worked example's title becomes its heading, so that each of its passages is found by it."""
    for box, group in groupby(items, lambda i: next((m for m in i.marks if m.is_example), None)):
        first, *rest = inside = list(group)
        for item in inside if box else ():
            if isinstance(item, Block) and item.role in ("", "caption"):
                item.role = "worked_example"
        if box and rest and isinstance(first, Block) and first.is_label:
            title = Heading(_BELOW_ALL_HEADINGS, first.text.rstrip(":："), "", page=first.page)
            inside = [title, *rest, Heading(_BELOW_ALL_HEADINGS, "", "")]
        yield from inside


def mark_parts(items: Sequence[Item], title: str) -> None:
    """Sets the role of each of their blocks."""
    sizes = [0, *accumulate(len(item.text) for item in items)]
    title_part = part_named(title)
    if is_bare_summary(title) and not any(_is_code(item) for item in items):
        title_part = "summary"
    if title_part != "objectives":
        _give(title_part, items)
    above: list[int] = []
    for at, item in enumerate(items):
        if isinstance(item, Heading):
            above = [*(n for n in above if _level(items[n]) < item.level), at]
        if part := next((mark.part for mark in reversed(item.marks) if mark.part), ""):
            # OpenStax's abstract lists objectives. A paper's is prose.
            is_listed = isinstance(item, Block) and (item.containers or is_promise(item.text))
            _give(part if part != "abstract" else "objectives" if is_listed else "", [item])
        elif item.role in ("exercise", "solution"):
            continue
        elif isinstance(item, Block):
            _label(items, at, item)
        elif (part := part_named(item.text)) or is_bare_summary(item.text):
            end = _section_end(items, at)
            if not part:
                # It sums up what came before it. A reference page's opens what follows.
                first, last = (
                    (above[-2], _section_end(items, above[-2])) if above[1:] else (0, None)
                )
                rest = sum(len(i.text) for i in items[end:last] if not i.role)
                is_last = sizes[at] - sizes[first + 1] > rest
                is_deep = len(above) > 2 and any(map(_is_code, items[at:end]))
                part = "summary" if is_last and not is_deep else ""
            body = items[at + 1 : end]
            _give(part, _with_list(items, at + 1, end) if part == "objectives" else body)


def _level(item: Item) -> int:
    return item.level if isinstance(item, Heading) else _BELOW_ALL_HEADINGS


def _is_code(item: Item) -> bool:
    return isinstance(item, Block) and item.kind == "code"


def _give(part: str, items: Sequence[Item]) -> None:
    for item in items if part else ():
        if item.role not in ("exercise", "solution") and isinstance(item, Block):
            item.role = part


def _section_end(items: Sequence[Item], at: int) -> int:
    box = _aside_of(items[at])
    for end in range(at + 1, len(items)):
        if _level(items[end]) <= _level(items[at]) or (box and box not in items[end].marks):
            return end
    return len(items)


def _with_list(items: Sequence[Item], start: int, end: int, depth: int = 0) -> list[Block]:
    """A list and the line that leads to it, or else one paragraph. The lesson may follow them."""
    found: list[Block] = []
    for at in range(start, end):
        block = items[at]
        if not isinstance(block, Block) or len(block.containers) < depth:
            break
        if found and len(block.containers) == depth:
            break
        found.append(block)
    return found


def _label(items: Sequence[Item], at: int, block: Block) -> None:
    if block.kind != "paragraph" or (block.list_item and not block.is_label):
        return
    text, after = block.text, items[at + 1 : at + 2]
    depth = len(block.containers)
    has_list = any(isinstance(b, Block) and len(b.containers) > depth for b in after)
    box = _aside_of(block)
    is_title = box and not (at and box in items[at - 1].marks)
    part = part_named(text) if block.is_label or has_list else ""
    if is_title and block.is_label:
        # An admonition's kind comes before its title.
        title = text.rpartition(": ")[2]
        part = part_named(title) or ("summary" if is_bare_summary(title) else "")
    if part and is_title:
        _give(part, items[at : _box_end(items, at)])
    elif part == "glossary" and not has_list:
        end = at + 1
        while end < len(items) and isinstance(b := items[end], Block) and b.spans[0].mark:
            end += 1
        _give(part if end > at + 1 else "", items[at:end])
    elif part or (has_list and is_promise(text)):
        _give(part or "objectives", [block, *_with_list(items, at + 1, len(items), depth)])
    elif (label := _LABEL.match(text)) and block.spans[0].mark:
        _give(part_named(label[0]), [block])


def _aside_of(item: Item) -> Mark | None:
    return next((mark for mark in reversed(item.marks) if mark.is_aside), None)


def _box_end(items: Sequence[Item], at: int) -> int:
    box = _aside_of(items[at])
    return next((n for n in range(at, len(items)) if box not in items[n].marks), len(items))
