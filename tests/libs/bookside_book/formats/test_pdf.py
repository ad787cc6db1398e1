"""PDFs, through the real PDFium."""

import random
import re
import textwrap
import zlib
from itertools import islice, product
from pathlib import Path

import pytest

from benchmarks.harness.files import SCAN, line, lines, markdown, parse, pdf, rule
from bookside_book.formats import pdf as reader
from bookside_book.model import PageError

pytestmark = pytest.mark.usefixtures("without_ocr")

CLAY = """Clay shrinks as it dries, and again in the kiln. A well-known rule allows for shrink-
age of an eighth, though porcelain needs more. Stoneware is forgiving, and it is well-
known for that."""


def test_a_book_has_sections_code_lists_and_tables_but_no_running_heads():
    def page(number, *drawings):
        head = line(72, 40, f"Studio handbook, part {'ABAC'[number - 1]}", size=9)
        return [line(300, 770, f"Page {number} of 4"), *drawings, head]

    grid = [rule(72, y, 372, y) for y in (300, 316, 344)]
    grid += [rule(x, 300, x, 344) for x in (72, 150, 372)]
    book = pdf(
        page(
            1,
            line(72, 100, "Studio handbook", "bold", 24),
            *lines(
                72, 200, "\n".join(f"{name} {'. ' * 20}{n}" for n, name in enumerate("ABCD", 1))
            ),
        ),
        page(
            2,
            line(72, 100, "1 Clay", "bold", 16),
            *lines(72, 130, CLAY),
            line(72, 200, "• Wedge it."),
            line(90, 214, "• Twice."),
            line(
                72, 700, "Wrap a pot that you have not finished in plastic, and put it away on the"
            ),
            line(72, 730, "1 Any bag will do.", size=8),
        ),
        page(
            3,
            line(72, 100, "damp shelf."),
            line(72, 140, "2 Firing", "bold", 16),
            *lines(
                72,
                170,
                "def ramp(t):\n    if t < 90:\n        return  30\n\n    return 150",
                "code",
            ),
            *grid,
            *[line(76, 312, "Cone"), line(154, 312, "Use"), line(76, 334, "6")],
            *lines(154, 328, "Glazing\nstoneware"),
        ),
        page(
            4,
            line(72, 100, "It grows by 10"),
            line(130, 96, "-6", size=7),
            line(139, 100, "a degree."),
        ),
        outline=[("Clay", 2), ("Firing", 3)],
    )
    document = parse(".pdf", book)
    assert document.title == "Studio handbook"
    assert markdown(document) == textwrap.dedent(
        """\
        ## 1 Clay {page=2}

        Clay shrinks as it dries, and again in the kiln. A well-known rule allows for shrinkage\
 of an eighth, though porcelain needs more. Stoneware is forgiving, and it is well-known for that.

        - Wedge it.
          - Twice.

        Wrap a pot that you have not finished in plastic, and put it away on the damp shelf.

        1 Any bag will do.

        ## 2 Firing {page=3}

        ```
        def ramp(t):
            if t < 90:
                return  30

            return 150
        ```

        | Cone | Use |
        | --- | --- |
        | 6 | Glazing stoneware |

        It grows by 10^-6 a degree."""
    )
    assert [element.attrs["page"] for element in document.tree.children] == [*"222223334"]


