"""Small files of each format, and what is read from a file."""

import json
import zipfile
from io import BytesIO
from itertools import groupby

from bookside_book.document.blocks import Heading, blocks_of, to_markdown
from bookside_book.document.notes import place_notes
from bookside_book.formats.registry import FORMATS

FACES = {
    "text": "Times-Roman",
    "bold": "Times-Bold",
    "code": "Courier",
    "maths": "CMMI10",
    "tall": "CMEX10",
}
OFFICE = "http://schemas.openxmlformats.org"


def parse(suffix, data, warnings=None):
    data = data.encode() if isinstance(data, str) else data
    return FORMATS[suffix].parse(data, (warnings if warnings is not None else []).append)


def markdown(document):
    """The document as a reader's passages have it, with each heading's anchor."""
    place_notes(document.tree)
    parts = []
    for is_heading, run in groupby(blocks_of(document.tree.children), type):
        if is_heading is Heading:
            parts += [f"{'#' * h.level} {h.text} {{{h.anchor}}}" for h in run]
        else:
            parts.append(to_markdown((b, "".join(s.markdown for s in b.spans)) for b in run))
    return "\n\n".join(parts)


def in_role(document, role):
    return [e.text().strip() for e in document.tree.descendants() if e.attrs.get("role") == role]


def notebook(*cells, **metadata):
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": metadata, "cells": cells})


def prose(source, **metadata):
    return {"cell_type": "markdown", "metadata": metadata, "source": source.splitlines(True)}


def code(source, *outputs, **metadata):
    return prose(source, **metadata) | {"cell_type": "code", "outputs": outputs}


def printed(text, name="stdout"):
    return {"output_type": "stream", "name": name, "text": text}


def result(**data):
    bundle = {name.replace("_", "/"): value for name, value in data.items()}
    return {"output_type": "display_data", "metadata": {}, "data": bundle}


def line(x, y, text, face="text", size=10):
    """Draws text `y` points from the top of a page of 600 by 800."""
    escaped = text.translate({ord(c): f"\\{c}" for c in "()\\"})
    return f"BT /{face} {size} Tf {x} {800 - y} Td ({escaped}) Tj ET\n"


def lines(x, y, text, face="text"):
    return [line(x, y + 12 * n, row, face) for n, row in enumerate(text.split("\n"))]


def rule(x0, y0, x1, y1):
    return f"0.5 w {x0} {800 - y0} m {x1} {800 - y1} l S\n"


SCAN = "q 600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID a EI Q\n"


def pdf(*pages, outline=(), trailer="", turned=False):
    """Each page is a list of drawings. The outline is flat: titles and page numbers."""
    fonts = "".join(
        f"/{name} << /Type /Font /Subtype /Type1 /BaseFont /{face} /Encoding /WinAnsiEncoding >>"
        for name, face in FACES.items()
    )
    kids = [f"{4 + 2 * n} 0 R" for n in range(len(pages))]
    first = 4 + 2 * len(pages)
    objects = [
        "<< /Type /Catalog /Pages 2 0 R /Outlines 3 0 R >>",
        f"<< /Type /Pages /Count {len(pages)} /Kids [{' '.join(kids)}] >>",
        f"<< /First {first} 0 R >>" if outline else "<< >>",
    ]
    box = "[0 0 800 600] /Rotate 90" if turned else "[0 0 600 800]"
    for page in pages:
        stream = "0 1 -1 0 800 0 cm " * turned + "".join(page)
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox {box} /Contents {len(objects) + 2} 0 R"
            f" /Resources << /Font << {fonts} >> >> >>",
            f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream",
        ]
    for n, (title, page) in enumerate(outline, 1):
        following = f"/Next {first + n} 0 R" * (n < len(outline))
        objects.append(f"<< /Title ({title}) /Dest [{kids[page - 1]} /Fit] {following} >>")
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    end = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R {trailer} >>"
    return f"{body}{table}{end}\nstartxref\n{len(body)}\n%%EOF".encode("cp1252")


