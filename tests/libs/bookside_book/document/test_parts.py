"""Objectives, summaries and glossaries are set apart, and terms are tied to their meanings."""

import re

import pytest

from bookside_book import Role
from bookside_book.chunking.packing import pack
from bookside_book.document.blocks import blocks_of
from bookside_book.document.tree import Element
from tests.libs.bookside_book.books import content, count_tokens, read

EXPECTED = {
    "AIM": Role.OBJECTIVES,
    "SUM": Role.SUMMARY,
    "GLOSS": Role.GLOSSARY,
    "TASK": Role.EXERCISE,
}
PAGES = [
    "## Learning objectives\nYou will:\n- AIM\n- AIM\n\nTEXT\n## Key points\nSUM\n## Next\nTEXT",
    "TEXT\n\nBy the end of this section, you will be able to:\n\n- AIM\n\nTEXT",
    "TEXT\n\n**Key takeaways**\n\n1. SUM\n2. SUM\n\nTEXT\n\n**Key points:** SUM\n\nTEXT",
    "# L\n## Clay\nTEXT TEXT\n## Summary\nSUM\n### Clay\nSUM\n## Exercises\nTASK",
    "# fire()\n## Summary\nTEXT\n## Parameters\nTEXT",
    "TEXT\n\n<details><summary>More</summary>TEXT</details>\n\n**Summary**: TEXT",
    "## Summary statistics\nTEXT\n## keypoints\nTEXT\n## Objectives of a microscope\nTEXT",
    ":::tip Key points\nSUM\n\nSUM\n:::\nTEXT\n::: objectives\n- AIM\n:::\nTEXT",
    "## Exercise 1\n**Objectives**\n\n- TASK",
    "## Lernziele\n- AIM\n## Ton\nTEXT\n## 本章小结\nSUM\n## Glosario\n**GLOSS**: GLOSS",
    "**Key terms**\n\n**GLOSS**: GLOSS\n\nTEXT",
    "<LearningGoals>\n- AIM\n</LearningGoals>\n\nTEXT\n\n<KeyTakeaways items={['SUM']} />",
]
MARKUP = [
    '<div data-type="abstract"><ul><li>AIM</ul></div><div data-type="abstract">TEXT</div>',
    '<section class="key-points"><p>SUM</p></section><div class="summary">TEXT</div>',
    '<p>TEXT</p><ul epub:type="learning-objectives"><li>AIM</ul><p>TEXT</p>',
    '<div role="doc-glossary"><dl><dt>GLOSS</dt><dd>GLOSS</dd></dl></div><p>TEXT</p>',
]


@pytest.mark.parametrize(
    ("name", "page"),
    [("a.md", page) for page in PAGES + MARKUP] + [("a.html", page) for page in MARKUP],
)
def test_each_word_is_in_a_passage_of_its_role(tmp_path, name, page):
    words = "TEXT|AIM|SUM|GLOSS|TASK"
    found = [
        (word, passage.role)
        for passage in read(tmp_path, {name: page}, overlap=20).passages
        for word in re.findall(words, passage.content)
    ]
    assert found == [(w, EXPECTED.get(w, Role.EXPLANATION)) for w in re.findall(words, page)]


def definitions(book):
    return [(d.term, d.text, d.is_entry) for passage in book.passages for d in passage.definitions]


