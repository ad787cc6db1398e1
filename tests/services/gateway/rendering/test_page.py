"""A page as the front page shows it."""

import pytest

from bookside.v1.common_pb2 import ROLE_SOLUTION, Passage
from bookside_cli.indexing import passages_of
from bookside_gateway.rendering.page import PART_PASSAGES, part_of, sections
from bookside_gateway.rendering.tree import text_of
from tests.libs.bookside_book.books import read

SITE = "https://book.example.org"


def test_a_page_has_its_headings_whole_listings_and_folded_solutions():
    part = {"url": "/a#c", "trail": ["Page", "Bare", "Code"]}
    passages = [
        Passage(url="/a", trail=["Page"], content="Opening."),
        Passage(**part, content="```c\na;\n```", ends_in_listing=True),
        Passage(**part, content="```c\nb;\n```", starts_in_listing=True),
        Passage(**part, content="Forty-two.", role=ROLE_SOLUTION),
    ]
    _, second = sections(passages, SITE)
    assert [(block[0], text_of(block)) for block in second[2:]] == [
        ("h3", "Bare"),
        ("h4", "Code"),
        ("pre", "a;\nb;\n"),
        ("details", "Forty-two."),
    ]


@pytest.mark.parametrize("margin", ["", "> "])
def test_a_table_that_was_cut_is_one_again_and_the_next_stays_apart(tmp_path, margin):
    def table(name, count):
        rows = [f"{name} | heat", "---|---", *(f"cone {n} | {n} degrees" for n in range(count))]
        return "\n".join(margin + row for row in rows)

    page = f"{margin}The cones:\n{margin}\n{table('cone', 200)}\n\n{table('bar', 200)}"
    passages = list(passages_of(read(tmp_path, {"a.md": page})))
    assert len(passages) > 4
    text = text_of(*sections(passages, SITE))
    assert (text.count("heat"), text.count("degrees"), text.count("|")) == (2, 400, 0)


def test_a_long_page_is_read_in_parts_that_lead_to_each_other_and_lose_nothing():
    passages = [
        Passage(url=f"/a.pdf#page={n // 7}", content=f"{n}.5 ") for n in range(3 * PART_PASSAGES)
    ]
    parts = [part_of(passages, "/a.pdf", SITE)]
    while following := parts[-1]["next"]:
        parts.append(part_of(passages, following["url"], SITE))
    assert len(parts) == 3
    assert part_of(passages, parts[2]["previous"]["url"], SITE) == parts[1]
    read = "".join(text_of(*part["blocks"]) for part in parts)
    assert read == "".join(passage.content.strip() for passage in passages)


def test_headings_that_share_an_address_say_which_of_its_sections_they_are():
    places = [(1, "A"), (1, "A"), (2, "A"), (2, "AX"), (2, "B"), (3, "C")]
    passages = [
        Passage(url=f"/a.pdf#page={page}", trail=["Page", *trail], content="Text.")
        for page, trail in places
    ]
    headings = part_of(passages, "/a.pdf", SITE)["headings"]
    assert [(each["title"], each["url"][-1], each["nth"]) for each in headings] == [
        ("A", "1", 0),
        ("B", "2", 2),
        ("C", "3", 0),
    ]
