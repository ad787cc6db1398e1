"""Exercises and solutions are told from the text round them, however the book marks them."""

import re

import pytest

from bookside.v1 import common_pb2
from bookside_book import Role
from tests.libs.bookside_book.books import read

# Each page's words say which role they should get.
EXPECTED = {"TEXT": None, "TASK": Role.EXERCISE, "KEY": Role.SOLUTION}
MKDOCS = {"mkdocs.yml": "site_name: S"}
PAGES = [
    "# L\nTEXT\n## Exercises\nTASK\n### Hint\nTASK\n### Solution\nKEY\n## Summary\nTEXT",
    "## Exercise 1: Loops\nTASK\n## Solution\nKEY\n#### Step 1\nKEY\n## Exercise 2\nTASK",
    "## Review questions\n1. TASK\n\n   **Answer:** KEY\n2. TASK\n\n   Answer: KEY\n3. TASK",
    "## Quiz\nTASK\n\n**Solution**\n\nKEY\n\n```\nKEY\n```\n\n**Question 2**\n\nTASK",
    "TEXT\n\n<details>\n<summary>Show the answer</summary>\n\nKEY\n\n- KEY\n\n</details>\n\nTEXT",
    "TEXT <details><summary>💡 Solution</summary>KEY</details> TEXT",
    "## Self-check\n<details>\n<summary>TASK?</summary>\n\nKEY\n\n</details>\n\nTASK",
    "TEXT\n\n::::tip[Exercise]\nTASK\n:::note Solution\nKEY\n:::\nTASK\n::::\nTEXT",
    ":::solution\n## KEY\nKEY\n\n:::note\nKEY\n:::\n\nKEY\n:::\n\nTEXT",
    '<div class="exercise">\n\nTASK\n\n<div class="solution">\n\nKEY\n\n</div>\n</div>\n\nTEXT',
    "> ## Challenge\n> TASK\n> > ## Solution\n> > KEY\n\nTEXT",
    "# Loops\nTEXT\n## Answers to the exercises\nKEY\n### Exercise 1\nKEY\n## Next\nTEXT",
    "# Solutions\nKEY\n## Exercise 1.1\nKEY",
    "# Appendix B: Answers\n## Chapter 1\nKEY",
    "TEXT\n\nExercise 3.1. TASK\n\n- TASK\n\nTEXT\n\n*Exercise 2.* TASK\n\nSolution. KEY\n\nKEY",
    "## Übung 1\nTASK\n## Lösung\nKEY",
    "## Practice problems\nTASK\n\n| Sum | Answer |\n|-|-|\n| 1+1 | KEY |",
    "## Troubleshooting\n### Problem 1: No light\nTEXT\n### Solution\nTEXT",
    "## Common problems\n<details><summary>Solution</summary>TEXT</details>",
    "**Problems:**\n\n- TEXT",
    "## Problem\nTEXT\n\n**Solution**: TEXT\n## Solution\nTEXT",
    "## Exercises\nTASK\n## Quadratics\nTEXT\n### Solution\nTEXT",
    "# Solutions\nTEXT\n## Molarity\nTEXT\n## Exercise and the heart\nTEXT\n## The challenge\nTEXT",
]
MDX = [
    'TEXT\n\n<ExerciseBlock question="TASK" hints={["TASK"]} solution={<p>KEY</p>} />\n\nTEXT',
    "<Exercise>\nTASK\n<Hint>TASK</Hint>\n<Solution>\nKEY\n</Solution>\n</Exercise>\n\nTEXT",
    '<Quiz questions={[{question: "TASK", answer: "KEY"}, {question: "TASK"}]} />\n\nTEXT',
    '<Tabs>\n<TabItem value="a" label="Solution">\nKEY\n</TabItem>\n<TabItem value="b">\nTEXT\n'
    "</TabItem>\n</Tabs>",
    '<Faq question="TEXT" answer="TEXT" />',
]
MATERIAL = [
    '!!! question "Exercise"\n    TASK\n\n    ??? success "Solution"\n        KEY\n    TASK\nTEXT',
    '=== "Exercise"\n    TASK\n=== "Answer"\n    KEY\n\nTEXT',
    "/// details | Solution\nKEY\n///\nTEXT",
]


@pytest.mark.parametrize(
    "files",
    [{"a.md": page} for page in PAGES]
    + [{"a.mdx": page} for page in PAGES + MDX]
    + [MKDOCS | {"docs/a.md": page} for page in MATERIAL],
    ids=lambda files: [*files.values()][-1],
)
def test_each_word_is_in_a_passage_of_its_role(tmp_path, files):
    found = []
    for passage in read(tmp_path, files, overlap=20).passages:
        role = passage.role if passage.role in EXPECTED.values() else None
        words = re.findall("TEXT|TASK|KEY", passage.search_text)
        assert {EXPECTED[word] for word in words} <= {role}, passage
        found += words
    assert len(found) >= len(re.findall("TEXT|TASK|KEY", [*files.values()][-1]))


@pytest.mark.parametrize(
    ("page", "role"),
    [
        ("Run it:\n\n```sh\nls\n```", Role.CODE),
        ("```sh\nls\n```\n\nThat lists the files.", Role.EXPLANATION),
        ("```output\na.txt\n```", Role.OUTPUT),
        ("![A kiln](/k.png)\n\nFigure 2: A kiln.", Role.CAPTION),
    ],
)
def test_other_roles(tmp_path, page, role):
    assert [passage.role for passage in read(tmp_path, {"a.md": page}).passages] == [role]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("lines", range(4, 16, 3))
def test_a_caption_stays_with_its_listing(tmp_path, order, lines):
    listing = ["```\n" + "fire(kiln)\n" * lines + "```", "Listing 4-3: Firing the kiln."][::order]
    page = "\n\n".join(["Clay is wet. " * 8, *listing, "It is dry. " * 4])
    passages = read(tmp_path, {"a.md": page}, max_tokens=50).passages
    (captioned,) = [p for p in passages if "Listing 4-3" in p.content]
    assert "fire(kiln)" in captioned.content


def test_roles_have_the_numbers_that_the_services_use():
    assert all(common_pb2.Role.Value(f"ROLE_{role.name}") == role for role in Role)
