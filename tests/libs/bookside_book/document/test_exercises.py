"""Each exercise has passages of its own, and its own solution or none."""

import re
from collections import defaultdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bookside.v1 import common_pb2
from bookside_book import Role
from bookside_cli.indexing import passages_of
from tests.libs.bookside_book.books import read


def details(text, summary="Solution"):
    return f"<details><summary>{summary}</summary>\n\n{text}\n\n</details>\n\n"


def box(kind, *inside):
    return f'<div data-type="{kind}" markdown="1">\n{"".join(inside)}\n</div>\n'


# Qa is text of exercise a, and Sa of its solution. Sx is a solution of none, and Qx of no exercise.
PAGES = [
    "## Exercises\nDo Qx:\n\n1. Qa\n   - (a) Qa\n   - (b) Qa\n\n   Hint: Qa\n"
    "2. Qb\n\n```\nQb\n```\n3. Qc",
    "## Exercise 1\nQa\n1. Qa\n2. Qa\n### Hint\nQa\n## Exercise 2\nQb\n## Solution\nSb",
    "## Exercise 1\nQa\n\n**Task 1**\n\nQa\n\n**Task 2**\n\nQa\n## Solution\n1. Sa\n2. Sa",
    "**Exercise 1.** Qa\n\n(a) Qa\n\nHint: Qa\n\n**Exercise 2.** Qb\n\n**Solution.** Sb\n\nSb",
    "## Exercises\n1. Qa\n2. Qb\n\n   **Answer:** Sb\n3. Qc",
    "## Exercises\n1. Qa\n2. Qb\n\n" + details("Sb"),
    "## Quiz\n1. Qa\n\nAnswer: Sa\n\n2. Qb\n\nAnswer: Sb\n\n3. Qc",
    "## Quiz\n**1.** Qa? (Answer: Sa)\n\n**2.** Qb?\n**Answer:** Sb",
    "## Review questions\nQa?\n\nQb?\n\n" + details("Sb"),
    "1. Qa?\n\nSolution: Sa\n\n2. Find Qb.\n\n*Sol.* Sb\n\nSb\n\n3. Qc",
    "## Sums\n1. Find Qa.\n   Soln: Sa\n2. Qb?\n\n   **Ans.** Sb",
    "**1.** Qa?\n\n**Solution:** Sa\n\n**2.** Qb?",
    "## Review questions\n- Qa?\n- Qb?",
    "## Exercises\n### Swap\nQa:\n1. Qa\n2. Qa\n\n" + details("Sa") + "### Sort\nQb",
    "## Exercises\n### Easy\n1. Qa\n2. Qb\n### Hard\n3. Qc\n## Answers\n1. Sa\n3. Sc",
    "## Self-check\n" + details("Sa", "Qa?") + details("Sb", "Qb?"),
    "## Quiz\n### 1. Qa?\n" + details("Sa") + "### 2. Qb?\nQb",
    box("exercise", box("problem", "Qa"))
    + box("exercise", box("title", "Check"), box("problem", "Qb"), box("solution", "Sb")),
    "> ## Swap\n> Qa\n> > Sa\n> {: .solution}\n{: .challenge}\n\n> Qb\n{: .challenge}",
    ":::: challenge\n## Swap\nQa\n::: solution\n## Solution\nSa\n:::\n::::\n"
    ":::: challenge\nQb\n::::",
    "## Exercises\n1. Qa\n2. Qb\n3. Qc\n\n" + details("1. Sa\n2. Sb\n\n   Sb\n3. Sc", "Answers"),
    "## Exercises\n1. Qa\n2. Qb\n## Answer key\n"
    "| Question | Answer |\n|-|-|\n| 2 | Sb |\n| 1 | Sa |",
    "## Exercise 1\nQa\n## Exercise 2\nQb\n## Solutions\n### Exercise 2\n1. Sb\n2. Sb",
    "## Exercise 1\nQa\n## Exercise 2\nQb\n## Solution to exercise 1\nSa",
    "### Exercise 1\nQa\n### Exercise 2\nQb\n\n**Answers**\n\n1. Sa\n2. Sb",
    "## Quiz 1\n1. Qa\n2. Qb\n### Answers\n1. Sa\n2. Sb\n"
    "## Quiz 2\n1. Qc\n2. Qd\n### Answers\n2. Sd",
    "## Quiz\nQa?\n- [x] Qa\n- [ ] Qa\n\nSa\n\nQb?\n- [ ] Qb\n- [x] Qb",
    "## Exercises\nQx, where\n1. Qx\n2. Qx\n\n" + box("exercise", "Qa"),
    # In doubt, none.
    "## Exercises\n1. Qa\n2. Qb\n## Answers\nSx and Sx",
    "## Exercises\n1. Qa\n2. Qb\n## Solution\nSx",
    "## Exercises\n1. Qa\n2. Qb\n## Answers\n1. Sx\n2. Sx\n3. Sx",
    "## Quiz\n1. Qa\n2. Qb\n## Exercises\n1. Qc\n2. Qd\n## Answers\n1. Sx\n2. Sx",
    "## Exercises\n1. Qa\n2. Qb\n## Answers to the exercises from last week\n1. Sx\n2. Sx",
    "# Chapter 3\n## Exercises\n1. Qa\n## Answers to the exercises in chapter 2\n1. Sx",
    "## Exercise 1\nQa\n## Loops\nText.\n\n" + details("Sx"),
]
ONE = "# Chapter 1: Clay\nText.\n## Exercises\n1. Qa\n2. Qb"
TWO = "# 2. Fire\nText.\n## Exercises\n1. Qc\n2. Qd"
KEY = "# Answers to the exercises\n"
BOOKS = [
    [ONE, TWO, KEY + "## Chapter 1\n2. Sb\n## Chapter 2\n1. Sc\n2. Sd"],
    [KEY + "## 2. Fire\n1. Sc", ONE, TWO],
    ["# Clay\n## Exercises\n1. Qa\n2. Qb", TWO, KEY + "## Clay\n1. Sa\n2. Sb"],
    ["# Clay\n**Exercise 1.2** Qa\n\n**Exercise 1.3** Qb", KEY + "**1.3** Sb"],
    [ONE, TWO, KEY + "1. Sx\n2. Sx"],
    [ONE, KEY + "## Chapter 3\n1. Sx"],
    [ONE, TWO.replace("2. Fire", "Chapter 1: More"), KEY + "## Chapter 1\n1. Sx"],
    [ONE, "# Answers to the problems\n## Chapter 1\n1. Sx"],
    [ONE, KEY + "## Chapter 1\n1. Sx", KEY + "## Chapter 1\n1. Sx again"],
]


