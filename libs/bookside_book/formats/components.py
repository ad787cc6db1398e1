"""What a reader sees of a JSX component: the text in its props, without the machinery."""

import re
from collections.abc import Iterator

from bookside_book.document.role_names import declared, declared_part, identified
from bookside_book.document.roles import role_of_name
from bookside_book.document.tree import BREAKS, SHAPING, Element, Node, label, names
from bookside_book.formats.javascript import Expression, Jsx, Value, unescaped
from bookside_book.formats.quiz_props import (
    ANSWER_KEYS,
    CHOICES,
    AnswerIndexes,
    with_answer_spelled_out,
)
from bookside_book.model import PageError

# The last word of a prop's name says what it is: `displayStyle` is a style, `videoId` an id.
_MACHINERY = names(
    "id ids key ref class classname classes style styles css sx icon icons emoji color colors"
    " background variant theme size width height layout align position mode kind as src srcset"
    " source sources href to url urls link path slug image img logo target rel role language lang"
    " default defaultvalue querystring metastring groupid testid index toc format columns cols"
)
_LABELS = names("title label heading header name term summary")
# Shown bare; any other prop is shown under its name, as `Difficulty: easy`.
_PROSE = _LABELS | names(
    "text content contents children body description caption alt message subtitle items data"
    " details quote value"
)
_EXPLAINS_ANSWER = names("explanation explanations rationale feedback")
_NAME_PARTS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_PHRASE = re.compile(r"[A-Z][a-z]* \w")
_NOT_TEXT = re.compile(r"(?:https?:|\.{0,2}/|#|@site/)\S*|\d+(?:px|r?em|v[hw])")
_AS_HTML = {"CodeBlock": "pre", "Link": "a", "ThemedImage": "img", "Image": "img"}
# Docusaurus's own components, whose props are machinery or repeat what their children show.
_SILENT = names("Tabs TOCInline DocCardList DocCard BrowserOnly Head Translate")
_LAYOUT = names(
    "item tab card cards grid row col column columns container wrapper box window section list"
    " block group stack center details admonition fragment layout panel"
)
# Names can refer to names, so a short page could otherwise unfold into a huge one.
_MAX_VALUES = 50_000


def html_tag(jsx: Jsx) -> tuple[str, dict[str, str]]:
    """The HTML tag that the element amounts to, if any, and its attributes."""
    attrs = {
        name.lower(): str(value)
        for name, value in jsx.props.items()
        if isinstance(value, str | int)
    }
    if jsx.name == "CodeBlock":
        title = f' title="{attrs["title"]}"' if "title" in attrs else ""
        attrs["info"] = attrs.get("language", "") + title
    elif jsx.name == "Link":
        attrs.setdefault("href", attrs.get("to", ""))
    elif jsx.name == "Heading":
        return attrs.get("as", "h2"), attrs
    elif jsx.name == "Head":
        return "head", attrs
    return _AS_HTML.get(jsx.name, jsx.name if jsx.name.islower() else ""), attrs


def is_exercise(jsx: Jsx) -> bool:
    is_quiz = "question" in jsx.props and not jsx.props.keys().isdisjoint({*CHOICES, "solution"})
    return is_quiz or identified(jsx.name) == "exercise"


def box_names(jsx: Jsx) -> str:
    """What to call a component that holds an exercise, a summary or the like; else nothing."""
    if is_exercise(jsx):
        return identified(jsx.name) or "exercise"
    if declared_part({"class": jsx.name}):
        return jsx.name
    titles = (jsx.props.get(key) for key in ("label", "title", "summary", "value", "type"))
    roles = [identified(jsx.name), *(role_of_name(t) for t in titles if isinstance(t, str))]
    return "" if html_tag(jsx)[0] else next(filter(None, roles), "")


def name_as_label(name: str) -> list[Node]:
    """`<KeyTakeaways>` round a bare list shows a title, and its name is the best guess at it."""
    words = [word.lower() for word in _NAME_PARTS.findall(name)]
    if not words or name in _SILENT or words[-1] in _LAYOUT:
        return []
    return [label(" ".join(words).capitalize())]


