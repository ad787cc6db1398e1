"""EPUB 2 and 3: the spine's documents in order, under the headings of the table of contents."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from io import BytesIO
from typing import Any, NamedTuple
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from bookside_book.document.tree import HEADINGS, Element
from bookside_book.formats.decoding import text_of
from bookside_book.formats.html.convert import Converter
from bookside_book.formats.html.dom import ancestors, attribute, words
from bookside_book.formats.html.page import MAX_BYTES, parse_xhtml
from bookside_book.formats.losses import warn_of_losses
from bookside_book.formats.nodes import give_anchors, picture
from bookside_book.formats.office import MAX_PICTURE_BYTES
from bookside_book.formats.registry import Document, Warn
from bookside_book.formats.zips import Package, resolved
from bookside_book.model import PageError

MAX_TEXT_BYTES = 3 * MAX_BYTES
# How many nodes may lie between where an entry of the contents leads and its text.
_MAX_EMPTY_NODES = 50
_PICTURES = {"png": "png", "jpg": "jpeg", "jpeg": "jpeg", "gif": "gif"}
_PAGE_NUMBERS, _MAX_NUMBER_CHARACTERS = r"[epub\:type~=pagebreak], [role=doc-pagebreak]", 20
_ALTERNATIVES = r"rt, rp, epub\:case:not(:has(math)), epub\:case:has(math) ~ epub\:default"


class Entry(NamedTuple):
    link: str
    title: str
    depth: int


def read(data: bytes, warn: Warn) -> Document:
    package = Package(zipfile.ZipFile(BytesIO(data)), MAX_TEXT_BYTES)
    home = package.xml("META-INF/container.xml").find(".//{*}rootfile").get("full-path")
    about = package.xml(home)
    items = {item.get("id"): item for item in about.iterfind("{*}manifest/{*}item")}
    spine = [items.get(ref.get("idref")) for ref in about.iterfind("{*}spine/{*}itemref")]
    paths = dict.fromkeys(resolved(home, item.get("href")) for item in spine if item is not None)
    locks = package.xml("META-INF/encryption.xml").iter("{*}CipherReference")
    if any(unquote(lock.get("URI", "")) in paths for lock in locks):
        raise PageError("it is locked with DRM (give a copy without it)")
    entries = _contents(package, home, list(items.values()))
    tree, levels, pictures = Element("div"), _Levels(), _Pictures(package)
    missing = [path for path in paths if not package.member(path)]
    chapters = [path for path in paths if path.rpartition(".")[2].lower() not in _PICTURES]
    for path in chapters:
        dom = parse_xhtml(text_of(package.text(path)))
        if dom.body is not None:
            _tidy(dom.body, path)
            depths = _mark_headings(dom, dom.body, entries[path.casefold()])
            chapter = Converter(dom.body, is_marked=True, has_maths=False).tree([dom.body])
            for element in chapter.descendants():
                if element.tag in HEADINGS:
                    levels.set(element, depths.get(element.attrs.pop("id", "")))
                elif element.tag == "img":
                    pictures.embed(element, path)
                elif element.tag == "noteref" or element.tag == "note":
                    element.attrs["name"] += path
            tree.children += chapter.children
    give_anchors(tree)
    notes = [f"its chapter {path} is missing" for path in missing[:3]]
    warn_of_losses(tree, warn, pictures=len(paths) - len(chapters), notes=notes)
    title, language = (about.findtext(f".//{{*}}{name}", "") for name in ("title", "language"))
    return Document(tree, title, language)


def _contents(package: Package, home: str, items: list[Any]) -> defaultdict[str, list[Entry]]:
    """By the document that each leads to."""
    nav = [item for item in items if "nav" in item.get("properties", "").split()]
    ncx = [item for item in items if item.get("media-type") == "application/x-dtbncx+xml"]
    found: defaultdict[str, list[Entry]] = defaultdict(list)
    for item in (nav or ncx)[:1]:
        path = resolved(home, item.get("href"))
        for entry in _nav_entries(package.text(path)) if nav else _ncx_entries(package.xml(path)):
            found[resolved(path, entry.link).casefold()].append(entry)
    return found


def _nav_entries(data: bytes) -> Iterator[Entry]:
    for link in parse_xhtml(text_of(data)).css(r"nav[epub\:type~=toc] a[href]"):
        linked = [a for a in ancestors(link) if a.tag == "li" and _first_tag(a) == "a"]
        yield Entry(attribute(link, "href"), words(link), max(len(linked), 1))


def _first_tag(node: LexborNode) -> str | None:
    return next((child.tag for child in node.iter() if child.is_element_node), None)


def _ncx_entries(ncx: Any) -> Iterator[Entry]:
    for point in ncx.iter("{*}navPoint"):
        title = " ".join(point.findtext("{*}navLabel/{*}text", "").split())
        depth = 1 + len(list(point.iterancestors("{*}navPoint")))
        for content in point.iterfind("{*}content"):
            yield Entry(content.get("src", ""), title, depth)


def _tidy(body: LexborNode, path: str) -> None:
    pages = [node for node in body.css(_PAGE_NUMBERS) if len(words(node)) < _MAX_NUMBER_CHARACTERS]
    for node in pages + body.css(_ALTERNATIVES):
        # It stays, since an entry of the contents may lead to it.
        for child in list(node.iter(include_text=True)):
            child.remove()
    for link in body.css("a[href*='#']"):
        if resolved(path, href := attribute(link, "href")) == path:
            link.attrs["href"] = href[href.index("#") :]
        elif "noteref" in attribute(link, "epub:type") and words(link).isalnum():
            # Its note is in another chapter. Run into the text, the mark would change a number.
            link.replace_with(f"[{words(link)}]")


def _mark_headings(dom: LexborHTMLParser, body: LexborNode, entries: list[Entry]) -> dict[str, int]:
    """Gives each entry a heading, if it leads to none. Returns the depths by the headings' ids."""
    by_id = {node.id or attribute(node, "name"): node for node in body.css("[id], a[name]")}
    listed: dict[int, int] = {}
    for entry in entries:
        name = unquote(entry.link.partition("#")[2])
        if (text := _text_at(by_id.get(name) if name else body)) is None or not entry.title:
            continue
        heading = next((above for above in ancestors(text) if above.tag in HEADINGS), None)
        if heading is None:
            block = next((above for above in ancestors(text) if above.tag == "p"), text)
            made = dom.create_node("h1")
            made.insert_child(entry.title)
            block.insert_before(made)
            heading = block.prev
            if _letters(words(block)) == _letters(entry.title):
                block.remove()
        else:
            _join_title(heading, entry.title)
        if heading is not None:
            listed.setdefault(heading.mem_id, entry.depth)
    depths = {}
    for at, heading in enumerate(body.css(",".join(HEADINGS))):
        heading.attrs["id"] = name = f"heading {at}"
        if heading.mem_id in listed:
            depths[name] = listed[heading.mem_id]
    return depths


