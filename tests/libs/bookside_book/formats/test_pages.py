"""Pages are read as their readers see them."""

import pytest

from tests.libs.bookside_book.books import content, read, urls


def test_a_comment_in_a_tilde_fence_is_no_heading(tmp_path):
    page = "## Calibrate\n\nKeep it still.\n\n~~~sh\n# zero the gyro\nimu zero\n~~~\n"
    (passage,) = read(tmp_path, {"a.md": page}).passages
    assert passage.section_title == "Calibrate"
    assert passage.content == "Keep it still.\n\n```sh\n# zero the gyro\nimu zero\n```"


@pytest.mark.parametrize("name", ["a.md", "a.mdx"])
@pytest.mark.parametrize(
    "code",
    [
        "all: main.o\n\tcc -o all main.o",
        "robot:\n  arm:\n    joints:\n      - elbow  \n\n\n      - wrist",
        "import rclpy\n\nexport const a = {b: <C d={1} />};\n<!-- kept -->\n:::tip\n{/* too */}",
        "a &amp; b \\* c <br> **d**",
    ],
)
def test_code_is_kept_byte_for_byte(tmp_path, name, code):
    book = read(tmp_path, {name: f"Run:\n\n```text\n{code}\n```\n".encode()})
    assert content(book) == f"Run:\n\n```text\n{code}\n```"


def test_text_before_the_first_heading_is_cited_to_the_top(tmp_path):
    page = "---\ntitle: Batteries\n---\nThe pack holds 48 volts.\n\n## Charging\nSlowly."
    first, second = read(tmp_path, {"power.md": page}).passages
    assert (first.title, first.section_title, first.url) == (
        "Batteries",
        "Batteries",
        "/docs/power",
    )
    assert first.search_text == "Batteries\nThe pack holds 48 volts."
    assert second.search_text == "Batteries > Charging\nSlowly."


@pytest.mark.parametrize(
    ("page", "trails"),
    [
        ("# Motors\n### Servo\na\n### Stepper\nb", ["Motors/Servo", "Motors/Stepper"]),
        ("# M\n## A\n#### B\nb\n### C\nc\n## D\nd", ["M/A/B", "M/A/C", "M/D"]),
        ("# One\na\n# Two\nb\n## Under\nc", ["One", "One/Two", "One/Two/Under"]),
        ("---\ntitle: 2. Motors\n---\n# Motors\na", ["2. Motors"]),
        ("---\ntitle: Motors\n---\n# Moving things\na", ["Motors/Moving things"]),
        ("---\ntitle: No\n---\na", ["No"]),
        ("---\ntitle: 1.10\n---\na", ["1.10"]),
        ("## Only\na", ["page/Only"]),
    ],
)
def test_trails_follow_heading_levels(tmp_path, page, trails):
    book = read(tmp_path, {"01-page.md": page})
    assert ["/".join(passage.trail) for passage in book.passages] == trails


def test_a_headings_label_is_plain_text(tmp_path):
    (passage,) = read(tmp_path, {"a.md": "## I/O over [CAN](can.md)\nText."}).passages
    assert (passage.section_title, passage.url) == ("I/O over CAN", "/docs/a#io-over-can")


def test_a_heading_with_no_text_makes_no_passage_but_keeps_its_words(tmp_path):
    book = read(tmp_path, {"a.md": "# T\n## Parent\n### Child\nText.\n## Planned\n", "b.md": "# B"})
    assert [(p.trail, p.content) for p in book.passages] == [
        (("T", "Parent", "Child"), "Text.\n\n**Planned**"),
        (("B",), "**B**"),
    ]