class Shown:
    """Turns one page's values into the nodes that show them."""

    def __init__(self, indexes: AnswerIndexes) -> None:
        self.indexes, self.component = indexes, ""
        self.values = 0
        self.in_exercise = False

    def props(self, jsx: Jsx) -> list[Node]:
        if jsx.name == "Heading":
            return self.child(jsx.props.get("children"))
        if jsx.name in _SILENT or html_tag(jsx)[0]:
            return []
        if jsx.name == "TabItem":
            name = jsx.props.get("label") or jsx.props.get("value")
            return [label(name)] if isinstance(name, str) else []
        outer, self.in_exercise = self.in_exercise, self.in_exercise or is_exercise(jsx)
        self.component, around = jsx.name, self.component
        fields: list[Node] = list(self.fields(jsx.props))
        self.in_exercise, self.component = outer, around
        return fields

    def child(self, value: Value) -> list[Node]:
        """A value between tags or braces."""
        self.values += 1
        if self.values > _MAX_VALUES:
            raise PageError(f"its components hold more than {_MAX_VALUES} values (split it)")
        if isinstance(value, Jsx):
            tag, attrs = html_tag(value)
            inside = [*self.props(value), *self.child(value.children)]
            if tag == "img":
                inside = [attrs.get("alt", "")]
            if tag in SHAPING or tag in ("br", "img", "details"):
                return [Element(tag, inside, attrs)]
            if box := box_names(value):
                return [Element("div", inside, {"class": box})]
            if tag and (kind := declared(attrs)):
                return [Element("div", inside, {"data-type": kind})]
            return [Element("div", inside)] if tag in BREAKS else inside
        if isinstance(value, list):
            return [node for item in value for node in self.child(item)]
        if isinstance(value, Expression):
            return [unescaped(value.source[1:-1])] if value.source.startswith("`") else []
        return [] if value is None or isinstance(value, bool | dict) else [str(value)]

    def fields(self, fields: dict[str, Value]) -> Iterator[Element]:
        fields = with_answer_spelled_out(fields, self.component, self.indexes)
        has_key = "answer" in fields and any(isinstance(fields.get(k), list) for k in CHOICES)
        for name, value in fields.items():
            words = [word.lower() for word in _NAME_PARTS.findall(name)] or [name]
            if _is_machinery(words, value) or not (nodes := self.value(value, words[-1])):
                continue
            caption = " ".join(words).capitalize()
            answers = "".join(words) in ANSWER_KEYS | _EXPLAINS_ANSWER or words[-1] == "answer"
            if "solution" in words or ((self.in_exercise or has_key) and answers):
                yield Element("div", [f"{caption}: ", *nodes], {"class": "solution"})
            elif words[-1] in CHOICES and isinstance(value, list):
                yield Element("p", ["Options: ", *nodes])
            elif "".join(words) in _LABELS and isinstance(value, str):
                yield label(value)
            elif "".join(words) in _PROSE:
                yield Element("div", nodes)
            else:
                yield Element("div", [f"{caption}: ", *nodes])

    def value(self, value: Value, name: str) -> list[Node]:
        self.child(None)
        if isinstance(value, dict):
            fields: list[Node] = list(self.fields(value))
            is_question = self.in_exercise and "question" in value
            return [Element("div", fields, {"class": "exercise"})] if is_question else fields
        if isinstance(value, str) and name == "code":
            return [Element("pre", [value])]
        if not isinstance(value, list):
            return [] if isinstance(value, str) and not value.strip() else self.child(value)
        items = [nodes for item in value if (nodes := self.value(item, ""))]
        if name in CHOICES:
            # One line, so that a wrong option is never quoted alone as if the book said it.
            return [
                Element("span", [f"({number}) ", *on_one_line(item), " "])
                for number, item in enumerate(items, 1)
            ]
        listed: list[Node] = [Element("li", on_one_line(item)) for item in items]
        return [Element("ul", listed)] if listed else []


def _is_machinery(words: list[str], value: Value) -> bool:
    if words[0] in ("on", "aria") or (words[0] == "data" and len(words) > 1):
        return True
    if isinstance(value, str) and _NOT_TEXT.fullmatch(value):
        return True
    if isinstance(value, str) and words[-1] == "type":
        return " " not in value
    if isinstance(value, str) and _PHRASE.match(value) and "class" not in words:
        return False
    if isinstance(value, list) and words == ["columns"]:
        return False
    return words[-1] in _MACHINERY or "".join(words) in _MACHINERY


def on_one_line(nodes: list[Node]) -> list[Node]:
    """An object's short fields side by side, as a row or a card shows them."""
    line: list[Node] = []
    for node in nodes:
        if isinstance(node, str) or node.tag not in ("div", "p") or node.attrs:
            return nodes
        if any(isinstance(c, Element) and c.tag != "strong" for c in node.children):
            return nodes
        line += [" — ", *node.children]
    return line[1:]
