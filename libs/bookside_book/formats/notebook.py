"""Jupyter notebooks: Markdown cells, code cells, and the start of what each printed."""

import base64
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

import nbformat

from bookside_book.document.roles import role_of_name
from bookside_book.document.tree import Element, Node, code_cell
from bookside_book.formats import quarto
from bookside_book.formats.front_matter import split_front_matter
from bookside_book.formats.html import parse_fragment
from bookside_book.formats.markdown import parse_markdown
from bookside_book.formats.maths import with_dollar_maths
from bookside_book.formats.myst import looks_like_myst, parse_myst
from bookside_book.formats.nodes import give_anchors, in_role, listing, picture
from bookside_book.formats.registry import MB, Document, Warn, decode, storable
from bookside_book.model import PageError

MAX_OUTPUT_LINES = 15
MAX_OUTPUT_CHARACTERS = 1000
MAX_OUTPUT_ROWS = 50
MAX_HTML_CHARACTERS = 200_000
MAX_SOURCE_CHARACTERS = 2 * MB
PICTURES = ("image/png", "image/jpeg", "image/gif")

# How nbgrader and Otter mark what they take out of the students' copy.
_SOLUTION_MARK = re.compile(r"(?:#|<!--|=== ) *(?:BEGIN (?:SOLUTION|HIDDEN TESTS)|SOLUTION)\b")
_ENVIRONMENT = re.compile(r"\$\$[^$]*\$\$|^\\begin\{(\w+\*?)\}[^$]{0,3000}?\\end\{\1\}", re.M)
_OBJECT = re.compile(r"\[?<.*>\]?", re.S)


def read(data: bytes, warn: Warn) -> Document:
    text = decode(data)
    try:
        notebook = nbformat.convert(nbformat.reader.reads(text), 4)  # type: ignore[no-untyped-call]
    except nbformat.reader.NotJSONError as error:
        cause = error.__cause__
        line = f" at line {cause.lineno}" if isinstance(cause, json.JSONDecodeError) else ""
        raise PageError(f"it is not valid JSON{line} (is a merge unfinished?)") from None
    if sum(len(cell.get("source", "")) for cell in notebook.cells) > MAX_SOURCE_CHARACTERS:
        raise PageError(f"its cells hold more than {MAX_SOURCE_CHARACTERS // MB} MB (split it)")
    metadata = notebook.metadata
    language = metadata.get("kernelspec", {}).get("language") or metadata.get(
        "language_info", {}
    ).get("name", "python")
    tree, front_matter = Element("div"), dict[str, Any]()
    for number, cell in enumerate(notebook.cells):
        source = storable(cell.get("source", ""))
        if number == 0 and cell.cell_type != "code":
            front_matter, source = split_front_matter(source, warn)
        options, code = quarto.split_options(source)
        options = quarto.chunk_defaults(front_matter) | options
        tags = {str(t).replace("_", "-") for t in cell.get("metadata", {}).get("tags") or ()}
        if "remove-cell" in tags:
            continue
        nodes: list[Node] = []
        if cell.cell_type == "markdown":
            nodes = _markdown(source, cell.get("attachments") or {}, warn)
        elif cell.cell_type == "code" and not quarto.is_off(options, "include"):
            if code.strip() and not ("remove-input" in tags or quarto.is_off(options, "echo")):
                nodes.append(listing(code, str(language).lower()))
            if not ("remove-output" in tags or quarto.is_off(options, "output")):
                nodes += _outputs(cell.get("outputs", ()))
            nodes = code_cell(nodes, code)
        tree.children += in_role(_role(cell, source, tags), nodes)
    give_anchors(tree, lambda heading: heading.replace(" ", "-"))
    title = front_matter.get("title") or metadata.get("title")
    return Document(tree, title if isinstance(title, str) else "", front_matter=front_matter)


def _role(cell: Mapping[str, Any], source: str, tags: set[str]) -> str:
    roles = set(map(role_of_name, tags))
    graded = cell.get("metadata", {}).get("nbgrader", {})
    if "solution" in roles or graded.get("solution") or _SOLUTION_MARK.search(source):
        return "solution"
    return "exercise" if "exercise" in roles else ""


def _markdown(source: str, attachments: Mapping[str, Any], warn: Warn) -> list[Node]:
    text = _with_maths(source)
    tree = parse_myst(text, warn) if looks_like_myst(text) else parse_markdown(text)
    for element in tree.descendants():
        if element.tag == "img":
            attached = attachments.get(element.attrs.get("src", "").removeprefix("attachment:"), {})
            if found := _picture(attached):
                element.attrs["src"] = found.attrs["src"]
    return tree.children


def _with_maths(source: str) -> str:
    """Jupyter also shows a LaTeX environment that has no dollars round it."""
    if "```" not in source:
        source = _ENVIRONMENT.sub(lambda found: f"$${found[0]}$$" if found[1] else found[0], source)
    return with_dollar_maths(source)


def _outputs(outputs: list[Mapping[str, Any]]) -> Iterator[Node]:
    printed, shown = "", list[Node]()
    for output in outputs:
        data = output.get("data", {})
        if output["output_type"] == "error":
            printed += f"{output['ename']}: {output['evalue']}\n"
        elif output["output_type"] == "stream" and output.get("name") != "stderr":
            printed += output["text"]
        elif found := _picture(data):
            shown.append(Element("p", [found]))
        elif (text := data.get("text/plain", "")) and not _OBJECT.fullmatch(text):
            printed += f"{text}\n"
        elif "text/html" in data:
            shown.append(_html_output(data["text/html"]))
        elif text := data.get("text/markdown") or data.get("text/latex"):
            shown += parse_markdown(_with_maths(storable(text[:MAX_HTML_CHARACTERS]))).children
    # A progress bar draws each of its states over the last.
    lines = [line.rstrip().rpartition("\r")[2] for line in printed.strip("\n").split("\n")]
    if whole := storable("\n".join(lines)):
        short = "\n".join(whole.split("\n")[:MAX_OUTPUT_LINES])[:MAX_OUTPUT_CHARACTERS]
        yield listing(short if short == whole else f"{short}\n…", "output")
    yield from shown


def _html_output(html: str) -> Element:
    tree = parse_fragment(storable(html[:MAX_HTML_CHARACTERS]))
    tree.attrs["data-output"] = ""
    for table in [element for element in tree.descendants() if element.tag == "table"]:
        rows = [at for at, row in enumerate(table.children) if isinstance(row, Element)]
        if len(rows) > MAX_OUTPUT_ROWS:
            table.children[rows[MAX_OUTPUT_ROWS] :] = [Element("tr", [Element("td", ["…"])])]
    return tree


def _picture(bundle: Mapping[str, Any]) -> Element | None:
    for media_type in PICTURES:
        if media_type in bundle:
            try:
                return picture("", media_type, base64.b64decode("".join(bundle[media_type])))
            except ValueError:
                return None
    return None