@pytest.mark.parametrize("turned", [False, True], ids=["upright", "turned"])
def test_columns_are_read_in_order_however_they_were_drawn(turned):
    rng, pages, expected = random.Random(14), [], []
    words = ["kiln", "glaze", "clay", "shelf", "cone", "wheel", "slip", "trims", "fires", "dries"]
    for number in range(6):
        count, width = [(2, 50), (3, 32)][number % 2]
        rows = textwrap.wrap(" ".join(rng.choices(words, k=400)), width)[: 12 * count]
        columns = [
            lines(50 + 500 // count * n, 230, "\n".join(rows[12 * n : 12 * n + 12]))
            for n in range(count)
        ]
        drawn = [columns, zip(*columns, strict=True), columns[::-1]][number % 3]
        title = " ".join(rng.choices(words, k=20))
        pages.append([*(row for group in drawn for row in group), line(50, 200, title)])
        expected += [title, *rows]
    assert markdown(parse(".pdf", pdf(*pages, turned=turned))).split() == " ".join(expected).split()


def test_without_an_outline_headings_come_from_the_type():
    page = [
        line(72, 80, "Glazes", "bold", 20),
        line(72, 120, "Mixing", size=14),
        line(72, 140, "Sieve every glaze twice, and stir it well before each pot is dipped."),
        line(72, 170, "Safety", "bold"),
        line(72, 185, "Wear a mask."),
        line(72, 215, "Never eat in the glaze room.", "bold"),
        *[line(72, 240, "Oxide", "bold"), line(200, 240, "Colour", "bold")],
        *[line(72, 254, "Cobalt"), line(200, 254, "Blue")],
        "BT /bold 60 Tf 0.7 0.7 -0.7 0.7 200 300 Tm (DRAFT) Tj ET",
    ]
    document = parse(".pdf", pdf(page))
    assert document.title == "Glazes"
    assert markdown(document).split("\n\n") == [
        "### Mixing {page=1}",
        "Sieve every glaze twice, and stir it well before each pot is dipped.",
        "#### Safety {page=1}",
        "Wear a mask.",
        "**Never eat in the glaze room.**",
        "| Oxide | Colour |\n| --- | --- |\n| Cobalt | Blue |",
    ]


def headed_page(*headings):
    """Each heading is its text, size and left edge, and has a sentence under it."""
    return [
        drawn
        for n, (text, size, left) in enumerate(headings)
        for drawn in (
            line(left, 200 + 60 * n, text, "bold", size),
            line(left, 220 + 60 * n, "Sieve every glaze twice, and stir it well before dipping."),
        )
    ]


TON, OFEN = ("1 Ton", 18, 72), ("2 Ofen", 18, 72)


@pytest.mark.parametrize(
    ("pages", "labels"),
    [
        ([[TON, ("Merke", 10, 72), OFEN, ("Merke", 10, 72), ("Gas", 10, 72)]], {"Merke"}),
        ([[TON, ("Merke", 10, 90), OFEN, ("Merke", 10, 90), ("Tipp", 10, 90)]], {"Merke", "Tipp"}),
        ([[TON, ("Merke", 14, 72), ("Merke", 14, 72), OFEN, ("Merke", 14, 72)]], {"Merke"}),
        ([[TON, ("Fazit", 14, 72), OFEN, ("Fazit", 14, 72)]], set()),
        ([[TON], [("Beispiel", 18, 72)], [("Beispiel", 18, 72)], [OFEN]], set()),
        ([[TON, *[("Exercise", 10, 72), ("Solution", 10, 72)] * 2, OFEN]], set()),
    ],
    ids=["bold", "boxed", "large", "once a chapter", "slides", "exercises"],
)
def test_a_label_that_recurs_is_no_heading(pages, labels):
    text = markdown(parse(".pdf", pdf(*(headed_page(*page) for page in pages))))
    printed = [heading for page in pages for heading, _, _ in page]
    assert re.findall(r"^#+ (.+) \{", text, re.M) == [h for h in printed if h not in labels]
    assert re.findall(r"^\*\*(.+)\*\*$", text, re.M) == [h for h in printed if h in labels]


def test_text_that_counts_the_pages_is_no_running_head():
    cards = [[line(72, 72, f"Card {n} is about glaze {n}")] for n in range(1, 5)]
    assert markdown(parse(".pdf", pdf(*cards))).count("Card") == 4
    task = "Throw a bowl, trim its foot, and say what you would do differently next time."
    sheets = [[line(72, 50, f"Exercise {n}", "bold"), line(72, 200, task)] for n in range(1, 5)]
    assert markdown(parse(".pdf", pdf(*sheets))).count("## Exercise") == 4


def test_a_typewritten_page_is_prose_and_a_scanned_one_is_named():
    warnings = []
    typed = lines(72, 100, "Bring an apron. Clay is provided, and so\nare tools.", "code")
    document = parse(".pdf", pdf(typed, [SCAN], []), warnings)
    assert markdown(document) == "Bring an apron. Clay is provided, and so are tools."
    [warning] = warnings
    assert "1 of its 3 pages (2)" in warning


LOCK = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'ab' * 32}> /U <{'cd' * 32}> >>"


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (pdf([SCAN, line(300, 770, "1")]), "scanned.*OCR"),
        (pdf([line(72, 72, "Marks")], trailer=f"{LOCK} /ID [<00> <00>]"), "password"),
        (b"<html>Sign in to download</html>", "damaged, or is no PDF"),
        (pdf(*[[]] * 5001), "more than 5,000 pages"),
    ],
    ids=["scanned", "locked", "no PDF", "long"],
)
def test_a_pdf_that_cannot_be_read_gives_the_reason(data, reason):
    with pytest.raises(PageError, match=reason):
        parse(".pdf", data)


