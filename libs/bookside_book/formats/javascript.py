"""The literal values in JavaScript, TypeScript and JSX. Nothing is ever executed."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import TypeAlias

import tree_sitter_typescript
from tree_sitter import Language, Node, Parser


@dataclass(frozen=True)
class Expression:
    """A value that only running the code would give."""

    source: str


@dataclass(frozen=True)
class Jsx:
    name: str
    props: dict[str, "Value"]
    children: list["Value"]


Value: TypeAlias = (
    "str | bool | int | float | list[Value] | dict[str, Value] | Jsx | Expression | None"
)
SPREAD = "..."
"""The key that marks an object into which an expression was spread."""

_WRAPPERS = ("parenthesized_expression", "as_expression", "satisfies_expression", "jsx_expression")
_FUNCTIONS = ("arrow_function", "function_expression", "function_declaration")
_CONSTANTS = {"true": True, "false": False, "null": None, "undefined": None}
_ESCAPES = {"n": "\n", "t": "\t", "r": "", "b": "", "f": "", "v": "", "0": "", "\n": ""}
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,5})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.S)
_AMPERSANDS = (re.compile(r"(?<!&)&(?!&)"), re.compile("&"))
_STAND_IN = "\x01"
_JSX_LINE_BREAK = re.compile(r"(?<![ \t])[ \t]*\n\s*")


@cache
def _language() -> Language:
    return Language(tree_sitter_typescript.language_tsx())


def parse(code: str) -> Node:
    parser = Parser(_language())
    program = parser.parse(code.encode()).root_node
    # The grammar refuses a bare ampersand in JSX text, which JSX itself allows.
    for ampersand in _AMPERSANDS:
        if program.has_error and ampersand.search(code):
            program = parser.parse(ampersand.sub(_STAND_IN, code).encode()).root_node
    return program


def text_of(node: Node | None) -> str:
    return _decoded(node.text) if node and node.text else ""


def _decoded(source: bytes) -> str:
    return source.decode().replace(_STAND_IN, "&")


def parts_of(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


def descendants(node: Node) -> Iterator[Node]:
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        waiting.extend(reversed(node.named_children))


@dataclass
class Scope:
    """The names that a program has bound to values so far."""

    names: dict[str, Value] = field(default_factory=dict)
    exported: Value = None

    def run(self, program: Node) -> None:
        """Follows declarations, the default export and a function's `return`."""
        for statement in parts_of(program):
            node = statement.child_by_field_name("declaration") or statement
            first = next(iter(parts_of(node)), node)
            if first.type == "parenthesized_expression":
                first = next(iter(parts_of(first)), first)
            if node.type in ("lexical_declaration", "variable_declaration"):
                for declarator in parts_of(node):
                    name = text_of(declarator.child_by_field_name("name"))
                    self.names[name] = self.field(declarator, "value")
            elif node.type == "function_declaration":
                self.names[text_of(node.child_by_field_name("name"))] = value = self.value(node)
                if any(child.type == "default" for child in statement.children):
                    self.exported = value
            elif node.type == "export_statement" and node.child_by_field_name("value"):
                self.exported = self.field(node, "value")
            elif node.type == "return_statement":
                self.exported = self.exported or self.value(first)
            elif text_of(first.child_by_field_name("left")) == "module.exports":
                self.exported = self.field(first, "right")
            else:
                self.forget_changed(node)

    def forget_changed(self, statement: Node) -> None:
        """What a statement assigns to, perhaps under a condition, is no longer known."""
        for node in descendants(statement):
            if node.type in ("assignment_expression", "augmented_assignment_expression"):
                *path, last = text_of(node.child_by_field_name("left")).split(".")
                owner: Value = self.names
                for name in path:
                    owner = owner.get(name) if isinstance(owner, dict) else None
                if isinstance(owner, dict):
                    owner[last] = Expression(text_of(node))
            elif node.type == "return_statement" and statement.type == "if_statement":
                self.exported = Expression(text_of(statement))

    def field(self, node: Node, name: str) -> Value:
        child = node.child_by_field_name(name)
        return self.value(child) if child else None

    def value(self, node: Node) -> Value:
        kind, source = node.type, text_of(node)
        if kind in _WRAPPERS:
            return next(map(self.value, parts_of(node)), None)
        if kind in _CONSTANTS:
            return _CONSTANTS[kind]
        if kind == "string" or (kind == "template_string" and not _substitutes(node)):
            return unescaped(source[1:-1])
        if kind == "number" and re.fullmatch(r"\d{1,15}(\.\d+)?", source):
            return float(source) if "." in source else int(source)
        if kind in ("identifier", "shorthand_property_identifier"):
            return self.names.get(source, Expression(source))
        if kind == "member_expression" and isinstance(owner := self.field(node, "object"), dict):
            return owner.get(text_of(node.child_by_field_name("property")), Expression(source))
        if kind == "array":
            return [self.value(item) for item in parts_of(node)]
        if kind == "object":
            return self.object(node)
        if kind in ("jsx_element", "jsx_self_closing_element"):
            return self.jsx(node)
        if kind in _FUNCTIONS and (body := node.child_by_field_name("body")):
            # Only a site's config is a function whose result matters, and that is an object.
            inner = Scope(dict(self.names))
            if body.type == "statement_block":
                inner.run(body)
            else:
                inner.exported = inner.value(body)
            if isinstance(inner.exported, dict):
                return inner.exported
        return Expression(source)

    def object(self, node: Node) -> dict[str, Value]:
        entries: dict[str, Value] = {}
        for entry in parts_of(node):
            if entry.type == "pair":
                key = text_of(entry.child_by_field_name("key")).strip("'\"")
                entries[key] = self.field(entry, "value")
            elif entry.type == "shorthand_property_identifier":
                entries[text_of(entry)] = self.value(entry)
            elif entry.type == "spread_element":
                spread = self.value(parts_of(entry)[0])
                entries |= spread if isinstance(spread, dict) else {SPREAD: spread}
        return entries

    def jsx(self, node: Node) -> Jsx:
        tag = node.child_by_field_name("open_tag") or node
        props: dict[str, Value] = {}
        for attribute in tag.children_by_field_name("attribute"):
            if attribute.type == "jsx_attribute":
                name, *given = parts_of(attribute)
                if given and given[0].type == "string":
                    props[text_of(name)] = html.unescape(text_of(given[0])[1:-1])
                else:
                    props[text_of(name)] = self.value(given[0]) if given else True
        children = [] if tag is node else list(self.jsx_children(node))
        return Jsx(text_of(tag.child_by_field_name("name")), props, children)

    def jsx_children(self, element: Node) -> Iterator[Value]:
        # The grammar trims text, so it is taken from between the other children.
        source, at = element.text or b"", element.children[0].end_byte
        for child in element.children[1:]:
            if child.type in ("jsx_text", "html_character_reference"):
                continue
            text = _decoded(source[at - element.start_byte : child.start_byte - element.start_byte])
            yield html.unescape(" ".join(filter(None, _JSX_LINE_BREAK.split(text))))
            if child.type != "jsx_closing_element":
                yield self.value(child)
            at = child.end_byte


def _substitutes(template: Node) -> bool:
    return any(child.type == "template_substitution" for child in template.children)


def unescaped(literal: str) -> str:
    def character(escape: re.Match[str]) -> str:
        if escape[4]:
            return _ESCAPES.get(escape[4], escape[4])
        return chr(max(int(escape[1] or escape[2] or escape[3], 16), 9))

    # Escapes give halves of surrogate pairs, which only UTF-16 joins.
    text = _ESCAPE.sub(character, literal)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
