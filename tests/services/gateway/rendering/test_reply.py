"""A reply as the widget shows it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bookside.v1.answerer_pb2 import Answer
from bookside.v1.common_pb2 import OUTCOME_ANSWERED, OUTCOME_SMALL_TALK
from bookside_gateway.rendering.reply import for_widget
from bookside_gateway.rendering.tree import elements, text_of, walk
from tests.services.gateway.rendering.test_blocks import markdown

SITE = "https://book.example.org"
TABLE = "| World | Gravity |\n|---|---|\n| Earth | 9.8 |\n| Mars | 3.7 |\n| Mercury | 3.7 |"
SENTENCES = ["One is **bold** here.", "Then `a | b` and $x^2$ follow.", "Same.", "距離です。"]


def source(content="Text.", url="/a#b"):
    return {
        "passage": {"title": "Page", "section_title": "Section", "url": url, "content": content}
    }


def quotation(text="**Key.** More.", **fields):
    own = {"heading": "Section", "url": "/a#b", "key_text": "Key.", "marks": [1]}
    return {"quotation": own | {"text": text} | fields}


def conflict(sentence):
    return {"sentence": sentence, "book_text": "Not *so*.", "section": {"title": "C", "url": "/c"}}


def shown(parts, *sources, language="en", **fields):
    """`parts` may be a model's text."""
    parts = [{"model_text": parts}] if isinstance(parts, str) else parts
    answer = Answer(parts=parts, sources=sources, **fields)
    return for_widget(answer, "1", language=language, site_url=SITE)


def styles(reply):
    return [block[1].get("data-word") or block[1].get("class") for block in reply["blocks"]]


def of_class(reply, name):
    nodes = (node for node in walk(reply["blocks"]) if isinstance(node, list))
    return [text_of(node) for node in nodes if node[1].get("class") == name]


@pytest.mark.parametrize("urls", [("/a#b", "/a#b"), ("/a.pdf#page=1", "/a.pdf#page=2")])
def test_sources_of_one_section_share_a_number_that_is_not_repeated(urls):
    reply = shown("A [1][2] [3]. B [2].", *(source(url=url) for url in (*urls, "/c")))
    assert [each["number"] for each in reply["sources"]] == [1, 1, 2]
    assert [node for node in walk(reply["blocks"]) if isinstance(node, int)] == [1, 3, 2]
    assert [each["url"] for each in reply["listed"]] == [urls[0], "/c"]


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


def test_a_quotation_links_its_section_which_is_then_not_listed():
    parts = [quotation(r"**Key** \[2] [1] $x^2$", context="All."), {"model_text": "So. [2]"}]
    reply = shown(parts, source(), source(url="/c"), missing=["radar", "price"])
    lacks, [_, _, heading, short, long, _], _ = reply["blocks"]
    assert (lacks[1]["data-word"], lacks[1]["data-n"]) == ("lacks", "radar, price")
    assert [text_of(each) for each in (heading, short, long)] == [
        "Section Page",
        "Key [2] [1] x2",
        "All.",
    ]
    link = reply["links"][int(heading[1]["data-link"])]
    assert link == {"url": "/a#b", "title": "Section", "page": "Page", "text": "Key."}
    assert [each["url"] for each in reply["listed"]] == ["/c"]


def test_a_near_miss_suggests_only_what_it_does_not_quote():
    suggestions = [{"title": "Page › Section", "url": "/a#b"}, {"title": "Other", "url": "/c"}]
    reply = shown([{"notice": "Not *sure*."}, quotation(marks=[])], suggestions=suggestions)
    assert styles(reply) == ["lead", "quotation near"]
    assert of_class(reply, "lead") == ["Not *sure*."]
    assert of_class(reply, "place") == ["Section Page"]
    assert [each["title"] for each in reply["suggestions"]] == ["Other"]


def test_a_quotation_has_the_books_language_and_its_own_direction():
    parts = [{"notice": "From the book"}, quotation("Lidar הוא חיישן שמודד מרחק באמצעות אור.")]
    reply = shown(parts, source(), language="he")
    assert reply["blocks"][0][1] == {"class": "lead", "dir": "ltr"}
    assert elements(reply["blocks"], "blockquote")[0][1] == {"dir": "rtl", "lang": "he"}