@pytest.mark.parametrize("name", ["a.md", "a.mdx"])
@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("If a < b, {x} is a List<T> of $x_{i}$.", None),
        ("Use <your-name>, Map<K, V>, a <script> tag or {a, b}.", None),
        ("It costs $5, or $6 with 2 * 3 snake_case_names.", None),
        ("$$\n\\frac{a}{b} < c_{1}\n$$", "$$ \\frac{a}{b} < c_{1} $$"),
        ("Use `<Tabs>` and ``a ` {b}``.", "Use `<Tabs>` and `` a ` {b} ``."),
        (":::tip Go slow\nKeep *clear*.\n:::", "**Tip: Go slow**\n\nKeep *clear*."),
        (
            "::::note[Outer]{#a}\n:::danger\nHot.\n:::\n::::",
            "**Note: Outer**\n\n**Danger**\n\nHot.",
        ),
        ("> [!WARNING]\n> Hot.", "**Warning**\n\nHot."),
        ("<details>\n<summary>Why?</summary>\n\nIt *is*.\n\n</details>", "**Why?**\n\nIt *is*."),
        ("<details><summary>Why?</summary>So.</details>", "**Why?**\n\nSo."),
        (
            "See [the guide](../a.md#b) and [ROS](https://ros.org).",
            "See the guide and [ROS](https://ros.org).",
        ),
        ("[Run](javascript:alert(1)) [a][r]\n\n[r]: https://r.org", "Run [a](https://r.org)"),
        ('![A lidar](l.png) <img src="s.png" alt="A sonar" />', "![A lidar]() ![A sonar]()"),
        (
            "![a [b]](/img/l.png) ![](https://a.org/b.png)",
            "![a \\[b\\]](/img/l.png) ![](https://a.org/b.png)",
        ),
        (
            "10<sup>-6</sup>, 2<sup>n</sup>, 2<sup>n+1</sup>, 1011<sub>2</sub>",
            "10^-6, 2^n, 2^(n+1), 1011_2",
        ),
        (
            "CO<sub>2</sub>, the 1<sup>st</sup>, Java<sup>™</sup>, x<sup>e</sup>",
            "CO₂, the 1st, Java™, x^e",
        ),
        ("It prints:\n\n```\n3\n```", "It prints:\n\n```output\n3\n```"),
        (
            '<table><tr><th>A<th>B<th>C<tr><td rowspan="2">a<td>b<td rowspan=2>c<tr><td>d</table>',
            "| A | B | C |\n| --- | --- | --- |\n| a | b | c |\n| a | d | c |",
        ),
        (
            'Well\\-known\\. <a name="x"></a>RELATED\\_TIME &amp; more',
            "Well-known. RELATED_TIME & more",
        ),
        ("\\# one \\*two\\* \\[a\\](b)", "\\# one \\*two\\* \\[a](b)"),
        ("1\\. Not a list", None),
        ("<script> is a tag.", None),
        ("** Name ** is a name.", "**Name** is a name."),
        ("a <!-- hidden --> b\n\n<!--\n## Gone\n\ntoo\n-->", "a b"),
        ("x<sup>(i)</sup>", "x^(i)"),
        ("<style>.a</style>\n\nPress <kbd>Esc</kbd>, 10<sup>3</sup>.", "Press `Esc`, 10^3."),
        ("<ul>\n<li>a</li>\n<li>b <b>c</b></li>\n</ul>", "- a\n- b **c**"),
        ("3. a\n   - b\n\n   c\n4. d\n\n> e\n>\n> f", "3. a\n   - b\n\n   c\n4. d\n\n> e\n>\n> f"),
        ("- [x] done\n- [ ] not", None),
        ("A[^1].\n\n[^1]: The note.", "A (The note.)."),
        ('```py title="arm.py" {1}\nx\n```', "**arm.py**\n\n```py\nx\n```"),
        ("````md\n```sh\nls\n```\n````", None),
        ("- ```sh\n  <A b={\n  ```", None),
        ("a | b\n--|--\n`x\\|y` | c<br/>d", "| a | b |\n| --- | --- |\n| `x\\|y` | c d |"),
        (
            "<table>\n<tr><th>Pin</th><th>Use</th></tr>\n<tr>\n<td>1</td>\n<td>\n\n*Power*\n\n</td>"
            "\n</tr>\n</table>",
            "| Pin | Use |\n| --- | --- |\n| 1 | *Power* |",
        ),
    ],
)
def test_markdown_and_html(tmp_path, name, written, shown):
    assert content(read(tmp_path, {name: written})) == (shown or written)


