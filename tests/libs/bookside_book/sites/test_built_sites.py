"""Every address that `ingest --dry-run` prints leads to its section in a real build."""

import json
import re
from itertools import count
from urllib.parse import unquote

import pytest

from benchmarks.harness import stack
from benchmarks.harness.built import built_page, dead_links
from tests.libs.bookside_book.books import write
from tests.libs.bookside_book.sites import awkward
from tests.sites.build import build_docusaurus, build_mdbook, build_mkdocs

MARKER = re.compile(r"marker\d+x")


@pytest.mark.parametrize(
    ("files", "build", "base"),
    [
        pytest.param(
            awkward.DOCUSAURUS,
            build_docusaurus,
            "/book/",
            id="docusaurus",
            marks=pytest.mark.system,
        ),
        pytest.param(awkward.MKDOCS, build_mkdocs, "/book/", id="mkdocs"),
        pytest.param(awkward.MKDOCS_FLAT, build_mkdocs, "/", id="mkdocs-flat"),
        pytest.param(awkward.MDBOOK, build_mdbook, "/book/", id="mdbook"),
    ],
)
def test_every_link_opens_its_own_section(tmp_path, files, build, base):
    numbers = count()
    marked = {
        name: re.sub("@@", lambda _: f"marker{next(numbers)}x", text)
        for name, text in files.items()
    }
    built = build(write(tmp_path, marked))
    ingest = stack.bookside("ingest", tmp_path, "--dry-run")
    assert ingest.returncode == 0, ingest.stderr
    passages = [json.loads(line) for line in ingest.stdout.splitlines()]

    assert dead_links([passage["url"] for passage in passages], built, base) == []
    found = []
    for passage in passages:
        assert "unpublished" not in passage["content"]
        path, _, anchor = passage["url"].partition("#")
        shown = MARKER.findall(built_page(built, base, path).after(unquote(anchor)))
        for marker in MARKER.findall(passage["content"]):
            found.append(marker)
            # Docusaurus gives a second h1 no anchor, so its link opens the top of the page.
            is_unanchored = passage["section_title"] == "Second title" and not anchor
            assert marker in (shown if is_unanchored else shown[:1]), passage
    assert len(set(found)) == next(numbers)


def test_a_wrong_page_or_anchor_counts_as_dead(tmp_path):
    write(tmp_path, {"a/index.html": '<h2 id="b">B</h2>'})
    links = ["/book/a/#b", "/book/a/#c", "/book/b/", "/a/"]
    assert dead_links(links, tmp_path, "/book/") == links[1:]