def zipped(parts, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(data := BytesIO(), "w", method) as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    return data.getvalue()


def latex(body, preamble=""):
    return (
        f"\\documentclass{{article}}\n{preamble}\n\\begin{{document}}\n{body}\n\\end{{document}}\n"
    )


def captions(*cues):
    """WebVTT of cues given as their second and their text. Each lasts until the next."""

    def clock(at):
        return f"{at // 3600:02}:{at // 60 % 60:02}:{at % 60:02}.000"

    ends = [*(start for start, _ in cues[1:]), cues[-1][0] + 2]
    timed = zip(cues, ends, strict=True)
    return "WEBVTT\n\n" + "".join(f"{clock(a)} --> {clock(b)}\n{t}\n\n" for (a, t), b in timed)


def epub(chapters, contents="", **parts):
    """`chapters` are bodies by name, in the spine's order. `contents` are the nav's items."""
    page = '<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml"><head><title/></head>'
    items = "".join(f'<item id="{name}" href="{name}"/>' for name in sorted(chapters))
    items += '<item id="nav" href="nav.xhtml" properties="nav"/>' * bool(contents)
    items += '<item id="ncx" href="ncx" media-type="application/x-dtbncx+xml"/>' * ("ncx" in parts)
    spine = "".join(f'<itemref idref="{name}"/>' for name in chapters)
    about = (
        '<package xmlns="http://www.idpf.org/2007/opf" xmlns:dc="http://purl.org/dc/elements/1.1/">'
        "<metadata><dc:title>Kilns</dc:title><dc:language>en-GB</dc:language></metadata>"
        f"<manifest>{items}</manifest><spine>{spine}</spine></package>"
    )
    bodies = chapters | {"nav.xhtml": f'<nav epub:type="toc"><ol>{contents}</ol></nav>'}
    return zipped(
        {"META-INF/container.xml": '<container><rootfile full-path="b/a.opf"/></container>'}
        | {f"b/{name}": f"{page}<body>{body}</body></html>" for name, body in bodies.items()}
        | {name if "/" in name else f"b/{name}": part for name, part in parts.items()}
        | {"b/a.opf": about}
    )


def course_page(title, body, state="active"):
    head = f'<title>{title}</title><meta name="workflow_state" content="{state}"/>'
    return f"<html><head>{head}</head><body>{body}</body></html>"


def quiz(title, question, right, wrong):
    options = "".join(
        f'<response_label ident="{name}"><material><mattext>{text}</mattext></material>'
        "</response_label>"
        for name, text in [("w", wrong), ("r", right)]
    )
    return (
        f'<questestinterop><assessment title="{title}"><item><presentation><material><mattext>'
        f"{question}</mattext></material><response_lid><render_choice>{options}</render_choice>"
        "</response_lid></presentation><respcondition><conditionvar><varequal>r</varequal>"
        "</conditionvar><setvar>100</setvar></respcondition></item></assessment></questestinterop>"
    )


def cartridge(modules, settings=()):
    """Each module has its files by path, which is also their id. Those under "" are in none."""
    kinds = {"quiz": "imsqti_xmlv1p2/imscc_xmlv1p1/assessment", "topic": "imsdt_xmlv1p1"}
    parts = {path: part for files in modules.values() for path, part in files.items()}
    resources = "".join(
        f'<resource identifier="{path}" type="{kinds.get(path.split("/")[0], "webcontent")}">'
        f'<file href="{path}"/></resource>'
        for path in parts
    )
    items = "".join(
        f"<item><title>{title}</title>"
        + "".join(f'<item identifierref="{path}"/>' for path in files)
        + "</item>"
        for title, files in modules.items()
        if title
    )
    manifest = (
        '<manifest xmlns="http://www.imsglobal.org/xsd/imsccv1p1/imscp_v1p1"><metadata><lom><title>'
        "<string>Pottery 101</string></title></lom></metadata><organizations><organization>"
        f"<item>{items}</item></organization></organizations><resources>{resources}</resources>"
        "</manifest>"
    )
    own = {f"course_settings/{name}.xml": xml for name, xml in dict(settings).items()}
    return zipped({"imsmanifest.xml": manifest} | parts | own)


def run(text, style=""):
    return f'<w:r><w:rPr>{style}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*content, style=""):
    runs = "".join(part if part.startswith("<") else run(part) for part in content)
    named = f'<w:pPr><w:pStyle w:val="{style.replace(" ", "")}"/></w:pPr>' if style else ""
    return f"<w:p>{named}{runs}</w:p>"


def docx(*body, footnote="", comment="", styles=""):
    spaces = (
        f'xmlns:w="{OFFICE}/wordprocessingml/2006/main" xmlns:m="{OFFICE}/officeDocument/2006/math"'
    )
    styles += "".join(
        f'<w:style w:type="paragraph" w:styleId="{name.replace(" ", "")}">'
        f'<w:name w:val="{name}"/></w:style>'
        for name in ("Title", "heading 1", "heading 2", "toc 1", "Solution")
    )
    parts = {
        "document": f"<w:body>{''.join(body)}</w:body>",
        "styles": styles,
        "footnotes": f'<w:footnote w:id="1">{paragraph(footnote)}</w:footnote>',
        "comments": f'<w:comment w:id="1">{paragraph(comment)}</w:comment>',
    }
    return zipped({f"word/{n}.xml": f"<w:{n} {spaces}>{xml}</w:{n}>" for n, xml in parts.items()})
