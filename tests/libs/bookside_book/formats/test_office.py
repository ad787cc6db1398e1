"""Word and PowerPoint files."""

import re
import struct
import tracemalloc
import zipfile
from copy import deepcopy
from datetime import date
from io import BytesIO

import pytest
from lxml import etree
from pptx import Presentation
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from benchmarks.harness.files import (
    OFFICE,
    docx,
    in_role,
    markdown,
    paragraph,
    parse,
    run,
    zipped,
)
from bookside_book import read_book
from bookside_book.document.roles import mark_roles
from bookside_book.model import PageError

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


def maths(name, *parts, **settings):
    """An element of Office's maths. A part that is no XML is a run."""
    given = "".join(f'<m:{key} m:val="{value}"/>' for key, value in settings.items())
    inside = "".join(p if p.startswith("<") else f"<m:r><m:t>{p}</m:t></m:r>" for p in parts)
    return f"<m:{name}>{given and f'<m:{name}Pr>{given}</m:{name}Pr>'}{inside}</m:{name}>"


STACK = maths("f", maths("num", "n"), maths("den", "k"), type="noBar")
SQUARE = maths("sSup", maths("e", "x"), maths("sup", "2"))
TWO, THREE = "<m:t>2</m:t>", "<m:t>3</m:t>"


