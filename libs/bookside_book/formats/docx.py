"""Word documents, as they read with every change accepted and without comments or hidden text."""

import re
from collections import Counter
from typing import Any

import mammoth
from lxml import etree

from bookside_book.document.tree import HEADINGS, Element
from bookside_book.formats import office
from bookside_book.formats.docx_hidden import HiddenText, W
from bookside_book.formats.html import parse_fragment
from bookside_book.formats.nodes import MONOSPACE, give_anchors
from bookside_book.formats.registry import Document, Warn

MAX_HEADING_CHARACTERS = 80

_CODE_STYLES = ("Code", "Code Block", "Source Code", "HTML Preformatted", "Preformatted Text")
_STYLE_MAP = "\n".join(
    [
        "p[style-name='Title'] => h1:fresh",
        *(f"p[style-name='Heading {n}'] => h{min(n + 1, 6)}:fresh" for n in range(1, 10)),
        "p[style-name^='toc '] => !",
        "p[style-name^='Contents '] => !",
        "p[style-name='TOC Heading'] => !",
        "p[style-name='Quote'] => blockquote > p:fresh",
        *(f"p[style-name='{name}'] => pre:separator('\\n')" for name in _CODE_STYLES),
        *(f"p[style-name='{name}'] => div.{name.lower()} > p:fresh"
          for name in ("Solution", "Answer", "Exercise")),
        "r[style-name='Verbatim Char'] => code",
        "r[style-name='Source Text'] => code",
        "r[style-name='Code'] => code",
        "r.Equation => span.math",
    ]
)  # fmt: skip


def read(data: bytes, warn: Warn) -> Document:
    parts = office.unpack(data)
    styles = (part for name, part in parts.items() if re.fullmatch(r"word/styles\d*\.xml", name))
    hidden = HiddenText(map(office.parse_xml, styles))
    for name, part in parts.items():
        if re.fullmatch(r"word/(document\d*|footnotes|endnotes)\.xml", name):
            parts[name] = _as_shown(part, hidden)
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
    _find_headings(tree)
    give_anchors(tree)
    # No language: Word gives a document that of its author's keyboard, whatever is typed.
    return Document(tree)


def _as_shown(part: bytes, hidden: HiddenText) -> bytes:
    """mammoth would keep hidden text, and drop equations and the raising of text."""
    root = office.parse_xml(part)
    hidden.remove_from(root)
    for raised in root.findall(f".//{W}r/{W}rPr/{W}position"):
        # In half points. Half a point only evens a line.
        if abs(height := int(re.sub(r"[^-\d].*", "", raised.get(f"{W}val", "")) or 0)) > 1:
            raised.tag = f"{W}vertAlign"
            raised.set(f"{W}val", "superscript" if height > 0 else "subscript")
    for equation in list(root.iter(f"{office.MATH}oMath")):
        text = office.tex(equation)
        equation.clear()
        equation.tag = f"{W}r"
        style = etree.SubElement(etree.SubElement(equation, f"{W}rPr"), f"{W}rStyle")
        style.set(f"{W}val", "Equation")
        etree.SubElement(equation, f"{W}t").text = text
    for display in list(root.iter(f"{office.MATH}oMathPara")):
        display.tag = f"{W}smartTag"  # A wrapper that mammoth reads through.
    return bytes(etree.tostring(root))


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


def _find_headings(tree: Element) -> None:
    """Many authors use no styles, and make a heading by setting a short line in bold."""
    headings = [e for e in tree.descendants() if e.tag in HEADINGS]
    if all(heading.tag == "h1" for heading in headings):
        for element in tree.children[:-1]:
            if isinstance(element, Element) and element.tag == "p":
                text = element.text().strip()
                is_bold = not element.text(without=("strong",)).strip()
                if is_bold and 0 < len(text) <= MAX_HEADING_CHARACTERS and text[-1] not in ".!":
                    element.tag = "h2"
                    headings.append(element)
    levels = Counter(heading.tag for heading in headings)
    # With no title, an opening heading that has no equal is the title.
    if headings and headings[0] is tree.children[0] and not levels["h1"] and levels["h2"] == 1:
        headings[0].tag = "h1"
