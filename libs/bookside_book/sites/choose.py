"""Deciding what BOOK is, and so which of its files are its pages."""

import os
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from bookside_book.formats.registry import ARCHIVES, CONVERT, FORMATS
from bookside_book.model import BookError, PageError
from bookside_book.sites import docusaurus_config, mdbook, mkdocs
from bookside_book.sites.archives import Archives, Unpacked, unpack
from bookside_book.sites.built import BuiltSite
from bookside_book.sites.docusaurus import Docusaurus
from bookside_book.sites.files import find_files, read_text
from bookside_book.sites.folder import VERSIONS, Folder
from bookside_book.sites.generators import USE_THE_BUILD, other_generator, published_pages
from bookside_book.sites.inventory import (
    EXCLUDED,
    MARKDOWN,
    Exclusions,
    Skips,
    kind_of,
    why_unread,
)
from bookside_book.sites.recordings import recordings_of
from bookside_book.sites.renderings import RENDERED, Renderings, stem
from bookside_book.sites.site import Flags, Site
from bookside_book.sites.with_documents import WithDocuments

_CONFIG_NAMES = (*docusaurus_config.CONFIG_NAMES, *mkdocs.CONFIG_NAMES, "book.toml")
_PRIVATE = re.compile(r"(?:^|/)_")
_GENERATORS_OWN = re.compile(
    r"(?:^|/)_(?:drafts|layouts|includes|templates|site|build|book|freeze|extensions|static|sources)/"
)
# Markdown that a build may carry along, and that is no book.
_NOTICE = re.compile(r"(?:^|/)(?:licen[sc]e|notice|readme|changelog|contributing)[^/]*$", re.I)
_ADD = "add --all-files to read them"
_READ_THE_SITE = "to read the site, add --exclude '*.md*'"
_READ_THE_MARKDOWN = "to read the Markdown, add --exclude '*.html'"
BESIDE_A_SITE = f"a download, not a page of the site ({_ADD})"
_NO_DOCUMENT = r"it has no \end{document}, and no document that is read inputs it"


