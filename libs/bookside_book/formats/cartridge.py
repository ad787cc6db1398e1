"""A Common Cartridge, as Canvas and Moodle export it, laid out as a folder for each module."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape
from posixpath import basename, dirname, splitext
from typing import Any
from urllib.parse import unquote

from bookside_book.formats import qti
from bookside_book.formats.decoding import text_of
from bookside_book.formats.html.convert import Converter
from bookside_book.formats.html.page import MAX_BYTES, parse_xhtml
from bookside_book.formats.losses import warn_of_losses
from bookside_book.formats.nodes import Repeats, give_anchors
from bookside_book.formats.registry import Document, Warn, storable
from bookside_book.formats.zips import Package, resolved
from bookside_book.privacy.unpublished import UNPUBLISHED, is_to_come

MANIFEST = "imsmanifest.xml"
MAX_TEXT_BYTES = 5 * MAX_BYTES
MAX_NAME_CHARACTERS = 60

_FILES = "web_resources/"
_FILE_LINK = re.compile(r"(?:\$|%24)IMS[-_]CC[-_]FILEBASE(?:\$|%24)/([^\"?#<>]+)")


@dataclass(frozen=True)
class Item:
    path: str
    content: zipfile.ZipInfo | bytes
    """A file as it was uploaded, or a page's HTML."""
    held: str
    """Why it is not for readers, if it is not."""


@dataclass
class Course:
    title: str = ""
    items: list[Item] = field(default_factory=list)
    """In the order of the modules."""
    skipped: dict[str, str] = field(default_factory=dict)


def read(data: bytes, warn: Warn) -> Document:
    """One of the course's pages."""
    dom = parse_xhtml(text_of(data))
    assert dom.body is not None
    for formula in dom.css("img[data-equation-content], img.equation_image"):
        tex = formula.attrs.get("data-equation-content") or formula.attrs.get("title") or ""
        formula.attrs["class"], formula.attrs["alt"] = "math", tex
    tree = Converter(dom.body, is_marked=True, has_maths=b"\\(" in data).tree([dom.body])
    for element in tree.descendants():
        if not element.attrs.get("src", "").startswith("https://"):
            element.attrs.pop("src", None)
    give_anchors(tree)
    warn_of_losses(tree, warn)
    title = dom.css_first("title")
    return Document(tree, title.text() if title is not None else "")


def course_in(archive: zipfile.ZipFile, manifest: str) -> Course:
    return _Cartridge(Package(archive, MAX_TEXT_BYTES), manifest).course()


