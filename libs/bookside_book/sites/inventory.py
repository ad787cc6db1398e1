"""What BOOK holds that looks like content, and the account of what was left out."""

import mimetypes
import os
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path, PurePosixPath

from pathspec import GitIgnoreSpec
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from bookside_book.formats.registry import ARCHIVES, CONVERT, FORMATS
from bookside_book.model import BookError, Rule, Skipped
from bookside_book.sites.built import SUFFIXES as HTML
from bookside_book.sites.files import find_files

MARKDOWN = (".md", ".mdx", ".markdown")
EXCLUDED = "matched by --exclude"
NOT_A_FORMAT = "not a format that Bookside reads"
# Tools' files, and the lock that Office keeps beside an open document.
_NOT_CONTENT = re.compile(
    r"(?:^|/)(?:(?:(?:requirements|licen[sc]e|llms)[^/]*|constraints|copying|robots|cmakelists"
    r"|runtime|apt)\.txt$|~\$|site-packages/|[^/]+\.egg-info/|renv/)",
    re.I,
)
_ASSET = re.compile(
    r"(?:\.(?:css|[cm]?js|json|wasm|webmanifest|xml|xsl|rss|atom|woff2?|[ot]tf|eot"
    r"|a?png|jpe?g|gif|svg|webp|avif|bmp|ico|mp[34]|m4[av]|webm|og[agv]|wav|vtt|gltf|glb"
    r"|pagefind|pf_[a-z]+)"
    r"|(?:^|/)(?:robots\.txt|llms[^/]*\.txt|sitemap\.xml\.gz|objects\.inv))$",
    re.I,
)
# Unlike the module's own functions, it does not depend on the system's table.
_TYPES = mimetypes.MimeTypes()
_LACKING_TYPES = {
    ".webp": "image/webp",
    ".m4a": "audio/mp4",
    ".ogg": "audio/ogg",
    ".oga": "audio/ogg",
    ".m4v": "video/mp4",
    ".ogv": "video/ogg",
}
_MEDIA = {"image": "picture", "audio": "sound", "video": "video"}


def kind_of(path: str) -> str:
    """The name of a file's format; empty if it does not look like content."""
    suffix = PurePosixPath(path).suffix.lower()
    if suffix in MARKDOWN:
        return "Markdown"
    if _NOT_CONTENT.search(path):
        return ""
    if suffix in FORMATS:
        return FORMATS[suffix].name
    if suffix in ARCHIVES:
        return ARCHIVES[suffix]
    return "HTML" if suffix in HTML else suffix if suffix in CONVERT else ""


def why_unread(path: str) -> str:
    """For a file that does not look like content."""
    return "a tool's file" if _NOT_CONTENT.search(path) else NOT_A_FORMAT


def media_type(path: str) -> str:
    known = _LACKING_TYPES.get(PurePosixPath(path).suffix.lower()) or _TYPES.guess_type(path)[0]
    return known or "application/octet-stream"


def _sort_of(path: str) -> str:
    """What to call any file. Pictures are kept apart, lest they bury a spreadsheet in a list."""
    media = media_type(path).partition("/")[0]
    return kind_of(path) or _MEDIA.get(media) or ("web" if is_web_file(path) else "other")


def is_web_file(path: str) -> bool:
    """A page, or what a browser, a script or a crawler may ask for with no link to it."""
    return path.lower().endswith(HTML) or bool(_ASSET.search(path))


