"""Marks, code and links in a model's text, however it is cut up on the way."""

import asyncio
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bookside.v1.common_pb2 import Passage, Source
from bookside_answerer.grounding.checker import Checker
from bookside_answerer.grounding.draft import MAX_CHARACTERS, Draft
from bookside_answerer.grounding.dropping import backed_only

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


async def add(draft, text):
    return "".join([shown async for shown in draft.add(text)])


def write(parts):
    """The finished draft, and what was streamed."""
    draft = Draft(Checker(SHOWN))

    async def stream():
        shown = [await add(draft, part) for part in parts]
        return "".join(shown) + await draft.end()

    return draft, asyncio.run(stream()).strip()


def answer_to(written, *, drop=False):
    draft, _ = write([written])
    return draft.answer(backed_only(draft.checked) if drop else draft.checked)


def run(parts):
    """What was streamed, the final text, and the cited passages."""
    draft, streamed = write(parts)
    final = draft.answer(draft.checked)
    return streamed, final.text, [source.passage.id for source in final.sources]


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
        f"{SONAR} [2], while a lidar can see 12 metres [1].",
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
        f"Say x = [1] now. {GLASS} [4].",
        f"Say x = \\[1] now. {GLASS} [1].",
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
        f"Print `angles[1]` on the screen, not ``a`[2]``. Then:\n\n{CODE}",
        "Read angles[1] and m[1][2], then joints[2]. Use x[1].",
        "- Step:\n\n   ````md\n   ```\n   a [7]\n   ```\n   ````",
        "> ```\n> a [7]\n> ```",
        "Type:\n\n    a = b [7]\n    c [2]",
        "So. Levels lie in [1, 2], the axis is [0, 0, 1], and $a [2]$ is maths.",
    ],
)
def test_code_and_lists_are_unchanged(code):
    shown = f"{code}\n\nThe elbow is stored in radians [1]."
    assert run(f"{code}\n\nThe elbow is stored in radians [3].") == (shown, shown, ["arm"])


@pytest.mark.parametrize(
    "written",
    [
        "Paris is the capital of France [1].",
        "A small indoor lidar can see about 12 kilometres [1].",
        "Lidar never misses glass [4].",
        "Here it is [1].",
        "",
    ],
)
def test_with_nothing_backed_the_text_stays_without_its_marks(written):
    shown = re.sub(r" \[\d\]", "", written)
    assert run(written) == (shown, shown, [])


def test_a_model_that_forgets_to_cite_is_marked_for():
    shown = f"{GLASS} [1]. {DARK} [2]."
    assert run(f"{GLASS}. {DARK}.") == (shown, shown, ["glass", "range"])


def test_the_supporting_sentence_is_plain_text():
    (source,) = answer_to("The range is shorter on dark surfaces [1].").sources
    assert source.supporting_text == "Dark surfaces reflect less light and shorten the range."


async def test_words_go_ahead_while_a_mark_waits_for_its_sentence():
    draft = Draft(Checker(SHOWN))
    assert await add(draft, "Lidar often mis") == "Lidar often"
    assert await add(draft, "ses glass [2]") == " misses glass"
    assert await add(draft, ". Dark") == " [1]. "


OUTSIDE = "Hughes built the first one."
INVENTED = "```sh\nlidarctl --polish mirror\n```"
UNSUPPORTED = {
    "between two": (f"{GLASS} [4]. {OUTSIDE} {DARK} [1].", [OUTSIDE], f"{GLASS} [1]. {DARK} [2]."),
    "marked": (f"Hughes built the first one [4]. {GLASS} [4].", [OUTSIDE], f"{GLASS} [1]."),
    "an item": (
        f"- {GLASS} [4].\n- {OUTSIDE}\n- {OUTSIDE} {DARK} [1].",
        [OUTSIDE, OUTSIDE],
        f"- {GLASS} [1].\n- {DARK} [2].",
    ),
    "one clause": (
        f"{GLASS} [4]. {SONAR} [2], and costs nine dollars [2].",
        [f"{SONAR}, and costs nine dollars."],
        f"{GLASS} [1].",
    ),
    "code": (f"{GLASS} [4].\n{INVENTED}", [INVENTED], f"{GLASS} [1]."),
    "a row": (
        f"{GLASS} [4].\n\n| Sensor | Range |\n|---|---|\n| Hobby sonar | 9 metres |",
        ["| Hobby sonar | 9 metres |"],
        f"{GLASS} [1].",
    ),
    "an abbreviation": (
        f"{GLASS} [4]. Dr. Hughes built it, e.g. Colidar.",
        ["Dr. Hughes built it, e.g. Colidar."],
        f"{GLASS} [1].",
    ),
    "after a unit": (f"It takes 60 N. {GLASS} [4].", ["It takes 60 N."], f"{GLASS} [1]."),
    "working": (
        f"{SONAR} [2].\n\n**Example**\n\nSteps:\n\n1. Take 12 - 4 = 8.\n2. Halve it.\n\nDone!",
        ["Take 12 - 4 = 8."],
        f"{SONAR} [1].",
    ),
    "a line that leads in": (
        f"{SONAR} [2]. Try this:\n{INVENTED}\n\n{GLASS} [4]:\n\n$$x = 7$$",
        [INVENTED, "$$x = 7$$"],
        f"{SONAR} [1]. \n\n{GLASS} [2].",
    ),
}


@pytest.mark.parametrize(("written", "listed", "left"), UNSUPPORTED.values(), ids=UNSUPPORTED)
def test_what_no_passage_backs_is_listed_or_dropped(written, listed, left):
    assert answer_to(written).unsupported == listed
    dropped = answer_to(written, drop=True)
    assert (dropped.text, dropped.unsupported) == (left, [])


@pytest.mark.parametrize(
    "remark",
    [
        "Good question! Here is the idea:",
        "Can you think why a window is a danger to a robot?",
        f"{DARK}.",
        CODE,
    ],
)
def test_remarks_questions_and_the_books_own_words_are_not_listed(remark):
    assert answer_to(f"{GLASS} [4].\n\n{remark}").unsupported == []


def test_a_long_answer_ends_at_a_sentence_and_cites_only_what_is_left():
    draft, _ = write([f"{GLASS} [4]. " * 400, f"{DARK} [1]."])
    final = draft.answer(draft.checked)
    assert MAX_CHARACTERS - 40 < len(final.text) <= MAX_CHARACTERS
    assert draft.is_cut and final.text.endswith("[1].") and len(final.sources) == 1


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
    assert text.startswith(f"{GLASS} [1].")
    assert "evil" not in streamed + text


FRAGMENTS = [
    *"[]()<>!`\\\n .:|$*", "\n\n", "```", "~~~\n", "    ", "> ", "- ", "1. ", "[1]", " [4]", "[7]",
    "](//evil.test)", "http://evil.test", "www", "[a]", "<a href=x>", "e.g. ", GLASS, DARK, "x",
]  # fmt: skip


@settings(max_examples=100)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=14), st.integers(2, 9), st.booleans())
def test_any_text_gives_one_answer_however_it_is_cut_and_no_link(fragments, size, drop):
    written = f"{GLASS} [4]. " + "".join(fragments)
    parts = [written[at : at + size] for at in range(0, len(written), size)]
    draft, streamed = write(parts)
    final = draft.answer(backed_only(draft.checked) if drop else draft.checked)
    assert not reaches_out(streamed) and not reaches_out(final.text)
    assert final == answer_to(written, drop=drop)
    assert drop or draft.is_cut or final.text == streamed
    assert all(text and text in final.text for text in final.unsupported), written