class _Cartridge:
    def __init__(self, package: Package, manifest: str) -> None:
        self._package, self._home, self._manifest = package, manifest, package.xml(manifest)
        self._resources = list(self._manifest.iter("{*}resource"))
        self._by_id = {resource.get("identifier"): resource for resource in self._resources}
        self._names = Repeats()
        self._closed = dict(self._closed_in_canvas())
        self._closed_folders = {
            f"{_FILES}{folder.get('path')}/": reason
            for folder in self._settings("files_meta").iter("{*}folder")
            if (reason := _why_closed(folder))
        }

    def _settings(self, name: str) -> Any:
        return self._package.xml(resolved(self._home, f"course_settings/{name}.xml"))

    def _closed_in_canvas(self) -> Iterator[tuple[str, str]]:
        """The modules, items, resources and files that students cannot open, by identifier."""
        for file in self._settings("files_meta").iter("{*}file"):
            if reason := _why_closed(file):
                yield file.get("identifier"), reason
        for module in self._settings("module_meta").iter("{*}module"):
            for item in module.iter("{*}item"):
                if reason := _why_closed(module) or _why_closed(item):
                    yield item.findtext("{*}identifierref", ""), reason

    def course(self) -> Course:
        course = Course(self._manifest.findtext("{*}metadata//{*}title/{*}string", ""))
        places: dict[Any, tuple[str, str]] = {}
        for item in self._manifest.iterfind("{*}organizations//{*}item[@identifierref]"):
            above = [_title(parent) for parent in item.iterancestors("{*}item")][::-1]
            folder = "".join(f"{file_name(title)}/" for title in above if title)
            if (resource := self._by_id.get(item.get("identifierref"))) is not None:
                places.setdefault(resource, (folder, _title(item)))
                if item.get("isvisible") == "false":
                    self._closed[resource.get("identifier")] = UNPUBLISHED
        listed = set(places)
        for resource in self._resources:
            places.setdefault(resource, ("", ""))
        found = [
            (r, item) for r, place in places.items() for item in self._items(r, *place, course)
        ]
        linked = {
            path.casefold()
            for _, item in found
            if isinstance(item.content, bytes) and not item.held
            for link in _FILE_LINK.findall(item.content.decode(errors="replace"))
            for path in (unquote(link), _FILES + unquote(link))
        }
        for resource, item in found:
            if isinstance(item.content, zipfile.ZipInfo) and resource not in listed:
                stored = item.content.filename.removeprefix(self._home.removesuffix(MANIFEST))
                if not (item.held or stored.casefold() in linked):
                    item = Item(item.path, item.content, "no module or published page shows it")
            course.items.append(item)
        return course

    def _items(self, resource: Any, folder: str, title: str, course: Course) -> Iterator[Item]:
        kind, paths = resource.get("type", ""), self._paths(resource)
        held = self._closed.get(resource.get("identifier"), "") or self._why_closed(resource)

        def page(name: str, html: str, reason: str = "") -> Item:
            name = " ".join((name or title or "Untitled").split())
            if not re.search("<title>", html[:2000], re.I):
                html = f"<title>{escape(name)}</title>{html}"
            return Item(
                self._unique(f"{folder}{file_name(name)}.html"), html.encode(), reason or held
            )

        if resource.find("{*}variant") is not None:
            return  # A copy of another resource, for older programs.
        for path in paths[:1] if kind != "webcontent" else paths:
            inside = path.removeprefix(self._home.removesuffix(MANIFEST))
            is_upload = inside.startswith(_FILES)
            if not (member := self._package.member(path)):
                course.skipped[inside] = "the cartridge lists it, but does not hold it"
            elif path.lower().endswith((".html", ".htm")) and not is_upload:
                name, closed = _about(html := text_of(self._package.text(path)))
                yield page(name or title or splitext(basename(path))[0], html, closed)
            elif kind == "webcontent":
                closed = next(
                    (r for f, r in self._closed_folders.items() if inside.startswith(f)), ""
                )
                name = inside.removeprefix(_FILES) if is_upload else basename(path)
                yield Item(self._unique(folder + name), member, held or closed)
            elif "qti" in kind or path.endswith(".qti"):
                name, html = qti.as_html(self._package.xml(path))
                yield page(name, html, "it is a quiz")
            elif kind.startswith(("imsdt", "assignment")):
                root = self._package.xml(path)
                text = root.find("{*}text")
                html = "" if text is None else qti.html_of(text)
                yield page(_title(root), html, _why_closed_within(root))
            elif folder or title:
                course.skipped[self._unique(folder + file_name(title))] = "a link out of the course"

    def _paths(self, resource: Any) -> list[str]:
        links = [resource.get("href"), *(f.get("href") for f in resource.iterfind("{*}file"))]
        links = [
            resource.get("{http://www.w3.org/XML/1998/namespace}base", "") + k for k in links if k
        ]
        # Some exports encode a name as in an address, and some do not.
        plain = [f"{dirname(self._home)}/{link}".lstrip("/") for link in links]
        found = (
            path if self._package.member(path) else resolved(self._home, link)
            for path, link in zip(plain, links, strict=True)
        )
        return list(dict.fromkeys(found))

    def _why_closed(self, resource: Any) -> str:
        roles = {
            "".join(role.itertext()).strip()
            for role in resource.iterfind(".//{*}intendedEndUserRole/{*}value")
        }
        if roles and "Learner" not in roles:
            return "it is meant for instructors"
        needed = (
            self._by_id.get(d.get("identifierref")) for d in resource.iterfind("{*}dependency")
        )
        settings = [
            path
            for other in (resource, *needed)
            if other is not None and other.get("type", "").startswith("associatedcontent")
            for path in self._paths(other)
            if path.endswith(".xml") and "course_settings/" not in path
        ]
        return next(filter(None, (_why_closed_within(self._package.xml(p)) for p in settings)), "")

    def _unique(self, path: str) -> str:
        """An opening `_` would have it taken for a site generator's own file."""
        stem, suffix = splitext(re.sub(r"(?<![^/])_+(?=[^\W_])", "", path))
        key = f"{suffix}/{stem}".casefold()
        return stem + self._names.unique(key).removeprefix(key) + suffix


def _about(html: str) -> tuple[str, str]:
    """A page's title, and why it is not for readers, if it is not."""
    dom = parse_xhtml(html)
    meta = {tag.attrs.get("name"): tag.attrs.get("content") or "" for tag in dom.css("meta")}
    is_hidden = meta.get("hide_from_students") == "true"
    state = "unpublished" if is_hidden else meta.get("workflow_state", "")
    title = "".join(node.text() for node in dom.css("head > title"))
    return title, _reason(state, meta.get("unlock_at") or meta.get("publish_at", ""))


def _title(element: Any) -> str:
    return " ".join(element.findtext("{*}title", "").split())


def file_name(title: str) -> str:
    """Without what a file system or a pattern gives a meaning to."""
    name = " ".join(re.sub(r'[/\\:*?"<>|#%\[\]]', " ", storable(title)).split())
    return name[:MAX_NAME_CHARACTERS].strip(" ._") or "Untitled"


def _reason(state: str, opens: str) -> str:
    if state in ("unpublished", "deleted"):
        return UNPUBLISHED
    return f"it is locked until {opens[:10]}" if is_to_come(opens) else ""


def _why_closed(element: Any) -> str:
    def value(name: str) -> str:
        return str(element.findtext(f"{{*}}{name}", "")).strip()

    is_file = element.tag.endswith(("}file", "}folder"))
    if is_file and "true" in (value("hidden"), value("locked")):
        return UNPUBLISHED
    if value("only_visible_to_overrides") == "true":
        return "it is set for only some students"
    return _reason(value("workflow_state"), value("unlock_at") or value("delayed_post_at"))


def _why_closed_within(root: Any) -> str:
    return next(filter(None, map(_why_closed, [root, *root.iter("{*}assignment")])), "")
