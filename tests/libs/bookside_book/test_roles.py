"""Exercises and solutions are told from the text round them, however the book marks them."""

import re

import pytest

from benchmarks.harness import files
from bookside.v1 import common_pb2
from bookside_book import Role
from bookside_book.chunking.passages import PassageMaker
from bookside_book.document.notes import place_notes
from bookside_book.document.roles import mark_roles
from bookside_book.document.sections import sections_of
from bookside_book.formats.html import parse_fragment
from bookside_book.formats.markdown import parse_markdown
from bookside_book.model import Rule
from bookside_book.sites.site import PageFile
from tests.libs.bookside_book.books import count_tokens, read

# Each page's words say which role they should get.
EXPECTED = {"TEXT": None, "TASK": Role.EXERCISE, "SIX": Role.SOLUTION}
MKDOCS = {"mkdocs.yml": "site_name: S"}
PAGES = [
    "# L\nTEXT\n## Exercises\nTASK\n### Hint\nTASK\n### Solution\nSIX\n## Summary\nTEXT",
    "## Exercise 1: Loops\nTASK\n## Solution\nSIX\n#### Step 1\nSIX\n## Exercise 2\nTASK",
    "## Review questions\n1. TASK\n\n   **Answer:** SIX\n2. TASK\n\n   Answer: SIX\n3. TASK",
    "## Quiz\nTASK\n\n**Solution**\n\nSIX\n\n```\nSIX\n```\n\n**Question 2**\n\nTASK",
    "TEXT\n\n<details>\n<summary>Show the answer</summary>\n\nSIX\n\n- SIX\n\n</details>\n\nTEXT",
    "TEXT <details><summary>💡 Solution</summary>SIX</details> TEXT",
    "## Self-check\n<details>\n<summary>TASK?</summary>\n\nSIX\n\n</details>\n\nTASK",
    "TEXT\n\n::::tip[Exercise]\nTASK\n:::note Solution\nSIX\n:::\nTASK\n::::\nTEXT",
    ":::solution\n## SIX\nSIX\n\n:::note\nSIX\n:::\n\nSIX\n:::\n\nTEXT",
    '<div class="exercise">\n\nTASK\n\n<div class="solution">\n\nSIX\n\n</div>\n</div>\n\nTEXT',
    "> ## Challenge\n> TASK\n> > ## Solution\n> > SIX\n\nTEXT",
    "# Loops\nTEXT\n## Answers to the exercises\nSIX\n### Exercise 1\nSIX\n## Next\nTEXT",
    "# Solutions\nSIX\n## Exercise 1.1\nSIX",
    "# Appendix B: Answers\n## Chapter 1\nSIX",
    "TEXT\n\nExercise 3.1. TASK\n\n- TASK\n\nTEXT\n\n*Exercise 2.* TASK\n\nSolution. SIX\n\nSIX",
    "## Übung 1\nTASK\n## Lösung\nSIX",
    "## Practice problems\nTASK\n\n| Sum | Answer |\n|-|-|\n| 1+1 | SIX |",
    "## Troubleshooting\n### Problem 1: No light\nTEXT\n### Solution\nTEXT",
    "## Common problems\n<details><summary>Solution</summary>TEXT</details>",
    "**Problems:**\n\n- TEXT",
    "## Problem\nTEXT\n\n**Solution**: TEXT\n## Solution\nTEXT",
    "## Exercises\nTASK\n## Quadratics\nTEXT\n### Solution\nTEXT",
    "# Solutions\nTEXT\n## Molarity\nTEXT\n## Exercise and the heart\nTEXT\n## The challenge\nTEXT",
    "## Quiz\nTASK\n## Solution\nSIX\n## Solution cont'd\nSIX\n## (continued)\nSIX\n## Loops\nTEXT",
    "## Quiz\nTASK\n## Solution 1/3\nSIX\n## Solution, part 2\nSIX\n## Solution III\nSIX",
    "## Übung\nTASK\n## Lösung\nSIX\n## Fortsetzung Lösung\nSIX\n## Lösung – Forts.\nSIX",
    "## Quiz\nTASK\n\nSolution: SIX\n## Quiz, cont.\nSIX\n## Loops (cont.)\nTEXT",
    "## Quiz\nTASK\n## Solution\nSIX\n## Solution concentration\nTEXT\n## Continued\nTEXT",
    "## Quiz\nTASK\n## Solution\nSIX\n## Continued fractions\nTEXT",
    "## Quiz\nTASK\n```c\n/* Solution */\nSIX\n```\nTASK",
    "## Slow starts\n```sh\n# Solution: add memory\nTEXT\n```",
]
# Alike as a page of HTML and within Markdown.
MARKUP = [
    '<div data-type="exercise"><div data-type="problem">TASK</div>'
    '<div data-type="solution"><p>SIX</p></div></div><p>TEXT</p>',
    '<p>TEXT</p><section epub:type="practice">TASK<p epub:type="answer">SIX</p></section>',
    '<ol><li data-type="problem">TASK</li><li data-type="solution">SIX</li></ol><p>TEXT</p>',
    '<p>TEXT <span data-type="solution"><span>SIX</span> SIX</span> TEXT</p>',
    '<p>TEXT</p><div role="solution" hidden>SIX</div><pre data-type="solution">SIX</pre>',
    'TEXT<div class="solution"><table><caption>SIX</caption><td>SIX<td>SIX</table></div>',
    '<div data-type="example"><div data-type="exercise"><div data-type="problem">TEXT</div>'
    '<div data-type="solution">TEXT</div></div></div><div data-type="solution">SIX</div>',
]
COMMENTS = {
    "# Solution": "SIX",
    "# answer": "SIX",
    '#@title Solution { display-mode: "form" }': "SIX",
    "# @title Double-click to see the solution": "SIX",
    "%%time\n\n#########\n### Lösung 2 ###": "SIX",
    "// 答案": "SIX",
    "-- Exercise 3: solution": "SIX",
    "% Solution, continued": "SIX",
    "# Exercise 3": "TASK",
    "# answer the phone": "TEXT",
    "# answer = 42": "TEXT",
    "# Solution of the heat equation": "TEXT",
    "answer": "TEXT",
    "x = 1\n# answer": "TEXT",
}
CELLS = [
    *(
        [files.code(f"{comment}\n{word}", files.printed(word)), files.prose("TEXT")]
        for comment, word in COMMENTS.items()
    ),
    [files.prose("## Troubleshooting"), files.code("# Solution\nTEXT")],
]
OTHER_CELLS = [
    {"a.qmd": "TEXT\n```{r}\n#| echo: true\n# Solution\nSIX\n```\nTEXT"},
    {"a.html": '<p>TEXT</p><div class="cell"><pre># Solution\nSIX</pre><p>SIX</p></div>TEXT'},
]
MDX = [
    'TEXT\n\n<ExerciseBlock question="TASK" hints={["TASK"]} solution={<p>SIX</p>} />\n\nTEXT',
    "<Exercise>\nTASK\n<Hint>TASK</Hint>\n<Solution>\nSIX\n</Solution>\n</Exercise>\n\nTEXT",
    '<Quiz questions={[{question: "TASK", answer: "SIX"}, {question: "TASK"}]} />\n\nTEXT',
    '<Tabs>\n<TabItem value="a" label="Solution">\nSIX\n</TabItem>\n<TabItem value="b">\nTEXT\n'
    "</TabItem>\n</Tabs>",
    '<Faq question="TEXT" answer="TEXT" />',
]
MATERIAL = [
    '!!! question "Exercise"\n    TASK\n\n    ??? success "Solution"\n        SIX\n    TASK\nTEXT',
    '=== "Exercise"\n    TASK\n=== "Answer"\n    SIX\n\nTEXT',
    "/// details | Solution\nSIX\n///\nTEXT",
]


