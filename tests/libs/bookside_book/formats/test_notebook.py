"""Notebooks."""

import json

import pytest

from benchmarks.harness.files import (
    code,
    in_role,
    markdown,
    notebook,
    parse,
    printed,
    prose,
    result,
)
from bookside_book.model import PageError

ERROR = {"output_type": "error", "ename": "NameError", "evalue": "no x", "traceback": ["\x1b[31m"]}
F = "```python\nf()\n```"


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([prose("## A b"), prose("## A b\nText")], "## A b {A-b}\n\n## A b {A-b-1}\n\nText"),
        ([code("f()", result(text_plain=["1\n", "2"]))], f"{F}\n\n```output\n1\n2\n```"),
        ([code("f()", printed("10%\r\x1b[1m100%\x1b[0m\r\n"))], f"{F}\n\n```output\n100%\n```"),
        ([code("f()", printed("x\n" * 99))], f"{F}\n\n```output\n" + "x\n" * 15 + "…\n```"),
        ([code("f()", ERROR)], f"{F}\n\n```output\nNameError: no x\n```"),
        ([code("f()", printed("Deprecated", "stderr"), result(text_plain="<Axes: >"))], F),
        ([code("f()", result(image_png="aGk=\n", text_plain="Figure(640x480)"))], F),
        ([code("g()", tags=["remove_cell"]), code("f()", printed("1"), tags=["remove-output"])], F),
        ([code("g()", printed("1"), tags=["remove-input"])], "```output\n1\n```"),
        ([code("#| include: false\ng()", printed("1")), code("#| label: a\nf()"), code("")], F),
        ([prose("$$\na\n- b\n$$")], "$$ a - b $$"),
        (
            [prose("\\begin{align}\na_1 *b* c_1\n\\end{align}")],
            "$$ \\begin{align} a_1 *b* c_1 \\end{align} $$",
        ),
        ([prose("```{note}\n:class: wide\nIt is *hot*.\n```")], "**Note**\n\nIt is *hot*."),
        ([prose("Half \ud83e a\0 pair")], "Half a pair"),
    ],
)
def test_cells_are_read_as_they_are_shown(cells, expected):
    assert markdown(parse(".ipynb", notebook(*cells))) == expected


def test_the_title_and_the_kernels_language_are_used():
    raw = prose("---\ntitle: Lab 1\n---") | {"cell_type": "raw"}
    document = parse(".ipynb", notebook(raw, code("f()"), kernelspec={"language": "R"}))
    assert (document.title, markdown(document)) == ("Lab 1", "```r\nf()\n```")


def test_solutions_are_known_by_a_tag_or_a_graders_mark_and_include_their_output():
    cells = [
        prose("Sum it.", tags=["exercise"]),
        code("a", printed("42"), tags=["hide-input", "Solution"]),
        code("b", nbgrader={"solution": True}),
        code("c  # SOLUTION"),
        code("solution = solve()"),
    ]
    document = parse(".ipynb", notebook(*cells))
    assert in_role(document, "exercise") == ["Sum it."]
    assert in_role(document, "solution") == ["a\n42", "b", "c  # SOLUTION"]


def test_a_notebook_of_version_3_is_read():
    cells = [
        {"cell_type": "heading", "level": 1, "source": "Old", "metadata": {}},
        {
            "cell_type": "code",
            "input": ["f()"],
            "language": "python",
            "outputs": [],
            "metadata": {},
        },
    ]
    old = {"nbformat": 3, "nbformat_minor": 0, "metadata": {}, "worksheets": [{"cells": cells}]}
    assert markdown(parse(".ipynb", json.dumps(old))) == f"# Old {{Old}}\n\n{F}"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('{\n<<<<<<< HEAD\n"cells": []}', "not valid JSON at line 2"),
        ("[1, 2]", "is no notebook"),
        ("version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("", "empty"),
    ],
)
def test_a_broken_notebook_gives_the_reason(text, reason):
    with pytest.raises(PageError, match=reason):
        parse(".ipynb", text)


def test_a_chunk_in_a_markdown_cell_is_code():
    document = parse(".ipynb", notebook(prose("```{python}\n# Scale it\nx = 2*3*4\n```")))
    assert markdown(document) == "```python\n# Scale it\nx = 2*3*4\n```"


def test_html_output_is_read_where_the_text_only_names_an_object():
    html = "<script>draw()</script><table><tr><th>Port<th>Range" + "<tr><td>Saltby<td>2 m" * 99
    output = result(text_html=html, text_plain="<IPython.core.display.HTML object>")
    rows = markdown(parse(".ipynb", notebook(code("", output)))).split("\n")
    assert rows == ["| Port | Range |", "| --- | --- |", *["| Saltby | 2 m |"] * 49, "| … |"]
