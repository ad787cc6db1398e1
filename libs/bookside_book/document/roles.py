"""Finding a page's exercises and solutions, however its format marks them.

A role is given by a box (an element, or what lies between `opener` and `closer`), a heading or a
label, and holds until that box, section or labelled run ends.
"""

import re
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from bookside_book.document.inline import is_inline
from bookside_book.document.role_names import (
    FAULTS,
    Named,
    declared,
    first_comment,
    identified,
    is_continuation,
    named,
    without_continuation,
)
from bookside_book.document.tree import HEADINGS, UNSEEN, Element, Node

_LABEL = re.compile(r"\w+(?: [\d.]{0,9}\d)?\.(?= )|[^:：]{1,60}[:：]")
_MAX_SCOPES = 200
_NUMBERED_PART = re.compile(r"(?:chapter|section|lesson|unit) \d|\d+(?:[.-]\d+)*\W*$", re.I)


def role_of_name(name: str) -> str:
    """`exercise` or `solution` for a tag, class or label that names one, else nothing."""
    found = named(name, any_part=True) or ("" if " " in name else identified(name))
    return {"answer key": "solution", "task": "exercise", "hint": ""}.get(found, found)


def mark_roles(page: Element, title: str, *, is_solution: bool = False) -> None:
    """Sets `role` on every paragraph, listing, table and heading of an exercise or a solution.

    `is_solution` says that the page is a file of solutions, and so one throughout.
    """
    marker = _Marker(title)
    headings = [e for e in page.descendants() if e.tag in HEADINGS]
    titles = [title, *(h.text() for h in headings[:1] if h.tag == "h1")]
    for name in map(named, titles):
        if name == "solution" and any(_is_answered(h.text()) for h in headings):
            name = "answer key"
        if name in ("exercise", "answer key") and not marker.scopes:
            marker.scopes.append(_Scope("heading", marker.role_for(name), 0))
    if is_solution or marker.role == "solution":
        # No box or heading ends this, as one might end a scope.
        page.children = [Element("div", page.children)]
        for element in (page, *page.descendants()):
            element.attrs["role"] = "solution"
    else:
        marker.walk(page)


def _is_answered(heading: str) -> bool:
    """Whether a page of "Solutions" is laid out by exercise, as a chapter of chemistry is not."""
    return named(heading) in ("exercise", "task") or bool(_NUMBERED_PART.match(heading.strip()))


def _label_name(text: str) -> Named:
    name = named(text)
    # "Problems:" over a list of drawbacks.
    return "" if name == "task" and not any(map(str.isdigit, text)) else name


@dataclass
class _Scope:
    kind: Literal["box", "heading", "label"]
    role: str
    level: int = 0
    is_empty: bool = True
    is_brief: bool = False
    """An exercise that starts on its label's line ends at the next plain paragraph."""
    is_aside: bool = False
    """A box set apart from the text, whose first label is its title."""
    is_example: bool = False
    """A worked example, whose problem and solution are the book's teaching."""


