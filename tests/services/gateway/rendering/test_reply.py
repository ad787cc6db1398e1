"""A reply as the widget shows it, and a page as the front page does."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bookside.languages import say
from bookside.languages.phrases import translated
from bookside.v1.common_pb2 import ROLE_SOLUTION, Passage
from bookside_gateway.rendering.page import PART_PASSAGES, part_of, sections
from bookside_gateway.rendering.reply import for_widget
from bookside_gateway.rendering.tree import elements, text_of, walk
from tests.services.gateway.rendering.test_blocks import markdown

SITE = "https://book.example.org"
TABLE = "| World | Gravity |\n|---|---|\n| Earth | 9.8 |\n| Mars | 3.7 |\n| Mercury | 3.7 |"
SENTENCES = ["One is **bold** here.", "Then `a | b` and $x^2$ follow.", "Same.", "距離です。"]


def source(content="Text.", supporting_text="", url="/a#b"):
    names = {"title": "Page", "section_title": "Section", "url": url}
    return names | {"content": content, "supporting_text": supporting_text}


def shown(answer, *sources, language="en", near="", **fields):
    reply = {"answer": answer, "sources": sources, "request_type": "question", "query_id": "1"}
    reply |= {"by_author": False, "suggestions": [], "unsupported": [], "follow_ups": []}
    return for_widget(reply | fields, language=language, site_url=SITE, near=near)


def of_class(reply, name):
    nodes = (node for node in walk(reply["blocks"]) if isinstance(node, list))
    return [text_of(node) for node in nodes if node[1].get("class") == name]


@pytest.mark.parametrize("urls", [("/a#b", "/a#b"), ("/a.pdf#page=1", "/a.pdf#page=2")])
def test_sources_of_one_section_share_a_number_that_is_not_repeated(urls):
    reply = shown("A [1][2] [3]. B [2].", *(source(url=url) for url in (*urls, "/c")))
    assert [each["number"] for each in reply["sources"]] == [1, 1, 2]
    assert [node for node in walk(reply["blocks"]) if isinstance(node, int)] == [1, 3, 2]


@pytest.mark.parametrize(
    ("cell", "answer", "row"),
    [
        ("Mars", "It is 3.7.", "Mars 3.7"),
        ("3.7", "On Mercury it is 3.7.", "Mercury 3.7"),
        ("Gravity", "The gravity of Earth is 9.8.", "Earth 9.8"),
        ("Before it.", "Mars has 3.7.", "Before it."),
    ],
)
def test_a_cell_that_backs_an_answer_highlights_its_row(cell, answer, row):
    [link] = shown(answer, source(f"Before it.\n\n{TABLE}", cell))["sources"]
    assert link["text"] == row


@pytest.mark.parametrize(
    ("address", "path"),
    [
        ("/img/a.png", "/img/a.png"),
        (f"{SITE}/a.png", "/a.png"),
        ("", None),
        ("https://other.example/a.png", None),
        (f"{SITE}.other.example/a.png", None),
        (f"{SITE}//other.example/a.png", None),
        ("//other.example/a.png", None),
        ("/\\other.example/a.png", None),
    ],
)
def test_only_a_cited_picture_of_the_books_site_is_shown(address, path):
    reply = shown("See ![mine](/from-the-model.png) [1]", source(f"![A *bob*]({address})"))
    pictures = [picture[1] for picture in elements(reply["blocks"], "img")]
    assert pictures == ([{"data-src": path, "alt": "A bob"}] if path else [])


@given(st.lists(st.sampled_from(SENTENCES), min_size=1, max_size=4, unique=True), st.data())
def test_unsupported_sentences_are_marked_and_no_text_changes(sentences, data):
    doubted = [each for each in sentences if data.draw(st.booleans())]
    answer = " ".join(f"{each} [1]" for each in sentences)
    reply = shown(answer, source(), unsupported=doubted)
    assert text_of(*reply["blocks"]) == text_of(*shown(answer, source())["blocks"])
    expected = "".join(text_of(*shown(each)["blocks"]) for each in doubted)
    assert "".join(of_class(reply, "unsupported")) == expected


def test_an_unsupported_row_or_listing_is_marked():
    code = "```python\nx = 1\n```"
    reply = shown(f"{TABLE}\n\n{code}", unsupported=["| Mars | 3.7 |", code])
    assert of_class(reply, "unsupported") == ["Mars", "3.7", "x = 1\n"]


@pytest.mark.parametrize("code", sorted(translated()))
def test_a_quiz_has_a_verdict_and_a_card_without_its_source(code):
    answer = "\n\n".join(
        [
            say("The book has “{words}”.", code, words="mass"),
            "The mass is heavy. [1]",
            f"**{say('Fill in the gap', code)}**",
            "A ＿＿＿＿＿ swings. [2]",
        ]
    )
    secret = source("![A bob](/bob.png) A bob swings.", "A bob swings.", url="/a#bob")
    reply = shown(answer, source(), secret, request_type="quiz")
    assert len(of_class(reply, "verdict wrong")) == len(of_class(reply, "gap")) == 1
    assert of_class(reply, "quiz")[0].strip().endswith("swings.")
    assert reply["sources"][0] and "bob" not in str(reply)


@given(markdown, st.sampled_from(["question", "quiz"]))
def test_any_markdown_can_be_shown(pieces, kind):
    text = "".join(pieces)
    near = {"title": "", "url": "/", "excerpt": text}
    fields = {"request_type": kind, "unsupported": pieces, "suggestions": [near]}
    reply = shown(text, source(text, "a"), near=text, **fields)
    assert all(reply["sources"][n - 1] for n in walk(reply["blocks"]) if isinstance(n, int))


def test_a_models_quiz_question_is_a_card_too():
    answer = "Yes, it is heavy. [1]\n\nWhat swings? [2]"
    reply = shown(answer, source(), source(url="/c"), request_type="quiz")
    assert (of_class(reply, "quiz"), reply["sources"][1]) == (["What swings? "], None)


def test_a_quotation_has_the_books_language_and_its_own_direction():
    quoted = "Lidar הוא חיישן שמודד מרחק באמצעות אור."
    reply = shown(
        f"**From the book**\n\n{quoted} [1]\n\nAsk me more.", source(quoted), language="he"
    )
    assert [block[1] for block in reply["blocks"]] == [
        {"dir": "ltr", "class": "label"},
        {"dir": "rtl", "lang": "he"},
        {"dir": "ltr"},
    ]


def test_a_near_miss_has_its_maths_typeset_again():
    near = {"title": "Page › Section", "url": "/a#b", "excerpt": r"For a mass, F = m \cdot a"}
    reply = shown("Not sure.", suggestions=[near], near="For $a$ mass,\n\n$$\nF = m\n\\cdot a\n$$")
    [[_, _, words, formula]] = elements(reply["blocks"], "blockquote")
    assert (words, formula[0]) == ("For a mass, ", "math")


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
