"""Long sections are cut into passages that stand alone, and no text is lost."""

import re
from itertools import count, pairwise

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.libs.bookside_book.books import count_tokens, read

PARSER = MarkdownIt().enable("table")


def cut(tmp_path, page, **options):
    book = read(tmp_path, {"a.md": f"# T\n\n{page}".encode()}, max_tokens=50, **options)
    assert all(count_tokens(passage.search_text) <= 50 for passage in book.passages)
    return [passage.content for passage in book.passages]


def sentences(number):
    return " ".join(f"Fact {n} is **very. Very** true, e.g. Here." for n in range(number))


def test_a_long_paragraph_is_cut_between_sentences_with_no_tiny_tail(tmp_path):
    parts = cut(tmp_path, sentences(7))
    assert " ".join(parts) == sentences(7)
    assert sorted(part.count("Fact") for part in parts) == [2, 2, 3]
    assert all(part.startswith("Fact") for part in parts)


def test_blocks_that_fit_are_not_cut(tmp_path):
    blocks = [sentences(2), "```\n" + "a b c d\n" * 10 + "```", sentences(3)]
    assert cut(tmp_path, "\n\n".join(blocks)) == blocks


def test_long_code_reopens_its_fence_between_functions(tmp_path):
    code = "\n".join(f"def f{n}():\n\ta = 1\n\n\treturn a + {n}\n" for n in range(12))
    parts = cut(tmp_path, f"```py\n{code}```")
    assert len(parts) > 2
    assert all(part.startswith("```py\ndef ") and part.endswith("\n```") for part in parts)
    assert "".join(part[6:-3] for part in parts) == code


@pytest.mark.parametrize("overlap", [0, 15])
def test_the_parts_of_a_listing_are_marked_and_join_up(tmp_path, overlap):
    code = "".join(f"step({n})  \n" + "\n" * (n % 3) for n in range(40))
    page = f"```\nwhole\n```\n\n{sentences(3)}\n\n```\n{code}```\n\n{sentences(3)}"
    passages = read(tmp_path, {"a.md": page.encode()}, max_tokens=50, overlap=overlap).passages
    assert all(a.ends_in_listing == b.starts_in_listing for a, b in pairwise(passages))
    parts = [p.content for p in passages if p.starts_in_listing or p.ends_in_listing]
    fences = [token for part in parts for token in PARSER.parse(part) if token.type == "fence"]
    assert "".join(fence.content for fence in fences) == code


def test_a_long_table_repeats_its_header(tmp_path):
    header, rows = ["| Pin | Use |", "| --- | --- |"], [f"| {n} | motor {n} |" for n in range(30)]
    parts = [part.split("\n") for part in cut(tmp_path, "\n".join(header + rows))]
    assert len(parts) > 2 and all(lines[:2] == header for lines in parts)
    assert [row for lines in parts for row in lines[2:]] == rows


def test_a_row_too_long_for_a_passage_keeps_its_column_names(tmp_path):
    parts = cut(tmp_path, f"|Pin|Use|\n|-|-|\n|7|{'It turns the arm. ' * 15}|")
    assert parts[0].startswith("Pin: 7  \nUse: It turns the arm.")


def test_a_list_is_cut_between_items_and_keeps_its_numbers(tmp_path):
    items = [f"{n}. Turn the screw.\n   - Gently does it." for n in range(1, 10)]
    parts = cut(tmp_path, "\n".join(items))
    assert len(parts) > 1 and "\n".join(parts) == "\n".join(items)
    assert all(re.match(r"\d\. ", part) for part in parts)


@pytest.mark.parametrize("introduction", ["Bring these with you:", "**Tools**"])
@pytest.mark.parametrize("block", ["- a b c d e\n" * 6, "```\n" + "a b c d e\n" * 6 + "```"])
def test_an_introduction_stays_with_what_it_introduces(tmp_path, introduction, block):
    parts = cut(tmp_path, f"{'Some words. ' * 7}\n\n{introduction}\n\n{block}")
    assert parts[1] == f"{introduction}\n\n{block.strip()}"


def test_overlap_repeats_whole_sentences_within_a_section(tmp_path):
    page = " ".join(f"Fact {n} is true." for n in range(40)) + "\n\n## Next\nOther."
    *parts, last = cut(tmp_path, page, overlap=12)
    assert last == "Other." and len(parts) > 3
    for before, after in pairwise(parts):
        assert re.findall(r"Fact \d+", before)[-2:] == re.findall(r"Fact \d+", after)[:2]


@pytest.mark.parametrize(
    "text", ["word " * 300, "x" * 3000, "传感器测量距离。" * 200, "a/b." * 300]
)
def test_text_with_no_good_place_to_cut_is_still_whole(tmp_path, text):
    assert "".join(cut(tmp_path, text)).replace(" ", "") == text.replace(" ", "")