@dataclass
class Chooser:
    flags: Flags
    exclusions: Exclusions
    skips: Skips
    warn: Callable[[str], None]
    loose: set[Path] = field(default_factory=set)
    """The files that nothing but Bookside would publish, and that may thus be private."""
    archives: Archives = field(default_factory=Archives)
    _found: dict[str, Path] = field(default_factory=dict)
    """The files that were come upon, by their path under BOOK."""
    _reasons: dict[str, str] = field(default_factory=dict)
    """Why a file is skipped, unless a page turns out to include it."""

    def opened(self, root: Path) -> Path:
        """The folder that BOOK holds, if it is an archive."""
        if not (root.suffix.lower() in ARCHIVES and root.is_file()):
            return root
        try:
            unpacked = unpack(root, is_whole=True)
        except PageError as error:
            raise BookError(f"{root}: {error}") from None
        # Zipping a folder puts all of it under the folder's name.
        tops = {"".join(path.partition("/")[:2]) for path in unpacked.files}
        is_wrapped = len(tops) == 1 and min(tops).endswith("/") and not unpacked.order
        top = min(tops) if is_wrapped else ""
        self._add_archive("", unpacked, top)
        if self.flags.folder_title is None:
            self.flags = replace(self.flags, folder_title=unpacked.title)
        return unpacked.folder / top

    def _add_archive(self, path: str, unpacked: Unpacked, top: str = "") -> None:
        def name(inside: str) -> str:
            return f"{path}/{inside}" if path else inside.removeprefix(top)

        self.archives.add(path, unpacked)
        for inside in unpacked.left_packed:
            self.skips.add(name(inside), why_unread(inside))
        for inside, reason in unpacked.skipped.items():
            self.skips.add(name(inside), reason)

    def _members(self, path: str, archive: Path) -> dict[str, Path]:
        try:
            unpacked = unpack(archive)
            if not (unpacked.files or unpacked.skipped):
                self.skips.add(path, "it holds nothing that Bookside reads")
                return {}
        except PageError as error:
            self.warn(f"{path}: {error}; it is skipped")
            self.skips.add(path, str(error), is_loss=True)
            return {}
        self._add_archive(path, unpacked)
        members = {f"{path}/{inside}": file for inside, file in unpacked.files.items()}
        self._found |= members
        return {name: file for name, file in members.items() if kind_of(name)}

    def all_files(self, root: Path) -> dict[str, Path]:
        """By path under BOOK, with those in the archives that were opened."""
        return self.exclusions.files_in(root) | self._found

    def skip_the_rest(self, root: Path, site: Site, used: Collection[str]) -> None:
        """Gives a reason to each file under BOOK that is neither used nor skipped so far."""
        opened = self.archives.paths
        for path in self.all_files(root):
            if not (path in used or path in self.skips.seen or path in opened):
                is_unread = isinstance(site, Folder) and not kind_of(path)
                reason = why_unread(path) if is_unread else "not a page of the site"
                reason = (
                    EXCLUDED if self.exclusions.match(path) else self._reasons.get(path, reason)
                )
                # A site's pictures, styles and scripts take one line between them.
                self.skips.add(path, reason, kind="" if is_unread else kind_of(path) or "other")

    def site(self, root: Path) -> Site:
        if root.is_file():
            return self._one_file(root)
        if not root.is_dir():
            raise BookError(f"{root}: no such folder or file; give the book's folder or address")
        if site := self._configured(root):
            if self.flags.page_url:
                self.warn(f"--page-url is not used, since this is {site.kind} with a config")
            folder = os.path.relpath(site.pages_dir, root).replace(os.sep, "/")
            self.exclusions.pages_prefix = f"{folder}/".removeprefix("./")
            strays = self._content(site.pages_dir, self.exclusions.pages_prefix)
            shown = [p for p in strays if kind_of(p) != "Markdown" and not _PRIVATE.search(p)]
            self.skips.add_all(shown, f"not a page of the site ({USE_THE_BUILD})", is_loss=True)
            return site
        if any(find_files(root / "docs", MARKDOWN, strict=False)):
            self.exclusions.pages_prefix = "docs/"
        files = self._content(root)
        is_built = not self.archives.order and self._is_built(root, files)
        if is_built and not self._has_own_docs(root, files):
            return self._built(root, files)
        return self._folder(root, files)

    def _content(self, root: Path, prefix: str = "") -> dict[str, Path]:
        """By path under BOOK. Markdown that is excluded stays, for its site's reader to report."""
        files: dict[str, Path] = {}
        found = self.exclusions.files_in(root)
        self._found |= {prefix + path: file for path, file in found.items()}
        # Browsers and Pandoc keep what a page needs in a folder that is named after it.
        supporting = {f"{path.rpartition('.')[0]}_files" for path in found}
        for path, file in found.items():
            is_excluded, kind = self.exclusions.match(prefix + path), kind_of(path)
            is_loose = kind == "Markdown" or (self.flags.all_files and kind != "HTML")
            if not is_loose and supporting.intersection(map(str, PurePosixPath(path).parents)):
                if kind:
                    cure = f" ({_ADD})" * (kind != "HTML")
                    self._reasons[prefix + path] = f"in a folder of another file's parts{cure}"
                continue
            if kind == "Markdown" or (
                kind and self.exclusions.servable(root, file) and not is_excluded
            ):
                files[prefix + path] = file
            elif kind and is_excluded:
                self.skips.add(prefix + path, EXCLUDED)
            elif kind:
                self.skips.add(prefix + path, "a link to a file that is not part of the book")
        return files

    def _one_file(self, file: Path) -> Site:
        kind = kind_of(file.suffix and f"a{file.suffix}")
        if not kind or kind in CONVERT:
            cure = CONVERT.get(kind, "give the folder that holds the book's site or pages")
            raise BookError(f"{file}: Bookside does not read this kind of file; {cure}")
        one = {file.name: file}
        site: Site
        if kind == "HTML":
            site = BuiltSite(file.parent, one, self.flags, addresses={file.name: file.name})
        else:
            markdown, others = (one, {}) if kind == "Markdown" else ({}, one)
            beside = {f.name: f for f in file.parent.iterdir()} if kind == "transcript" else {}
            recordings = self._recordings(file.parent, beside)
            site = Folder(
                file.parent, self.flags, markdown, others, is_alone=True, recordings=recordings
            )
        # The file was named, so it is read wherever a link to it leads.
        site.folders = (*site.folders, file.resolve())
        site.kind = f"one {kind} file"
        return site

    def _recordings(self, root: Path, files: Mapping[str, Path]) -> dict[Path, Path]:
        return {
            files[transcript]: files[path]
            for transcript, path in recordings_of(files).items()
            if not self.exclusions.match(path)
            if self.archives.name(files[path]) or self.exclusions.servable(root, files[path])
            if not self.archives.why_held(files[path]) or self.exclusions.includes(path)
        }

    def _configured(self, root: Path) -> Site | None:
        if file := _first(root, docusaurus_config.CONFIG_NAMES):
            return Docusaurus(root, docusaurus_config.read_site_config(file, self.flags, self.warn))
        if file := _first(root, mkdocs.CONFIG_NAMES):
            return mkdocs.MkDocs(file, self.flags, self.warn)
        return mdbook.MdBook(root, self.flags) if _first(root, mdbook.CONFIG_NAMES) else None

    def _is_built(self, root: Path, files: Mapping[str, Path]) -> bool:
        """Most of its content is whole HTML pages. A build has sources and downloads too."""
        public = [path for path in files if not _PRIVATE.search(path)]
        html = [path for path in public if kind_of(path) == "HTML"]
        if not html or other_generator(root):
            return False
        stems = {stem(path) for path in html}
        others = [path for path in public if stem(path) not in stems]
        # Excluding pages must not change what the folder is taken for.
        pages = len(html) + sum(len(s.files) for s in self.skips.listed() if s.kind == "HTML")
        if "index.html" in files and (pages > 2 or any(root.glob("sitemap*.xml"))):
            others = [path for path in others if kind_of(path) == "Markdown"]
        elif "index.html" not in files:  # Lectures that were knitted one by one are no site.
            pages -= len(Renderings(files).sources)
        return pages > 2 * len(others) and _is_whole_page(files[html[0]])

    def _has_own_docs(self, root: Path, files: Mapping[str, Path]) -> bool:
        """Whether what looks like a built site is rather a project with Markdown in `docs/`."""
        if self.flags.all_files:
            return False
        excluded = (path for s in self.skips.listed() if s.kind == "HTML" for path in s.files)
        html = [*excluded, *(path for path in files if kind_of(path) == "HTML")]
        # A build may carry a Markdown copy of each page, named as in the source.
        stems = set(map(stem, html))
        chapters = [
            path
            for path in files
            if kind_of(path) == "Markdown" and stem(path) not in stems
            if not (_PRIVATE.search(path) or _NOTICE.search(path) or self.exclusions.match(path))
        ]
        # A build's docs/ would have pages in it.
        if _has_docs(chapters) and not _has_docs(html):
            self.warn(f"{root} looks like a built site, but its Markdown is read; {_READ_THE_SITE}")
            return True
        if chapters:
            self.warn(
                f"{root} is read as a built site, without {chapters[0]} or other Markdown;"
                f" {_READ_THE_MARKDOWN}"
            )
        return False

    def _built(self, root: Path, files: Mapping[str, Path]) -> Site:
        html = {path: file for path, file in files.items() if kind_of(path) == "HTML"}
        site = BuiltSite(root, html, self.flags)
        if site.is_base_assumed:
            self.warn(
                "the site does not say where it is published, so its links start at /;"
                " give its path with --base-url, such as --base-url /book/ (or / to confirm)"
            )
        stems = {stem(path) for path in html}
        rest = [p for p in files if stem(p) not in stems and not _PRIVATE.search(p)]
        # The site's own players and links need these as they are.
        rest = [p for p in rest if kind_of(p) not in ("transcript", *ARCHIVES.values())]
        wanted = {p: files[p] for p in rest if self.flags.all_files and _is_document(p)}
        wanted = {path: file for path, file in wanted.items() if not _is_latex_part(file)}
        self.skips.add_all(
            (path for path in rest if path not in wanted), BESIDE_A_SITE, is_loss=True
        )
        renderings = Renderings({p: file for p, file in files.items() if not _PRIVATE.search(p)})
        wanted |= {path: file for path, file in files.items() if file in renderings.sources}
        self.loose.update(wanted.values(), () if site.is_published else html.values())
        return WithDocuments(site, wanted, renderings)

    def _folder(self, root: Path, files: dict[str, Path]) -> Site:
        generator = other_generator(root)
        if generator:
            risk = "templates and unpublished text may be read"
            risk = risk if self.flags.page_url else f"links may be wrong, and {risk}"
            self.warn(f"this is the source of a {generator} site, so {risk}; {USE_THE_BUILD}")
        for folder in (root.resolve().parent, root / "docs", root / "website"):
            if file := _first(folder, _CONFIG_NAMES):
                self.warn(
                    f"{file} is not read; if this is that site, give {folder} to get its addresses"
                )
        files = self._public(files)
        docs = "docs/" if (root / "docs").is_dir() else ""
        has_markdown = any(kind_of(path) == "Markdown" and path.startswith(docs) for path in files)
        for path in [path for path in files if kind_of(path) in ARCHIVES.values()]:
            if self.flags.all_files or not (
                generator or (has_markdown and not path.startswith(docs))
            ):
                files |= self._public(self._members(path, files.pop(path)))
        markdown: dict[str, Path] = {}
        others: dict[str, Path] = {}
        has_versions = (root / "versions.json").is_file()
        for path, file in files.items():
            kind, is_inside = kind_of(path), path.startswith(docs)
            if has_versions and kind == "Markdown" and path.startswith(VERSIONS):
                continue  # `Folder` finds these itself.
            is_source = _is_source(path)
            if self.exclusions.match(path):
                reason = EXCLUDED
            elif kind in CONVERT:
                reason = "not read"
            elif self.flags.all_files:
                reason = ""
            elif has_markdown and not is_inside:
                reason = f"outside docs/ ({_ADD})"
            else:
                reason = f"not a {generator} page ({_ADD})" if generator and not is_source else ""
            if reason != EXCLUDED and _is_latex_part(file):
                self._reasons[path] = _NO_DOCUMENT
            elif reason:
                self.skips.add_all(
                    [path], reason, is_loss=reason != EXCLUDED and (is_source or not generator)
                )
            else:
                # Paths are relative to docs/, and one outside it must not take a name in it.
                name = path.removeprefix(docs) if is_inside and has_markdown else path
                name = (
                    f"../{path}"
                    if has_markdown and not is_inside and docs + path in files
                    else name
                )
                (markdown if kind == "Markdown" else others)[name] = file
        sources = [path for path in files if _is_source(path) and not _PRIVATE.search(path)]
        published = published_pages(root, sources)
        self.loose.update(file for path, file in files.items() if path not in published)
        self.loose.update(file for path, file in self._found.items() if kind_of(path) == "LaTeX")
        recordings = self._recordings(root, self._found)
        return Folder(
            root,
            self.flags,
            markdown,
            others,
            archives=self.archives,
            recordings=recordings,
            renderings=Renderings({} if generator else files),
        )

    def _public(self, files: Mapping[str, Path]) -> dict[str, Path]:
        """Without those that a name starting with `_` keeps out."""
        for path in filter(_PRIVATE.search, files):
            if kind_of(path) == "HTML" or _GENERATORS_OWN.search(path):
                self._reasons[path] = "a generator's draft, template or output"
            elif not self.flags.all_files:
                self._reasons[path] = f"its name or its folder's starts with _ ({_ADD})"
        return {path: file for path, file in files.items() if path not in self._reasons}


def has_config(folder: Path) -> bool:
    """Whether it is the source of a site whose config Bookside reads."""
    return bool(_first(folder, _CONFIG_NAMES))


def _first(folder: Path, names: tuple[str, ...]) -> Path | None:
    return next((folder / name for name in names if (folder / name).is_file()), None)


def _has_docs(paths: Sequence[str]) -> bool:
    return any(path.startswith("docs/") for path in paths)


def _is_source(path: str) -> bool:
    return kind_of(path) == "Markdown" or path.lower().endswith(RENDERED)


def _is_document(path: str) -> bool:
    return PurePosixPath(path).suffix.lower() in FORMATS


def _is_latex_part(file: Path) -> bool:
    """Read by itself, it might publish what its document leaves out."""
    if kind_of(file.name) != "LaTeX":
        return False
    from bookside_book.formats.latex import is_document

    with suppress(PageError):
        return not is_document(read_text(file))
    return False


def _is_whole_page(file: Path) -> bool:
    """A template starts with front matter or a tag of its own language."""
    with suppress(OSError):
        if file.is_file():
            with file.open("rb") as opened:
                return not opened.read(100).lstrip().startswith((b"---", b"{"))
    return True
