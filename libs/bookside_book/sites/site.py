"""What Bookside needs from a site generator, and the rules for addresses that all share."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import quote, unquote, urljoin, urlsplit

from bookside_book.document.tree import Element
from bookside_book.model import BookError, OutlineEntry
from bookside_book.sites.files import SourceFile

_UNSAFE_IN_URL = re.compile(r"""[\s%#?"'()<>\[\]\\^`{|}]""")


@dataclass(frozen=True)
class PageFile:
    file: Path
    path: str
    """Relative to the pages' folder."""
    version: str = ""
    listed_as: str = ""
    """Its name in the site's navigation."""
    format: str = "Markdown"


@dataclass(frozen=True)
class Page:
    url_path: str
    """Not yet percent-encoded."""
    tree: Element
    """Its headings carry the built site's anchors as `id`."""
    title: str = ""
    """Wins over its first heading."""
    language: str = ""
    version: str = ""
    """For a page whose file does not say."""
    front_matter: Mapping[str, Any] = field(default_factory=dict)
    recording: Path | None = None
    """What `url_path` opens, if the page is its transcript."""


class Site(Protocol):
    kind: str
    """What it is, in words: "an mdBook source"."""
    title: str
    origin: str
    base: str
    language: str
    pages_dir: Path
    folders: tuple[Path, ...]
    """Where pages and their includes may lie."""

    def files(self) -> Iterator[PageFile]: ...

    def read(self, page: PageFile, source: SourceFile, /) -> Page:
        """Raises NotAPage for one that readers are not shown."""

    def outline(self, paths: Sequence[str]) -> Sequence[OutlineEntry]:
        """The navigation, given the pages that were read. A page's entry may lack its title."""


@dataclass(frozen=True)
class Flags:
    """What the author says of the book; None where not given."""

    origin: str | None
    base: str | None
    language: str | None = None
    selector: str | None = None
    page_url: str | None = None
    all_files: bool = False
    folder_title: str | None = None

    @classmethod
    def of(cls, site_url: str | None, base_url: str | None, **others: Any) -> "Flags":
        origin, base = None, None
        if (pattern := others.get("page_url")) and ("{path}" not in pattern or "://" in pattern):
            raise BookError(
                f"--page-url {pattern!r} is not a path that holds {{path}};"
                " write it as '/2020/{path}/' or '{path}.html'"
            )
        if site_url:
            origin, path = split_url(site_url)
            if not origin:
                raise BookError(
                    f"--site-url {site_url!r} is not a web address; write it as https://example.org"
                )
            base = path if path != "/" else None
        return cls(origin, split_url(base_url)[1] if base_url else base, **others)


def split_url(url: str) -> tuple[str, str]:
    """An address's origin (empty if it has none), and its path with a slash at both ends."""
    try:
        parts = urlsplit(url.strip())
    except ValueError:
        return "", "/"
    is_web = parts.scheme in ("http", "https") and parts.netloc
    folders = [name for name in unquote(parts.path).split("/") if name not in ("", ".")]
    return f"{parts.scheme}://{parts.netloc.lower()}" if is_web else "", "/".join(
        ["", *folders, ""]
    )


def address(path: str, anchor: str) -> str:
    """Letters of any script stay readable; what would end or break a link is encoded."""
    path, anchor = (_UNSAFE_IN_URL.sub(lambda c: quote(c[0]), part) for part in (path, anchor))
    return f"{path}#{anchor}" if anchor else path


def title_in(front_matter: dict[str, Any]) -> str:
    return title if isinstance(title := front_matter.get("title"), str) else ""


def place_pictures(tree: Element, locate: Callable[[Element, str], str]) -> None:
    """Gives each picture of the site its address there, which `locate` makes of its path."""
    for picture in tree.descendants():
        source = picture.attrs.get("src", "").strip() if picture.tag == "img" else ""
        if source and not source.startswith(("http://", "https://", "data:")):
            is_path = not re.match(r"[\w+.-]+:|//", source)
            picture.attrs["src"] = locate(picture, source) if is_path else ""


def beside(url_path: str, path: str) -> str:
    """Where a relative link on the page at `url_path` leads."""
    try:
        # With no host, `..` could climb above the root.
        return urljoin(f"//host{address(url_path, '')}", path).removeprefix("//host")
    except ValueError:
        return ""


def take_suffix(heading: Element, pattern: re.Pattern[str]) -> re.Match[str] | None:
    """Removes what the pattern matches from the end of a heading's text, and returns the match."""
    last = heading.children[-1] if heading.children else None
    if not isinstance(last, str) or not (found := pattern.search(last)):
        return None
    heading.children[-1] = last[: found.start()].rstrip()
    return found
