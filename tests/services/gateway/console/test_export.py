"""An exported answer holds nothing that MDX would take for JSX or JavaScript."""

import pytest

from bookside_gateway.console.export import as_mdx


@pytest.mark.parametrize(
    ("written", "exported"),
    [
        ("Déjà <5 cm, or {x}", r"Déjà &lt;5 cm, or \{x\}"),
        ("<div>\n<!-- a -->\n</div>", "&lt;div>\n&lt;!-- a -->\n&lt;/div>"),
        ("a<br>b costs $5", r"a<br />b costs \$5"),
        ("import it first", "&#105;mport it first"),
        ("<https://a.example/b_c>", r"[https://a.example/b\_c](<https://a.example/b_c>)"),
        ("<ta@uni.example>", "[ta@uni.example](<mailto:ta@uni.example>)"),
        ("Run:\n\n    if a < b:\n        {}\n\nok", "Run:\n\n```\nif a < b:\n    {}\n```\n\nok"),
        ("~~~py\nopen < 1", "```py\nopen < 1\n```"),
        *(
            (same, same)
            for same in (
                r"`a < {b}`, \< and $\frac{a}{b} < 1$",
                "[Lidar](/docs/lidar) and [more](</a b>)",
                "1. Run\n\n   ```py\n   import a\n   ```\n2. Stop",
                "> ````\n> ```\n> <a>\n> ````",
            )
        ),
    ],
)
def test_text_stays_text_and_code_stays_code(written, exported):
    assert as_mdx(written) == exported
