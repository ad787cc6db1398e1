"""What `docusaurus.config.js` and `versions.json` say about where pages are and where they go."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from bookside_book.formats import javascript
from bookside_book.formats.javascript import SPREAD, Expression, Scope, Value
from bookside_book.model import BookError
from bookside_book.sites.files import read_config
from bookside_book.sites.generators import USE_THE_BUILD
from bookside_book.sites.site import Flags, split_url

CONFIG_NAMES = tuple(f"docusaurus.config.{end}" for end in ("ts", "mts", "cts", "js", "mjs", "cjs"))
_UNPUBLISHED = ("**/_*", "**/_*/**")

T = TypeVar("T")


@dataclass(frozen=True)
class Docs:
    """One folder of pages: a version of one instance of the docs plugin."""

    folder: Path
    route: str = "docs"
    version: str = ""
    path_prefix: str = ""
    """Keeps the pages of a second instance apart from the first's."""
    number_prefixes: bool = True
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = _UNPUBLISHED
    sidebars: Path | None = None


@dataclass(frozen=True)
class Config:
    docs: tuple[Docs, ...]
    title: str = ""
    origin: str = ""
    base: str = "/"
    language: str = ""
    trailing_slash: bool | None = None
    format: str = ""
    """`mdx`, `md` or `detect`; empty where there is no config to say."""
    keep_case: bool = False
    comment_ids: bool = True
    """Whether `<!-- #id -->` names a heading: MDX 1 compatibility removes comments first."""


def default_config(root: Path, flags: Flags, is_one_file: bool) -> Config:
    folder = root / "docs" if (root / "docs").is_dir() else root
    reader = _Reader(root / CONFIG_NAMES[0], lambda _: None)
    docs = [Docs(root)] if is_one_file else reader.versions({}, folder)
    return Config(tuple(docs), origin=flags.origin or "", base=flags.base or "/")


def read_site_config(file: Path, flags: Flags, warn: Callable[[str], None]) -> Config:
    program = javascript.parse(read_config(file))
    scope = Scope()
    if not program.has_error:
        scope.run(program)
    config = scope.exported
    if not isinstance(config, dict):
        cause = "it does not export a literal object"
        if program.has_error:
            broken = (n for n in javascript.descendants(program) if n.is_error or n.is_missing)
            cause = f"it has a syntax error (line {next(broken, program).start_point[0] + 1})"
        if not flags.base:
            raise BookError(f"{file}: {cause}; give the site's base path with --base-url")
        warn(f"{file.name}: {cause}, so Docusaurus's defaults are assumed")
        config = {}
    return _Reader(file, warn).config(config, flags)


