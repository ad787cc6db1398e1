"""The parser's nodes as the document tree."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from bookside_book.document.inline import INLINE
from bookside_book.document.role_names import declared, declared_part, identified
from bookside_book.document.tree import (
    BREAKS,
    HEADINGS,
    SHAPING,
    Element,
    Node,
    code_cell,
    label,
    names,
    section_end,
)
from bookside_book.formats.html import code, maths, pairs
from bookside_book.formats.html.dom import ancestors, attribute, beside, children, words
from bookside_book.formats.html.main_content import OPT_OUTS, is_furniture
from bookside_book.formats.markup import apply_markup, kind_of, referred_to_as
from bookside_book.formats.registry import storable

_KEPT = SHAPING | names("br hr details aside figcaption caption")
_ATTRIBUTES = ("href", "start", "type", "value", "colspan", "rowspan")
_TRANSPARENT = names("thead tbody tfoot")
_ASIDE = re.compile(
    r"(?:^| )(?:admonition|theme-admonition|callout|alert|custom-block|note|tip|hint|warning"
    r"|caution|important|accordion-item|markdown-alert|sd-dropdown)(?: |$)"
)
_TITLE = re.compile(
    r"(?:admonition|callout|block|aside|alert|topic|sidebar|code)\w*?[-_]*(?:title|heading)(?![a-z])"
    r"|rubric",
    re.I,
)
_CELL = re.compile(r"(?:^| )(?:cell|jp-CodeCell)(?: |$)")
_CAPTION = re.compile(r"(?:^| )(?:code-block-)?caption(?: |$)")
# An id that a generator counted out: it marks no entry that anyone would look up.
_COUNTED_ID = re.compile(r"id[-mp]?[\d.]+")
# A stray one is most often what is left of a dash, between two words.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f]")
_MAX_ENTRY_CHARS = 80
_MAX_TITLE_CHARS = 200
# Empty elements that may stand before a heading, as its other names.
_MAX_ANCHORS = 10


class Converter:
    """Converts one page. `is_marked` is as for `is_furniture`."""

    def __init__(self, page: LexborNode, *, is_marked: bool, has_maths: bool) -> None:
        self.is_marked, self.has_maths = is_marked, has_maths
        self.by_id: dict[str, LexborNode] = {}
        for node in page.css("[id], a[name]"):
            self.by_id.setdefault(node.id or attribute(node, "name"), node)
        self.tab_names: dict[int, str] = {}
        self.marks: dict[int, str] = {}
        self.notes: dict[int, LexborNode] = {}
        self.dropped: set[int] = set()
        self.level = 1
        self.has_title = self.has_anchors = False
        self.box_titles: list[Element] = []
        self.roots: set[int] = set()
        self.targets: dict[str, str] = {}

    def tree(self, roots: Sequence[LexborNode]) -> Element:
        roots = [
            root
            for root in roots
            if all(OPT_OUTS.isdisjoint(node.attributes) for node in (root, *ancestors(root)))
        ]
        for root in roots:
            self.roots.add(root.mem_id)
            for tab, panel in pairs.tabs(root):
                self.tab_names[panel.mem_id] = storable(words(tab))
                self.dropped.add(tab.mem_id)
            for mark, note in pairs.footnotes(root, self.by_id):
                self.marks[mark.mem_id], self.notes[note.mem_id] = str(note.mem_id), note
        for note in self.notes.values():
            self.dropped.update(node.mem_id for node in (note, *_note_labels(note)))
        body: list[Node] = [
            Element("div", self.node(root) if root.tag in _KEPT else self.inside(root))
            for root in roots
        ]
        for name, note in self.notes.items():
            body.append(Element("note", self.inside(note), {"name": str(name)}))
        # Where sections have anchors, a heading with none titles a component's box, and the
        # section goes on after the box.
        for title in self.box_titles if self.has_anchors else ():
            title.tag, title.children = "p", [Element("strong", title.children)]
        tree = Element("div", body)
        apply_markup(tree, self.targets)
        return tree

    def inside(self, parent: LexborNode) -> list[Node]:
        nodes: list[Node] = []
        below = ""
        """The level of a heading whose section is kept out of searches."""
        for node in parent.iter(include_text=True):
            if (tag := node.tag or "") in HEADINGS and (not below or tag <= below):
                below = tag if "data-search-exclude" in node.attrs else ""
            if below:
                continue
            if tag == "-text":
                text = storable(_CONTROL.sub(" ", node.text_content or "")).replace("\u200b", "")
                nodes += maths.with_formulas(text) if self.has_maths else [text]
            elif node.is_element_node and node.mem_id not in self.dropped:
                nodes += self.node(node)
        return nodes

    def node(self, node: LexborNode) -> list[Node]:
        tag = node.tag or ""
        attrs = {name: storable(value or "") for name, value in node.attributes.items()}
        nodes = self.shown(node, tag, attrs)
        if tag == "a" and (target := self.by_id.get(attrs.get("href", "").removeprefix("#"))):
            self.note_target(target)
        if not (nodes and attrs and (kind := declared(attrs) or _part(tag, attrs))):
            return nodes
        if tag not in ("li", "tr", "td", "th"):
            return [Element("div", nodes, {"data-type": kind})]
        # A box round one of these would part it from its list or table.
        for element in nodes:
            if isinstance(element, Element):
                element.attrs["data-type"] = kind
        return nodes

    def note_target(self, node: LexborNode) -> None:
        tag, attrs = node.tag or "", {"data-type": attribute(node, "data-type")}
        if node.id and node.id not in self.targets and referred_to_as(tag, attrs):
            title = node.css_first("caption") if tag == "table" else None
            self.targets[node.id] = referred_to_as(
                tag, attrs, storable(words(title)) if title else ""
            )

    def shown(self, node: LexborNode, tag: str, attrs: dict[str, str]) -> list[Node]:
        classes = attrs.get("class", "")
        if not OPT_OUTS.isdisjoint(attrs):
            return []
        if node.mem_id in self.marks:
            return [Element("noteref", attrs={"name": self.marks[node.mem_id]})]
        if (name := self.tab_names.get(node.mem_id)) is not None:
            return [Element("aside", [label(name), *self.inside(node)])]
        if formula := maths.formula(node, tag, attrs):
            return [Element("p", [formula]) if tag == "div" else formula]
        if is_furniture(node, tag, attrs, is_marked=self.is_marked) or self.is_caption_only(
            node, classes
        ):
            return []
        if tag == "pre":
            return [code.listing(node)]
        if tag in ("code", "kbd", "tt", "samp") and node.css_first("pre, a[href^='#']") is None:
            return [Element(tag, [storable(node.text())])]
        if tag == "img":
            return _picture(attrs)
        if tag in HEADINGS:
            return self.heading(node, tag)
        if tag == "dl":
            return self.definitions(node)
        if tag == "table" and _is_layout(node):
            return list(self.layout(node))
        inside = self.inside(node)
        if kind := kind_of(tag, attrs):
            is_block = tag in BREAKS or tag == "p"
            tag = "div" if is_block else tag if tag in ("dfn", "dt", *INLINE) else "span"
            return [Element(tag, inside, {"data-type": kind})]
        if tag == "sup" and any(isinstance(n, Element) and n.tag == "noteref" for n in inside):
            return [n for n in inside if isinstance(n, Element)]
        if tag in ("p", "div") and _TITLE.search(classes) and len(words(node)) < _MAX_TITLE_CHARS:
            text = " ".join(Element("p", inside).text().split())
            return [label(text.capitalize() if text.isalpha() else text)]
        if tag in ("p", "div") and _CAPTION.search(classes):
            return [Element("figcaption", inside)]
        if tag == "div" and _CELL.search(classes):
            shown = Element("div", inside).descendants()
            inside = code_cell(inside, next((e.text() for e in shown if e.tag == "pre"), ""))
        if tag in BREAKS and _ASIDE.search(classes):
            tag = "details" if tag == "details" else "aside"
        elif tag not in _KEPT:
            is_block = tag in BREAKS or tag in ("button", "legend")
            if tag in _TRANSPARENT or not (is_block or _role_classes(classes)):
                return inside
            tag = "div"
        kept: dict[str, str] = {name: attrs[name] for name in _ATTRIBUTES if name in attrs}
        if boxes := _role_classes(classes):
            kept["class"] = boxes
        return [Element(tag, inside, kept)]

    def is_caption_only(self, node: LexborNode, classes: str) -> bool:
        """The name of a listing's language, or the title of footnotes that have moved."""
        if classes == "lang":
            return (after := beside(node, "next")) is not None and after.tag == "pre"
        return bool(self.notes) and classes == "rubric" and words(node) == "Footnotes"

    def heading(self, node: LexborNode, tag: str) -> list[Node]:
        inside = self.inside(node)
        for above in islice(self.begun_by(node), 4):
            if above.tag in ("details", "summary") or _ASIDE.search(attribute(above, "class")):
                return [Element("p", [Element("strong", inside)])]
        self.level = int(tag[1])
        heading = Element(tag, inside, {"id": self.anchor(node)})
        if tag != "h1" and heading.attrs["id"]:
            self.has_anchors = True
        elif (
            tag != "h1"
            and self.has_title
            and any(above.tag == "div" for above in islice(self.begun_by(node), 1))
        ):
            self.box_titles.append(heading)
        self.has_title = True
        return [heading]

    def begun_by(self, node: LexborNode) -> Iterator[LexborNode]:
        """The elements in which no text comes before the node, from the inside out."""
        for above in ancestors(node):
            before = beside(node, "prev")
            for _ in range(_MAX_ANCHORS):
                if before is None or not before.is_element_node or words(before):
                    break
                before = beside(before, "prev")
            if before is not None or above.mem_id in self.roots:
                return
            yield (node := above)

    def anchor(self, heading: LexborNode) -> str:
        """On the heading, in it, on its section or just before it."""
        places = [heading, *heading.css("a[name], :is(a, span)[id]:not([href^='#']):not(sup *)")]
        places += self.begun_by(heading)
        before = beside(heading, "prev")
        if before is not None and before.is_element_node and not words(before):
            places += before.css("[id], a[name]")
        places += heading.css("a[id]")
        for place in places:
            name = place.id or attribute(place, "name")
            # Of two elements with one id, a link opens the first.
            if name in self.by_id and self.by_id[name].mem_id == place.mem_id and name:
                return storable(name)
        own = heading.css_first("a[href^='#']")
        name = unquote(attribute(own, "href")[1:]) if own is not None else ""
        return storable(name) if name in self.by_id else ""

    def definitions(self, terms: LexborNode) -> list[Node]:
        """A term with an anchor, such as an API's entry, is a section that ends with the list."""
        outer, level = self.level, min(self.level + 1, 6)
        nodes: list[Node] = []
        has_entries = in_terms = False
        for node in children(terms):
            if node.mem_id in self.dropped or (self.notes and attribute(node, "class") == "label"):
                continue
            anchor = storable(node.id or "") if node.tag == "dt" and not in_terms else ""
            is_signature = node.tag == "dt" and "sig" in attribute(node, "class").split()
            if anchor and not _COUNTED_ID.fullmatch(anchor):
                has_entries, self.level = True, level
                text = " ".join(Element("p", self.inside(node)).text().split())
                is_named = anchor.rpartition(".")[2] in text and (is_signature or "(" in text)
                name = anchor if is_named else text[:_MAX_ENTRY_CHARS]
                nodes.append(Element(f"h{level}", [name], {"id": anchor}))
                nodes += [Element("p", [Element("code", [text])])] * (name != text)
            elif is_signature:
                text = " ".join(Element("p", self.inside(node)).text().split())
                nodes.append(Element("p", [Element("code", [text])]))
            else:
                nodes += self.node(node)
            in_terms = node.tag == "dt"
        self.level = outer
        return [Element("div", nodes), *[section_end(level)] * has_entries]

    def layout(self, table: LexborNode) -> Iterator[Node]:
        for cell in _cells(table):
            if cell.tag == "th":
                yield Element("p", [Element("strong", self.inside(cell))])
            elif words(cell) and not code.is_line_numbers(cell):
                yield Element("div", self.node(cell))