class Exclusions:
    """`--exclude` and `--include`, with the patterns of .gitignore. The last to match decides.

    Case is ignored, so that GRADES.DOCX stays out.
    """

    def __init__(self, rules: Sequence[Rule], data_dir: Path | None) -> None:
        self._rules = [(rule, _pattern(rule)) for rule in rules if rule.glob.strip()]
        self._data_dir = data_dir.resolve() if data_dir else None
        self.pages_prefix = ""
        """The pages' folder, such as `docs/`. A file in it also goes by its path from there."""
        self._exclusions_from = cache(self._spec_from)
        self.unused = {rule: pattern for rule, pattern in self._rules if not rule.is_stored}
        """The new rules that have matched nothing so far, which are likely misspelt."""

    def _folded(self, names: Sequence[str]) -> set[str]:
        both = (*names, *(name.removeprefix(self.pages_prefix) for name in names))
        return {_composed(name).casefold().lstrip("/") for name in both} - {""}

    def _spec_from(self, start: int) -> GitIgnoreSpec:
        return GitIgnoreSpec([pattern for rule, pattern in self._rules[start:] if not rule.include])

    def _after_include(self, names: set[str]) -> int:
        """Where the rules start that come after the last `--include` of any of these names."""
        matching = (
            at
            for at, (rule, pattern) in enumerate(self._rules, 1)
            if rule.include and pattern.include and any(map(pattern.match_file, names))
        )
        return max(matching, default=0)

    def match(self, *names: str) -> bool:
        """Whether a file or page is excluded, by any of its names."""
        folded = self._folded(names)
        self.unused = {
            rule: pattern
            for rule, pattern in self.unused.items()
            if not any(map(pattern.match_file, folded))
        }
        return any(map(self._exclusions_from(self._after_include(folded)).match_file, folded))

    def includes(self, *names: str) -> bool:
        """Whether an `--include` names it."""
        return bool(self._after_include(self._folded(names)))

    def files_in(self, root: Path) -> dict[str, Path]:
        """Every file by its path, but for hidden ones and Bookside's own data."""
        data = self._data_dir
        skip = data if data and not root.resolve().is_relative_to(data) else None
        # What lies beside docs/ is only listed, so a folder there need not be readable.
        files = find_files(root, ("",), skip=skip, strict=not (root / "docs").is_dir())
        return {file.relative_to(root).as_posix(): file for file in files}

    def servable(self, root: Path, file: Path) -> bool:
        """A symbolic link may lead to what must not be given out."""
        real, folder = Path(os.path.realpath(file)), root.resolve()
        if not (real.is_relative_to(folder) and real.is_file()):
            return False
        data, inside = self._data_dir, real.relative_to(folder)
        if data and real.is_relative_to(data) and data.is_relative_to(folder):
            return False
        return not (any(n.startswith(".") for n in inside.parts) or self.match(inside.as_posix()))


def _pattern(rule: Rule) -> GitIgnoreSpecPattern:
    line = _composed(re.sub(r"^(?:\./|https?://[^/]*/)", "/", rule.glob)).casefold()
    try:
        # Python warns of `[[]`, which is how a pattern spells a bracket in a name.
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            return GitIgnoreSpecPattern(line)
    except ValueError as error:
        raise BookError(f"{rule.flag}: {error}; write a pattern such as 'drafts/*'") from None


def _composed(name: str) -> str:
    """macOS stores an accent apart from its letter."""
    return unicodedata.normalize("NFC", name)


@dataclass
class Skips:
    _paths: dict[tuple[str, str], list[str]] = field(default_factory=dict)
    lost: Counter[str] = field(default_factory=Counter)
    """By reason, how many files were left out that their author would expect to be read."""
    seen: set[str] = field(default_factory=set)

    def add(self, path: str, reason: str, *, kind: str = "", is_loss: bool = False) -> None:
        self.seen.add(path)
        shown = path.encode(errors="replace").decode()
        self._paths.setdefault((kind or _sort_of(path), reason), []).append(shown)
        self.lost[reason] += is_loss

    def add_all(self, paths: Iterable[str], reason: str, *, is_loss: bool = False) -> None:
        for path in paths:
            cure = CONVERT.get(kind_of(path)) if reason != EXCLUDED else None
            self.add(path, f"{NOT_A_FORMAT} ({cure})" if cure else reason, is_loss=is_loss)

    def listed(self) -> tuple[Skipped, ...]:
        found = (Skipped(*key, tuple(paths)) for key, paths in self._paths.items())
        return tuple(sorted(found, key=lambda skipped: -len(skipped.files)))