def test_search_text_has_no_markup(tmp_path):
    page = "# T\n**Bold** [link](https://a.org) `code`\n\n|a|b|\n|-|-|\n|1|2|\n\n```sh\nls\n```"
    (passage,) = read(tmp_path, {"a.md": page}).passages
    assert passage.search_text == "T\nBold link code\na; b\n1; 2\nls"


def test_tabs_keep_their_labels_and_code_keeps_its_imports(tmp_path):
    page = """
        import Tabs from '@theme/Tabs';
        import {
          TabItem,

        } from '@theme/TabItem';

        <Tabs groupId="os" values={[{label: 'macOS', value: 'mac'}]}>
          <TabItem value="ubuntu" label="Ubuntu" default>
            Use **apt**.

            ```python
            import rclpy
            if True:
                pass
            ```
          </TabItem>
          <TabItem value="mac">Use brew.</TabItem>
        </Tabs>

        import duties are high.
        """
    for name in ("a.md", "a.mdx"):
        assert content(read(tmp_path / name, {name: page})) == (
            "**Ubuntu**\n\nUse **apt**.\n\n```python\nimport rclpy\nif True:\n    pass\n```\n\n"
            "**macOS**\n\nUse brew.\n\nimport duties are high."
        )


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        (
            '<Quiz id="q1" question="Which sees far?" options={["Sonar", "Lidar"]} answer={1}\n'
            '  explanation="Light carries." onDone={() => go("next page")} />',
            "Question: Which sees far?\n\nOptions: (1) Sonar (2) Lidar\n\n"
            "Explanation: Light carries.",
        ),
        (
            '<Quiz questions={[{question: "Far?", choices: [{text: "Sonar"},\n'
            '  {text: "Lidar", correct: true}]}]} />',
            "Questions:\n\n- Question: Far?\n\n  Options: (1) Sonar (2) Lidar\n\nAnswer: Lidar",
        ),
        (
            '<Goals className="a b" displayStyle="cards" goals={[\n\n'
            "  {text: 'It\\'s one', icon: 'Rocket'},\n  `Two > one`,\n]} />",
            "Goals:\n\n- It's one\n- Two > one",
        ),
        ('export const aims = ["Walk", "Run"];\n\n<Aims items={aims} />', "- Walk\n- Run"),
        ("---\naims: [Walk]\n---\n<Aims items={frontMatter.aims} />", "- Walk"),
        ("<KeyTakeaways>\n- Walk\n</KeyTakeaways>", "**Key takeaways**\n\n- Walk"),
        (
            '<Card title="Arm" href="/arm" weight={3}>\nIt lifts.\n</Card>',
            "**Arm**\n\nWeight: 3\n\nIt lifts.",
        ),
        (
            "<Task solution={<div>\n  <p><b>R&D</b> && more\n  lines</p>\n"
            "  <pre>{`if a:\n\n    b()`}</pre>\n</div>} />",
            "Solution:\n\n**R&D** && more lines\n\n```\nif a:\n\n    b()\n```",
        ),
        (
            '<CodeBlock language="py">\n{`if a:\n\n    b()`}\n</CodeBlock>',
            "```py\nif a:\n\n    b()\n```",
        ),
        (
            'A <Mark color="#fff">green</Mark> word{" "}here.{/* not\n\nshown */}',
            "A green word here.",
        ),
        (
            'The <Term tip="A distance sensor">lidar</Term> spins.',
            "The lidar (Tip: A distance sensor) spins.",
        ),
        ("<div style={{margin: 0}}>\n    Indented *text*.\n</div>", "Indented *text*."),
        ("<A>\n    ```py\na = 1\n      b\n    ```\n</A>", "```py\na = 1\n  b\n```"),
        ("<A>\n    See [r][x].\n</A>\n\n[x]: https://a.org", "See [r](https://a.org)."),
        ('<Bio position="Chief engineer" size="large" />', "Position: Chief engineer"),
        ("<>\nInside.\n</>", "Inside."),
        ("Before.\n\n{items.map((i) => (\n  <li key={i}>{i}</li>\n))}", "Before."),
        ("```mdx-code-block\nimport A from 'a';\n\n<A text='Shown' />\n```", "Shown"),
        ("export function F() {\n  const a = 1;\n\n  return a;\n}\n\nText.", "Text."),
        ("<Head>\n  <title>Tab</title>\n</Head>\n\nText.", "Text."),
        ('<Note text="\\ud83d" body={"\\ud83d\\ude00 \\ud83d \\0"} />', "\\ud83d\n\n😀 \ufffd"),
    ],
)
def test_components(tmp_path, written, shown):
    book = read(tmp_path, {"a.mdx": written}, include=["a.mdx"])
    assert (content(book), book.warnings) == (shown, ())


