"""Site configs, flags and ids. The generators' own rules are checked in test_built_sites.py."""

import pytest

from bookside_book import BookError
from tests.libs.bookside_book.books import read, urls

JS = "docusaurus.config.js"
LIDAR = {"docs/02-sensing/01-lidar.md": "Text."}


def classic(docs):
    return f"export default {{baseUrl: '/', presets: [['classic', {{docs: {docs}}}]]}}"


@pytest.mark.parametrize(
    "config",
    [
        "module.exports = {baseUrl: '/book/'};",
        "(module.exports = {baseUrl: '/book/'});",
        '// baseUrl: "/old/"\nexport default {"baseUrl": `/book`, x: {baseUrl: "/no/"}}',
        "const baseUrl = '/book/';\nconst c = {baseUrl};\nexport default c;",
        "const a = {baseUrl: '/book/'};\nexport default {...a} as Config;",
        "export default async function make() {\n  return {baseUrl: '/book/'};\n}",
        "module.exports = async () => ({baseUrl: '/book/'});",
    ],
)
def test_a_docusaurus_config_is_found_however_it_is_exported(tmp_path, config):
    book = read(tmp_path, {JS: config, **LIDAR})
    assert (urls(book), book.warnings) == (["/book/docs/sensing/lidar"], ())


@pytest.mark.parametrize(
    ("config", "url"),
    [
        ("export default {baseUrl: '/', trailingSlash: true}", "/docs/sensing/lidar/"),
        (classic("{routeBasePath: '/'}"), "/sensing/lidar"),
        (classic("{numberPrefixParser: false}"), "/docs/02-sensing/01-lidar"),
        (classic("{path: 'docs/02-sensing', sidebarPath: require('./s.js')}"), "/docs/lidar"),
        (classic("{include: ['**/*.{md,mdx}']}"), "/docs/sensing/lidar"),
        (classic("{versions: {current: {path: 'v2'}}}"), "/docs/v2/sensing/lidar"),
        (
            "export default {presets: [['classic', {docs: false}]], plugins:"
            " [[require.resolve('@docusaurus/plugin-content-docs'), {routeBasePath: 'a'}]]}",
            "/a/sensing/lidar",
        ),
    ],
)
def test_literal_values_in_a_docusaurus_config_are_read(tmp_path, config, url):
    book = read(tmp_path, {JS: config, **LIDAR})
    assert (urls(book), book.warnings) == ([url], ())


@pytest.mark.parametrize(
    ("settings", "anchor"),
    [
        ("markdown: {format: 'md'}", "a-"),
        ("markdown: {format: 'md', mdx1Compat: {comments: false}}", "b"),
        ("markdown: {format: 'md'}, future: {v4: true}", "b"),
    ],
)
def test_an_html_comment_names_a_heading_only_where_comments_are_kept(tmp_path, settings, anchor):
    files = {JS: f"export default {{{settings}}}", "docs/p.md": "## A <!-- #b -->\nText."}
    assert urls(read(tmp_path, files)) == [f"/docs/p#{anchor}"]


def test_no_trailing_slash_spares_the_base(tmp_path):
    config = classic("{routeBasePath: '/'}").replace("'/',", "'/b/', trailingSlash: false,", 1)
    book = read(tmp_path, {JS: config, "docs/index.md": "A.", "docs/c/index.md": "C."})
    assert urls(book) == ["/b/", "/b/c"]


@pytest.mark.parametrize(
    ("name", "config"),
    [
        (JS, "export default {baseUrl: process.env.BASE ?? '/'}"),
        (JS, "export default {baseUrl: `/${name}/`}"),
        (JS, "import shared from './s';\nexport default {...shared}"),
        (JS, "let baseUrl = '/';\nif (ci) { baseUrl = '/a/' }\nexport default {baseUrl}"),
        (JS, "const c = {baseUrl: '/'};\nc.baseUrl = '/a/';\nmodule.exports = c"),
        (JS, "export default withTheme({baseUrl: '/'})"),
        (JS, "export default {baseUrl: '/',, url"),
        ("mkdocs.yml", "site_url: !ENV [SITE_URL, 'https://example.org/']"),
    ],
)
def test_an_expression_names_the_flag_that_replaces_it(tmp_path, name, config):
    files = {name: config, **LIDAR}
    with pytest.raises(BookError, match="--base-url"):
        read(tmp_path, files)
    assert urls(read(tmp_path, files, base_url="book"))[0].startswith("/book/")


def test_an_expression_that_links_do_not_need_only_warns(tmp_path):
    files = {JS: "export default {url: process.env.URL, baseUrl: '/'}", **LIDAR}
    assert "--site-url" in read(tmp_path, files).warnings[0]
    assert read(tmp_path, files, site_url="https://example.org").warnings == ()


