"""Plain text."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.harness.files import markdown, parse
from bookside_book.document.tree import HEADINGS
from bookside_book.formats.decoding import text_of
from bookside_book.formats.registry import FORMATS
from bookside_book.model import PageError
from tests.libs.bookside_book.books import content, read

WRAPPED = "Work that is handed in late loses a tenth of its mark, from\nMonday on."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Syllabus\n\nLate work\n\nIt costs.",
            "# Syllabus {syllabus}\n\n## Late work {late-work}\n\nIt costs.",
        ),
        ("Kilns\n=====\nA.\n\nGas\n---\nB.", "# Kilns {kilns}\n\nA.\n\n## Gas {gas}\n\nB."),
        ("A.\n\n2.1 Cones\n\nB.", "A.\n\n### 2.1 Cones {21-cones}\n\nB."),
        (WRAPPED, WRAPPED.replace("\n", " ")),
        ("Room: 12\nHours: 2 to 4", "Room: 12  \nHours: 2 to 4"),
        ("A.\n\nLate penalty: a tenth\n\nB.", "A.\n\nLate penalty: a tenth\n\nB."),
        ("Bring:\n* clay\n  from home\n* tools", "Bring:\n\n- clay from home\n- tools"),
        ("A.\n\n1. Wedge\n\n2. Centre\n\nB.", "A.\n\n1. Wedge\n2. Centre\n\nB."),
        ("Run:\n\n    a  = 1\n\n      b", "Run:\n\n```\na  = 1\n\n  b\n```"),
        ("    All of it\n    is indented.", "All of it is indented."),
        ("Use *args and <b>.", "Use \\*args and <b>."),
    ],
)
def test_text_is_read_by_its_layout(text, expected):
    for saved in (
        text,
        text.replace("\n", "\r"),
        "\ufeff" + text.replace("\n", " \r\n") + "\r\n\r\n",
    ):
        assert markdown(parse(".txt", saved)) == expected


@pytest.mark.parametrize(
    ("blocks", "headings"),
    [
        ("A.|1. Wedge|2. Centre|3. Pull|B.", ""),
        ("1) Wedge|2) Centre it well.|3) Pull|B.", ""),
        ("A.|Schritt 1 Kneten|Schritt 2 Drehen|B.", ""),
        ("A.|2.1 Wedge|2.2 Centre|B.", ""),
        ("A.|1. Install|    pip install kiln|2. Run|    kiln|B.", ""),
        ("Do this:|1. Wedge|It takes a while.|2. Centre|B.", ""),
        ("1. Clay|A.|2. Kilns|B.", "1. Clay|2. Kilns"),
        ("1. Clay|1.1 Wedging|A.|2. Kilns|2.1 Gas|B.", "1. Clay|1.1 Wedging|2. Kilns|2.1 Gas"),
        ("Contents:|1. Clay|2. Kilns|1. Clay|A.|2. Kilns|B.", "1. Clay|2. Kilns"),
        ("1. Clay|A.|2. Kilns|1. Load|2. Fire|3. Glazes|B.", "1. Clay|2. Kilns|3. Glazes"),
        ("1. Clay|1. Cut|2. Wedge|3. Pull|A.|2. Kilns|B.", "1. Clay|2. Kilns"),
        ("# 1 Clay|# 2 Kilns|A.", "1 Clay|2 Kilns"),
    ],
)
def test_numbered_steps_are_told_from_numbered_headings(blocks, headings):
    tree = parse(".txt", blocks.replace("|", "\n\n")).tree
    assert "|".join(e.text() for e in tree.descendants() if e.tag in HEADINGS) == headings


@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.qmd"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("text", ["Café.", "Le four coûte 3 € — c’est « très » cher, à 900 °C."])
def test_text_reads_the_same_in_the_encodings_of_windows(tmp_path, name, encoding, text):
    assert content(read(tmp_path, {name: f"{text}\r\n".encode(encoding)})) == text


@settings(derandomize=True, max_examples=200)
@given(st.lists(st.sampled_from(["Clay dries.", "\xa0", "\xa0\xa0", " ", "| ", "≤", "°", "é"])))
def test_utf8_is_never_taken_for_another_encoding(parts):
    assert text_of("".join(parts).encode()) == "".join(parts)


def test_another_encoding_is_refused():
    with pytest.raises(PageError, match="save it as UTF-8"):
        parse(".txt", "Глина обжигается в печи при высокой температуре.".encode("cp1251"))


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_huge_file_is_refused_unread(tmp_path, suffix):
    with (file := tmp_path / f"huge{suffix}").open("wb") as sparse:
        sparse.truncate(10**11)
    with pytest.raises(PageError, match=r"larger than \d+ MB"):
        FORMATS[suffix].read(file, print)
