"""PowerPoint slides, each a section. Speaker notes and what is hidden are never read."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from pptx import Presentation
from pptx.enum.shapes import PP_PLACEHOLDER

from bookside_book.document.tree import Element, Node
from bookside_book.formats import office
from bookside_book.formats.nodes import MONOSPACE, listing, nested_list, picture, table
from bookside_book.formats.registry import Document, Warn

A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
_CHOICE = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Choice"
_DIAGRAM = "{http://schemas.openxmlformats.org/drawingml/2006/diagram}relIds"
_DIAGRAM_DATA = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}dm"
_RUNNING = (PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.DATE, PP_PLACEHOLDER.SLIDE_NUMBER)
_BULLETED = (PP_PLACEHOLDER.BODY, PP_PLACEHOLDER.OBJECT)


def read(data: bytes, warn: Warn) -> Document:
    deck = Presentation(office.pack(office.unpack(data)))
    tree, deck_title = Element("div"), ""
    for number, slide in enumerate(deck.slides, 1):
        if slide.element.get("show") in ("0", "false"):
            continue
        # python-pptx passes over a shape that has a fallback, as each with an equation does.
        for choice in slide.element.findall(f".//{_CHOICE}"):
            if len(choice):
                choice.getparent().addprevious(choice[0])
        title = slide.shapes.title
        name = " ".join(title.text_frame.text.split()) if title is not None else ""
        if number == 1:
            deck_title = name
        heading = Element("h2", [name or f"Slide {number}"], {"id": f"slide-{number}"})
        if not name:
            heading.attrs["data-untitled"] = ""
        tree.children += [heading, *_shapes([s for s in slide.shapes if s != title])]
    return Document(tree, deck_title)


def _shapes(shapes: list[Any]) -> Iterator[Node]:
    for shape in _in_reading_order(shapes):
        kind = shape.placeholder_format.type if shape.is_placeholder else None
        if kind in _RUNNING or shape.element.xpath("*/p:cNvPr[@hidden='1' or @hidden='true']"):
            continue
        if hasattr(shape, "shapes"):
            yield from _shapes(list(shape.shapes))
        elif shape.has_text_frame:
            yield from _text(shape.element.findall(f".//{A}p"), bulleted=_has_bullets(shape))
        elif getattr(shape, "has_table", False):
            yield _table(shape.table)
        elif (diagram := shape.element.find(f".//{_DIAGRAM}")) is not None:
            data = office.parse_xml(shape.part.related_part(diagram.get(_DIAGRAM_DATA)).blob)
            yield from _text(data.findall(f".//{A}p"), bulleted=True)
        elif embedded := getattr(shape.element, "blip_rId", None):
            part = shape.part.related_part(embedded)
            alt = "".join(shape.element.xpath(".//p:cNvPr/@descr"))
            yield Element("p", [picture(alt, part.content_type, part.blob)])


def _has_bullets(shape: Any) -> bool:
    """A slide's body has them, unless its layout takes them away."""
    if not (shape.is_placeholder and shape.placeholder_format.type in _BULLETED):
        return False
    model = shape.part.slide_layout.placeholders.get(shape.placeholder_format.idx)
    return model is None or model.element.find(f".//{A}lvl1pPr/{A}buNone") is None


def _in_reading_order(shapes: list[Any]) -> list[Any]:
    """Top to bottom, but column by column where shapes stand side by side under a label each."""
    boxes = [(s.top or 0, s.left or 0, s.width or 0, s) for s in shapes]
    ordered: list[Any] = []
    below: tuple[int, int] | None = None
    boxes.sort(key=lambda box: box[:2])
    while boxes:
        # The next shape down in the same column, if it has the same left edge and width.
        at = next((i for i, box in enumerate(boxes) if box[1:3] == below), 0)
        spans = any(b[1] <= boxes[at][1] < b[1] + b[2] for b in boxes[:at])
        _, left, width, shape = boxes.pop(0 if spans else at)
        ordered.append(shape)
        below = left, width
    return ordered


def _table(source: Any) -> Element:
    """A merged cell's text stands in each row that it covers."""
    rows = [[_cell(cell) for cell in row.cells] for row in source.rows]
    for y, row in enumerate(source.rows):
        for x, cell in enumerate(row.cells):
            if cell.is_merge_origin:
                for covered in rows[y + 1 : y + cell.span_height]:
                    covered[x] = rows[y][x]
    return table(rows)


def _cell(cell: Any) -> list[Node]:
    return [Element("p", list(_runs(p._p))) for p in cell.text_frame.paragraphs]


def _text(paragraphs: list[Any], *, bulleted: bool) -> Iterator[Node]:
    def kind_of(paragraph: Any) -> str:
        runs = paragraph.findall(f"{A}r")
        if runs and all(map(_is_code, runs)):
            return "code"
        marks = {mark.tag.removeprefix(A) for mark in paragraph.findall(f"{A}pPr/*")}
        if "buAutoNum" in marks or "buChar" in marks or (bulleted and "buNone" not in marks):
            return "item"
        return "text"

    written = [p for p in paragraphs if Element("p", list(_runs(p))).text().strip()]
    for kind, run in groupby(written, kind_of):
        if kind == "code":
            lines = ("".join(_code(node) for node in p.iter(f"{A}t", f"{A}br")) for p in run)
            yield listing("\n".join(lines))
        elif kind == "item":
            yield from nested_list(_items(list(run)))
        else:
            yield from (Element("p", list(_runs(paragraph))) for paragraph in run)


def _code(node: Any) -> str:
    return "\n" if node.tag == f"{A}br" else node.text or ""


def _items(paragraphs: list[Any]) -> Iterator[tuple[int, str, list[Node]]]:
    counts: dict[int, int] = {}
    for paragraph in paragraphs:
        settings = paragraph.find(f"{A}pPr")
        depth = 0 if settings is None else int(settings.get("lvl", 0))
        counts = {level: count for level, count in counts.items() if level <= depth}
        if (numbering := paragraph.find(f"{A}pPr/{A}buAutoNum")) is None:
            counts.pop(depth, None)
        else:
            counts[depth] = counts.get(depth, int(numbering.get("startAt", 1)) - 1) + 1
        yield depth, str(counts.get(depth, "")), list(_runs(paragraph))


def _is_code(run: Any) -> bool:
    face = run.find(f"{A}rPr/{A}latin")
    return face is not None and bool(MONOSPACE.search(face.get("typeface", "")))


def _runs(paragraph: Any) -> Iterator[Node]:
    for run in paragraph:
        if run.tag == f"{A}br":
            yield Element("br")
        elif run.tag in (f"{A}r", f"{A}fld"):
            text, style = run.findtext(f"{A}t") or "", run.find(f"{A}rPr")
            raised = "0" if style is None else style.get("baseline", "0").rstrip("%")
            if float(raised):
                yield Element("sup" if float(raised) > 0 else "sub", [text])
            else:
                yield Element("code", [text]) if _is_code(run) else text
        else:
            yield from (Element("math", [office.tex(e)]) for e in run.iter(f"{office.MATH}oMath"))
