"""Finding a page's exercises and solutions, however its format marks them.

A role is given by a box (an element, or what lies between `opener` and `closer`), a heading or a
label, and holds until that box, section or labelled run ends.
"""

import re
from itertools import groupby

from bookside_book.document.inline import is_inline
from bookside_book.document.quiz_layout import (
    is_options,
    split_paragraph,
    take_ticks,
    with_options_whole,
)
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
    names_several,
    without_continuation,
)
from bookside_book.document.scopes import Scope, unmark_coursework
from bookside_book.document.tree import HEADINGS, UNSEEN, Element, Node
from bookside_book.document.worksheets import worksheet_starts

_LABEL = re.compile(r"\w+(?: [\d.]{0,9}\d)?\.(?= )|[^:：]{1,60}[:：]")
_MAX_SCOPES = 200
_ASKED = ("exercise", "task")
_ITEM_NUMBER = re.compile(r"(\d{1,3})[.)]\s")
_KEY = re.compile(r"[^:：]+[:：]\s*\(?[A-H](?:[.)]|$)")
_EXPLAINS = re.compile(r"Explanation\W|(?:The )?(?:[Cc]orrect|[Rr]ight) (?:answer|option) is")
_QUIZ = re.compile(r"[?？]|__|quiz|question|choice|\bq\d", re.I)
_NUMBERED_PART = re.compile(r"(?:chapter|section|lesson|unit) \d|\d+(?:[.-]\d+)*\W*$", re.I)


def role_of_name(name: str) -> str:
    """`exercise` or `solution` for a tag, class or label that names one, else nothing."""
    found = named(name, any_part=True) or ("" if " " in name else identified(name))
    return {"answer key": "solution", "task": "exercise", "hint": ""}.get(found, found)


def mark_roles(page: Element, title: str, *, is_solution: bool = False) -> None:
    """Sets `role` on every paragraph, listing, table and heading of an exercise or a solution.

    `is_solution` says that the page is a file of solutions, and so one throughout.
    """
    marker = _Marker(title, worksheet_starts(page))
    headings = [e for e in page.descendants() if e.tag in HEADINGS]
    titles = [title, *(h.text() for h in headings[:1] if h.tag == "h1")]
    for text in titles:
        name = named(text)
        if name == "solution" and any(_is_answered(h.text()) for h in headings):
            name = "answer key"
        if name in ("exercise", "answer key") and not marker.scopes:
            marker.scopes.append(Scope("heading", marker.role_for(name), text))
    if is_solution or marker.role == "solution":
        # No box or heading ends this, as one might end a scope.
        page.children = [Element("div", page.children)]
        for element in (page, *page.descendants()):
            element.attrs["role"] = "solution"
    else:
        marker.walk(page)
        unmark_coursework(marker.named, titles)


def _is_answered(heading: str) -> bool:
    """Whether a page of "Solutions" is laid out by exercise, as a chapter of chemistry is not."""
    return named(heading) in ("exercise", "task") or bool(_NUMBERED_PART.match(heading.strip()))


def _label_name(text: str) -> Named:
    name = named(text)
    # "Problems:" over a list of drawbacks.
    return "" if name == "task" and not any(map(str.isdigit, text)) else name