def book_of(folder, pages, suffix="md", **options):
    files = {f"{'abcd'[at]}.{suffix}": page for at, page in enumerate(pages)}
    return read(folder, files, include=["*"], **options)


def check_ties(book, pages):
    ids, found = defaultdict(set), set()
    for passage in book.passages:
        for kind, name in re.findall(r"\b([QS])([a-z])\b", passage.content):
            assert passage.role == {"Q": Role.EXERCISE, "S": Role.SOLUTION}[kind], passage
            ids[name].add(passage.exercise and passage.exercise.id)
            found.add(kind + name)
    assert found == set(re.findall(r"\b[QS][a-z]\b", " ".join(pages)))
    assert ids.pop("x", {None}) == {None}
    assert all(len(own) == 1 and own != {None} for own in ids.values()), ids
    assert len(set().union(*ids.values())) == len(ids) == book.summary.exercises


@pytest.mark.parametrize("pages", [[page] for page in PAGES] + BOOKS, ids=" / ".join)
def test_a_solution_is_tied_to_its_own_exercise_or_to_none(tmp_path, pages):
    check_ties(book_of(tmp_path, pages, overlap=20), pages)


LAYOUTS = {
    "{n}. {q}\n": "\n   Answer: {s}\n",
    "### Exercise {n}\n{q}\n": "#### Solution\n{s}\n",
    "\n**Question {n}:** {q}\n\n": details("{s}"),
    "\n**{n}.** {q}\n\n": "Answer: {s}\n",
}


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.sampled_from(sorted(LAYOUTS)), st.lists(st.booleans(), min_size=2, max_size=6), st.booleans()
)
def test_any_exercises_may_have_solutions(tmp_path_factory, layout, solved, is_at_end):
    page, key = "## Exercises\n", ""
    for n, (name, is_solved) in enumerate(zip("abcdef", solved, strict=False), 1):
        page += layout.format(n=n, q=f"Q{name} and more. " * n * 4)
        page += LAYOUTS[layout].format(s=f"S{name}") * (is_solved and not is_at_end)
        key += f"{n}. S{name}\n" * (is_solved and is_at_end)
    pages = [page + (key and f"\n## Answers\n{key}")]
    check_ties(book_of(tmp_path_factory.mktemp("book"), pages, max_tokens=40), pages)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_id_survives_other_edits(tmp_path, layout):
    def ids(heading, *questions):
        page = heading + "".join(layout.format(n=n, q=q) for n, q in enumerate(questions, 1))
        return [p.exercise.id for p in book_of(tmp_path, [page]).passages if p.exercise]

    before = ids("# Clay\n## Exercises\n", "Wedge it.", "Fire it.")
    assert len(set(before)) == 2
    assert ids("# Pots\nNew.\n## Review questions\n", "Dig.", "Wedge it.", "Fire it.")[1:] == before