def _join_title(heading: LexborNode, title: str) -> None:
    """A chapter's heading may be only its number, with its name on the next line."""
    following = heading.next
    while following is not None and not words(following):
        following = following.next
    if following is not None and _letters(words(heading) + words(following)) == _letters(title):
        # Both stay, since another entry of the contents may lead to either.
        for child in [*heading.iter(include_text=True), *following.iter(include_text=True)]:
            child.remove()
        heading.insert_child(title)


def _text_at(node: LexborNode | None) -> LexborNode | None:
    """The first text in the node or after it."""
    for _ in range(_MAX_EMPTY_NODES):
        if node is None or (node.is_text_node and (node.text_content or "").strip()):
            return node
        onward = (above.next for above in (node, *ancestors(node)) if above.next is not None)
        node = node.first_child if node.first_child is not None else next(onward, None)
    return None


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text.casefold())


class _Levels:
    """Each document starts its levels anew, so the contents say how they nest."""

    def __init__(self) -> None:
        self._listed, self._shift = 1, 1

    def set(self, heading: Element, depth: int | None) -> None:
        own = int(heading.tag[1])
        if depth:
            self._listed, self._shift = depth + 1, depth + 1 - own
        heading.tag = f"h{min(max(own + self._shift, self._listed, 2), 6)}"


class _Pictures:
    def __init__(self, package: Package) -> None:
        self._package, self._room = package, MAX_PICTURE_BYTES

    def embed(self, element: Element, chapter: str) -> None:
        path = resolved(chapter, element.attrs.pop("src", ""))
        member, kind = self._package.member(path), _PICTURES.get(path.rpartition(".")[2].lower())
        if member and kind and member.file_size <= self._room:
            self._room -= member.file_size
            element.attrs |= picture("", f"image/{kind}", self._package.read(member)).attrs
