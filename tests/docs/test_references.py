"""Every link, file, module, make target and setting that the manual names exists."""

import re
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

from tests.docs import settings_table
from tests.docs.manual import ROOT, blocks, each_page, spans

# Without docs/, which in examples is as often a book's folder.
FOLDERS = r"\.ci|benchmarks|cli|deploy|examples|libs|protos|services|tests|widget"
PATH = rf"(?<![\w/.-])(?:{FOLDERS})/[\w./*-]*"
MADE_BY_USE = (
    "benchmarks/results",
    "deploy/.env",
    "deploy/settings.env",
    "deploy/secrets.env",
    "deploy/kubernetes/mine",
)


def anchors(page):
    """As GitHub makes them."""
    headings = [text for opening, text in pairwise(blocks(page)) if opening.type == "heading_open"]
    titles = ("".join(span.content for span in heading.children) for heading in headings)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def code(page):
    inline = [span.content for span in spans(page) if span.type == "code_inline"]
    return "\n".join(inline + [block.content for block in blocks(page) if block.type == "fence"])


def leads_somewhere(page, link):
    url = urlsplit(link)
    if url.scheme:
        return True
    target = page.parent / unquote(url.path) if url.path else page
    return target.exists() and (not url.fragment or unquote(url.fragment) in anchors(target))


@each_page
def test_links_lead_somewhere(page):
    links = [
        span.attrs[key] for span in spans(page) for key in ("href", "src") if key in span.attrs
    ]
    assert [link for link in links if not leads_somewhere(page, link)] == []


def test_the_readme_leads_to_every_page():
    links = {urlsplit(span.attrs.get("href", "")).path for span in spans(ROOT / "README.md")}
    assert {f"docs/{page.name}" for page in (ROOT / "docs").glob("*.md")} - links == set()


def test_a_dead_link_is_noticed():
    page = ROOT / "docs" / "http.md"
    assert leads_somewhere(page, "storage.md#the-outbox")
    for link in ("nowhere.md", "#nowhere", "storage.md#nowhere"):
        assert not leads_somewhere(page, link)


@each_page
def test_files_and_modules_exist(page):
    paths = [path.rstrip("./") for path in re.findall(PATH, code(page))]
    modules = re.findall(r"-m ((?:tests|benchmarks)\.[\w.]+)", code(page))
    for module in (module.replace(".", "/") for module in modules):
        paths.append(f"{module}/__main__.py" if (ROOT / module).is_dir() else f"{module}.py")
    kept = [path for path in paths if not any(map(Path(path).is_relative_to, MADE_BY_USE))]
    assert [path for path in kept if not any(ROOT.glob(path))] == []


@each_page
def test_make_targets_exist(page):
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text("utf-8"), re.M)
    assert set(re.findall(r"\bmake ([a-z][\w-]*)", code(page))) <= set(targets)


@each_page
def test_settings_exist(page):
    compose = (ROOT / "deploy" / "compose.yaml").read_text("utf-8")
    known = {*settings_table.defined(), *re.findall(r"\$\{(\w+)", compose)}
    assert set(re.findall(r"\bBOOKSIDE_[A-Z_]*[A-Z]\b(?!\*)", code(page))) <= known