@pytest.mark.parametrize(
    ("page", "is_exercise"),
    [
        ("# Biology 101\n**Homework**\n\nIt is due each Friday, and counts for 20%.", False),
        ("# Biology 101\nHomework: 20%\n\n- Late work loses a tenth.\n## Quizzes\nWeekly.", False),
        ("# Syllabus\n## Homework\n1. Is it late? Write to me.", False),
        ("# Cells\n**Homework**\n\nDraw a cell.", True),
        ("# Cells\n## Homework\n1. A cell's parts\n2. Their sizes", True),
    ],
)
def test_homework_is_an_exercise_only_where_it_sets_a_task(tmp_path, page, is_exercise):
    roles = {passage.role for passage in book_of(tmp_path, [page]).passages}
    assert roles == {Role.EXERCISE if is_exercise else Role.EXPLANATION}


ASK = "Which is hottest?"
OPTIONS = ("Bisque", "`Glaze`", "Raku")
LISTED = f"{ASK}\n\n- A: Bisque\n- B: `Glaze`\n- C: Raku\n\n"
QUIZ = "## Quiz\n" + LISTED
CHOICES = {
    f"### 1. {LISTED}" + details("#### Answer: B\nA is cooler.", "<b>Answer</b>"): 1,
    f"Text.\n\n{LISTED}Answer: C\n\nText.": 2,
    f"## Quiz\n1. {ASK}\n   A) Bisque\n   B) `Glaze`\n   C) Raku\n   **Answer:** B": 1,
    f"## Quiz\n1. {ASK} (a) Bisque (b) `Glaze` (c) Raku\n2. Why?\n## Answers\n1. b 2. A": 1,
    f"## Quiz\n{ASK}\n\n1. Bisque\n2. `Glaze`\n3. Raku\n\nAnswer: 2": 1,
    f"## Quiz\n{ASK}\n\n- Bisque\n- `Glaze`\n- Raku\n\nAnswer: Raku": 2,
    f"## Quiz\n{ASK}\n\n- [ ] Bisque\n- [x] `Glaze`\n- [ ] Raku": 1,
    f"## Quiz\n{ASK}\nA. Bisque ✓\nB. `Glaze`\nC. Raku": 0,
    f'## Quiz\n{ASK}\n<ol type="A"><li>Bisque<li><code>Glaze</code><li>Raku</ol>\n\nAnswer: C': 2,
    QUIZ + "Hint: it shines.\n\n" + details("The correct answer is **B**. It melts glass."): 1,
    QUIZ + details("(B) Glaze"): 1,
    QUIZ + details("B") + "Read on.": 1,
    f"#### Q1. {ASK}\n- [ ] Bisque\n- [x] `Glaze`\n- [ ] Raku\n\nIt is, because it melts.": 1,
    QUIZ + "**Explanation:**\nThe correct answer is c) Raku, because of its flame.": 2,
    QUIZ + details("Option B is correct. For option A to be correct, it would have to melt."): 1,
    f"## Section quiz[[quiz]]\n{ASK}\n\n1. Bisque\n2. `Glaze`\n3. Raku\n\n"
    + details("3 is the correct answer."): 2,
    QUIZ: None,
    f"## Quiz\n{ASK}\n\n- [x] Bisque\n- [x] `Glaze`\n- [ ] Raku": None,
    **{
        QUIZ + details(unclear): None
        for unclear in [
            "A and B",
            "A, C",
            "B. Raku",
            "D",
            "A kiln is hottest for glaze.",
            "A. Incorrect.\n\nB. Correct.",
            "A. Too cool. B. Yes.",
            "- A\n- C",
            "B. C is also correct.",
            "Option A is correct. Option C is correct.",
            "Option A is correct only at sea level.",
            "Option A is not the answer.",
        ]
    },
}


def choice(book):
    asked = next(p for p in book.passages if p.exercise and p.role == Role.EXERCISE)
    own = [p for p in book.passages if p.exercise and p.exercise.id == asked.exercise.id]
    for passage in own:
        is_asked = passage.role == Role.EXERCISE
        assert passage.exercise.key is None if is_asked else not passage.exercise.options
        assert not (is_asked and re.search(r"Answer|\[x\]|✓|because", passage.search_text))
    return asked.exercise.prompt, asked.exercise.options, own[-1].exercise.key


@pytest.mark.parametrize(("page", "key"), CHOICES.items())
def test_a_choice_has_its_key_only_where_the_book_is_clear(tmp_path, page, key):
    assert choice(book_of(tmp_path, [page])) == (ASK, OPTIONS, key)


