import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bookside_gateway.rendering.blocks import TAGS, StreamedBlocks, render
from bookside_gateway.rendering.tree import elements, text_of

PIECES = ["[1]", "[", "]", "(", ")", "*", "_", "`", "```", "\n", "\n\n", "- ", "1. ", "> ", "# "]
PIECES += ["|a|\n|-|\n", "<b>", "<br>", "![", "](http://a)", "](javascript:a)", "$", "a", " ", "\\"]
markdown = st.lists(st.sampled_from(PIECES), max_size=30)


@pytest.mark.parametrize(
    ("text", "children"),
    [
        ("Far. [1]", ["Far. ", 1]),
        ("[2][1].", [2, 1, "."]),
        ("距離[1]", ["距離", 1]),
        ("None [3] or [0]", ["None [3] or [0]"]),
        ("angles[1] and m[0][1]", ["angles[1] and m[0][1]"]),
        (r"A paper \[1]", ["A paper [1]"]),
        ("`home = [1]`", [["code", {}, "home = [1]"]]),
        ("create_subscription and ros_domain_id", ["create_subscription and ros_domain_id"]),
        ("List<T>, a < b, ~/a and ~/b", ["List<T>, a < b, ~/a and ~/b"]),
        ("$a*b*c$ costs $5", ["$a*b*c$ costs $5"]),
        ("![A *robot*](http://a/b.png)", ["A ", ["em", {}, "robot"]]),
        ("[CAN](can.md) [x](javascript:x)", ["CAN x"]),
        ("a<br>b", ["a", ["br", {}], "b"]),
        ("<script>x</script>", ["<script>x</script>"]),
    ],
)
def test_a_paragraph(text, children):
    assert render(text, marks=2) == [["p", {}, *children]]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Café: $4,500 ($250 + $4,250) and $18 ($3 + $15)", None),
        ("$5-$10, $1/$2/$3 or $.50–$.75", None),
        ("Price ($) and cost ($)", None),
        ("**$5**/**$10**", "$5/$10"),
        ("`$1-$2`", "$1-$2"),
    ],
)
def test_prices_are_not_set_as_maths(text, shown):
    assert text_of(render(text, typeset=True)[0]) == (shown or text)


@pytest.mark.parametrize("text", ["$2x$", "$5 + 3$.", r"$2\times$10", "$>$5", "$1-$2 and $x$"])
def test_maths_beside_a_number_is_still_set(text):
    assert len(list(elements(render(text, typeset=True), "math"))) == 1


def test_code_is_kept_byte_for_byte():
    code = "all:\n\tcc  a.c\n}\n\n``\nhome = [1]\n"
    assert render(f"~~~make\n{code}~~~", marks=1) == [["pre", {}, code]]


@pytest.mark.parametrize("info", ["python", "rust,ignore", "console", "make", "output", "no-such"])
@pytest.mark.parametrize("code", ["\n\n\tif 1: 'a'  # b\n\n", ">>> 1\n1\n", "\ufeff$ ls\x0c\n"])
def test_colouring_changes_no_character_of_code(info, code):
    assert text_of(*render(f"```{info}\n{code}```", typeset=True)) == code


def test_code_is_coloured_by_its_language():
    [[_, _, *pieces]] = render("```rust,ignore\nlet a = 1; // b\n```", typeset=True)
    kinds = {piece[2].strip(): piece[1]["class"] for piece in pieces if isinstance(piece, list)}
    assert kinds == {"let": "k", "1": "n", "// b": "c"}


def test_deep_nesting_is_flattened_and_keeps_its_text():
    assert "deep" in json.dumps(render(">" * 9000 + " deep"))


@given(markdown)
def test_only_known_tags_and_web_links_appear(pieces):
    def check(node):
        if isinstance(node, list):
            tag, attributes, *children = node
            assert tag in {*TAGS.values(), "a", "ul", "ol", "th", "code", "br", "hr"}
            assert set(attributes) <= {"href", "target", "rel", "start"}
            assert attributes.get("href", "http").startswith("http")
            for child in children:
                check(child)

    for block in render("".join(pieces), marks=1):
        check(block)


@given(markdown)
def test_a_drafts_changes_add_up_to_the_whole(pieces):
    draft, shown = StreamedBlocks(), []
    whole = StreamedBlocks()
    assert draft.add("So ") is whole.add("So ") is None
    for piece in ["", *pieces]:
        change = draft.add(piece)
        shown[change["keep"] :] = change["blocks"]
    assert shown == whole.add("".join(pieces))["blocks"]


def test_a_draft_does_not_resend_finished_blocks():
    draft = StreamedBlocks()
    draft.add("One.")
    draft.add("\n\nTw")
    assert draft.add("o.") == {"keep": 1, "blocks": [["p", {}, "Two."]]}