def test_sections_are_a_nested_list_of_links():
    links = [
        {"title": "Part"},
        {"title": "A", "url": "/a#b", "mark": 1, "sentence": "It is *a*.", "depth": 1},
        {"title": "B", "url": "/b", "depth": 1},
        {"title": "C", "url": "/c"},
    ]
    reply = shown([{"sections": {"links": links}}], source())
    outer, inner = elements(reply["blocks"], "ul")
    assert [text_of(item) for item in outer[2:]] == ["PartAIt is a.B", "C"]
    assert [text_of(item) for item in inner[2:]] == ["AIt is a.", "B"]
    assert ([link["url"] for link in reply["links"]], reply["listed"]) == (["/a#b", "/b", "/c"], [])


@pytest.mark.parametrize(
    ("is_own_wording", "by_author", "word"),
    [(True, True, "author"), (False, True, "similar"), (False, False, "similar")],
)
def test_the_authors_answer_is_shown_once_and_under_its_question(is_own_wording, by_author, word):
    written = {"id": "1", "question": "Why?", "answer": "[A](/d) [B](//e) [1]", "url": "/f"}
    written["is_own_wording"] = is_own_wording
    parts = [{"author_text": written} if by_author else quotation()]
    similar = None if is_own_wording else written
    reply = shown(parts, source(), by_author=by_author, author_answer=similar)
    assert of_class(reply, "author") == ["A B [1]/f"]
    label = reply["blocks"][0][2][1]
    assert (label["data-word"], label.get("data-n")) == (word, None if is_own_wording else "Why?")
    assert [link["url"] for link in reply["links"][-2:]] == ["/d", "/f"]


@pytest.mark.parametrize(
    ("sources", "fields", "lines"),
    [
        ([source()], {}, []),
        ([source()], {"unsupported": ["Mine."]}, ["unsupported"]),
        ([], {"unsupported": ["Mine."]}, ["uncited"]),
        ([], {}, ["uncited"]),
        ([], {"outcome": OUTCOME_SMALL_TALK}, []),
    ],
)
def test_one_line_says_what_is_the_tutors_own(sources, fields, lines):
    parts = [{"model_text": "Mine."}, {"notice": "Cut short."}]
    reply = shown(parts, *sources, **{"outcome": OUTCOME_ANSWERED} | fields)
    assert reply["blocks"][0] == ["p", {"dir": "ltr"}, "Mine."]
    assert styles(reply)[1:] == ["aside", *lines]


@given(st.lists(st.sampled_from(SENTENCES), min_size=1, max_size=4, unique=True), st.data())
def test_conflicts_are_marked_and_warned_of_and_no_text_changes(sentences, data):
    wrong = [each for each in sentences if data.draw(st.booleans())]
    answer = " ".join(f"{each} [1]" for each in sentences) + "\n\nThe end."
    reply = shown(answer, source(), conflicts=list(map(conflict, wrong)))
    assert styles(reply) == [None, *["warning"] * len(wrong), None]
    assert text_of(reply["blocks"][0]) == text_of(shown(answer, source())["blocks"][0])
    expected = "".join(text_of(*shown(each)["blocks"]) for each in wrong)
    assert "".join(of_class(reply, "conflict")) == expected
    assert [(link["url"], link["text"]) for link in reply["links"]] == [("/c", "Not so.")] * len(
        wrong
    )


def test_a_row_or_a_listing_can_conflict_and_no_warning_is_lost():
    code = "```python\nx = 1\n```"
    wrong = ["| Mars | 3.7 |", code, "Not in the text."]
    reply = shown(f"{TABLE}\n\n{code}", conflicts=list(map(conflict, wrong)))
    assert of_class(reply, "conflict") == ["Mars", "3.7", "x = 1\n"]
    assert len(of_class(reply, "warning")) == 3


@given(markdown, st.lists(st.integers(0, 3), max_size=4))
def test_any_markdown_can_be_shown_in_any_part(pieces, depths):
    text = "".join(pieces)
    links = [{"title": text, "url": "/", "sentence": text, "depth": depth} for depth in depths]
    parts = [{"model_text": text}, quotation(text, context=text), {"sections": {"links": links}}]
    parts.append({"author_text": {"answer": text, "url": text}})
    reply = shown(parts, source(text), conflicts=list(map(conflict, pieces[:3])))
    assert {n for n in walk(reply["blocks"]) if isinstance(n, int)} <= {1}
    for anchor in elements(reply["blocks"], "a"):
        assert "data-link" in anchor[1] or anchor[1]["href"].startswith("http")