@pytest.mark.skipif("sys.platform != 'linux'", reason="only Linux limits the memory")
def test_a_page_that_inflates_past_the_memory_limit_is_refused(monkeypatch):
    monkeypatch.setattr(reader, "MAX_MEMORY_BYTES", 120_000_000)
    inflating = zlib.compress(line(72, 72, "Hello").encode() + b" " * 130_000_000, 1).hex()
    bomb = pdf([inflating]).replace(b"/Length", b"/Filter [/ASCIIHexDecode /FlateDecode] /Length")
    assert markdown(parse(".pdf", pdf([line(72, 72, "Hello")]))) == "Hello"
    with pytest.raises(PageError, match="needs over 120 MB"):
        parse(".pdf", bomb)


@pytest.mark.parametrize("seed", range(40))
def test_no_word_is_lost_or_repeated_whatever_the_layout(seed, monkeypatch):
    rng, records = random.Random(seed), []
    names = ("".join(letters) for letters in product("bdfghk", repeat=5))

    def row(y):
        x, size = rng.choice([50, 50, 70, 320]), rng.choice([10, 10, 10, 7, 16])
        face = rng.choice(["Times", "Times", "Times-Bold", "Courier"])
        for text in [*rng.choice([[], [], ["•"], ["1."]]), *islice(names, rng.randint(1, 8))]:
            yield [text + rng.choice(["", "", "", ".", "-"]), x, x + 25, y, size, face, False, True]
            x += rng.choice([28, 28, 28, 28, 60])

    for _ in range(rng.randint(1, 4)):
        heights = rng.choices(range(170, 630, 12), k=rng.randint(1, 40))
        words = [word for y in rng.choice([sorted, list])(heights) for word in row(y)]
        grid = [(40, y, 400, y) for y in (200, 230, 260)] + [
            (x, 200, x, 260) for x in (40, 99, 400)
        ]
        page = {
            "words": words,
            "rules": rng.choice([[], grid]),
            "dots": [],
            "pictures": [],
            "has_picture": False,
        }
        records.append(page | {"box": (0, 0, 600, 800)})
    drawn = re.findall("[bdfghk]{5}", " ".join(w[0] for page in records for w in page["words"]))
    about = {"title": "", "outline": []}
    monkeypatch.setattr(reader, "_extract", lambda _: iter([about, *records]))
    document = reader.read(b"", print)
    assert sorted(re.findall("[bdfghk]{5}", f"{document.title} {markdown(document)}")) == sorted(
        drawn
    )


def test_arabic_is_in_reading_order():
    document = parse(".pdf", Path(__file__).with_name("arabic.pdf").read_bytes())
    assert document.title == "دورة الماء"
    assert markdown(document).split("\n\n") == [
        "تسخن الشمس مياه البحر فيصعد البخار إلى السماء.",
        "يغلي الماء عند 100 درجة مئوية على سطح البحر.",
        "تسقط الأمطار خلال فصل الشتاء على الجبال.",
    ]


@pytest.mark.parametrize("number", ["{}", "- {} -", "Page {} of 9"])
def test_a_syllabus_has_its_lists_and_no_page_numbers(number):
    first = [
        *[line(72, 100, "•"), line(90, 100, "Homework")],
        *[line(100, 114, "o", "code"), line(118, 114, "Read a chapter")],
        *[line(100, 128, "o"), line(118, 128, "Write a page")],
        line(
            72, 730, "Each week we all meet in the studio or, if the weather is bad, we use Zoom,"
        ),
        line(300, 744, number.format(7), size=12),
    ]
    second = [line(72, 730, "led by Sam."), line(300, 744, number.format(8), size=12)]
    assert markdown(parse(".pdf", pdf(first, second))).split("\n\n") == [
        "- Homework\n  - Read a chapter\n  - Write a page",
        "Each week we all meet in the studio or, if the weather is bad, we use Zoom, led by Sam.",
    ]