def test_broken_jsx_loses_no_text(tmp_path):
    book = read(tmp_path, {"a.mdx": '# A\n\n<Quiz hints={["First hint" />\n\n## Next\nMore.'})
    assert "First hint" in content(book)
    assert urls(book) == ["/docs/a", "/docs/a#next"]
    assert book.warnings == ("a.mdx: <Quiz> is not valid JSX; it is read as text",)


def test_imported_pages_and_files_are_shown_in_place(tmp_path):
    files = {
        "docs/a.mdx": """
            import Steps from './_steps.mdx';
            import code from '!!raw-loader!@site/arm.py';

            <Steps robot="Ada" />

            <CodeBlock language="py">{code}</CodeBlock>
            """,
        "docs/_steps.mdx": "Start {props.robot}.",
        "arm.py": "lift()\n",
    }
    assert content(read(tmp_path, files)) == "Start Ada.\n\n```py\nlift()\n```"


MKDOCS = "site_name: S\nmarkdown_extensions: [attr_list, pymdownx.snippets]"
SNIPPET = "one\n# --8<-- [start:mid]\ntwo\n# --8<-- [end:mid]\nthree\n"


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        (
            '!!! warning "Hot"\n    Keep *clear*.\n\n    Really.\nAfter.',
            "**Warning: Hot**\n\nKeep *clear*.\n\nReally.\n\nAfter.",
        ),
        ("???+ tip inline end\n\n\tBy tab.", "**Tip**\n\nBy tab."),
        (
            '=== "Linux"\n\n    !!! note\n        ```make\n        a:\n        \tb\n        ```',
            "**Linux**\n\n**Note**\n\n```make\na:\n\tb\n```",
        ),
        (
            "1. Step\n\n    !!! note\n        Mind.\n\n2. Next",
            "1. Step\n\n   **Note**\n\n   Mind.\n2. Next",
        ),
        ("/// note | Title\nBody.\n///", "**Note: Title**\n\nBody."),
        ("```\n!!! note\n    kept\n#kept\n```", None),
        ("    indented code", "```\nindented code\n```"),
        ('<div class="grid" markdown>\n- **a**\n</div>', "- **a**"),
        ("[Go](a.md){ .md-button } :material-check: `{ .a }` {x}", "Go `{ .a }` {x}"),
        ("Term\n:   Meaning.", "**Term**: Meaning."),
        ('```\n--8<-- "s.txt"\n```', "```\none\ntwo\nthree\n```"),
        ('--8<-- "s.txt:mid"', "two"),
        ('--8<-- "s.txt:1:1,5"', "one three"),
        ("--8<--\ns.txt:mid\n; s.txt\n--8<--", "two"),
        (';--8<-- "s.txt"', '--8<-- "s.txt"'),
    ],
)
def test_mkdocs_syntax(tmp_path, written, shown):
    book = read(tmp_path, {"mkdocs.yml": MKDOCS, "docs/a.md": written.encode(), "s.txt": SNIPPET})
    assert (content(book), book.warnings) == (shown or written, ())


