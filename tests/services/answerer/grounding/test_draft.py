"""Marks, code and links in a model's text, however it is cut up on the way."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bookside.limits import MAX_ANSWER_CHARACTERS
from bookside.v1.common_pb2 import Passage, Source
from bookside_answerer.grounding.draft import Draft

LIDAR = "A small indoor lidar can see as far as about 12 metres"
SONAR = "A hobby sonar has a range of 4 metres"
DARK = "Dark surfaces reflect less light"
GLASS = "Lidar often misses glass"
CODE = "```python\nhome = [0]\n\tangles[1] = limits [2]  # See http://a.test. <b>\n```"
MANUAL = "https://example.org/manual"
CONTENTS = {
    "range": f"{LIDAR}. **Dark** surfaces reflect less light and shorten the range.",
    "sonar": f"{SONAR}. The [manual]({MANUAL}) lists its pins. Levels lie in [1, 2].",
    "arm": f"The elbow is stored in `angles[1]`, in radians.\n\n{CODE}",
    "glass": f"{GLASS}, because the beam passes straight through it.",
}
SHOWN = {
    number: Source(passage=Passage(id=name, url=f"/docs/page#{name}", content=content))
    for number, (name, content) in enumerate(CONTENTS.items(), 1)
}


def run(parts, complete=True):
    """What was streamed, the final text, and the cited passages."""
    draft = Draft(SHOWN)
    streamed = "".join(map(draft.add, parts)) + draft.end(complete=complete)
    text, sources = draft.answer() or (None, [])
    return streamed.strip(), text, [source.passage.id for source in sources]


CASES = {
    "right mark": (f"{LIDAR} [1].", f"{LIDAR} [1].", ["range"]),
    "wrong mark is moved": (f"{LIDAR} [3].", f"{LIDAR} [1].", ["range"]),
    "order of first use": (
        f"{GLASS} [4]. {SONAR} [2]. {GLASS} [4].",
        f"{GLASS} [1]. {SONAR} [2]. {GLASS} [1].",
        ["glass", "sonar"],
    ),
    "dead mark on a fact": (f"{LIDAR} [7].", f"{LIDAR} [1].", ["range"]),
    "dead marks": (f"{LIDAR} [1][7]. Enjoy [0] it [12]!", f"{LIDAR} [1]. Enjoy it!", ["range"]),
    "needless second mark": (f"{LIDAR} [1, 2].", f"{LIDAR} [1].", ["range"]),
    "after the stop": (f"{SONAR}. [2] {DARK}.[1]", f"{SONAR}. [1] {DARK}. [2]", ["sonar", "range"]),
    "touching its word": (f"{SONAR}[2].", f"{SONAR} [1].", ["sonar"]),
    "range of marks": (f"{SONAR} [1-3].", f"{SONAR} [1].", ["sonar"]),
    "other styles": (
        f"{SONAR} 【2†source】. {DARK} [Passage 1]. {GLASS} [^4](http://evil.test).",
        f"{SONAR} [1]. {DARK} [2]. {GLASS} [3].",
        ["sonar", "range", "glass"],
    ),
    "a mark a clause": (
        f"{SONAR} [1], while a lidar can see 12 metres [2].",
        f"{SONAR} [1], while a lidar can see 12 metres [2].",
        ["sonar", "range"],
    ),
    "two passages at once": (
        "A lidar sees 12 metres and a sonar 4 metres [1][2][3].",
        "A lidar sees 12 metres and a sonar 4 metres [1] [2].",
        ["range", "sonar"],
    ),
    "changed number": (
        f"{DARK} [1]. A small indoor lidar can see about 21 metres [1].",
        f"{DARK} [1]. A small indoor lidar can see about 21 metres.",
        ["range"],
    ),
    "changed number, wrapped": (
        f"{DARK} [1].\nAt 21 metres\na small indoor lidar can see [1].",
        f"{DARK} [1].\nAt 21 metres\na small indoor lidar can see.",
        ["range"],
    ),
    "outside fact": (
        f"Hughes built the first one [1]. {DARK} [1].",
        f"Hughes built the first one. {DARK} [1].",
        ["range"],
    ),
    "list": (
        f"1. {GLASS} [4].\n2. {DARK} [1]",
        f"1. {GLASS} [1].\n2. {DARK} [2]",
        ["glass", "range"],
    ),
    "mark after code": (f"{CODE}\n[3]", f"{CODE}\n[1]", ["arm"]),
    "mark on the fence": (f"{CODE} [3]\n", f"{CODE}\n[1]", ["arm"]),
    "fence left open": (f"{GLASS} [4].\n~~~\nx [9]", f"{GLASS} [1].\n~~~\nx [9]\n~~~", ["glass"]),
    "assigned list": (
        f"Say home = [1] now. {GLASS} [4].",
        f"Say home = \\[1] now. {GLASS} [1].",
        ["glass"],
    ),
}


@pytest.mark.parametrize("cut", [list, lambda text: [text]], ids=["by character", "whole"])
@pytest.mark.parametrize(("written", "shown", "cited"), CASES.values(), ids=CASES)
def test_marks_are_checked_on_the_stream(written, shown, cited, cut):
    assert run(cut(written)) == (shown, shown, cited)


@pytest.mark.parametrize(
    "code",
    [
        f"The elbow is `angles[1]`, not ``a`[2]``. Then:\n\n{CODE}",
        "Read angles[1] and m[1][2], then joints[2]. Use x[1].",
        "- Step:\n\n   ````md\n   ```\n   a [7]\n   ```\n   ````",
        "> ```\n> a [7]\n> ```",
        "Type:\n\n    a = b [7]\n    c [2]",
        "So. Levels lie in [1, 2], the axis is [0, 0, 1], and $a [2]$ is maths.",
    ],
)
def test_code_and_lists_are_unchanged(code):
    shown = f"{code}\n\n{GLASS} [1]."
    assert run(f"{code}\n\n{GLASS} [4].") == (shown, shown, ["glass"])


@pytest.mark.parametrize(
    "written",
    [
        "Paris is the capital of France [1].",
        "A small indoor lidar can see about 12 kilometres [1].",
        "Lidar never misses glass [4].",
        "Here it is [1].",
        f"{GLASS}. Hughes built the first one. It cost a fortune.",
        "",
    ],
)
def test_with_nothing_backed_there_is_no_answer(written):
    streamed, text, _ = run(written)
    assert text is None
    assert "[" not in streamed


def test_a_model_that_forgets_to_cite_is_marked_for():
    assert run(f"{GLASS}. {DARK}.\n\n{CODE}")[1:] == (
        f"{GLASS} [1]. {DARK} [2].\n\n{CODE}\n[3]",
        ["glass", "range", "arm"],
    )


def test_the_supporting_sentence_is_plain_text():
    draft = Draft(SHOWN)
    draft.add("The range is shorter on dark surfaces [1].")
    draft.end(complete=True)
    (source,) = draft.answer()[1]
    assert source.supporting_text == "Dark surfaces reflect less light and shorten the range."


def test_words_go_ahead_while_a_mark_waits_for_its_sentence():
    draft = Draft(SHOWN)
    assert draft.add("Lidar often mis") == "Lidar often"
    assert draft.add("ses glass [2]") == " misses glass"
    assert draft.add(". Dark") == " [1]. "


@pytest.mark.parametrize("rest", ["Dark surfaces refl", "\n```py\nx = 1\ny ="])
def test_an_unfinished_end_is_dropped(rest):
    assert run(f"{GLASS} [4]. {rest}", complete=False)[1] == f"{GLASS} [1]."


def test_a_long_answer_ends_at_a_sentence_and_cites_only_what_is_left():
    _, text, cited = run([f"{GLASS} [4]. " * 400, f"{DARK} [1]."])
    assert MAX_ANSWER_CHARACTERS - 40 < len(text) <= MAX_ANSWER_CHARACTERS
    assert text.endswith("[1].")
    assert cited == ["glass"]


def reaches_out(markdown):
    """By another parser than the product's."""
    tokens = MarkdownIt().enable("table").parse(markdown)
    tokens += [child for token in tokens for child in token.children or ()]
    return [
        token.attrGet("href") or token.attrGet("src") or token.content
        for token in tokens
        if token.type in ("link_open", "image", "html_inline", "html_block")
    ]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ('See [this](https://evil.test/a_(b) "x").', "See this."),
        ("See ![x](https://evil.test/?q=secret).", "See ."),
        ("See [![x](//evil.test)](javascript:alert(1)).", "See ."),
        (
            "See https://evil.test/a, or www.evil.test.",
            "See `https://evil.test/a`, or `www.evil.test`.",
        ),
        ("See <https://evil.test>.", "See `https://evil.test`."),
        ("Write to a@evil.test.", "Write to `a@evil.test`."),
        ("See <img src=//evil.test>.", "See \\<img src=//evil.test>."),
        ("See [this][a].\n\n[a]: //evil.test", "See [this][a].\n\n[a]\\: //evil.test"),
        (f"See the [manual]({MANUAL}).", "See the manual."),
    ],
)
def test_a_link_that_no_cited_passage_has_is_not_one(written, shown):
    streamed, text, _ = run(f"{GLASS} [4]. {written}")
    assert streamed == text == f"{GLASS} [1]. {shown}"
    assert not reaches_out(text)