class _Marker:
    def __init__(self, title: str, worksheets: set[int]) -> None:
        self.worksheets = worksheets
        self.scopes: list[Scope] = []
        self.trail: dict[int, str] = {0: title}
        self.exercise_level: int | None = None
        """The level of the section that last held an exercise, until another subject begins."""
        self.named: list[Scope] = []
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
            if inline:
                children += self.running_text(list(group))
                continue
            blocks = with_options_whole([node for node in group if isinstance(node, Element)])
            children += blocks
            for at, block in enumerate(blocks):
                following = (b for b in blocks[at + 1 : at + 4] if b.tag not in ("pre", "hr"))
                if block.tag == "p" and self.is_answering() and is_options(next(following, block)):
                    self.scopes.pop()  # The next question ends the answer before it.
                if id(block) in self.worksheets and not self.role:
                    self.begin_worksheet()
                if block.tag in ("ul", "ol"):
                    self.listed(block, is_nested=parent.tag == "li")
                else:
                    self.block(block)
        parent.children = children

    def begin_worksheet(self) -> None:
        """As if under a heading "Exercises", lower than any other."""
        if self.role_for("task") and not any(scope.is_example for scope in self.scopes):
            self.scopes.append(Scope("heading", "exercise", "Exercises", level=7))
            self.number = 0

    def running_text(self, nodes: list[Node]) -> list[Node]:
        run = Element("p", nodes)
        text = run.text().lstrip()
        if number := _ITEM_NUMBER.match(text):
            self.number_begins(int(number[1]))
        label = _LABEL.match(text)
        is_asked = self.role == "exercise" or _label_name(label[0] if label else "") in _ASKED
        if self.role != "solution" and (blocks := split_paragraph(nodes, in_exercise=is_asked)):
            self.walk(run := Element("div", blocks))
            return [run]
        self.paragraph(run)
        return [run] if run.attrs or run.marks else nodes

    def listed(self, items: Element, *, is_nested: bool) -> None:
        start = items.attrs.get("start", "1")[:3]
        is_counted = items.tag == "ol" and not is_nested and start.isdecimal()
        more = sum(isinstance(n, Element) and n.tag == "li" for n in items.children) - 1
        if is_counted:
            self.number_begins(int(start))
        if self.is_quiz() and (key := take_ticks(items)):
            items.children, items.tag = [Element("ul", items.children), key], "div"
            self.walk(items)
            return
        self.block(items)
        if is_counted and self.role == "exercise":
            self.number += more
        elif is_counted and self.scopes:
            self.scopes[-1].number += more

    def is_answering(self) -> bool:
        """Whether a label such as "Answer:" is in force, with nothing to say where it ends."""
        last = self.scopes[-1] if self.scopes else None
        if not last or last.kind != "label":
            return False
        return last.is_hint or (last.role == "solution" and not names_several(last.name))

    def is_quiz(self) -> bool:
        """Whether ticks in a list would mark right answers, and not steps that are done."""
        names = " ".join(scope.name for scope in self.scopes if scope.role)
        return self.role == "exercise" and bool(_QUIZ.search(f"{names} {self.last_text}"))

    def number_begins(self, number: int) -> None:
        """The next question of a numbered series ends the answer or hint that stands before it."""
        if self.is_answering():
            answer = self.scopes[-1]
            if number == self.number + 1 != answer.number + 1:
                self.scopes.pop()
            answer.number = number
        if self.role == "exercise":
            self.number = number
            for scope in self.scopes:
                scope.has_steps = True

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
        self.scopes.append(Scope("box", role, name, part, is_aside, is_example=is_example))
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

    def title_of(self) -> Scope | None:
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
            self.begin(Scope("heading", role, text, is_hint=name == "hint", level=level), heading)
        else:
            self.leaf(heading)

    def begin(self, scope: Scope, title: Element) -> None:
        is_empty = scope.is_empty
        self.scopes.append(scope)
        self.leaf(title, scope.role)
        scope.is_empty = is_empty
        if scope.role == "exercise":
            self.named.append(scope)
            self.number = self.number if scope.is_hint else 0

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
        if self.tells_key(text):
            scope = Scope("label", "solution", "solution", is_empty=False, is_brief=not self.role)
            self.begin(scope, paragraph)
            self.follows_options = False
            return
        self.follows_options = bool(
            (option := OPTION.match(text)) and option["letter"] in "BCDEFGHbcdefgh"
        )
        if paragraph.tag != "p" or (self.title_of() and len(shown) == 1 and len(text) < 80):
            self.label(paragraph, text)
        elif isinstance(first, Element) and first.tag in ("strong", "b", "em", "i"):
            self.label(paragraph, first.text(), has_body=len(shown) > 1)
        elif found := _LABEL.match(text):
            self.label(paragraph, found[0], has_body=found.end() < len(text))
        else:
            self.label(paragraph, "")

    def tells_key(self, text: str) -> bool:
        """Whether it answers the options above it, though it is under no name for a solution."""
        if not self.follows_options or self.role == "solution":
            return False
        if self.role:
            return bool(_EXPLAINS.match(text))
        return bool(_KEY.match(text)) and named(text) == "solution"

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
            scope = Scope("label", role, text, is_hint=name == "hint", is_empty=not has_body)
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
        element.marks = tuple(
            s for s in self.scopes if s.role or s.part or s.is_aside or s.is_example
        )
        if role == "solution" and self.named and self.exercise_level is not None:
            self.named[-1].is_solved = True
        if role == "exercise" and element.tag != "pre":
            self.last_text = element.text()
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
