import pytest

from bookside.v1.common_pb2 import OutlineEntry
from bookside_retriever.understanding.references import references, resolve


def entry(title, file_path="", number="", *children):
    return OutlineEntry(title=title, file_path=file_path, number=number, children=children)


NUMBERED = [
    entry("Preface", "preface.md"),
    entry("Cells", "cells.md", "1", entry("Walls", "walls.md", "1.1")),
    entry("Genes", "genes.md", "2"),
    entry("Tables", "tables.md", "A"),
]
MODULES = [
    entry(
        f"Module {m}",
        "",
        str(m),
        *(entry(f"Topic {'ab'[c - 1]}", f"module{m}/0{c}-topic.md") for c in (1, 2)),
    )
    for m in (1, 2)
]
GROUPED = [
    entry(group, "", "", *(entry(f"On {name}", f"{group}/{name}.md") for name in names))
    for group, names in {
        "Katas": ["01-loops", "03-maps"],
        "lectures": ["01-types", "02-trees"],
        "labs": ["01-tools", "02-tests"],
        "ROS": ["nodes", "topics"],
    }.items()
]
IN_PARTS = [
    entry("Welcome", "welcome.md"),
    entry("Basics", "", "", entry("Clay", "clay.md", "1"), entry("Tools", "tools.md", "2")),
    entry("Firing", "", "", entry("Kilns", "kilns.md", "3")),
]
PLAIN = [entry("Shells", "shells.md"), entry("Editors", "editors.md")]


@pytest.mark.parametrize(
    ("outline", "said", "page", "wanted"),
    [
        (NUMBERED, "summarise chapter 2", "", "genes.md"),
        (NUMBERED, "ch. 1 recap", "", "cells.md"),
        (NUMBERED, "the first chapter", "", "cells.md"),
        (NUMBERED, "Chapter Two", "", "genes.md"),
        (NUMBERED, "section 1.1", "", "walls.md"),
        (NUMBERED, "appendix A", "", "tables.md"),
        (NUMBERED, "chapter 3", "", None),
        (MODULES, "module 2 chapter 1", "", "module2/01-topic.md"),
        (MODULES, "the 2nd chapter of module 1", "", "module1/02-topic.md"),
        (MODULES, "module 3", "", None),
        (MODULES, "chapter 2", "module2/01-topic.md", "module2/02-topic.md"),
        (NUMBERED, "Fasse Kapitel 2 zusammen", "", "genes.md"),
        (NUMBERED, "总结第2章", "", "genes.md"),
        (NUMBERED, "अध्याय 1 का सारांश", "", "cells.md"),
        (PLAIN, "lecture 2", "", "editors.md"),
        (GROUPED, "summarise kata 3", "", "Katas/03-maps.md"),
        (GROUPED, "the first kata", "labs/01-tools.md", "Katas/01-loops.md"),
        (GROUPED, "kata 2", "", None),
        (GROUPED, "lab 2", "lectures/02-trees.md", "labs/02-tests.md"),
    ],
)
def test_a_number_leads_to_the_part_that_the_book_gives_it(outline, said, page, wanted):
    place = resolve(references(said, outline), outline, page)
    assert (place and place.entry.file_path) == wanted


@pytest.mark.parametrize(("said", "title"), [("part 2", "Firing"), ("chapter 2", "Tools")])
def test_parts_are_counted_apart_from_their_chapters(said, title):
    assert resolve(references(said, IN_PARTS), IN_PARTS, "").entry.title == title


def test_a_section_inside_a_page_is_found_by_its_chapter():
    place = resolve(references("section 2.3", NUMBERED), NUMBERED, "")
    assert (place.entry.file_path, place.number) == ("genes.md", "2.3")


@pytest.mark.parametrize(
    "said", ["what is ROS 2", "Was ist ROS 2?", "i have a lab in 10 mins", "the second law"]
)
def test_other_numbers_point_nowhere(said):
    assert references(said, GROUPED) == []
