"""Markup means the same in Markdown as in HTML, and kramdown's own leaves no trace."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bookside_book.formats.html.maths import parse_mathml
from bookside_gateway.rendering.maths import typeset
from tests.libs.bookside_book.books import content, read


def mathml(short):
    """`i:x` is `<mi>x</mi>`, and likewise `n:`, `o:` and `t:` for `mtext`. `~` is a space."""
    tags = {"i": "mi", "n": "mn", "o": "mo", "t": "mtext"}
    inside = re.sub(
        r"\b([inot]):([^\s<]+)", lambda m: f"<{tags[m[1]]}>{m[2]}</{tags[m[1]]}>", short
    )
    return f"<math>{inside.replace('~', ' ')}</math>"


V = mathml("i:v")
STARMATH = '<annotation encoding="StarMath 5.0">size 12{v`*2* "_"} {}</annotation>'
FORMULAS = {
    "<mfrac><msup>i:v n:2</msup> i:r</mfrac>": r"\frac{v^2}{r}",
    f"<semantics><mrow>i:v<mrow /></mrow>{STARMATH}</semantics>": "v",
    '<mfrac>n:1 n:2</mfrac><mstyle fontstyle="italic"><msup>t:mv n:2</msup></mstyle>': (
        r"\frac{1}{2}mv^2"
    ),
    "n:9 t:. t:80~m <msup>t:/s n:2</msup>": r"9.80\text{ m/s}^2",
    'n:6 o:× <msup>t:10 <mrow>o:− n:4</mrow></msup><mspace width="1em"/> t:s': (
        r"6\times 10^{-4}\text{ s}"
    ),
    "<msub>i:μ t:k</msub> t:cos <mspace/> t:25º": r"\mu_\text{k}\cos 25^\circ",
    "<msub>i:v t:max</msub> o:= t:Δ i:x": r"v_\text{max}=\Delta x",
    "<mover>i:v o:-</mover><mover><mrow>i:A i:B</mrow> o:→</mover>": r"\bar{v}\overrightarrow{AB}",
    "<msup><msub>i:v n:0</msub> n:2</msup>": "{v_0}^2",
    "<msup><mrow>i:a o:+ i:b</mrow> n:2</msup>": "{a+b}^2",
    "<msubsup>i:x n:0 o:′</msubsup>": "x'_0",
    '<mi mathvariant="bold">F</mi> o:∈ <mi mathvariant="double-struck">R</mi>': (
        r"\mathbf{F}\in\mathbb{R}"
    ),
    '<mfenced open="{" close="}" separators=";">i:a i:b</mfenced>': r"\{a;b\}",
    '<mfenced><mfrac linethickness="0">i:n i:k</mfrac></mfenced>': r"\binom{n}{k}",
    "<munderover>o:∑ <mrow>i:i o:= n:1</mrow> i:n</munderover><mroot>i:x n:3</mroot>": (
        r"\sum_{i=1}^n\sqrt[3]{x}"
    ),
    "<mmultiscripts>i:C<mprescripts/> n:6 n:14</mmultiscripts>": "{}_6^{14}C",
    '<menclose notation="updiagonalstrike">t:kg</menclose> n:5 o:%': r"\cancel{\text{kg}}5\%",
    "<mtable><mtr><mtd>i:W</mtd><mtd>o:=</mtd><mtd>i:F</mtd></mtr>"
    "<mtr><mtd/><mtd>o:=</mtd><mtd>n:2</mtd></mtr></mtable>": (
        r"\begin{aligned}W&=F \\ &=2\end{aligned}"
    ),
    "o:[<mtable><mtr><mtd>n:1</mtd><mtd>n:0</mtd></mtr></mtable> o:]": (
        r"\left[\begin{matrix}1&0\end{matrix}\right]"
    ),
}
MARKUP = {
    f'<div data-type="equation">{V}</div>': "$$ v $$",
    '<p><math alttext="v squared"><msup><mi>v</mi><mn>2</mn></msup></math></p>': "$v^2$",
    "<p><m:math><m:msqrt><m:mi>v</m:mi><m:mrow/></m:msqrt></m:math></p>": r"$\sqrt{v}$",
    f"<table><tr><th>Speed {V}</th></tr><tr><td>2</td></tr></table>": (
        "| Speed $v$ |\n| --- |\n| 2 |"
    ),
    '<div data-type="title">Drag</div><p>It slows.</p>': "**Drag**\n\nIt slows.",
    '<p><span data-type="term">Drag</span> or <dfn>lift</dfn>.</p>': "**Drag** or *lift*.",
    '<p><a href="#f">[link]</a>(a) shows it.</p><p><img id="f" alt="A" src="/a.png"></p>': (
        "The figure (a) shows it.\n\n![A](/a.png)"
    ),
    '<p>Hot (<a href="#t"></a>).</p><table id="t"><caption>Cones</caption><tr><td>1<td>2</table>': (
        "Hot (the table “Cones”).\n\nCones\n\n|  |  |\n| --- | --- |\n| 1 | 2 |"
    ),
    '<p>See <a href="/m1#x">[link]</a>.</p>': "See another part of the book.",
}
KRAMDOWN = {
    'A **force**{: data-type="term" #a} pushes.\n{: #b}\n\nNext.': "A **force** pushes.\n\nNext.",
    "* {: #a} One\n* {: .b} Two": "- One\n- Two",
    '<div markdown="1">\n* *One*\n</div>\n**Two**': "- *One*\n\n**Two**",
    '<div data-type="title" markdown="1">*One*</div>\nTwo': "***One***\n\nTwo",
    "| a |\n|-|\n| 1 |\n{: .wide}": "| a |\n| --- |\n| 1 |",
    "* Contents\n{:toc}\n\nOne{::comment}\nsecret\n{:/comment}\n^\nTwo": "One\n\nTwo",
    "One\n\n{% comment %}\nsecret\n{%- endcomment %}\n\nTwo": "One\n\nTwo",
    "~~~\n{: .a}\n~~~\n{: .language-r}": "```r\n{: .a}\n```",
    "Use {:.2f}, {:a 1} or `**a**{: .b}`.": "Use {:.2f}, {:a 1} or `**a**{: .b}`.",
    '![A](/my kiln.png "size 12{F}"){:}': "![A](/my%20kiln.png)",
    f"The speed {V}\n\n is *{V}\n\n*, or {V}\n\n.\n\nSo": "The speed $v$ is $v$, or $v$.\n\nSo",
    f"a) {V}\n\nb) {V}\n\nNext.": "a) $v$\n\nb) $v$\n\nNext.",
    f"Write `{V}`.\n\n```\n{V}\n```": f"Write `{V}`.\n\n```\n{V}\n```",
    "Hot\n:fire: now\n\nKiln\n: oven": "Hot :fire: now\n\n**Kiln**: oven",
    "Let $$ x $$ be $$y$$.\n\n$$z$$\n\nSo\n$$w$$.": "Let $x$ be $y$.\n\n$$z$$\n\nSo $$w$$.",
    "Let $x$ be $$y$$ here.": "Let $x$ be $$y$$ here.",
    "Write {% include a.html %} there.": "Write {% include a.html %} there.",
}
LIQUID = {
    'Clay{% include note.html id="a" note="It is\n\\"fired\\" *twice*." %} cracks.': (
        'Clay (It is "fired" *twice*.) cracks.'
    ),
    "{%- include figure.html url='a.png' -%}\n\nClay cracks.": "Clay cracks.",
    "{% highlight ruby linenos %}\nputs '{% a %}'\n{% endhighlight %}": (
        "```ruby\nputs '{% a %}'\n```"
    ),
    "{% raw %}Write {% if a %}.{% endraw %} {% if b %}So.{% endif %}": "Write {% if a %}. So.",
    "Write `{% if a %}`.\n\n```\n{% if a %}\n```": "Write `{% if a %}`.\n\n```\n{% if a %}\n```",
    'One\n\n{% comment %}\n{% note "is kept secret" %}\n{% endcomment %}\n\nTwo': "One\n\nTwo",
    'One <!-- {% note "is kept secret" %} -->\n\nTwo': "One\n\nTwo",
    "One\n\n{% for a in b %}{% for c in a %}{{ c }}{% endfor %}\n```\nx\n```\n{% endfor %}\nTwo": (
        "One\n\nTwo"
    ),
    "<ul><li>One\n    {% for a in b %}<li>{{ a }}{% endfor %}\n    <li>Two</ul>": "- One\n- Two",
    "One {% endfor %}and {% for a in b %}two.": "One and two.",
}


@pytest.mark.parametrize(("short", "tex"), FORMULAS.items())
def test_mathml_becomes_short_tex_that_typesets(tmp_path, short, tex):
    pages = dict.fromkeys(["a.html", "b.md", "c.mdx"], f"<p>So {mathml(short)}.</p>")
    assert [p.content for p in read(tmp_path, pages).passages] == [f"So ${tex}$."] * 3
    assert typeset(tex, display=False)[0] == "math"


@pytest.mark.parametrize("name", ["a.html", "a.md"])
@pytest.mark.parametrize(("page", "shown"), MARKUP.items())
def test_markup_means_the_same_in_html_and_markdown(tmp_path, name, page, shown):
    assert content(read(tmp_path, {name: page})) == shown


@pytest.mark.parametrize(("page", "shown"), KRAMDOWN.items())
def test_kramdown(tmp_path, page, shown):
    assert content(read(tmp_path, {"a.md": page})) == shown


@pytest.mark.parametrize(("page", "shown"), LIQUID.items())
def test_liquid_on_a_page_with_front_matter(tmp_path, page, shown):
    assert content(read(tmp_path, {"a.md": f"---\nlayout: post\n---\n{page}"})) == shown


def test_a_liquid_loop_is_named_as_a_loss(tmp_path):
    page = "---\ntitle: Terms\n---\nAll of them:\n{% for a in b %}{{ a }}{% endfor %}"
    [warning] = read(tmp_path, {"a.md": page}).warnings
    assert warning.startswith("a.md: what a Liquid loop lists is left out")


TOKENS = st.sampled_from(["i:x", "i:θ", "n:12", "o:−", "t:a_b", "t:5~m/s", "i:sin", "t:9º"])
PAIRS = ["mrow", "mfrac", "msup", "msub", "mover", "munder", "mroot", "msqrt", "mfenced"]


def _pair(parts):
    return st.builds("<{0}>{1} {2}</{0}>".format, st.sampled_from(PAIRS), parts, parts)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.recursive(TOKENS, _pair, max_leaves=6))
def test_any_formula_typesets(short):
    tex = parse_mathml(mathml(short)).text()
    assert typeset(tex.strip("$"), display=False)[0] == "math", tex


def test_a_heading_that_opens_pandocs_box_is_its_title_and_heads_nothing_after_it(tmp_path):
    page = (
        "## Firing\n\n::: callout\n\n## Mind the heat {#a}\n\nIt burns.\n:::\n\nOpen the kiln.\n\n"
        ":::: challenge\n## Cones\nWhich?\n::: solution\n## Solution\nSix.\n:::\n::::\n\n"
        "Let it cool."
    )
    passages = read(tmp_path, {"a.md": page}).passages
    assert {passage.trail for passage in passages} == {("a", "Firing")}
    assert [(passage.role.name, passage.content) for passage in passages] == [
        ("EXPLANATION", "**Callout: Mind the heat**\n\nIt burns.\n\nOpen the kiln."),
        ("EXERCISE", "**Challenge: Cones**\n\nWhich?"),
        ("SOLUTION", "**Solution**\n\nSix."),
        ("EXPLANATION", "Let it cool."),
    ]


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("![](a.png){alt='A \"pot\" [1],\nfired' width=60%}", '![A "pot" \\[1\\], fired](a.png)'),
        ('![A pot](a.png){#one .wide alt="Red"}', "![A pot](a.png)"),
        ("`![](a.png){.wide}`", "<code>!\\[](a.png){.wide}</code>"),
        ("![A pot](a.png){as fired}", "![A pot](a.png)\\{as fired}"),
    ],
)
def test_a_pictures_attributes_are_no_text(tmp_path, written, plain):
    book = read(tmp_path, {"a.md": f"See {written} here.", "b.md": f"See {plain} here."})
    first, second = book.passages
    assert first.content == second.content