@pytest.mark.parametrize(
    ("answer", "key"),
    [("False. It is dry.", 1), ("**True**", 0), ("True clay is not.", None), ("True, False", None)],
)
def test_true_or_false(tmp_path, answer, key):
    page = f"## Exercises\n1. True or false: bisque is wet.\n\n   Answer: {answer}"
    expected = ("True or false: bisque is wet.", ("True", "False"), key)
    assert choice(book_of(tmp_path, [page])) == expected


@pytest.mark.parametrize(
    "rest",
    [
        "(a) Find its mass.\n\n(b) Find its volume.\n\nAnswer: (a) 2 kg",
        "A. What is its mass?\n\nB. What is its volume?\n\nAnswer: A. 2 kg",
        "A. Find its mass.\n\nB. Find its volume.\n\nAnswer: A. 2 kg B. 1 litre",
        "1. Weigh it.\n2. Dry it.\n\n" + details("1. 2 kg\n2. A week"),
    ],
)
def test_lettered_parts_are_not_options(tmp_path, rest):
    assert choice(book_of(tmp_path, [f"## Exercise\nTake a pot.\n\n{rest}"])) == ("", (), None)


def test_options_may_be_code_that_is_not_indented(tmp_path):
    page = f"## Quiz\n{ASK}\n- [ ] A\n\n```\ndry()\n```\n- [x] B\n\n```\nfire()\n```"
    assert choice(book_of(tmp_path, [page])) == (ASK, ("```\ndry()\n```", "```\nfire()\n```"), 1)


def quiz(answer, options='["Bisque", "Glaze", "Raku"]'):
    return f'<Quiz explanation="because" question="{ASK}" {answer} options={{{options}}} />'


FLAGGED = '[{text: "Bisque"}, {text: "Glaze", correct: true, feedback: "because"}, {text: "Raku"}]'


@pytest.mark.parametrize(
    ("pages", "key"),
    [
        ([quiz("correct={1}")], None),
        ([quiz('correct="1"')], None),
        ([quiz("correct={1}"), quiz("correct={0}")], 1),
        ([quiz("correct={1}"), quiz("correct={3}")], 0),
        ([quiz("correct={1}"), quiz("correct={0}"), quiz("correct={3}")], None),
        ([quiz("correct={1}"), quiz("correct={0}").replace("Quiz", "OtherQuiz")], None),
        ([quiz("correct={1}"), quiz("correct={0}", "[0, 5]")], None),
        ([quiz('answer="Raku"')], 2),
        ([quiz('answer="B"')], 1),
        ([quiz("", FLAGGED)], 1),
        (
            [
                f'<Quiz questions={{[{{question: "{ASK}", options: {FLAGGED}}},'
                ' {question: "Why?"}]} />'
            ],
            1,
        ),
    ],
)
def test_a_components_index_counts_only_as_the_book_proves(tmp_path, pages, key):
    assert choice(book_of(tmp_path, pages, "mdx")) == (ASK, ("Bisque", "Glaze", "Raku"), key)


def test_a_components_key_is_a_solution_even_outside_a_quiz(tmp_path):
    options = '[{text: "Bisque"}, {text: "Raku", correct: true}]'
    book = book_of(tmp_path, [f"## Heat\n{ASK}\n\n<Ask choices={{{options}}} />"], "mdx")
    assert [p.role for p in book.passages if "Answer" in p.content] == [Role.SOLUTION]


def test_the_retriever_is_sent_the_new_fields(tmp_path):
    book = book_of(tmp_path, [QUIZ + "Answer: A\n## Glossary\nKiln\n: an oven"])
    asked, solved, entry = passages_of(book)
    assert (asked.exercise.options, asked.exercise.HasField("key")) == (list(OPTIONS), False)
    assert solved.exercise == common_pb2.Exercise(id=asked.exercise.id, key=0)
    assert not entry.HasField("exercise")
    assert entry.definitions == [
        common_pb2.Definition(term="Kiln", text="**Kiln**: an oven", is_entry=True)
    ]


LINES = sorted({line for page in [*PAGES, *CHOICES] for line in page.split("\n")})
LINES += ["## Glossary", ": x", "**b**", "<dl><dt>", "<dd>", "| |", "![](a)", "-", "1.", "A)", "**"]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(LINES), st.sampled_from(["\n", "\n\n"])), max_size=20))
def test_whatever_the_page_a_solution_has_an_exercise_and_a_key_an_option(tmp_path_factory, lines):
    page = "Text.\n\n" + "".join(map("".join, lines))
    passages = [p for p in book_of(tmp_path_factory.mktemp("book"), [page]).passages if p.exercise]
    asked = {p.exercise.id: p.exercise for p in passages if p.role == Role.EXERCISE}
    for passage in passages:
        assert passage.exercise.key in (None, *range(len(asked[passage.exercise.id].options)))