class _Marker:
    def __init__(self, title: str) -> None:
        self.scopes: list[_Scope] = []
        self.trail: dict[int, str] = {0: title}
        self.exercise_level: int | None = None
        """The level of the section that last held an exercise, until another subject begins."""

    @property
    def role(self) -> str:
        return next((scope.role for scope in reversed(self.scopes) if scope.role), "")

    def role_for(self, name: Named, *, is_boxed: bool = False) -> str:
        follows_exercise = self.exercise_level is not None or self.role == "exercise"
        is_doubtful = name in ("task", "solution") and not follows_exercise
        if is_doubtful and any(FAULTS.search(text) for text in self.trail.values()):
            return ""
        if name in ("exercise", "task"):
            # An answer key repeats the names of its exercises.
            return "solution" if self.role == "solution" else "exercise"
        if name == "answer key" or (name == "solution" and (is_boxed or follows_exercise)):
            return "solution"
        return (self.role or "exercise") if name == "hint" and follows_exercise else ""

    def walk(self, parent: Element) -> None:
        children: list[Node] = []
        for inline, group in groupby(parent.children, is_inline):
            nodes = list(group)
            if inline:
                run = Element("p", nodes)
                self.paragraph(run)
                children += [run] if run.attrs else nodes
                continue
            children += nodes
            for node in nodes:
                assert isinstance(node, Element)
                self.block(node)
        parent.children = children

    def block(self, element: Element) -> None:
        tag, attrs = element.tag, element.attrs
        if "data-opens" in attrs:
            self.open(element, is_aside=attrs["data-opens"].split()[:1] != ["div"])
        elif "data-closes" in attrs:
            self.close()
        elif tag in HEADINGS:
            self.heading(element)
        elif tag in ("summary", "dt"):
            self.paragraph(element)
        elif tag in ("pre", "table"):
            is_solution = self.holds_solution(element)
            self.leaf(element, "solution" if is_solution else "")
        elif tag in ("p", "props", "ul", "ol") and not ("class" in attrs or declared(attrs)):
            self.walk(element)
        elif tag not in UNSEEN and tag != "hr":
            depth = len([scope for scope in self.scopes if scope.kind == "box"])
            is_aside = tag in ("details", "aside", "blockquote")
            self.open(element, is_aside=is_aside)
            self.walk(element)
            if len([scope for scope in self.scopes if scope.kind == "box"]) > depth:
                self.close()

    def name_of(self, box: Element) -> Named:
        attrs = box.attrs
        if name := _label_name(first_comment(attrs.get("data-code", ""))):
            return name
        kind = "" if any(scope.is_example for scope in self.scopes) else declared(attrs)
        return identified(f"{attrs.get('class', '')} {attrs.get('data-opens', '')} {kind}")

    def open(self, box: Element, *, is_aside: bool) -> None:
        role = box.attrs.get("role", "")
        if role not in ("exercise", "solution") or self.role == "solution":
            role = self.role_for(self.name_of(box), is_boxed=True)
        if len(self.scopes) > _MAX_SCOPES:
            # Boxes that a page opens and never closes would make each step slower than the last.
            self.scopes = [scope for scope in self.scopes if scope.role][-_MAX_SCOPES // 2 :]
        is_example = declared(box.attrs) == "example"
        self.scopes.append(_Scope("box", role, is_aside=is_aside, is_example=is_example))

    def close(self) -> None:
        boxes = [at for at, scope in enumerate(self.scopes) if scope.kind == "box"]
        if boxes:
            # A title in a wrapper of its own heads what follows the wrapper.
            box, *inner = self.scopes[boxes[-1] :]
            is_wrapper = not (box.is_aside or box.role)
            self.scopes[boxes[-1] :] = [
                s for s in inner if is_wrapper and (s.is_empty or s.kind == "heading")
            ]

    def title_of(self) -> _Scope | None:
        """The aside that has just begun, if one has."""
        asides = (s for s in reversed(self.scopes) if s.is_aside and s.is_empty)
        return next(asides, None)

    def heading(self, heading: Element) -> None:
        level, text = int(heading.tag[1]), heading.text()
        if self.title_of():
            self.label(heading, text)
            return
        if self.role == "solution" and self.goes_on(heading, level):
            self.leaf(heading)
            return
        # A box that names a role lasts to its end; the others have no say in where a section ends.
        floor = max(
            (at for at, s in enumerate(self.scopes) if s.kind == "box" and s.role), default=0
        )
        self.scopes[floor:] = [
            s
            for s in self.scopes[floor:]
            if s.kind == "box" or (s.kind == "heading" and s.level < level)
        ]
        self.trail = {at: above for at, above in self.trail.items() if at < level}
        name = named(text)
        if not name and self.exercise_level is not None and level <= self.exercise_level:
            self.exercise_level = None
        role = self.role_for(name)
        self.trail[level] = text
        self.leaf(heading, role)
        if role:
            self.scopes.append(_Scope("heading", role, level))

    def goes_on(self, heading: Element, level: int) -> bool:
        """Whether it heads more of the section before it, as a slide's title may."""
        before = self.trail.get(level, "")
        if "data-untitled" in heading.attrs:
            return named(before) in ("solution", "answer key")
        subject = without_continuation(text := heading.text())
        return is_continuation(text) and without_continuation(before).startswith(subject)

    def paragraph(self, paragraph: Element) -> None:
        text = paragraph.text().strip()
        shown = [n for n in paragraph.children if isinstance(n, Element) or n.strip()]
        if not text and not any(element.tag == "img" for element in paragraph.descendants()):
            return
        first = shown[0]
        if paragraph.tag != "p" or (self.title_of() and len(shown) == 1 and len(text) < 80):
            self.label(paragraph, text)
        elif isinstance(first, Element) and first.tag in ("strong", "b", "em", "i"):
            self.label(paragraph, first.text(), has_body=len(shown) > 1)
        elif found := _LABEL.match(text):
            self.label(paragraph, found[0], has_body=found.end() < len(text))
        else:
            self.label(paragraph, "")

    def label(self, element: Element, text: str, *, has_body: bool = False) -> None:
        aside = self.title_of()
        name = named(text, any_part=True) if aside else _label_name(text)
        last = self.scopes[-1] if self.scopes else None
        if not aside and last and last.kind == "label" and (name or last.is_brief):
            self.scopes.pop()
        role = self.role_for(name, is_boxed=bool(aside))
        self.leaf(element, role)
        if aside and role:
            aside.role = "solution" if aside.role == "solution" else role
        elif role:
            is_brief = has_body and role == "exercise"
            self.scopes.append(_Scope("label", role, is_empty=not has_body, is_brief=is_brief))
        elif aside and element.tag == "summary" and self.role == "exercise" and text.endswith("?"):
            # A question that unfolds to its answer.
            aside.role = "solution"

    def leaf(self, element: Element, role: str = "") -> None:
        role = "solution" if self.role == "solution" else role or self.role
        for scope in self.scopes:
            scope.is_empty = False
        if role:
            element.attrs["role"] = role
        if role == "exercise":
            self.exercise_level = max(*self.trail, 1)

    def holds_solution(self, block: Element) -> bool:
        """A listing or a table is not cut by role, so one with an answer in it is all solution."""
        if block.tag == "pre" and self.role_for(named(first_comment(block.text()))) == "solution":
            return True
        for element in (block, *block.descendants()):
            name = self.name_of(element)
            if element.tag in ("summary", "th", "td") and not name:
                name = named(element.text())
            is_boxed = element.tag not in ("th", "td")
            if name == "solution" and self.role_for(name, is_boxed=is_boxed):
                return True
        return False
