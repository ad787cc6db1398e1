"""The nested links by which a page lists the site's other pages."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from selectolax.lexbor import LexborNode

from bookside_book.formats.html.dom import ancestors, attribute, words
from bookside_book.formats.html.main_content import UNSEEN_CLASS, is_mostly_links
from bookside_book.formats.html.page import HtmlPage
from bookside_book.formats.registry import storable

_MENUS = "nav, [role=navigation], [class*=toctree-wrapper], [class*=sidebar i] > div, ul, ol, dl"
_NOT_CONTENTS = re.compile(r"prev|next|pagina|pager|breadcrumb|footer|related", re.I)
_MAX_LABEL_CHARS = 100


@dataclass
class Link:
    title: str
    path: str = ""
    """The page's file; empty for a group's label."""
    children: list["Link"] = field(default_factory=list)


def table_of_contents(page: HtmlPage, locate: Callable[[str], str], seen: set[int]) -> list[Link]:
    """The menu that lists most pages, with any others like it.

    `locate` gives the file that a link leads to, or nothing. Menus in `seen` are not read again,
    since most sites repeat theirs on every page.
    """
    menus: dict[tuple[str | None, str], list[LexborNode]] = {}
    passed: set[int] = set()
    for node in page.dom.css(_MENUS):
        if node.mem_id in passed or any(above.mem_id in passed for above in ancestors(node)):
            continue
        if _is_stepping(node):
            passed.add(node.mem_id)
        elif is_mostly_links(node, 0.4):
            passed.add(node.mem_id)
            menus.setdefault((node.tag, attribute(node, "class")), []).append(node)
    best = max(menus.values(), key=lambda nodes: len(_pages(nodes, locate)), default=[])
    mark = hash(tuple(node.text() for node in best))
    if mark in seen or len(_pages(best, locate)) < 2:
        return []
    seen.add(mark)
    return [link for node in best for link in _links(node, locate)[0]]


def _pages(menus: list[LexborNode], locate: Callable[[str], str]) -> set[str]:
    links = (link for menu in menus for link in menu.css("a[href]") if not _is_stepping(link))
    return {locate(attribute(link, "href")) for link in links} - {""}


def _is_stepping(node: LexborNode) -> bool:
    attrs = node.attributes
    called = " ".join(attrs.get(name) or "" for name in ("rel", "class", "aria-label"))
    is_step = (attrs.get("title") or "").lower() in ("previous chapter", "next chapter")
    return is_step or "accesskey" in attrs or bool(_NOT_CONTENTS.search(called))


def _links(node: LexborNode, locate: Callable[[str], str]) -> tuple[list[Link], bool]:
    """The node's entries, and whether they are a list that belongs under the entry before it."""
    title = storable(words(node)) if node.tag == "a" or node.css_first("a[href]") is None else None
    if title is not None:
        is_link = "href" in node.attrs and attribute(node, "role") != "button"
        path = locate(attribute(node, "href")) if is_link else ""
        is_entry = path and not _is_stepping(node) if is_link else len(title) < _MAX_LABEL_CHARS
        return [Link(title, path)] if is_entry and any(map(str.isalnum, title)) else [], False
    links: list[Link] = []
    is_list = node.tag in ("ul", "ol", "dl") or "items" in attribute(node, "class").split()
    for child in node.iter(include_text=True):
        if child.is_text_node and node.tag == "li" and words(child) and not links:
            links.append(Link(storable(words(child))))
        elif child.is_element_node and not _is_unseen(child):
            inner, nests = _links(child, locate)
            if nests and links and not links[-1].children:
                links[-1].children = inner
            elif links and len(inner) == 1 and _repeats_label(inner[0], links[-1]):
                links[-1].children = inner[0].children
            else:
                is_list = is_list or (nests and bool(inner) and not links)
                links += inner
    return links, is_list


def _is_unseen(node: LexborNode) -> bool:
    return node.tag in ("script", "style", "svg") or bool(
        UNSEEN_CLASS.search(attribute(node, "class"))
    )


def _repeats_label(link: Link, before: Link) -> bool:
    return not link.path and link.title == before.title and not before.children
