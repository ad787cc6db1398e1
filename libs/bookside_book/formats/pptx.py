"""PowerPoint slides, each a section. Speaker notes and what is hidden are never read."""

from collections import deque
from collections.abc import Iterator
from itertools import groupby, islice
from typing import Any

from pptx import Presentation
from pptx.enum.shapes import PP_PLACEHOLDER

from bookside_book.document.inline import joined, spans_of
from bookside_book.document.tree import Element, Node
from bookside_book.formats import office
from bookside_book.formats.losses import FORMULA, warn_of_losses
from bookside_book.formats.nodes import MONOSPACE, listing, nested_list, picture, table
from bookside_book.formats.office import MATH, MC, A
from bookside_book.formats.office_charts import C, chart_tables, chart_title
from bookside_book.formats.office_maths import is_equation_object, tex
from bookside_book.formats.registry import Document, Warn
from bookside_book.formats.symbol_fonts import as_drawn

MAX_SHAPES_BESIDE = 50
"""How far to look for the next shape of a column."""

_P = "{http://schemas.openxmlformats.org/presentationml/2006/main}"
_R = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"
_DIAGRAM = "{http://schemas.openxmlformats.org/drawingml/2006/diagram}relIds"
_SHAPES = tuple(_P + name for name in ("sp", "pic", "grpSp", "graphicFrame"))
_RUNNING = (PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.DATE, PP_PLACEHOLDER.SLIDE_NUMBER)
_BULLETED = (PP_PLACEHOLDER.BODY, PP_PLACEHOLDER.OBJECT)


def read(data: bytes, warn: Warn) -> Document:
    deck = Presentation(office.pack(office.unpack(data)))
    tree, deck_title, inked = Element("div"), "", 0
    for number, slide in enumerate(deck.slides, 1):
        if slide.element.get("show") in ("0", "false"):
            continue
        inked += _remove_ink(slide.element)
        # python-pptx passes over a shape that has a fallback, as each with an equation does.
        for choice in slide.element.findall(f".//{MC}AlternateContent/{MC}Choice[1]"):
            for shape in list(choice.iterchildren(*_SHAPES)):
                choice.getparent().addprevious(shape)
        title = slide.shapes.title
        lines = [] if title is None or _is_hidden(title) else title.element.iter(f"{A}p")
        words = [node for line in lines for node in (*_runs(line), " ")]
        name = " ".join(joined(spans_of(words)).plain.split())
        if number == 1:
            deck_title = name
        heading = Element("h2", [name or f"Slide {number}"], {"id": f"slide-{number}"})
        if not name:
            heading.attrs["data-untitled"] = ""
        tree.children += [heading, *_shapes([s for s in slide.shapes if s != title])]
    warn_of_losses(tree, warn, pictures=inked)
    tree.attrs |= {"data-ink": ""} if inked else {}
    return Document(tree, deck_title)


def _remove_ink(slide: Any) -> bool:
    """Whether it had any. python-pptx fails on a pen's stroke."""
    strokes = slide.findall(f".//{_P}contentPart")
    for stroke in strokes:
        stroke.getparent().remove(stroke)
    return bool(strokes)


def _is_hidden(shape: Any) -> bool:
    return bool(shape.element.xpath("*/p:cNvPr[@hidden='1' or @hidden='true']"))


def _shapes(shapes: list[Any]) -> Iterator[Node]:
    for shape in _in_reading_order(shapes):
        kind = shape.placeholder_format.type if shape.is_placeholder else None
        if kind in _RUNNING or _is_hidden(shape):
            continue
        if hasattr(shape, "shapes"):
            yield from _shapes(list(shape.shapes))
        elif shape.has_text_frame:
            yield from _text(shape.element.findall(f".//{A}p"), bulleted=_has_bullets(shape))
        elif shape.element.tag == f"{_P}graphicFrame":
            yield from _framed(shape)
        elif shape.element.tag == f"{_P}pic":
            yield _picture(shape, shape.element.blip_rId)


