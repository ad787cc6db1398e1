"""A PDF's formula is read truly, or a placeholder stands for it."""

import pytest

from benchmarks.harness.files import line, markdown, parse, pdf, rule
from bookside_book.formats.pdf.characters import as_words
from bookside_book.formats.pdf.lines import Line, Run, Word
from bookside_book.formats.pdf.paragraphs import Typesetting, elements_of

BEFORE, AFTER = line(72, 300, "The answer is"), line(165, 300, "in every case.")


def small(x, y, text, size=7):
    return line(x, y, text, size=size)


HALF = [small(133, 296, "1"), rule(133, 297.5, 136.5, 297.5), small(133, 303.5, "2")]
SQUARE = [line(138, 300, "mv"), small(151, 294.2, "2")]
OVER_R = [small(133, 296, "v"), small(136.5, 293.5, "2", 5), rule(133, 297.5, 139.5, 297.5)]


@pytest.mark.parametrize(
    ("drawn", "text"),
    [
        ([*HALF, *SQUARE], r"$\frac{1}{2}$mv^2"),
        ([*OVER_R, small(135, 303.5, "r")], r"$\frac{v^{2}}{r}$"),
        ([line(133, 300, "x"), small(138, 296, "2"), line(142, 300, "y")], "x^2 y"),
        ([line(133, 300, "¯"), line(132.5, 300, "x")], "x̄"),
        ([rule(133, 294, 138, 294), line(133, 300, "y", "maths")], r"$\overline{y}$"),
        ([HALF[0], HALF[2]], "[formula]"),
        (
            [line(133, 300, "e", "maths"), small(139, 296, "x"), small(143, 293, "2", 5)],
            "[formula]",
        ),
        ([line(133, 292, "X", "tall"), small(143, 303, "i"), line(147, 300, "x")], "[formula]"),
    ],
    ids=["half", "fraction", "power", "accent", "overline", "no bar", "power of a power", "sum"],
)
def test_a_formula_in_a_sentence_never_becomes_another_value(drawn, text):
    warnings = []
    document = parse(".pdf", pdf([BEFORE, *drawn, AFTER]), warnings)
    assert markdown(document) == f"The answer is {text} in every case."
    assert warnings == ["1 formula cannot be read"] * (text == "[formula]")


def test_a_displayed_formula_is_one_placeholder_in_its_sentence():
    matrix = [line(x, y, str(x % 7 + y % 5)) for y in (322, 334) for x in (260, 280)]
    brackets = [line(x, 314, "A", "tall") for x in (250, 290)]
    drawn = [line(220, 328, "M ="), brackets[0], *matrix, brackets[1], line(480, 328, "(3)")]
    data = pdf([line(72, 300, "It is turned by"), *drawn, line(72, 360, "where M is a matrix.")])
    assert markdown(parse(".pdf", data)) == "It is turned by [formula] (3) where M is a matrix."


def test_an_underline_or_a_tables_rule_is_no_fraction():
    underlined = [line(72, 300, "Total"), rule(72, 302, 93, 302), line(72, 312, "Tools")]
    ruled = [line(82, 400, "12"), rule(72, 403, 102, 403), line(82, 413, "34")]
    assert markdown(parse(".pdf", pdf(underlined + ruled))).split() == [
        "Total",
        "Tools",
        "12",
        "34",
    ]


def test_a_script_may_be_longer_than_its_base():
    data = pdf([line(72, 300, "10"), small(82, 296, "-23")])
    assert markdown(parse(".pdf", data)) == "10^-23"


@pytest.mark.parametrize(
    ("given", "face", "text"),
    [("𝑚𝑚𝑣𝑣", "CambriaMath", "mv"), ("𝑥𝑥𝑦", "CambriaMath", "xxy"), ("\uf06d", "SymbolMT", "μ")],
)
def test_the_letters_of_words_equations_are_read_as_they_are_drawn(given, face, text):
    assert [word.text for word in as_words([Word(given, 0, 9, 0, 10, face, False, True)])] == [text]


def test_the_parts_of_one_display_are_one_formula():
    texts = ["It is [formula]", "[formula]", "where x is small."]
    lines = [Line(1, 72, 300, 12 * n, 10, text, [Run(text, "")]) for n, text in enumerate(texts)]
    (paragraph,) = elements_of(lines, Typesetting(lines))
    assert paragraph.text() == "It is [formula] where x is small."