@pytest.mark.parametrize(
    ("parts", "tex"),
    [
        ([maths("d", maths("e", STACK))], r"\binom{n}{k}"),
        (
            [maths("d", maths("e", STACK), begChr="{", endChr="")],
            r"\{\begin{matrix}n \\ k\end{matrix}",
        ),
        (["x=", f"<w:del><m:r>{TWO}</m:r></w:del><w:ins><m:r>{THREE}</m:r></w:ins>"], "x=3"),
        (["x=", f"<m:r><w:del>{TWO}</w:del></m:r><m:r><w:ins>{THREE}</w:ins></m:r>"], "x=3"),
        (["x=", f"<w:moveFrom><m:r>{TWO}</m:r></w:moveFrom>", "3"], "x=3"),
        (["x", maths("rad", "<m:radPr><m:ctrlPr><w:del/></m:ctrlPr></m:radPr>", maths("e"))], "x"),
        ([maths("sSup", maths("e", SQUARE), maths("sup", "3"))], "{x^{2}}^{3}"),
        ([maths("acc", maths("e", "AB"), chr="\u20d7")], r"\vec{AB}"),
        (["1", maths("phant", maths("e", "0"), show="0")], "1"),
        (["x+" * 200 + "1"], "x+" * 200 + "1"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_an_equation_keeps_its_value(parts, tex):
    assert markdown(parse(".docx", docx(paragraph(maths("oMath", *parts))))) == f"${tex}$"


def test_what_cannot_be_read_of_a_word_file_is_marked_and_counted():
    mathtype = (
        '<w:r><w:rPr><w:position w:val="-24"/></w:rPr><w:object><OLEObject ProgID="Equation.DSMT4"'
        ' xmlns="urn:schemas-microsoft-com:office:office"/></w:object></w:r>'
    )
    field = r"<w:r><w:instrText> EQ \f(1,2)</w:instrText></w:r>"
    chart = (
        f'<w:r><w:drawing><graphicData xmlns="{OFFICE}/drawingml/2006/main"'
        f' uri="{OFFICE}/drawingml/2006/chart"/></w:drawing></w:r>'
    )
    body = paragraph("So", mathtype, " is ", field, chart, f"<w:del>{mathtype}</w:del>")
    warnings = []
    assert markdown(parse(".docx", docx(body), warnings)) == "So[formula] is [formula]"
    assert warnings == ["2 formulas and 1 picture cannot be read"]


def test_a_letter_in_the_symbol_typeface_is_greek():
    body = paragraph("5 ", run("m", '<w:rFonts w:ascii="Symbol"/>'), "m")
    assert markdown(parse(".docx", docx(body))) == "5 μm"


def outline_style(name, level):
    settings = f'<w:pPr><w:outlineLvl w:val="{level}"/></w:pPr>'
    return word_style("paragraph", name).replace("<w:rPr>", f"{settings}<w:rPr>")


def test_a_pasted_list_is_no_heading_whatever_levels_its_items_brought():
    line = '<w:p><w:pPr>{}<w:outlineLvl w:val="{}"/></w:pPr>{}</w:p>'
    listed = '<w:numPr><w:ilvl w:val="0"/><w:numId w:val="3"/></w:numPr>'
    body = [paragraph("These are the readings for the term.")]
    body += [line.format(listed, n % 2, run(name)) for n, name in enumerate(["Ice", "Sea", "Fog"])]
    body += [line.format("", 0, run("Grading")), paragraph("Two exams.")]
    assert re.findall(r"#+ (\w+)", markdown(parse(".docx", docx(*body)))) == ["Grading"]


def test_an_outline_level_makes_a_heading_whatever_its_style_is_called():
    styles = outline_style("Nagwek1", 0) + outline_style("Nagwek2", 1) + outline_style("Tekst", 9)
    own = '<w:p><w:pPr><w:outlineLvl w:val="1"/></w:pPr>{}</w:p>'
    body = [
        paragraph("Rzeki", style="Nagwek1"),
        paragraph("Delta", style="Nagwek2"),
        paragraph("Muł", style="Tekst"),
        paragraph("Meander", style="Mine"),
        own.format(run("Zakole")),
        paragraph("Rzeka"),
        own.format(run("Wklejone")) * 2,
        paragraph("Koniec"),
        own.format(run("To jest zdanie, a nie nagłówek.")),
    ]
    data = docx(*body, styles=styles + word_style("paragraph", "Mine", base="Nagwek2"))
    assert markdown(parse(".docx", data)).split("\n\n") == [
        "# Rzeki {rzeki}",
        "### Delta {delta}",
        "Muł",
        "### Meander {meander}",
        "### Zakole {zakole}",
        *["Rzeka", "Wklejone", "Wklejone", "Koniec"],
        "To jest zdanie, a nie nagłówek.",
    ]


ROOM, COURSE = "Tobin Hall Room 204", "Psychology 100"
LARGE = paragraph(run(COURSE, '<w:sz w:val="40"/>'))
PROSE = paragraph(
    "We meet twice a week, and you should read each chapter before the class on it. " * 2
)


@pytest.mark.parametrize(
    ("opening", "title"),
    [
        ([LARGE, paragraph(ROOM, style="heading 1")], COURSE),
        ([paragraph(ROOM, style="heading 1"), LARGE], COURSE),
        ([paragraph(COURSE), paragraph(ROOM, style="Title")], COURSE),
        ([paragraph(ROOM, style="heading 1"), paragraph("Mondays at 2")], "syllabus"),
        ([paragraph(run(ROOM, "<w:b/>")), paragraph("Mondays at 2")], "syllabus"),
        ([paragraph(ROOM, style="heading 1")], "syllabus"),
        ([paragraph(ROOM, style="heading 1"), paragraph("Aims", style="heading 2")], "syllabus"),
        ([paragraph(ROOM, style="Title")], "syllabus"),
        ([paragraph(COURSE, style="heading 1")], COURSE),
        ([LARGE, PROSE, LARGE], "syllabus"),
    ],
)
def test_a_word_files_title_is_its_title_line_or_its_name(tmp_path, opening, title):
    (file := tmp_path / "syllabus.DOCX").write_bytes(docx(*opening, PROSE))
    assert {p.title for p in read_book(file, count_tokens=lambda t: t.count(" ")).passages} == {
        title
    }


def one_slide(title="Cheese"):
    deck = Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = title

    def read(warnings=None):
        deck.save(saved := BytesIO())
        return parse(".pptx", saved.getvalue(), warnings)

    return slide.shapes, read


INK = "<p:contentPart/>"
MATHTYPE = (
    '<p:graphicFrame><p:nvGraphicFramePr><p:cNvPr id="9" name=""/><p:nvPr/></p:nvGraphicFramePr>'
    '<p:xfrm/><p:oleObj progId="Equation.3"/></p:graphicFrame>'
)
EITHER = "<mc:AlternateContent><mc:Choice>{}</mc:Choice><mc:Fallback/></mc:AlternateContent>"


@pytest.mark.parametrize(
    ("shape", "text", "lost"),
    [
        (INK * 2, "", "1 picture"),
        (EITHER.format(INK), "", "1 picture"),
        (MATHTYPE, "\n\n[formula]", "1 formula"),
    ],
    ids=["ink", "ink with a fallback", "MathType"],
)
def test_what_cannot_be_read_of_a_deck_is_counted(shape, text, lost):
    shapes, read = one_slide()
    spaces = (
        f'xmlns:p="{OFFICE}/presentationml/2006/main" xmlns:mc="{OFFICE}/markup-compatibility/2006"'
    )
    shapes._spTree.extend(etree.fromstring(f"<all {spaces}>{shape}</all>"))
    warnings = []
    assert markdown(read(warnings)) == "## Cheese {slide-1}" + text
    assert warnings == [f"{lost} cannot be read"]


def test_a_power_in_a_slides_title_is_kept():
    shapes, read = one_slide("Up to 10")
    power = shapes.title.text_frame.paragraphs[0].add_run()
    power.text = "6"
    power.font._element.set("baseline", "30000")
    assert (read().title, markdown(read())) == ("Up to 10^6", "## Up to 10^6 {slide-1}")


@pytest.mark.parametrize(
    ("categories", "values", "code", "rows"),
    [
        (["Brie", "Gouda"], [5, 4.4], "General", "| Brie | 5 |\n| Gouda | 4.4 |"),
        (["Brie", "Gouda"], [None, 0.07], "0%", "| Gouda | 7% |"),
        ([date(2024, 3, 1)], [2], '0" days"', "| 2024-03-01 | 2 |"),
    ],
)
def test_a_chart_is_its_title_and_values(categories, values, code, rows):
    shapes, read = one_slide()
    data = CategoryChartData(number_format=code)
    data.categories = categories
    data.add_series("Cellar", values)
    chart = shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, 0, 0, 9, 9, data).chart
    chart.chart_title.text_frame.text = "Ripening"
    chart.category_axis.axis_title.text_frame.text = "Kind"
    chart.value_axis.axis_title.text_frame.text = "weeks"
    warnings = []
    assert markdown(read(warnings)).split("\n\n")[1:] == [
        "**Ripening**",
        f"| Kind | Cellar (weeks) |\n| --- | --- |\n{rows}",
    ]
    assert not warnings


def test_a_slides_table_of_thousands_of_rows_is_read_whole():
    shapes, read = one_slide()
    rows = shapes.add_table(1, 2, 0, 0, 9, 9).table
    rows.cell(0, 0).text = "Brie"
    rows._tbl.extend([deepcopy(rows._tbl[-1]) for _ in range(4999)])
    assert markdown(read()).count("| Brie |") == 5000
