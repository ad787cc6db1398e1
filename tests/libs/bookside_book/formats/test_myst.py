"""MyST's directives and roles are read as Sphinx shows them."""

import pytest

from bookside_book import Role
from tests.libs.bookside_book.books import content, read

PAGES = {
    "(top)=\nCall {func}`~kiln.fire`, as {ref}`this part <heat>` says.\n% Mend this.": (
        "Call `fire`, as this part says."
    ),
    "See {doc}`/wet-clay`: H{sub}`2`O boils at {math}`T_b`.": "See “wet clay”: H₂O boils at $T_b$.",
    "```{contents}\n:local:\n```\n```{note} It is\n*hot*.\n```": "**Note**\n\nIt is *hot*.",
    "::::{tab-set}\n:::{tab-item} Gas\n:sync: a\nLight {kbd}`F1`.\n:::\n::::\nEnd.": (
        "**Gas**\n\nLight `F1`.\n\nEnd."
    ),
    "```{code-block} python\n:linenos:\n{a}`b`\n```": "```python\n{a}`b`\n```",
    "```{versionadded} 2.0\nCones.\n```": "**Added in version 2.0**\n\nCones.",
    "```{eval-rst}\n.. currentmodule:: kiln\n\n.. kiln:example::\n\n    fire()\n\n"
    ".. tip::\n   Use :class:`Cone`.\n```": "```\nfire()\n```\n\n**Tip**\n\nUse `Cone`.",
    "```{list-table}\n* - Cone\n  - Heat\n* - 04\n  - 1063\n```": (
        "| Cone | Heat |\n| --- | --- |\n| 04 | 1063 |"
    ),
    "```{glossary}\nKiln\n  an oven\n\nSlip\n  wet clay\n```": (
        "**Kiln**: an oven\n\n**Slip**: wet clay"
    ),
    "````md\n```{note}\n```\n````\n% of all": "````md\n```{note}\n```\n````\n\n% of all",
}


@pytest.mark.parametrize(("page", "shown"), PAGES.items())
def test_no_markup_is_left(tmp_path, page, shown):
    assert content(read(tmp_path, {"a.md": page})) == shown


def test_what_is_not_included_is_said_once(tmp_path):
    book = read(tmp_path, {"a.md": "Text.\n" + "```{literalinclude} a.py\n```\n" * 2})
    assert (content(book), len(book.warnings)) == ("Text.", 1)


def test_a_solution_goes_by_its_exercises_label(tmp_path):
    exercise = "```{{exercise}}\n:label: {0}\nDo {0}.\n```\n"
    solution = "```{{solution-start}} {0}\n```\nDone.\n```{{solution-end}}\n```\n"
    page = "".join([*map(exercise.format, "ab"), *map(solution.format, "az"), "Text."])
    a, _, solved, stray, text = read(tmp_path, {"a.md": page}).passages
    assert (solved.exercise.id, stray.exercise) == (a.exercise.id, None)
    assert (stray.role, text.role) == (Role.SOLUTION, Role.EXPLANATION)