@pytest.mark.parametrize(
    ("name", "entry"),
    [
        ("a.md", "{}\n: {}\n\n"),
        ("a.md", "- **{}:** {}\n"),
        ("a.md", "**{}** — {}\n\n"),
        ("a.md", "**{}**\n\n{}\n\n"),
        ("a.md", "**{}**  \n{}\n\n"),
        ("a.md", "1. {}: {}\n"),
        ("a.md", "### {}\n{}\n"),
        ("a.md", "| {} | {} |\n"),
        ("a.md", "<dl><dt>{}<dd>{}</dl>\n"),
        ("a.md", "[{0}]{{#{0}}}\n: {1}\n\n"),
        ("a.html", "<dl><dt><dfn>{}</dfn></dt><dd><p>{}</p></dd></dl>"),
        ("a.html", '<dl><dt id="term-{0}">{0}</dt><dd><p>{1}</p></dd></dl>'),
    ],
)
def test_a_glossarys_entry_is_one_paragraph(tmp_path, name, entry):
    terms = {"Kiln": "an oven", "Slip": "liquid clay"}
    page = "<h2>Glossary</h2>\n\n" + "| Term | Meaning |\n|-|-|\n" * entry.startswith("|")
    book = read(tmp_path, {name: page + "".join(entry.format(*pair) for pair in terms.items())})
    assert content(book) == "**Kiln**: an oven\n\n**Slip**: liquid clay"
    assert definitions(book) == [(t, f"**{t}**: {meaning}", True) for t, meaning in terms.items()]


@pytest.mark.parametrize(
    ("sentence", "term"),
    [
        ("A **kiln** is an oven in which clay is fired.", "kiln"),
        ("In pottery, a *cone* is a marker that bends with heat.", "cone"),
        ("Clay that is thinned with water is called *slip*.", "slip"),
        ("Ein **Ofen** ist ein Raum, in dem Ton gebrannt wird.", "Ofen"),
        ("Thin the clay with a liquid called **slip**.", "slip"),
        ("A kiln is *not* an oven in which bread is baked.", None),
        ("**Note:** a kiln is an oven in which clay is fired.", None),
        ("**Note** is a word that opens many remarks.", None),
        ("**Save** is the button that keeps your work.", None),
        ("**Patience** is the most important tool of a potter.", None),
        ("*count* is the number of pots that are to be fired.", None),
        ("This slow and careful process is called **candling**.", None),
        ("The hook of the controller is called *before* each firing.", None),
        ("Put the pot in the **kiln** when it is dry.", None),
    ],
)
def test_a_term_in_the_sentence_that_defines_it(tmp_path, sentence, term):
    book = read(tmp_path, {"a.md": f"Clay is *very* wet. {sentence} So it goes."})
    assert definitions(book) == [(term, sentence, False)] * bool(term)


@pytest.mark.parametrize(
    ("heading", "sentence", "term"),
    [
        ("5.4. Kilns", "A kiln is an oven in which clay is fired.", "kiln"),
        ("What is raku?", "Raku is a way of firing a pot quickly.", "Raku"),
        ("Firing", "A kiln is an oven in which clay is fired.", None),
        ("Kilns", "A kiln is one of the potter's dearest tools.", None),
        ("Kilns", "The kiln is a fixture of this studio.", None),
    ],
)
def test_a_plain_sentence_defines_what_its_heading_names(tmp_path, heading, sentence, term):
    book = read(tmp_path, {"a.md": f"# Pots\n\n## {heading}\n\n{sentence} So it goes."})
    assert definitions(book) == [(term, sentence, False)] * bool(term)


@pytest.mark.parametrize(
    ("term", "is_defined"),
    [
        ("Slip", True),
        ("`--wet`", False),
        ("Returns", False),
        ("[Slip](/a)", False),
        ("Week 2", False),
    ],
)
def test_a_definition_list_defines_only_terms(tmp_path, term, is_defined):
    book = read(tmp_path, {"a.md": f"{term}\n: clay thinned with water"})
    assert content(book).endswith("**: clay thinned with water")
    assert definitions(book) == [("Slip", content(book), True)] * is_defined


def test_a_passage_never_crosses_a_pdfs_page():
    blocks = list(blocks_of(Element("p", ["Clay."], {"page": page}) for page in "112"))
    packed = pack(blocks, count_tokens=count_tokens, room=100, overlap=20)
    assert [(p.page, p.plain) for p in packed] == [("1", "Clay.\nClay."), ("2", "Clay.")]