@pytest.mark.parametrize(
    ("directive", "shown"),
    [
        ("{{#include a.rs}}", "one\n// ANCHOR: mid\ntwo\n// ANCHOR_END: mid\nthree"),
        ("{{#include a.rs:3}}", "two"),
        ("{{#include a.rs::1}}", "one"),
        ("{{#include a.rs:5:}}", "three"),
        ("{{#include a.rs:2:3}}", "// ANCHOR: mid\ntwo"),
        ("{{ #rustdoc_include a.rs:mid }}", "two"),
        ("\\{{#include a.rs}}", "{{#include a.rs}}"),
    ],
)
def test_mdbook_includes(tmp_path, directive, shown):
    files = {
        "src/SUMMARY.md": "- [Listed](a.md)",
        "src/a.md": f"```rust,ignore\n{directive}\n```",
        "src/a.rs": "one\n// ANCHOR: mid\ntwo\n// ANCHOR_END: mid\nthree\n",
    }
    (passage,) = read(tmp_path, files).passages
    assert (passage.title, passage.content) == ("Listed", f"```rust\n{shown}\n```")


MDBOOK = {"src/SUMMARY.md": "- [A](a.md)"}


@pytest.mark.parametrize(
    ("files", "shown"),
    [
        (
            {"a.md": "Three years.[^w] Or so.\n\n## Later\nGo.\n\n[^w]: One for studios."},
            {"/docs/a": "Three years. (One for studios.) Or so.", "/docs/a#later": "Go."},
        ),
        (
            {
                "mkdocs.yml": "markdown_extensions: [pymdownx.arithmatex]",
                "docs/a.md": "So \\(P = A T^4\\), \\[1\\] `\\(a\\)`:\n\n\\[\nb\n- c\n\\]",
            },
            {"/a/": "So $P = A T^4$, [1] `\\(a\\)`:\n\n$$ b - c $$"},
        ),
        (
            {
                "mkdocs.yml": MKDOCS,
                "docs/a.md": "## Old { data-search-exclude }\nNo.\n### Older\nNo.\n## New\nGo.\n\n"
                "No.\n{ data-search-exclude }",
                "docs/b.md": "---\nsearch: {exclude: true}\n---\nNo.",
            },
            {"/a/#new": "Go."},
        ),
        (
            MDBOOK
            | {
                "book.toml": '[output.html.code.hidelines]\npython = "~"',
                "src/a.md": "```rust\n# fn main() {\n#[a]\n## b\n#\n```\n"
                "```python\n~import kiln\n# c\n```",
            },
            {"/a.html": "```rust\n#[a]\n# b\n```\n\n```python\n# c\n```"},
        ),
        (
            MDBOOK | {"src/a.md": "## Noted[^x]\nGo.\n\n[^x]: Well."},
            {"/a.html#noted1": "Well.\n\nGo."},
        ),
        (
            {"a.mdx": '<Heading as="h1" children="Title">\n</Heading>\n\nOne.\n\nTwo.'},
            {"/docs/a": "One.\n\nTwo."},
        ),
        (
            {
                "a.mdx": "import Wait from './_w.mdx';\n\n<Wait hours={12} />",
                "_w.mdx": "Wait {props.hours} hours, or {3}.",
            },
            {"/docs/a": "Wait 12 hours, or {3}."},
        ),
        (
            {"mkdocs.yml": MKDOCS, "docs/x/a.md": '![K](k.png) <img alt="L" src="l.png">'},
            {"/x/a/": "![K](/x/k.png) ![L](/x/a/l.png)"},
        ),
    ],
)
def test_a_source_reads_as_its_generator_shows_it(tmp_path, files, shown):
    assert {p.url: p.content for p in read(tmp_path, files).passages} == shown
