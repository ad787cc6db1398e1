"""Word documents, as they read with every change accepted and without comments or hidden text."""

import gc
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import mammoth
from lxml import etree

from bookside_book.document.inline import joined, spans_of
from bookside_book.document.tree import HEADINGS, Element
from bookside_book.formats import docx_headings, office
from bookside_book.formats.docx_headings import Styles, find_headings, mark_headings
from bookside_book.formats.docx_hidden import HiddenText
from bookside_book.formats.html import parse_fragment
from bookside_book.formats.losses import FORMULA, warn_of_losses
from bookside_book.formats.nodes import MONOSPACE, give_anchors
from bookside_book.formats.office import MATH, A, W
from bookside_book.formats.office_maths import is_equation_object, tex
from bookside_book.formats.registry import Document, Warn
from bookside_book.formats.symbol_fonts import as_drawn

_OBJECT = "{urn:schemas-microsoft-com:office:office}OLEObject"
_ROLE_STYLES = ("Solution", "Answer", "Exercise")
_CODE_STYLES = ("Code", "Code Block", "Source Code", "HTML Preformatted", "Preformatted Text")
_STYLE_MAP = "\n".join(
    [
        *docx_headings.STYLE_MAP,
        "p[style-name='Title'] => h1:fresh",
        *(f"p[style-name='Heading {n}'] => h{min(n + 1, 6)}:fresh" for n in range(1, 10)),
        "p[style-name^='toc '] => !",
        "p[style-name^='Contents '] => !",
        "p[style-name='TOC Heading'] => !",
        "p[style-name='Quote'] => blockquote > p:fresh",
        *(f"p[style-name='{name}'] => pre:separator('\\n')" for name in _CODE_STYLES),
        *(f"p[style-name='{name}'] => div.{name.lower()} > p:fresh" for name in _ROLE_STYLES),
        "r[style-name='Verbatim Char'] => code",
        "r[style-name='Source Text'] => code",
        "r[style-name='Code'] => code",
        "r.Equation => span.math",
    ]
)  # fmt: skip


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """mammoth makes millions of objects, and sweeping them as they pile up outgrows the reading."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_garbage_collection()
def read(data: bytes, warn: Warn) -> Document:
    parts = office.unpack(data)
    sheets = [
        office.parse_xml(part)
        for name, part in parts.items()
        if re.fullmatch(r"word/styles\d*\.xml", name)
    ]
    hidden, drawings = HiddenText(sheets), 0
    for name, part in parts.items():
        if found := re.fullmatch(r"word/(?:(document)\d*|footnotes|endnotes)\.xml", name):
            root = office.parse_xml(part)
            hidden.remove_from(root)
            _write_symbols(root)
            _write_formulas(root)
            if found[1]:
                mark_headings(root, Styles(sheets), keep=("Title", "TOC Heading", *_ROLE_STYLES))
            drawings += _count_drawings(root)
            parts[name] = etree.tostring(root)
    html = mammoth.convert_to_html(
        office.pack(parts),
        style_map=_STYLE_MAP,
        include_embedded_style_map=False,
        ignore_empty_paragraphs=False,  # They are the blank lines of code.
        transform_document=_with_code,
    ).value
    tree = parse_fragment(html)
    match tree.children:
        case [Element(tag="div", attrs=attrs) as body] if not attrs:
            tree = body
    tree.children = [node for node in tree.children if node != Element("p")]
    find_headings(tree)
    give_anchors(tree)
    warn_of_losses(tree, warn, pictures=drawings)
    # No language: Word gives a document that of its author's keyboard, whatever is typed.
    return Document(tree, _title_below_a_heading(tree))


def _title_below_a_heading(tree: Element) -> str:
    headings = [e for e in tree.children[: docx_headings.OPENING_LINES] if isinstance(e, Element)]
    match [element for element in headings if element.tag in HEADINGS]:
        case [first, *rest] if first.tag != "h1":
            return next((joined(spans_of(h.children)).plain for h in rest if h.tag == "h1"), "")
    return ""


def _count_drawings(root: Any) -> int:
    """Charts, SmartArt and ink, which mammoth leaves out."""
    kinds = (drawing.get("uri", "").rpartition("/")[2] for drawing in root.iter(f"{A}graphicData"))
    return sum(kind in ("chart", "chartex", "diagram", "wordprocessingInk") for kind in kinds)


def _write_symbols(root: Any) -> None:
    """mammoth would drop the raising of text, and read a Greek letter as a Latin one."""
    for face in root.findall(f".//{W}r/{W}rPr/{W}rFonts"):
        for text in face.getparent().getparent().findall(f"{W}t"):
            text.text = as_drawn(text.text or "", face.get(f"{W}ascii", ""))
    for raised in root.findall(f".//{W}r/{W}rPr/{W}position"):
        # In half points. Half a point only evens a line.
        if abs(height := int(re.sub(r"[^-\d].*", "", raised.get(f"{W}val", "")) or 0)) > 1:
            raised.tag = f"{W}vertAlign"
            raised.set(f"{W}val", "superscript" if height > 0 else "subscript")


def _write_formulas(root: Any) -> None:
    """mammoth would drop them all."""
    for equation in list(root.iter(f"{MATH}oMath")):
        written = tex(equation)
        equation.clear()
        equation.tag = f"{W}r"
        style = etree.SubElement(etree.SubElement(equation, f"{W}rPr"), f"{W}rStyle")
        style.set(f"{W}val", "Equation")
        etree.SubElement(equation, f"{W}t").text = written and rf"\({written}\)"
    for display in list(root.iter(f"{MATH}oMathPara")):
        display.tag = f"{W}smartTag"  # A wrapper that mammoth reads through.
    unread = [
        embedded.getparent()
        for embedded in root.iter(_OBJECT)
        if is_equation_object(embedded.get("ProgID", ""))
    ]
    for formula in unread:
        # It is often lowered to sit on the line, which would make it a subscript.
        etree.strip_elements(formula.getparent(), f"{W}vertAlign")
        formula.clear()
        formula.tag, formula.text = f"{W}t", FORMULA
    # The oldest kind is a field, such as `EQ \f(1,2)`.
    for field in list(root.iter(f"{W}instrText")):
        if re.match(r"\s*EQ\b", field.text or "", re.I):
            field.tag, field.text = f"{W}t", FORMULA


def _with_code(document: Any) -> Any:
    """Gives text in a typewriter face the style of code, unless most of the document is in one."""
    documents, transforms = mammoth.documents, mammoth.transforms

    def is_code(run: Any) -> bool:
        return bool(MONOSPACE.search(run.font or ""))

    def runs_of(element: Any) -> list[Any]:
        return [r for r in transforms.get_descendants_of_type(element, documents.Run) if r.children]

    def restyled(paragraph: Any) -> Any:
        runs = runs_of(paragraph)
        if runs and all(map(is_code, runs)) and not paragraph.numbering:
            return paragraph.copy(style_name="Code")
        return transforms.run(lambda r: r.copy(style_name="Code") if is_code(r) else r)(paragraph)

    if Counter(map(is_code, runs_of(document)))[False] == 0:
        return document
    return transforms.paragraph(restyled)(document)