@dataclass(frozen=True)
class _Reader:
    file: Path
    warn: Callable[[str], None]

    def get(self, options: object, key: str, kind: type[T], default: T) -> T:
        """A literal of the given kind. No flag stands in for these, so an expression only warns."""
        value = options.get(key) if isinstance(options, dict) else None
        if isinstance(value, Expression):
            self.warn(
                f"{self.file.name}: {key} is an expression, which Bookside does not run, so its"
                " default is assumed; write it as a literal if links come out wrong"
            )
        return value if isinstance(value, kind) else default

    def config(self, config: dict[str, Value], flags: Flags) -> Config:
        base, url = (config.get(key, config.get(SPREAD, "")) for key in ("baseUrl", "url"))
        if not flags.base and not isinstance(base, str):
            raise BookError(
                f"{self.file}: baseUrl is an expression, which Bookside does not run;"
                " give the site's base path with --base-url"
            )
        if not flags.origin and not isinstance(url, str):
            self.warn(
                f"{self.file.name}: url is an expression, which Bookside does not run;"
                " give the site's origin with --site-url"
            )
        title, markdown = config.get("title"), config.get("markdown")
        i18n = config.get("i18n")
        locale = i18n.get("defaultLocale") if isinstance(i18n, dict) else None
        routers = (
            self.get(config.get("future"), key, str, "")
            for key in ("experimental_router", "router")
        )
        if "hash" in routers:
            self.warn(
                f"{self.file.name}: the hash router keeps pages behind a #, so links will be wrong;"
                f" build the site without it, and {USE_THE_BUILD}"
            )
        slash = self.get(config, "trailingSlash", object, None)
        v4 = self.get(config.get("future"), "v4", object, False)
        no_compat = v4 is True or self.get(v4, "mdx1CompatDisabledByDefault", bool, False)
        compat = self.get(markdown, "mdx1Compat", dict, {})
        return Config(
            comment_ids=not self.get(compat, "comments", bool, not no_compat),
            docs=tuple(
                docs for options in self.instances(config) for docs in self.versions(options)
            ),
            title=title if isinstance(title, str) else "",
            origin=flags.origin or (split_url(url)[0] if isinstance(url, str) else ""),
            base=flags.base or split_url(str(base))[1],
            language=locale if isinstance(locale, str) else "",
            trailing_slash=slash if isinstance(slash, bool) else None,
            format=self.get(markdown, "format", str, "mdx"),
            keep_case=self.get(
                self.get(markdown, "anchors", dict, {}), "maintainCase", bool, False
            ),
        )

    def instances(self, config: dict[str, Value]) -> list[dict[str, Value]]:
        """The options of each instance of the docs plugin, whether a preset adds it or not."""
        found: list[dict[str, Value]] = []
        for key in ("presets", "plugins"):
            for entry in self.get(config, key, list, []):
                given: list[Value] = [*entry, {}, {}] if isinstance(entry, list) else [entry, {}]
                name, options = given[:2]
                if key == "presets":
                    options = options.get("docs", {}) if isinstance(options, dict) else options
                    if "classic" not in str(name) and not options:
                        continue
                elif "content-docs" not in str(name):
                    continue
                if options is not False:
                    found.append(self.get({"docs": options}, "docs", dict, {}))
        return sorted(found, key=lambda options: options.get("id", "default") != "default") or [{}]

    def versions(self, options: dict[str, Value], folder: Path | None = None) -> Iterator[Docs]:
        """The latest version first."""
        root = self.file.parent
        instance = self.get(options, "id", str, "default")
        prefix = "" if instance == "default" else f"{instance}_"
        names = self.version_names(root / f"{prefix}versions.json")
        if self.get(options, "disableVersioning", bool, False):
            names = []
        if self.get(options, "includeCurrentVersion", bool, True) or not names:
            names.append("current")
        only = self.get(options, "onlyIncludeVersions", list, names)
        names = [name for name in names if name in only] or names
        latest = self.get(options, "lastVersion", str, names[0])
        route = self.get(options, "routeBasePath", str, "docs")
        given = options.get("sidebarPath")
        # Often `require.resolve("./sidebars.js")`.
        path = re.search(r"[\w./-]+\.(?:json|[cm]?[jt]s)\b", str(given))
        sidebars = root / path[0] if path else None
        for name in sorted(names, key=lambda name: name != latest):
            version = "" if name == latest else "next" if name == "current" else name
            settings = self.get(options, "versions", dict, {}).get(name)
            yield Docs(
                folder=folder or root / self.get(options, "path", str, "docs")
                if name == "current"
                else root / f"{prefix}versioned_docs" / f"version-{name}",
                route=f"{route}/{self.get(settings, 'path', str, version)}",
                version=version,
                path_prefix=f"{instance}/" if prefix else "",
                number_prefixes=self.get(options, "numberPrefixParser", bool, True),
                include=self.globs(options, "include", ()),
                exclude=self.globs(options, "exclude", _UNPUBLISHED),
                sidebars=sidebars
                if name == "current"
                else root / f"{prefix}versioned_sidebars" / f"version-{name}-sidebars.json",
            )

    def globs(self, options: Value, key: str, default: tuple[str, ...]) -> tuple[str, ...]:
        given = self.get(options, key, list, list(default))
        # A list that spreads in an expression is nearly always extending the default.
        return tuple(g for item in given for g in ([item] if isinstance(item, str) else default))

    def version_names(self, file: Path) -> list[str]:
        if not file.is_file():
            return []
        try:
            names = json.loads(read_config(file))
        except ValueError:
            names = None
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise BookError(f'{file}: it is not a JSON list of names; write it as ["2.0", "1.0"]')
        return names