@pytest.mark.parametrize(
    "files",
    [
        {JS: "export default {title: 'Arms', url: 'https://a.org', baseUrl: '/b/'}", **LIDAR},
        {"mkdocs.yml": "site_name: Arms\nsite_url: https://a.org/b", **LIDAR},
        {
            "mkdocs.yaml": "INHERIT: up.yml\nsite_name: Arms",
            "up.yml": "site_url: https://a.org/b/",
            **LIDAR,
        },
        {
            "book.toml": "[book]\ntitle = 'Arms'\n[output.html]\nsite-url = '/b/'\ncname = 'a.org'",
            "src/SUMMARY.md": "[A](a.md)",
            "src/a.md": "Text.",
        },
    ],
)
def test_flags_override_the_config(tmp_path, files):
    book = read(tmp_path, files)
    assert (book.title, book.site_url, urls(book)[0][:3]) == ("Arms", "https://a.org", "/b/")
    book = read(tmp_path, files, site_url="https://c.org/", base_url="/d")
    assert (book.site_url, urls(book)[0][:3]) == ("https://c.org", "/d/")


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ({"mkdocs.yml": "a: b\nc: d: e"}, {}, r"mkdocs.yml: it is not valid YAML \(line 2\)"),
        ({"mkdocs.yml": "INHERIT: mkdocs.yml"}, {}, "loop"),
        ({"book.toml": "[book"}, {}, "book.toml: it is not valid TOML"),
        ({"versions.json": "{"}, {}, "versions.json: it is not a JSON list"),
        ({JS: bytes(range(256))}, {}, "not UTF-8"),
        ({}, {"site_url": "example.org"}, "--site-url 'example.org' is not a web address"),
        ({}, {"max_tokens": 5}, "at least 16"),
    ],
)
def test_a_broken_config_is_refused(tmp_path, files, options, message):
    with pytest.raises(BookError, match=message):
        read(tmp_path, files | LIDAR, **options)


@pytest.mark.parametrize(
    ("setting", "warning", "expected"),
    [
        ("plugins: [blog]", "posts are left out", ["/a/#b"]),
        ("plugins: [i18n]", "may be wrong", ["/a/#b", "/blog/posts/c/"]),
        (
            "markdown_extensions: [toc: {slugify: !!python/name:mine.slug ''}]",
            "toc.slugify",
            ["/a/", "/blog/posts/c/"],
        ),
    ],
)
def test_mkdocs_addresses_that_cannot_be_known_are_reported(tmp_path, setting, warning, expected):
    files = {"mkdocs.yml": setting, "docs/a.md": "## B\nText.", "docs/blog/posts/c.md": "Post."}
    book = read(tmp_path, files)
    assert urls(book) == expected
    assert warning in book.warnings[0]


def test_a_bare_folder_gets_docusaurus_rules(tmp_path):
    files = {"gait/gait.md": "A.", "intro.md": "---\nslug: /start\n---\nB.", "c d#é.md": "C."}
    assert urls(read(tmp_path, files)) == ["/docs/c%20d%23é", "/docs/start", "/docs/gait/"]


def test_pages_given_without_their_site_get_a_hint(tmp_path):
    read(tmp_path, {"mkdocs.yml": "site_name: A", **LIDAR})
    assert "mkdocs.yml is not read" in read(tmp_path / "docs", {}).warnings[0]


def test_unlisted_and_excluded_pages_are_left_out(tmp_path):
    files = {
        JS: classic("{exclude: ['old/**']}"),
        "docs/old/a.md": "A.",
        "docs/b.md": "---\nunlisted: true\n---\nB.",
    }
    assert urls(read(tmp_path, files | LIDAR)) == ["/docs/sensing/lidar"]


@pytest.mark.parametrize(
    ("docs", "expected"),
    [
        (
            "{}",
            [
                ("", "/docs/port", "9000"),
                ("1", "/docs/1/port", "7000"),
                ("next", "/docs/next/port", "9500"),
            ],
        ),
        (
            "{lastVersion: 'current', onlyIncludeVersions: ['current', '1']}",
            [("", "/docs/port", "9500"), ("1", "/docs/1/port", "7000")],
        ),
        (
            "{includeCurrentVersion: false}",
            [("", "/docs/port", "9000"), ("1", "/docs/1/port", "7000")],
        ),
        ("{disableVersioning: true}", [("", "/docs/port", "9500")]),
    ],
)
def test_each_version_has_its_own_passages(tmp_path, docs, expected):
    files = {
        JS: classic(docs),
        "versions.json": '["2", "1"]',
        "versioned_docs/version-1/port.md": "7000",
        "versioned_docs/version-2/port.md": "9000",
        "docs/port.md": "9500",
    }
    passages = read(tmp_path, files).passages
    assert [(p.version, p.url, p.content) for p in passages] == expected
    assert len({p.id for p in passages}) == len({p.chunk_id for p in passages}) == len(expected)


def test_chapter_and_module_ids(tmp_path):
    names = [
        "intro.md",
        "arm/v1.2.md",
        "module-1-ros2/chapter-2-a.md",
        "module-1-ros2/chapter-2-b.md",
    ]
    passages = read(tmp_path, dict.fromkeys(names, "Text.")).passages
    assert [(p.file_path, p.module_id, p.chapter_id, p.chunk_id) for p in passages] == [
        (names[0], "", "intro", "intro_000"),
        (names[1], "arm", "arm/v1.2", "arm/v1.2_000"),
        (names[2], "module-1", "module-1-ros2/chapter-2", "module-1-ros2/chapter-2_000"),
        (names[3], "module-1", "module-1-ros2/chapter-2", "module-1-ros2/chapter-2_001"),
    ]


def test_an_edit_leaves_other_sections_ids_and_text_alone(tmp_path):
    def others(first):
        page = f"# T\n## First\n{first}\n## Same\nOne.\n## Same\nTwo."
        passages = read(tmp_path, {"a.md": page}).passages
        return [(p.id, p.search_text) for p in passages if p.section_title == "Same"]

    assert others("Short.") == others("Much longer. " * 300)
    assert len({id_ for id_, _ in others("Short.")}) == 2
