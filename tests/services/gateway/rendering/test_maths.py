import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bookside_gateway.rendering.maths import typeset
from bookside_gateway.rendering.tree import elements, text_of, walk

PIECES = ["{", "}", "x", "^", "_", "&", "<", r"\\", r"\frac", r"\text", r"\textbf", r"\eqref{a}"]
PIECES += [r"\href{javascript:a}", r"\color{red}", r"\begin{matrix}", r"\end{matrix}", '"', r"\sin"]


@pytest.mark.parametrize(
    ("tex", "tag", "text"),
    [
        (r"\frac{a}{b}", "mfrac", "ab"),
        (r"\sin\theta", "mi", "sin\u2061θ"),
        (r"a < b \text{ \&}", "mtext", "a<b\xa0&"),
        (r"\begin{equation}E \label{energy}\end{equation}", "mi", "E"),
        (r"\begin{split}a &= b\end{split} \tag{3}", "mtable", "a=b"),
        (r"\begin{align}a &= b \\ c &= d\end{align}", "mtable", "a=bc=d"),
        (r"\mbox{if}\textbf{so}", "mtext", "ifso"),
    ],
)
def test_tex_as_books_write_it_is_typeset(tex, tag, text):
    formula = typeset(tex, display=True)
    assert formula[:2] == ["math", {"display": "block", "alttext": tex}]
    assert elements([formula], tag)
    assert text_of(formula) == text


@pytest.mark.parametrize("tex", [r"\mymacro{x}", r"\frac{a", "x+" * 1001, r"\sqrt" * 99 + " x"])
def test_what_cannot_be_set_is_shown_as_its_source(tex):
    assert typeset(tex, display=False) == ["code", {"class": "tex"}, tex]


def test_no_formula_overflows_a_small_stack():
    """In a process of its own, which an overflow would end."""
    script = r"""
import threading
from bookside_gateway.rendering.maths import MAX_GROUPS_AND_COMMANDS as N, typeset
body = "{" * 40 + r"\a" + "}" * 40
macros = [rf"\{how}\a{{{body}}}\a" for how in ("newcommand", "providecommand", "def", "gdef")]
deep = [*macros, "{" * 1999, "{" * N, "x^{" * N, r"\left(" * N, r"\sqrt" * N + " x"]
threading.stack_size(1 << 20)
threading.Thread(target=lambda: print([typeset(t, display=True)[0] for t in deep])).start()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout.count("code")) == (0, 9), done.stderr


@given(st.lists(st.sampled_from(PIECES), max_size=12))
def test_a_formula_holds_only_mathml_and_leads_nowhere(pieces):
    formula = typeset("".join(pieces), display=False)
    for node in walk([formula] if formula[0] == "math" else []):
        if isinstance(node, list):
            assert node[0].startswith("m")
            assert not any(name in ("href", "id") or name.startswith("on") for name in node[1])
