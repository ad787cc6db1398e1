"""Word and PowerPoint files."""

import struct
import tracemalloc
import zipfile
from io import BytesIO

import pytest
from lxml import etree
from pptx import Presentation

from bookside_book.document.roles import mark_roles
from bookside_book.model import PageError
from tests.libs.bookside_book.formats.files import (
    OFFICE,
    docx,
    in_role,
    markdown,
    paragraph,
    parse,
    run,
    zipped,
)

COURIER = '<w:rFonts w:ascii="Courier New"/>'
FRACTION = (
    f'<m:oMath xmlns:m="{OFFICE}/officeDocument/2006/math"><m:f><m:num><m:r><m:t>a</m:t></m:r>'
    "</m:num><m:den><m:sSup><m:e><m:r><m:t>b</m:t></m:r></m:e><m:sup><m:r><m:t>2</m:t></m:r>"
    "</m:sup></m:sSup></m:den></m:f></m:oMath>"
)


def word_table(*rows):
    cells = ("".join(f"<w:tc>{paragraph(cell)}</w:tc>" for cell in row) for row in rows)
    return f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in cells)}</w:tbl>"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            [
                paragraph("Kilns", style="Title"),
                paragraph("Gas 2", style="toc 1"),
                paragraph("Gas", style="heading 1"),
                paragraph("Hot."),
            ],
            "# Kilns {kilns}\n\n## Gas {gas}\n\nHot.",
        ),
        (
            [paragraph("Hi."), paragraph(run("Late work", "<w:b/>")), paragraph("It costs.")],
            "Hi.\n\n## Late work {late-work}\n\nIt costs.",
        ),
        (
            [
                paragraph("Call ", run("f", COURIER), ":"),
                paragraph(run("if a:", COURIER)),
                paragraph(run("    f()", COURIER)),
            ],
            "Call `f`:\n\n```\nif a:\n    f()\n```",
        ),
        ([paragraph("10", run("-6", '<w:vertAlign w:val="superscript"/>'))], "10^-6"),
        ([paragraph("10", run("-6", '<w:position w:val="7"/>'))], "10^-6"),
        ([paragraph("So ", FRACTION, ".")], r"So $\frac{a}{b^{2}}$."),
        ([paragraph(f"<m:oMathPara>{FRACTION}</m:oMathPara>")], r"$\frac{a}{b^{2}}$"),
        ([paragraph("Years.", '<w:r><w:footnoteReference w:id="1"/></w:r>')], "Years. (Not all.)"),
        ([word_table(["Cone", "°C"], ["6", "1222"])], "| Cone | °C |\n| --- | --- |\n| 6 | 1222 |"),
        (
            [
                paragraph(
                    "Due ",
                    f"<w:del>{run('Monday')}</w:del><w:ins>{run('Friday')}</w:ins>",
                    run(" (it is B)", "<w:vanish/>"),
                    '<w:r><w:commentReference w:id="1"/></w:r>',
                )
            ],
            "Due Friday",
        ),
    ],
    ids=[
        "styles",
        "bold",
        "code",
        "power",
        "raised",
        "maths",
        "display",
        "footnote",
        "table",
        "unseen",
    ],
)
def test_a_word_file_is_read_as_it_would_print(body, expected):
    data = docx(*body, footnote="Not all.", comment="Sam will fail.")
    assert markdown(parse(".docx", data)) == expected


def test_a_style_named_solution_marks_one():
    document = parse(".docx", docx(paragraph("Sum it."), paragraph("42", style="Solution")))
    mark_roles(document.tree, "")
    assert set(in_role(document, "solution")) == {"42"}


def test_slides_are_sections_without_notes_or_hidden_slides():
    deck = Presentation()

    def slide(layout, *texts):
        added = deck.slides.add_slide(deck.slide_layouts[layout])
        for placeholder, text in zip(added.placeholders, texts, strict=False):
            placeholder.text = text
        return added

    slide(0, "Glazes", "Week 3").notes_slide.notes_text_frame.text = "The exam is on this."
    slide(1, "Answers", "All B").element.set("show", "0")
    compared = slide(4, "Two kinds", "Matte", "Slow\nVery", "Gloss", "Fast")
    compared.placeholders[2].text_frame.paragraphs[1].level = 1
    shapes = slide(6).shapes
    cells = shapes.add_table(3, 2, 0, 2000, 900, 900).table
    for at, text in enumerate(["Oxide", "Colour", "Iron", "Red", "", "Green"]):
        cells.cell(*divmod(at, 2)).text = text
    cells.cell(1, 0).merge(cells.cell(2, 0))
    listing = shapes.add_group_shape().shapes.add_textbox(0, 1000, 900, 900).text_frame
    listing.text = "if a:\n    f()"
    for line in listing.paragraphs:
        line.runs[0].font.name = "Consolas"
    hidden = shapes.add_textbox(0, 3000, 900, 900)
    hidden.text = "The answer is iron."
    hidden.element.xpath("*/p:cNvPr")[0].set("hidden", "1")
    formula = shapes.add_textbox(0, 0, 900, 900)
    formula.text_frame.paragraphs[0]._p.append(etree.fromstring(f"<m>{FRACTION}</m>"))
    choices = etree.SubElement(
        shapes._spTree, f"{{{OFFICE}/markup-compatibility/2006}}AlternateContent"
    )
    etree.SubElement(choices, choices.tag.replace("AlternateContent", "Choice")).append(
        formula.element
    )
    deck.save(saved := BytesIO())

    document = parse(".pptx", saved.getvalue())
    assert document.title == "Glazes"
    assert markdown(document).split("\n\n") == [
        "## Glazes {slide-1}",
        "Week 3",
        "## Two kinds {slide-3}",
        "Matte",
        "- Slow\n  - Very",
        "Gloss",
        "- Fast",
        "## Slide 4 {slide-4}",
        r"$\frac{a}{b^{2}}$",
        "```\nif a:\n    f()\n```",
        "| Oxide | Colour |\n| --- | --- |\n| Iron | Red |\n| Iron | Green |",
    ]