def _framed(shape: Any) -> Iterator[Node]:
    frame = shape.element

    def part(relationship: str) -> Any:
        return office.parse_xml(shape.part.related_part(relationship).blob)

    if (rows := frame.find(f".//{A}tbl")) is not None:
        yield _table(rows)
    elif (diagram := frame.find(f".//{_DIAGRAM}")) is not None:
        yield from _text(part(diagram.get(f"{_R}dm")).findall(f".//{A}p"), bulleted=True)
    elif (link := frame.find(f".//{C}chart")) is not None:
        chart = part(link.get(f"{_R}id"))
        title = [Element("p", [Element("strong", [chart_title(chart)])])]
        content = chart_tables(chart) or [_picture(shape)]
        yield Element("div", [*title, *content], {"data-chart": ""})
    elif any(is_equation_object(e.get("progId", "")) for e in frame.iter(f"{_P}oleObj")):
        yield Element("p", [FORMULA])
    else:
        yield _picture(shape)


def _picture(shape: Any, relationship: str | None = None) -> Element:
    alt = "".join(shape.element.xpath("*/p:cNvPr/@descr"))
    if not relationship:
        return Element("p", [picture(alt, "", b"")])
    part = shape.part.related_part(relationship)
    return Element("p", [picture(alt, part.content_type, part.blob)])


def _has_bullets(shape: Any) -> bool:
    """A slide's body has them, unless its layout takes them away."""
    if not (shape.is_placeholder and shape.placeholder_format.type in _BULLETED):
        return False
    model = shape.part.slide_layout.placeholders.get(shape.placeholder_format.idx)
    return model is None or model.element.find(f".//{A}lvl1pPr/{A}buNone") is None


def _in_reading_order(shapes: list[Any]) -> list[Any]:
    """Top to bottom, but column by column where shapes stand side by side under a label each."""
    placed = [(s.top or 0, s.left or 0, s.width or 0, s) for s in shapes]
    boxes = deque(sorted(placed, key=lambda box: box[:2]))
    ordered: list[Any] = []
    below: tuple[int, int] | None = None
    while boxes:
        # The next shape down in the same column, if it has the same left edge and width.
        near = list(islice(boxes, MAX_SHAPES_BESIDE))
        at = next((i for i, box in enumerate(near) if box[1:3] == below), 0)
        if any(b[1] <= near[at][1] < b[1] + b[2] for b in near[:at]):
            at = 0
        _, left, width, shape = near[at]
        del boxes[at]
        ordered.append(shape)
        below = left, width
    return ordered


def _table(source: Any) -> Element:
    """A merged cell's text stands in each row that it covers."""
    rows: list[list[list[Node]]] = []
    # Not by python-pptx's rows, each of which it finds by listing them all.
    for row in source.iterchildren(f"{A}tr"):
        above = rows[-1] if rows else []
        rows.append(
            [
                above[x] if cell.get("vMerge") in ("1", "true") and x < len(above) else _cell(cell)
                for x, cell in enumerate(row.iterchildren(f"{A}tc"))
            ]
        )
    return table(rows)


def _cell(cell: Any) -> list[Node]:
    return [Element("p", list(_runs(paragraph))) for paragraph in cell.iter(f"{A}p")]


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
            text, style = _run_text(run), run.find(f"{A}rPr")
            raised = "0" if style is None else style.get("baseline", "0").rstrip("%")
            if float(raised):
                yield Element("sup" if float(raised) > 0 else "sub", [text])
            else:
                yield Element("code", [text]) if _is_code(run) else text
        else:
            yield from (
                Element("math", [f"${t}$"]) for t in map(tex, run.iter(f"{MATH}oMath")) if t
            )


def _run_text(run: Any) -> str:
    text = run.findtext(f"{A}t") or ""
    for face in run.iterfind(f"{A}rPr/*[@typeface]"):
        if face.tag in (f"{A}latin", f"{A}sym"):
            text = as_drawn(text, face.get("typeface"), only_private=face.tag == f"{A}sym")
    return str(text)
