"""Which items a book gives: none that could be unfair."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bookside.v1 import common_pb2 as common
from bookside.v1.retriever_pb2 import RetrieverServiceDescribeResponse as Description
from bookside_answerer.plain_text import plain
from bookside_answerer.practice.bank import Bank, has_items
from bookside_cli.indexing import passages_of
from tests.libs.bookside_book.books import read

OTHERS = {
    "wedging": "kneading that drives air bubbles out",
    "trimming": "cutting a foot ring on the wheel",
    "sgraffito": "scratching a pattern through colour",
}


def items_of(folder, page, language="en", others=()):
    passages = list(passages_of(read(folder, {"a.md": f"# Pots\n\n{page}", **dict(others)})))
    bank = Bank(Description(language=language), passages)
    items = [entry.item for entry in bank.entries([])]
    assert items or not has_items(passages, bank.language)
    return items


def glossary(terms):
    return "## Glossary\n\n" + "".join(f"{term}\n: {text}\n\n" for term, text in terms.items())


@pytest.mark.parametrize(
    "pair",
    [
        {"bisque": "ware after its first firing; also known as biscuit", "biscuit": "pale pots"},
        {"kiln": "an insulated oven for firing", "gas kiln": "a furnace that burns propane"},
        {"slip": "clay thinned with water to a cream", "slurry": "clay thinned with much water"},
    ],
    ids=["another name", "a narrower term", "the same meaning"],
)
def test_a_term_that_could_also_fit_is_never_an_option(tmp_path, pair):
    items = items_of(tmp_path, glossary(pair | OTHERS))
    assert [len(pair.keys() & set(item.options)) for item in items[:2]] == [1, 1]
    assert [item.options[item.key] for item in items] == [*pair, *OTHERS]


@pytest.mark.parametrize(
    ("text", "clue"),
    [
        (
            glossary(
                {"engobe": "A coloured coat. An engobe dries, as engobes do. See also: slip."}
            ),
            "A coloured coat. A(n) _____ dries, as _____ do.",
        ),
        (
            "A **pyrometric cone** (PC) is a marker that [bends](https://x.org/pyrometric-cone).",
            "A(n) _____ is a marker that bends.",
        ),
    ],
)
def test_a_clue_does_not_name_its_term(tmp_path, text, clue):
    item, *_ = items_of(tmp_path, f"{text}\n\n{glossary(OTHERS)}")
    assert plain(item.prompt).splitlines()[1] == clue


@pytest.mark.parametrize(
    "terms",
    [
        {"kiln": "an oven for clay"},
        {"salt glaze": "a glaze made with common salt"} | OTHERS,
        {"LOI": "the loss on firing, or loss of ignition"} | OTHERS,
        {"HTTP": "the Hypertext Transfer Protocol of the web"} | OTHERS,
    ],
)
def test_a_term_with_no_rivals_or_a_telling_definition_is_an_open_question(tmp_path, terms):
    (term, meaning), item = next(iter(terms.items())), items_of(tmp_path, glossary(terms))[0]
    assert (item.prompt, item.options) == (f"What is meant by “{term}”?", [])
    assert meaning in item.answer


@pytest.mark.parametrize(
    ("term", "options"),
    [
        ("Seger cone", ["Seger cone", "Sgraffito", "Trimming", "Wedging"]),
        ("PCE", ["PCE", "sgraffito", "trimming", "wedging"]),
    ],
)
def test_no_option_stands_out_by_opening_with_a_capital(tmp_path, term, options):
    item, *_ = items_of(tmp_path, glossary({term: "a piece that bends when hot"} | OTHERS))
    assert (item.options, item.key) == (options, 0)


@pytest.mark.parametrize(
    ("own", "other", "link"),
    [
        ("## Clay\n\n**Wedging** is the kneading of wet clay.", "## Wedging\n\nTurn.", "a#clay"),
        ("", "## Wedging tables\n\nUse plaster.\n\n## Wedging\n\nPress and turn.", "b#wedging"),
        ("## Clay\n\nPress and turn it, for wedging.", "", "a#clay"),
        ("", "", "a#glossary"),
    ],
    ids=["defined", "a heading", "used beside its glossary", "none of these"],
)
def test_a_term_never_links_to_another_page_that_only_uses_it(tmp_path, own, other, link):
    passing = "# Studio\n\n## Cleaning\n\nWash after wedging. Wedging, and more wedging, is dusty."
    others = {"b.md": f"{passing}\n\n{other}"}
    item, *_ = items_of(tmp_path, f"{own}\n\n{glossary(OTHERS)}", others=others)
    assert "kneading" in item.answer
    assert item.section.url.rpartition("/")[2] == link


def test_an_index_entry_for_latex_is_no_part_of_an_item(tmp_path):
    meaning = "an oven\\index{oven!\\emph{hot}} for `\\index{x}` clay. \\index{kiln}"
    item, *_ = items_of(tmp_path, "\\index{pots}\n\n" + glossary({"kiln": meaning} | OTHERS))
    assert item.answer == "**kiln**: an oven for `\\index{x}` clay."


def test_a_term_is_asked_in_the_books_language(tmp_path):
    [item] = items_of(tmp_path, "Ein **Ofen** ist ein Raum, in dem Ton gebrannt wird.", "de")
    assert item.prompt == "Was ist mit „Ofen“ gemeint?"


@pytest.mark.parametrize(("where", "count"), [("potters fire", 1), ("we will fire here", 0)])
def test_a_definition_that_needs_its_place_is_not_asked(tmp_path, where, count):
    assert len(items_of(tmp_path, f"The brick ovens that {where} are called **kilns**.")) == count


def test_numbers_and_listings_are_not_asked(tmp_path):
    page = "## Error\n\nIt is stored as 3602879701896397 over a power of two.\n\n```\n>>> 0.1\n```"
    assert items_of(tmp_path, page) == []


@pytest.mark.parametrize(
    ("page", "prompt"),
    [
        ("## Exercises\n\n1. Why does clay shrink?", "Why does clay shrink?"),
        ("## Exercise\n\nRepeat the previous problem for porcelain.", None),
        ("## Exercise\n\nWhich pot in the figure is tallest?", None),
        (
            "## Exercise\n\nIs the pot in the figure tall?\n\n![A tall pot](/pot.png)",
            "Is the pot in the figure tall?\nA tall pot",
        ),
        ("## Exercises\n\nThese are due on Friday, in the blue tray.", None),
        (
            "## Quiz\n\n### 2. Why does it fail?\n\n```\nfire(wet)\n```\n\nAnswer: It is wet.",
            "Why does it fail?\nfire(wet)",
        ),
        (
            "## Quiz\n\nWhich are fluxes?\n\n- [x] Soda\n- [x] Lime\n- [ ] Sand",
            "Which are fluxes?\nA. Soda\nB. Lime\nC. Sand\nOne or more may be right.",
        ),
    ],
)
def test_an_exercise_is_an_open_item_only_if_it_stands_alone(tmp_path, page, prompt):
    items = items_of(tmp_path, page)
    assert [(plain(item.prompt), item.options) for item in items] == [(prompt, [])] * bool(prompt)


@pytest.mark.parametrize(
    ("solution", "answer"), [("**Solution:** Dry it.", "Dry it."), ("**Solution: Dry it**",) * 2]
)
def test_a_solution_loses_its_label_only_where_that_stands_apart(tmp_path, solution, answer):
    [item] = items_of(tmp_path, f"## Exercise\n\nWhat comes first?\n\n### Solution\n\n{solution}")
    assert item.answer == answer


@pytest.mark.parametrize(
    ("rest", "is_moved"),
    [
        ("Hint: Weigh it.", True),
        ("**Hint**\n\nWeigh it.\n\n**Hint 2:** Then dry it.", True),
        ("**Hint**\n\nWeigh it.\n\nThen find its volume too.", False),
    ],
)
def test_a_hint_never_takes_the_rest_of_the_task_with_it(tmp_path, rest, is_moved):
    task = "How much water is in the pot?"
    (item,) = items_of(tmp_path, f"## Exercise 1\n\n{task}\n\n{rest}")
    assert (item.prompt, item.hint) == ((task, rest) if is_moved else (f"{task}\n\n{rest}", ""))


def test_a_solution_keeps_the_headings_that_part_it(tmp_path):
    solution = "### Solution\n\n#### Pros\n\n- It is cheap\n\n#### Cons\n\n- It cracks"
    (item,) = items_of(tmp_path, f"## Exercise 1\n\nWhy fire in a pit?\n\n{solution}")
    assert item.answer == "**Pros**\n\n- It is cheap\n\n**Cons**\n\n- It cracks"


def test_an_index_of_an_earlier_release_gives_an_empty_bank():
    old = common.Passage(file_path="a.md", url="/a", content="Why?", role=common.ROLE_EXERCISE)
    assert Bank(Description(), [old]).entries([]) == []


WORDS = st.sampled_from(["set", "C++", "a", "kiln", "Kilns", "(x)", "窯", "$x$", "`if`", "_", "*"])
PHRASES = st.lists(WORDS, min_size=1, max_size=4).map(" ".join)


@settings(max_examples=60)
@given(st.dictionaries(PHRASES, PHRASES, max_size=6))
def test_whatever_the_glossary_a_choices_key_is_the_term_that_was_defined(tmp_path_factory, terms):
    for item in items_of(tmp_path_factory.mktemp("book"), glossary(terms | OTHERS)):
        assert len(set(item.options)) == len(item.options) != 1
        if item.options:
            texts = item.answer, item.options[item.key]
            answer, key = (plain(text).replace("$", "").casefold() for text in texts)
            assert answer.startswith(key)