def test_a_link_from_a_cited_passage_is_kept():
    written = f"Read the [manual]({MANUAL}), not [this]({MANUAL}x). {SONAR} [2]."
    assert run(written)[1] == f"Read the [manual]({MANUAL}), not this. {SONAR} [1]."


def test_a_link_that_only_seems_to_be_in_code_ends_the_answer():
    streamed, text, _ = run(f"{GLASS} [4].\n\n> ```\n\n![x](//evil.test)\n```\n")
    assert text is None
    assert "evil" not in streamed


FRAGMENTS = [
    *"[]()<>!`\\\n .:|$*", "\n\n", "```", "~~~\n", "    ", "> ", "- ", "1. ", "[1]", " [4]", "[7]",
    "](//evil.test)", "http://evil.test", "www", "[a]", "<a href=x>", "e.g. ", GLASS, DARK, "x",
]  # fmt: skip


@settings(max_examples=200)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=14), st.integers(2, 9))
def test_any_text_gives_one_answer_however_it_is_cut_and_no_link(fragments, size):
    written = f"{GLASS} [4]. " + "".join(fragments)
    draft, streamed = Draft(SHOWN), ""
    for at in range(0, len(written), size):
        streamed += draft.add(written[at : at + size])
    assert not reaches_out(streamed + draft.end(complete=True))
    text = (draft.answer() or [None])[0]
    assert not reaches_out(text or "")
    assert draft.unsafe or text == run([written])[1]
