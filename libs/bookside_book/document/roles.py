"""Finding a page's exercises and solutions, however its format marks them.

A role is given by a box (an element, or what lies between `opener` and `closer`), a heading or a
label, and holds until that box, section or labelled run ends.
"""

import re
from dataclasses import dataclass, field
from itertools import groupby

from bookside_book.document.inline import is_inline
from bookside_book.document.quiz_layout import split_paragraph, take_ticks
from bookside_book.document.role_names import (
    FAULTS,
    OPTION,
    Named,
    declared,
    declared_part,
    first_comment,
    identified,
    is_continuation,
    named,
    without_continuation,
)
from bookside_book.document.tree import HEADINGS, UNSEEN, Element, Mark, Node

_LABEL = re.compile(r"\w+(?: [\d.]{0,9}\d)?\.(?= )|[^:：]{1,60}[:：]")
_MAX_SCOPES = 200
_ITEM_NUMBER = re.compile(r"(\d{1,3})[.)]\s")
_KEY = re.compile(r"[^:：]+[:：]\s*\(?[A-H](?:[.)]|$)")
_QUIZ = re.compile(r"[?？]|__|quiz|question|choice|\bq\d", re.I)
_SYLLABUS = re.compile(r"syllabus|course (?:outline|information|policies)", re.I)
# A syllabus uses these names to say how the work is set and marked.
_COURSEWORK = re.compile(r"homework|quiz|problem set|worksheet", re.I)
_SETS_TASK = re.compile(
    r"[?？=$]|__|(?:^|[.:] )\W*(?:write|solve|prove|show|find|calculate|compute|explain|describe"
    r"|implement|create|build|draw|derive|design|compare|list|name|define|give|make|use|try)\b",
    re.I,
)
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
    for text in titles:
        name = named(text)
        if name == "solution" and any(_is_answered(h.text()) for h in headings):
            name = "answer key"
        if name in ("exercise", "answer key") and not marker.scopes:
            marker.scopes.append(_Scope("heading", marker.role_for(name), text))
    if is_solution or marker.role == "solution":
        # No box or heading ends this, as one might end a scope.
        page.children = [Element("div", page.children)]
        for element in (page, *page.descendants()):
            element.attrs["role"] = "solution"
    else:
        marker.walk(page)
        marker.unmark_coursework(is_syllabus=any(map(_SYLLABUS.search, titles)))


def _is_answered(heading: str) -> bool:
    """Whether a page of "Solutions" is laid out by exercise, as a chapter of chemistry is not."""
    return named(heading) in ("exercise", "task") or bool(_NUMBERED_PART.match(heading.strip()))


def _label_name(text: str) -> Named:
    name = named(text)
    # "Problems:" over a list of drawbacks.
    return "" if name == "task" and not any(map(str.isdigit, text)) else name


@dataclass(eq=False)
class _Scope(Mark):
    level: int = 0
    is_empty: bool = True
    is_brief: bool = False
    """An exercise that starts on its label's line ends at the next plain paragraph."""
    number: int = 0
    """That of the last numbered item that it held."""
    leaves: list[Element] = field(default_factory=list)
    is_solved: bool = False
    has_steps: bool = False
    is_example: bool = False
    """A worked example, whose problem and solution are the book's teaching."""