def _part(tag: str, attrs: dict[str, str]) -> str:
    return declared_part(attrs) if tag in BREAKS or tag in ("p", "ul", "ol") else ""


def _note_labels(note: LexborNode) -> list[LexborNode]:
    """A footnote's own number, and its links back."""
    links = [link for link in note.css("a[href^='#']") if len(words(link).strip("[]↩︎↑^ ")) < 3]
    return links + note.css(".label, .backrefs, .footnote-definition-label")


def _picture(attrs: dict[str, str]) -> list[Node]:
    alt, source = attrs.get("alt", ""), attrs.get("data-src") or attrs.get("src", "")
    if "emoji" in attrs.get("class", ""):
        return [alt]
    # Sphinx gives a picture with no description its path as one.
    return [Element("img", ["" if alt == source else alt], {"src": source})]


def _role_classes(classes: str) -> str:
    """Not the classes that a theme makes of a page's path, such as `_book_exercises`."""
    if not classes or not identified(classes):
        return ""
    return " ".join(
        name
        for name in classes.split()
        if identified(name) and name[0].isalpha() and len(re.split("[-_/]+", name)) < 4
    )


def _cells(table: LexborNode) -> list[LexborNode]:
    parts = [row for part in children(table) for row in children(part) if row.tag == "tr"]
    return [cell for row in parts for cell in children(row)]


def _is_layout(table: LexborNode) -> bool:
    cells = _cells(table)
    if len(cells) == 1 or attribute(table, "role") in ("presentation", "none"):
        return True
    if cells and code.is_line_numbers(cells[0]):
        return True
    is_framed = table.parent is not None and _ASIDE.search(attribute(table.parent, "class"))
    if is_framed and len(cells) <= 3:
        return True
    return table.css_first("h1, h2, h3") is not None