def test_a_heading_too_long_for_the_trail_line_is_still_read(tmp_path):
    heading = " ".join(f"w{n}" for n in range(80))
    assert " ".join(cut(tmp_path, f"## {heading}\nText.")).split() == [*heading.split(), "Text."]


# Each @ becomes a word that is unique on the page.
INLINE = ["@", "@.", "@:", "**@ @**", "*@*", "`@ <b>`", "[@](a.md)", "[@. @](https://a.org)",
          "![@](a.png)", "@ < @", "{@}", "List<@>", "$@_{i}$", "<b>@</b>", "@\\*", "@ | @",
          "@_@", "@  \n@", "@ & @", "<A>@</A>", "@-" * 30 + "@"]  # fmt: skip
text = st.lists(st.sampled_from(INLINE), min_size=1, max_size=25).map(lambda w: "@ " + " ".join(w))
line = text.map(lambda words: words.replace("\n", " "))
CODE = ["@", "\t@ = {@}", "", "# @", "<@>", "import @", "    @(@)  ", ":::", "@ " * 60]
code = st.lists(st.sampled_from(CODE), max_size=20).map(
    lambda lines: "\n".join(["```py", "@", *lines, "```"])
)
table = st.lists(line, min_size=2, max_size=5).map(
    lambda cells: "\n".join(
        f"| @ | {cell.replace('|', '')} |" + "\n|-|-|" * (not at) for at, cell in enumerate(cells)
    )
)


def containers(blocks):
    body = st.lists(blocks, min_size=1, max_size=3).map("\n\n".join)
    return st.one_of(
        body.map(lambda b: "- " + b.replace("\n", "\n  ")),
        body.map(lambda b: "7. " + b.replace("\n", "\n   ")),
        body.map(lambda b: "> " + b.replace("\n", "\n> ")),
        body.map(lambda b: f"@\n\n:::tip @\n{b}\n:::"),
        body.map(lambda b: f"<details>\n<summary>@</summary>\n\n{b}\n\n</details>"),
    )


heading = st.tuples(st.integers(1, 6), line).map(lambda h: "#" * h[0] + " " + h[1])
pages = st.lists(
    st.recursive(text | code | table | heading, containers, max_leaves=5), min_size=1, max_size=6
)


@settings(max_examples=150, suppress_health_check=list(HealthCheck))
@given(pages, st.sampled_from(["a.md", "a.mdx"]), st.integers(16, 120), st.sampled_from([0, 15]))
def test_any_page_keeps_every_word_within_the_window(
    tmp_path_factory, blocks, name, max_tokens, overlap
):
    numbers = count()
    page = re.sub("@", lambda _: f"w{next(numbers)}x", "\n\n".join(blocks))
    folder = tmp_path_factory.mktemp("page")
    passages = read(folder, {name: page.encode()}, max_tokens=max_tokens, overlap=overlap).passages

    assert max(count_tokens(passage.search_text) for passage in passages) <= max_tokens
    assert len({passage.id for passage in passages}) == len(passages)
    shown = " ".join(f"{' '.join(p.trail)} {PARSER.render(p.content)}" for p in passages)
    assert set(re.findall(r"w\d+x", page)) <= set(re.findall(r"w\d+x", shown))
    for passage in passages:
        tokens = PARSER.parse(passage.content + "\n\nend")
        assert tokens[-2].content == "end", "a fence is left open"
        assert not any(token.type in ("heading_open", "code_block") for token in tokens)


NOISE = [*"<>{}[]()`*_$|#\\\"'&!-=:/\n\t é", "\n\n", "```", "<A ", "</A>", "<td>", "<table>",
         "<li>",
         "<!--", "-->", "<![", "import ", "export ", "b={", "/>", "    ", "---\n", "!!! a", "<pre>",
         "{{#include ", "--8<--", "<h2>", "<script>", "<bookside-0>", "&#0;", "&#xd800;",
         "1. "]  # fmt: skip


@settings(max_examples=100, suppress_health_check=list(HealthCheck))
@given(st.lists(st.sampled_from(NOISE), max_size=40).map("".join))
def test_no_page_breaks_the_book(tmp_path_factory, noise):
    for site in (
        {"docs/a.mdx": noise.encode(), "docs/b.md": "Good."},
        {"mkdocs.yml": "", "docs/a.md": noise.encode(), "docs/b.md": "Good."},
        {"src/SUMMARY.md": "[A](a.md)\n[B](b.md)", "src/a.md": noise.encode(), "src/b.md": "Good."},
    ):
        passages = read(tmp_path_factory.mktemp("noise"), site, max_tokens=20).passages
        assert passages[-1].content == "Good."
        assert all(b"\0" not in (p.content + p.search_text + p.url).encode() for p in passages)