@pytest.mark.parametrize(
    "files",
    [{"a.md": page} for page in PAGES]
    + [{"a.mdx": page} for page in PAGES + MDX]
    + [MKDOCS | {"docs/a.md": page} for page in MATERIAL]
    + [{name: page} for page in MARKUP for name in ("a.html", "a.md", "a.mdx")]
    + [{"a.ipynb": files.notebook(files.prose("# Lab"), *cells)} for cells in CELLS]
    + OTHER_CELLS,
    ids=lambda files: [*files.values()][-1],
)
def test_each_word_is_in_a_passage_of_its_role(tmp_path, files):
    found = []
    # Some of the pages look like answer keys, which are held back.
    for passage in read(tmp_path, files, overlap=20, rules=[Rule("a.*", include=True)]).passages:
        role = passage.role if passage.role in EXPECTED.values() else None
        words = re.findall("TEXT|TASK|SIX", passage.search_text)
        assert {EXPECTED[word] for word in words} <= {role}, passage
        found += words
    assert len(found) >= len(re.findall("TEXT|TASK|SIX", [*files.values()][-1]))


@pytest.mark.parametrize(
    "tree",
    [
        parse_markdown(
            "</div>\n\n# Week 3\n1. SIX[^a]\n\n# Exercises\nSIX\n\n[^a]: SIX\n\n[^b]: SIX"
        ),
        parse_markdown('<div role="exercise">\n\n![SIX](/a.png)\n\n</div></div>\n\n## SIX'),
        parse_markdown("# SIX"),
        parse_markdown(f"# {'long ' * 40}\nSIX"),
        parse_fragment("SIX<table><caption>SIX</caption><td>SIX<td>SIX</table><figcaption>SIX"),
    ],
)
def test_a_file_of_solutions_is_one_throughout(tmp_path, tree):
    place_notes(tree)
    count = tree.text().count("SIX")
    mark_roles(tree, "Week 3", is_solution=True)
    sections = sections_of(tree, title="", fallback_title="Week 3")
    passages = list(
        PassageMaker(count_tokens, 50, 0).passages(PageFile(tmp_path, "a"), "/a", sections)
    )
    assert {passage.role for passage in passages} == {Role.SOLUTION}
    assert sum(passage.content.count("SIX") for passage in passages) == count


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
