"""Laying a question out so that its options and its key are blocks of their own.

A role is a whole block's, so a key that shared a block with its question would be shown with it.
"""

import re
from itertools import pairwise

from bookside_book.document.role_names import OPTION, OPTION_LETTERS, named
from bookside_book.document.tree import SOFT_BREAK, Element, Node

_ANSWER = re.compile(r"(?:(?<=\s)|^)[(\[]?((?:Correct )?[^\W\d_]+[:：]|(?:Soln?|Ans)\.)")
_TICK = re.compile(r"\s*(?:[✓✔✅]\ufe0f?|[(\[]correct(?: answer)?[)\]])\s*", re.I)
_CROSS = re.compile(r"\s*[✗✘❌]\s*")
_BOXES = ("[x] ", "[ ] ")


def split_paragraph(nodes: list[Node], *, in_exercise: bool) -> list[Node]:
    """The blocks that a paragraph's lines amount to; none if it is rightly one."""
    lines: list[list[Node]] = [[]]
    for node in nodes:
        if node == SOFT_BREAK or (isinstance(node, Element) and node.tag == "br"):
            lines.append([])
        lines[-1].append(node)
    labels = {
        at: found["letter"]
        for at, line in enumerate(lines if len(lines) > 1 else [])
        if (found := OPTION.match(Element("p", line).text().lstrip()))
    }
    letters = "".join(labels.values())
    has_options = len(letters) > 1 and OPTION_LETTERS.startswith(
        letters.upper() if in_exercise else letters
    )
    if not (has_options or in_exercise):
        return []
    starts = list(labels) if has_options else []
    runs = [[n for line in lines[a:b] for n in line] for a, b in pairwise([0, *starts, len(lines)])]
    runs[-1], answer = _before_answer(runs[-1])
    if not (has_options or answer):
        return []
    options: list[Node] = [Element("li", run) for run in runs[1:]]
    return [Element("p", runs[0]), *[Element("ul", options)] * has_options, Element("p", answer)]


def _before_answer(nodes: list[Node]) -> tuple[list[Node], list[Node]]:
    """Cuts at a label such as "Answer:" that follows some text and is followed by some."""
    for at, node in enumerate(nodes):
        if isinstance(node, Element):
            after = nodes[at + 1] if at + 1 < len(nodes) else ""
            text = node.text() + (after[:1] if isinstance(after, str) else "")
            found = _ANSWER.match(text) if node.tag in ("strong", "b", "em", "i") else None
            cuts = [(nodes[:at], nodes[at:])] if found and _is_answer(found) else []
        else:
            cuts = [
                (
                    [*nodes[:at], node[: found.start()]],
                    [_unbracketed(node, found), *nodes[at + 1 :]],
                )
                for found in _ANSWER.finditer(node)
                if _is_answer(found)
            ]
        for question, answer in cuts:
            if Element("p", question).text().strip() and not Element("p", answer).text().strip(
                " _\n"
            ).endswith(":"):
                return question, answer
    return nodes, []


def _is_answer(label: re.Match[str]) -> bool:
    """In lower case it is part of a sentence: "Explain your answer: why?"."""
    return not label[1][0].islower() and named(label[1]) == "solution"


def _unbracketed(text: str, label: re.Match[str]) -> str:
    answer = text[label.start(1) :]
    return re.sub(r"[)\]]\W*$", "", answer) if label.start(1) > label.start() else answer


def take_ticks(options: Element) -> Element | None:
    """Letters a list in which some options are ticked, and gives the ticks as its solution."""
    items = [item for item in options.children if isinstance(item, Element) and item.tag == "li"]
    ticked = [_is_ticked(item) for item in items]
    if not (1 < len(items) <= len(OPTION_LETTERS) and any(ticked)):
        return None
    for letter, item in zip(OPTION_LETTERS, items, strict=False):
        _untick(item)
        if not OPTION.match(item.text().lstrip()):
            first = next((n for n in item.children if isinstance(n, Element) or n.strip()), "")
            holder = first if isinstance(first, Element) and first.tag == "p" else item
            if holder.text(without=("pre",)).strip() == letter:
                holder.children = [n for n in holder.children if isinstance(n, Element)]
            holder.children.insert(0, f"{letter}. ")
    options.tag = "ul"
    key = ", ".join(
        letter for letter, is_right in zip(OPTION_LETTERS, ticked, strict=False) if is_right
    )
    return Element("p", [f"Answer: {key}"])


def _is_task_list(block: Element) -> bool:
    return block.tag == "ul" and block.text().lstrip()[:3] in ("[x]", "[ ]")


def is_options(block: Element) -> bool:
    """Whether it opens with a question's first option."""
    if block.tag not in ("p", "ul"):
        return False
    first = OPTION.match(block.text().lstrip())
    return _is_task_list(block) or bool(first and first["letter"] == "A" and block.tag == "ul")


def with_options_whole(blocks: list[Element]) -> list[Element]:
    """Code that is not indented under its option parts a task list into several."""
    whole: list[Element] = []
    at = 0
    while at < len(blocks):
        whole.append(options := blocks[at])
        end = at = at + 1
        while _is_task_list(options) and len(options.children) < len(OPTION_LETTERS):
            while end < len(blocks) and _is_exhibit(blocks[end]):
                end += 1
            goes_on = end < len(blocks) and _is_task_list(blocks[end])
            if isinstance(last := options.children[-1], Element) and (
                goes_on or options.attrs.get("data-parted")
            ):
                last.children += blocks[at:end]
                at = end
            if not goes_on:
                break
            options.attrs["data-parted"] = "true"
            options.children += blocks[end].children
            end = at = end + 1
    return whole


def _is_exhibit(block: Element) -> bool:
    parts = [node for node in block.children if isinstance(node, Element) or node.strip()]
    is_shown = all(
        isinstance(node, Element) and node.tag in ("img", "code", "br") for node in parts
    )
    return block.tag == "pre" or (block.tag == "p" and is_shown)


def _is_ticked(item: Element) -> bool:
    text = item.text(without=("code", "pre", "ul", "ol")).strip()
    tick = _TICK.search(text)
    return text.startswith("[x]") or bool(tick and (tick.start() < 4 or tick.end() == len(text)))


def _untick(parent: Element) -> None:
    for at, node in enumerate(parent.children):
        if isinstance(node, str):
            parent.children[at] = _CROSS.sub(" ", _TICK.sub(" ", node)) * (
                node.strip() not in ("[x]", "[ ]")
            )
        elif node.tag == "math" and node.text() in _BOXES:
            parent.children[at] = ""
        elif node.tag not in ("code", "pre"):
            _untick(node)