@pytest.fixture(scope="module")
def bad_files():
    bomb = zipped({"word/document.xml": b" " * 30_000_000})
    laughs = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 10))
    return {
        "bomb": bomb,
        "lying bomb": bomb.replace(struct.pack("<I", 30_000_000), struct.pack("<I", 100)),
        "bzip2": zipped({"word/document.xml": "<a/>"}, zipfile.ZIP_BZIP2),
        "entities": zipped(
            {"word/document.xml": f'<!DOCTYPE a [<!ENTITY e0 "ha">{laughs}]><a>&e9;</a>'}
        ),
        "locked": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
        "cut short": docx(paragraph("Text"))[:-40],
    }


@pytest.mark.parametrize("suffix", [".docx", ".pptx"])
@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("bomb", "unpacks to more than 20 MB"),
        ("lying bomb", "damaged"),
        ("bzip2", "damaged"),
        ("entities", "damaged"),
        ("locked", "password"),
        ("cut short", "damaged"),
    ],
)
def test_a_bad_file_is_refused_without_being_inflated(bad_files, suffix, name, reason):
    tracemalloc.start()
    try:
        with pytest.raises(PageError, match=reason):
            parse(suffix, bad_files[name])
        assert tracemalloc.get_traced_memory()[1] < 15_000_000
    finally:
        tracemalloc.stop()


def word_style(kind, name, settings="", *, base="", default=0):
    based = f'<w:basedOn w:val="{base}"/>' if base else ""
    return (
        f'<w:style w:type="{kind}" w:styleId="{name}" w:default="{default}">'
        f'<w:name w:val="{name}"/>{based}<w:rPr>{settings}</w:rPr></w:style>'
    )


HIDE, SHOW = "<w:vanish/>", '<w:vanish w:val="0"/>'
HIDING_STYLES = (
    word_style("character", "Aside", HIDE)
    + word_style("paragraph", "Key", HIDE)
    + word_style("paragraph", "Child", base="Key")
    + word_style("paragraph", "Grandchild", base="Child")
    + word_style("paragraph", "Open", SHOW, base="Key")
    + word_style("paragraph", "Loop", base="Loop")
    + word_style("table", "Marks", HIDE)
)
MARKS = '<w:tbl><w:tblPr><w:tblStyle w:val="Marks"/></w:tblPr>'


@pytest.mark.parametrize(
    ("styles", "body"),
    [
        ("", paragraph("Seen.", run("Unseen.", '<w:rStyle w:val="Aside"/>'))),
        ("", paragraph("Unseen.", FRACTION, style="Key") + paragraph("Seen.")),
        ("", paragraph("Unseen.", run("Seen.", SHOW), style="Grandchild")),
        ("", paragraph("Seen.", style="Open")),
        ("", paragraph("Seen.", style="Loop")),
        ("", word_table(["Unseen."]).replace("<w:tbl>", MARKS) + paragraph("Seen.")),
        (
            word_style("paragraph", "Normal", HIDE, default=1),
            paragraph("Unseen.") + paragraph("Seen.", style="Open"),
        ),
        (
            f"<w:docDefaults><w:rPrDefault><w:rPr>{HIDE}</w:rPr></w:rPrDefault></w:docDefaults>",
            paragraph("Unseen.", run("Seen.", SHOW)),
        ),
    ],
)
def test_text_that_a_style_hides_is_left_out(styles, body):
    assert markdown(parse(".docx", docx(body, styles=HIDING_STYLES + styles))) == "Seen."


def test_a_solution_goes_on_over_the_slides_that_continue_it():
    deck = Presentation()
    for number, title in enumerate(["Kilns", "Quiz", "Solution", "Solution cont’d", "", "Gas", ""]):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = title, str(number)
    deck.save(data := BytesIO())
    document = parse(".pptx", data.getvalue())
    mark_roles(document.tree, document.title)
    assert [text for text in in_role(document, "solution") if text.isdigit()] == ["2", "3", "4"]
