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
        ("```{=html}\n<p>Raw</p>\n```\n<!-- To do -->\n\nText", "Text"),
        (
            "## Kilns {#sec-k}\nSee @sec-k, @fig-a; me@sec-x.org",
            "## Kilns {sec-k}\n\nSee “Kilns”, the figure; me@sec-x.org",
        ),
        ("[Hot]{.red} 2^10^ --- `a --- [b]{.c}`.^[Or so.]", "Hot 2^10 — `a --- [b]{.c}`. (Or so.)"),
        ("![A pot](pot.png){#fig-pot width=50%}", "![A pot](pot.png)"),
        ("Three years.[^w]\n\n[^w]: One for studios.", "Three years. (One for studios.)"),
    ],
)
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