def test_each_sentence_lies_in_a_block_of_the_page_on_which_it_starts():
    rng = random.Random(28)
    words = ["kiln", "glaze", "clay", "shelf", "cone", "wheel", "slip", "trims", "fires", "dries"]
    sentences = [f"Pot{n} {' '.join(rng.choices(words, k=rng.randint(3, 60)))}." for n in range(40)]
    for marker in ("", "• "):
        rows = textwrap.wrap(marker + " ".join(sentences), 80)
        pages = ["\n".join(rows[at : at + 3]) for at in range(0, len(rows), 3)]
        tree = parse(".pdf", pdf(*(lines(72, 300, page) for page in pages))).tree
        found = [
            (sentence, int(block.attrs["page"]))
            for block in tree.children
            for sentence in re.split(r"(?<=\.) ", block.text().strip())
        ]
        starts = [n for n, page in enumerate(pages, 1) for _ in range(page.count("Pot"))]
        assert found == list(zip(sentences, starts, strict=True))


def ruled_across(*rows):
    """Rules under the rows and none between the columns, with each cell's lines in its middle."""
    drawn, top = [rule(72, 300, 472, 300)], 300
    for row in rows:
        height = 8 + 12 * max(len(cell.splitlines()) for cell in row)
        for x, cell in zip((76, 150, 330), row, strict=False):
            drawn += lines(x, top + 10 + height // 2 - 6 * len(cell.splitlines()), cell)
        drawn.append(rule(72, top := top + height, 472, top))
    return markdown(parse(".pdf", pdf(drawn)))


def test_a_schedule_with_rules_only_across_keeps_each_reading_with_its_date():
    assert ruled_across(
        ("Date", "Topic", "Reading"),
        ("Mon. 3", "Clay", "Leach, Ch. 1;\nthe handout"),
        ("Wed. 5", "Review"),
        ("Fri. 7", "Glazes and how to\nmix them", "Leach, Ch. 2;\nRhodes, Ch. 4"),
    ).splitlines()[2:] == [
        "| Mon. 3 | Clay | Leach, Ch. 1; the handout |",
        "| Wed. 5 | Review |  |",
        "| Fri. 7 | Glazes and how to mix them | Leach, Ch. 2; Rhodes, Ch. 4 |",
    ]


def test_rules_that_set_off_groups_of_rows_do_not_join_them():
    read = ruled_across(
        ("Clay", "Cone", "Shrinkage"), ("Ball\nChina", "8\n10", "12\n15"), ("Red", "04", "7")
    )
    assert "| Ball | 8 | 12 |\n| China | 10 | 15 |" in read


def test_prose_between_rules_is_no_table():
    assert "|" not in ruled_across(*[(CLAY,)] * 4)
    assert "|" not in ruled_across(("Tip: wedge it.", "", "See"), ("the index.",), ("Tip: rest.",))


def test_a_table_that_goes_on_overleaf_keeps_its_header_and_each_row_its_page():
    def page(*rows):
        grid = [rule(72, y, 372, y) for y in (300, 320, 340)]
        grid += [rule(x, 300, x, 340) for x in (72, 150, 372)]
        for y, (one, other, face) in zip((314, 334), rows, strict=True):
            grid += [line(76, y, one, face), line(154, y, other, face)]
        return grid

    data = pdf(
        page(("Week", "Topic", "bold"), ("1", "Clay", "text")),
        page(("2", "Glaze", "text"), ("3", "Kilns", "text")),
    )
    tables = [(table.attrs["page"], table.text()) for table in parse(".pdf", data).tree.children]
    assert tables == [("1", "WeekTopic1Clay"), ("2", "WeekTopic2Glaze3Kilns")]


def test_a_power_in_a_heading_is_kept():
    heading = [line(72, 80, "Up to 10", "bold", 20), line(147, 72, "6", "bold", 13)]
    assert parse(".pdf", pdf([*heading, *lines(72, 120, CLAY)])).title == "Up to 10^6"


def test_pictures_are_counted_but_not_a_logo_on_every_page():
    def picture(x):
        return SCAN.replace("600 0 0 800 0 0", f"90 0 0 90 {x} 99")

    warnings, page = [], [*lines(72, 300, CLAY), picture(0)]
    parse(".pdf", pdf(page, [*page, picture(100), picture(200)], page), warnings)
    assert warnings == ["2 pictures cannot be read"]
