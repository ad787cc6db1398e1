"""Quarto and R Markdown."""

import pytest

from benchmarks.harness.files import in_role, markdown, parse

R = "```r\nf()\n```"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("## 2. A.b & c {.unnumbered}\n## D {#sec-d}", "## 2. A.b & c {a.b-c}\n\n## D {sec-d}"),
        ("```{r}\n#| label: a\n#| fig-alt: |\n#|   Dots.\nf()\n```", R),
        ("```{r a, include=FALSE}\ng()\n```\n```{r b, eval = F}\nf()\n```", R),
        (
            "```{r}\n#| echo: false\n#| fig-cap: |\n#|   Mass by\n#|   *age*.\ng()\n```",
            "Mass by *age*.",
        ),
        ("---\nexecute:\n  echo: false\n---\n```{r}\ng()\n```\n```{r echo=TRUE}\nf()\n```", R),
        (
            "```{r include=F}\nknitr::opts_chunk$set(echo = FALSE)\n```\n```{r}\ng()\n```\nText",
            "Text",
        ),
        (
            "````md\n```{r}\n#| echo: false\n```\n:::\n````",
            "````md\n```{r}\n#| echo: false\n```\n:::\n````",
        ),
        ("::: callout-tip\n## Dry it\nSlowly.\n:::\nAfter.", "**Dry it**\n\nSlowly.\n\nAfter."),
        ("::: {.content-hidden}\nDraft\n::: inner\nA\n:::\nB\n:::\nShown", "Shown"),
        (
            '::: {.content-visible when-format="pdf"}\nPrint\n:::\n::: notes\nSay\n:::\nShown',
            "Shown",
        ),
        ("::: {#notes}\nShown\n:::", "Shown"),
        ("```{=html}\n<p>Raw</p>\n```\n<!-- To do -->\n\nText", "Raw\n\nText"),
        ("```{=html}\n<p>a *b*\n\n    c</p><script>f()</script>\n```", r"a \*b\* c"),
        ("A `<b>`{=html}b`</b>`{=html} `\\LaTeX`{=latex}.", "A b LaTeX."),
        ("```{=tex}\n\\begin{equation}\np+q=1 (\\#eq:sum)\n\\end{equation}\n```", "$$ p+q=1 $$"),
        (
            "So\n\\begin{align}\na_1&=b_1 \\label{a}\\\\\nc&=2^x^\n\\end{align}",
            "So\n\n$$ \\begin{aligned}a_1&=b_1 \\\\ c&=2^x^\\end{aligned} $$",
        ),
        ("```{=tex}\n\\def\\x{Clay}\n```\n```{=latex}\n\\begin{lemma}\\x\\end{lemma}\n```",
         "**Lemma.** Clay"),
        ("*N*~e~, H~2~O, x~**1**~, *q*^2^, 19^th^, ~~no~~", "*N*_e, H₂O, x₁, *q*^2, 19th, ~~no~~"),
        ("~5 or ~7, `a~b~`, $a^2+b^2$, <https://a.org/~b/~c>",
         "~5 or ~7, `a~b~`, $a^2+b^2$, [https://a.org/~b/~c](https://a.org/~b/~c)"),
        ("Text\n\n    a^2^ + b~1~", "Text\n\n```\na^2^ + b~1~\n```"),
        ('```{r a, fig.cap="By `f()`, \\"CO~2~\\"."}\nf()\n```\nText\n```{r}\nf()\n```',
         f'{R}\n\nBy `f()`, "CO₂".\n\nText\n\n{R}'),
        ("````\n```{r a, b=1}\n```\n````", "````\n```{r a, b=1}\n```\n````"),
        (r"Figure \@ref(fig:a)E is red (Fig. \@ref(fig:a)A and B; Table \@ref(tab:b)).",
         "The figure, part E is red (the figure, parts A and B; the table)."),
        (r"By Equations \@ref(eq:1)-\@ref(eq:3), and Figure \@ref(fig:a) and a pot.",
         "By the equations, and the figure and a pot."),
        ("# (PART) Basics {-}\n\n# Clay\nWet.", "# Clay {clay}\n\nWet."),
        ("# (APPENDIX) More {-}\nWet.", "# More {more}\n\nWet."),
        ("+---+---+\n| a | b |\n+===+:=:+\n| c | 1 |\n| d |   |\n+---+---+\n\n: Pots.",
         "| a | b |\n| --- | --- |\n| c d | 1 |\n\nPots."),
        ("+---+---+\n| a     |\n+---+---+", "```\n+---+---+\n| a     |\n+---+---+\n```"),
        (
            "## Kilns {#sec-k}\nSee @sec-k, @fig-a; me@sec-x.org",
            "## Kilns {sec-k}\n\nSee “Kilns”, the figure; me@sec-x.org",
        ),
        ("[Hot]{.red} 2^10^ --- `a --- [b]{.c}`.^[Or so.]", "Hot 2^10 — `a --- [b]{.c}`. (Or so.)"),
        ("![A pot](pot.png){#fig-pot width=50%}", "![A pot](pot.png)"),
        ("Three years.[^w]\n\n[^w]: One for studios.", "Three years. (One for studios.)"),
    ],
)  # fmt: skip
def test_a_page_is_read_as_it_would_be_shown(source, expected):
    assert markdown(parse(".qmd", source)) == expected
    assert markdown(parse(".rmd", "\ufeff" + source.replace("\n", "\r\n"))) == expected


def test_front_matter_gives_the_title_and_language():
    document = parse(".qmd", '---\ntitle: "Der `Ofen`"\nlang: de\n---\nText')
    assert (document.title, document.language) == ("Der Ofen", "de")


def test_exercises_and_solutions_are_known_by_class_id_title_or_label():
    document = parse(
        ".qmd",
        "::: {#exr-sum}\nA\n:::\n::: {.solution}\nB\n:::\n::: {#sol-sum}\nC\n:::\n"
        '::: {.callout-tip collapse="true" title="Answer"}\nD\n:::\n```{r sum-solution}\nE\n```\nF',
    )
    assert in_role(document, "exercise") == ["A"]
    assert in_role(document, "solution") == ["B", "C", "AnswerD", "E"]


def test_an_include_is_named_as_unread():
    warnings = []
    assert markdown(parse(".qmd", "{{< include _a.qmd >}}\n\nText", warnings)) == "Text"
    assert warnings == ["_a.qmd is not included; give the built site to have it read"]


def test_a_raw_block_that_is_not_read_is_counted():
    blocks = {"typst": "#a", "tex": r"\textbf{a", "latex": r"\includegraphics{a}\input{b}"}
    blocks["html"] = '<iframe src="a"></iframe>'
    source = "".join(f"```{{={name}}}\n{text}\n```\n" for name, text in blocks.items())
    assert markdown(parse(".rmd", source + "![](a.png)", warnings := [])) == "![](a.png)"
    assert warnings == [
        "b.tex is not included; give the built site to have it read",
        "1 picture cannot be read; 3 raw blocks (typst, tex, html) cannot be read",
    ]


@pytest.mark.parametrize(
    ("caption", "expected"),
    [
        ("A pot. Photo: H. Lee. Its lid.", "A pot. ![Photo: H. Lee.]() Its lid."),
        ("By Lee, [CC BY 2.0](https://a.org).", "![By Lee, CC BY 2.0.]()"),
        ("Map by region. Photos fade.", "Map by region. Photos fade."),
    ],
)
def test_a_credit_in_a_caption_is_the_description_of_its_picture(caption, expected):
    assert markdown(parse(".rmd", f'```{{r echo=F, fig.cap="{caption}"}}\n```')) == expected