class _Marker:
    def __init__(self, title: str) -> None:
        self.scopes: list[_Scope] = []
        self.trail: dict[int, str] = {0: title}
        self.exercise_level: int | None = None
        """The level of the section that last held an exercise, until another subject begins."""
        self.named: list[_Scope] = []
        """The exercises that a heading or a label began."""
        self.last_text = ""
        self.number = 0
        """That of the last numbered exercise."""
        self.follows_options = False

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
                self.number_begins(_ITEM_NUMBER.match(run.text().lstrip()) if self.role else None)
                in_exercise = self.role == "exercise" or (
                    not self.role and self.begins_exercise(run)
                )
                if self.role != "solution" and (
                    blocks := split_paragraph(nodes, in_exercise=in_exercise)
                ):
                    self.walk(run := Element("div", blocks))
                    children.append(run)
                    continue
                self.paragraph(run)
                children += [run] if run.attrs or run.marks else nodes
                continue
            children += nodes
            for node in nodes:
                assert isinstance(node, Element)
                if node.tag == "ol":
                    self.number_begins(re.match(r"(\d{1,3})$", node.attrs.get("start", "1")))
                if node.tag in ("ul", "ol") and self.is_quiz() and (key := take_ticks(node)):
                    node.children, node.tag = [Element("ul", node.children), key], "div"
                self.block(node)
                if node.tag == "ol" and parent.tag != "li":
                    self.list_ends(node)
        parent.children = children

    def begins_exercise(self, paragraph: Element) -> bool:
        found = _LABEL.match(paragraph.text().lstrip())
        return bool(found) and _label_name(found[0] if found else "") in ("exercise", "task")

    def is_quiz(self) -> bool:
        """Whether ticks in a list would mark right answers, and not steps that are done."""
        names = " ".join(scope.name for scope in self.scopes if scope.role)
        return self.role == "exercise" and bool(_QUIZ.search(f"{names} {self.last_text}"))

    def number_begins(self, found: re.Match[str] | None) -> None:
        """The next question of a numbered series ends the answer or hint that stands before it."""
        number, last = int(found[1]) if found else 0, self.scopes[-1] if self.scopes else None
        if number and last and last.kind == "label" and (last.role == "solution" or last.is_hint):
            if number == self.number + 1 and number != last.number + 1:
                self.scopes.pop()
            last.number = number
        if number and self.role == "exercise":
            self.number = number
            for scope in self.scopes:
                scope.has_steps = True

    def list_ends(self, numbered: Element) -> None:
        more = sum(isinstance(n, Element) and n.tag == "li" for n in numbered.children) - 1
        if self.role == "exercise" and (start := numbered.attrs.get("start", "1")[:3]).isdecimal():
            self.number = int(start) + more
        elif self.scopes:
            self.scopes[-1].number += more

    def unmark_coursework(self, *, is_syllabus: bool) -> None:
        """ "Homework" over what sets no task and has no solution is ordinary text."""
        for scope in self.named:
            if not (is_syllabus or _COURSEWORK.search(scope.name)) or scope.is_solved:
                continue
            has_task = scope.has_steps or any(
                leaf.tag == "pre"
                or (leaf.marks[-1].role and leaf.marks[-1] is not scope)
                or _SETS_TASK.search(leaf.text())
                for leaf in scope.leaves
            )
            for leaf in scope.leaves if is_syllabus or not has_task else ():
                leaf.marks = tuple(mark for mark in leaf.marks if mark is not scope)
                if not any(mark.role and not mark.is_hint for mark in leaf.marks):
                    leaf.attrs.pop("role", None)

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
        elif tag in ("p", "props", "ul", "ol") and not (
            "class" in attrs or declared(attrs) or declared_part(attrs)
        ):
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
        classes = f"{box.attrs.get('class', '')} {box.attrs.get('data-opens', '')}"
        name = " ".join(filter(identified, classes.split())) or box.attrs.get("data-type") or role
        part = declared_part(box.attrs)
        self.scopes.append(_Scope("box", role, name, part, is_aside, is_example=is_example))
        self.scopes[-1].label = box.attrs.get("data-tie", "")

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
        if role:
            self.begin(_Scope("heading", role, text, is_hint=name == "hint", level=level), heading)
        else:
            self.leaf(heading)

    def begin(self, scope: _Scope, title: Element) -> None:
        is_empty = scope.is_empty
        self.scopes.append(scope)
        self.leaf(title, scope.role)
        scope.is_empty = is_empty
        if scope.role == "exercise":
            self.named.append(scope)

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
        if (
            self.follows_options
            and not self.role
            and _KEY.match(text)
            and named(text) == "solution"
        ):
            self.begin(_Scope("label", "solution", text, is_empty=False, is_brief=True), paragraph)
            self.follows_options = False
            return
        self.follows_options = bool(
            (option := OPTION.match(text)) and option["letter"] in "BCDEFGH"
        )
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
        if not aside and last and last.kind == "label":
            is_part = OPTION.match(element.text().lstrip()) or text.startswith("Explanation")
            if (name and (name != "hint" or last.role == "solution" or last.is_hint)) or (
                last.is_brief and not (name or is_part)
            ):
                self.scopes.pop()
                last = self.scopes[-1] if self.scopes else None
                if name and name != "hint" and last and last.kind == "label":
                    self.scopes.pop()
        role = self.role_for(name, is_boxed=bool(aside))
        if role and not aside:
            scope = _Scope("label", role, text, is_hint=name == "hint", is_empty=not has_body)
            scope.is_brief = has_body and role == "exercise"
            self.begin(scope, element)
            return
        if aside and role:
            aside.role = "solution" if aside.role == "solution" else role
            aside.name, aside.is_hint = text, name == "hint"
        self.leaf(element, role)
        if (
            not role
            and aside
            and element.tag == "summary"
            and self.role == "exercise"
            and text.endswith("?")
        ):
            # A question that unfolds to its answer.
            aside.role, aside.name = "solution", "solution"
            element.marks = tuple(mark for mark in element.marks if mark is not aside)

    def leaf(self, element: Element, role: str = "") -> None:
        role = "solution" if self.role == "solution" else role or self.role
        for scope in self.scopes:
            scope.is_empty = False
            if scope.role == "exercise" and scope.kind != "box":
                scope.leaves.append(element)
        element.marks = tuple(s for s in self.scopes if s.role or s.part or s.is_aside)
        if role == "solution" and self.named and self.exercise_level is not None:
            self.named[-1].is_solved = True
        self.last_text = (
            element.text() if role == "exercise" and element.tag != "pre" else self.last_text
        )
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
