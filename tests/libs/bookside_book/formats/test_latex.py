"""LaTeX is read as it would be printed."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.harness.files import latex, line, markdown, parse, pdf
from bookside_book import Role
from bookside_book.model import PageError
from bookside_gateway.rendering.maths import typeset
from tests.libs.bookside_book.books import content, held, read, skipped


def shown(body, preamble=""):
    return markdown(parse(".tex", latex(body, preamble)))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Clay % note\n  dries%\n  out.\n% note\n\nSlowly, 5\\%.", "Clay driesout.\n\nSlowly, 5%."),
        (r"``G\"odel''---\'el\`eve~\ss{} \c{c}\ldots", "“Gödel”—élève ß ç…"),
        (r"\emph{a} \textbf{b} {\tt c--d} {\bf e} f \verb|%{|", "*a* **b** `c--d` **e** f `%{`"),
        (r"\href{https://a.org/a%20b}{Kilns}", "[Kilns](https://a.org/a%20b)"),
        (r"Hot\footnote{Very.} \cite[p. 2]{lee}\index{heat}.", "Hot (Very.) [lee]."),
        (r"\begin{itemize}\item a \begin{enumerate}\item b\end{enumerate}\end{itemize}",
         "- a\n  1. b"),
        (r"\begin{enumerate}[(a)]\item x \item y\end{enumerate}", "- (a) x\n- (b) y"),
        (r"\begin{enumerate}[label=\roman*]\item x\item y\label{y}\end{enumerate}See \ref{y}.",
         "- (i) x\n- (ii) y\n\nSee ii."),
        (r"\begin{enumerate}\setcounter{enumi}{4}\item x\end{enumerate}", "5. x"),
        (r"\renewcommand\thesection{\Roman{section}}\section{A}\subsection{B}",
         "## I A {i-a}\n\n### I.1 B {i1-b}"),
        (r"\begin{description}\item[Slip] Wet clay\end{description}", "- **Slip** Wet clay"),
        (
            r"\begin{tabular}{l|r}\hline a & \bf b \\ \multicolumn{2}{c}{$x$}\\\end{tabular}",
            "| a | **b** |\n| --- | --- |\n| $x$ |  |",
        ),
        ("\\begin{lstlisting}[language=C]\nx %= {2;\n\\end{lstlisting}", "```c\nx %= {2;\n```"),
        (r"a \iffalse b \ifx c d\fi \else e\fi \begin{comment} f { \end{comment}", "a e"),
        (r"\newif\ifkey \ifkey a\else b\fi \keytrue\ifkey c\fi", "bc"),
        (r"\ifdefined\key a\fi \ifthenelse{\boolean{key}}{b}{c} \ifnum 2>1 d\fi", "c d"),
        (r"\def\x{a}{\def\x{b}\x}\x", "ba"),
        (r"\begin{frame}{Kilns}\begin{itemize}\item<2-> a\end{itemize}\note{b}\end{frame}",
         "## Kilns {kilns}\n\n- a"),
        (r"\pdfbookmark{Title}{t}a\glsadd{not:a}\qquad b\microtypesetup{protrusion=false}", "a b"),
        (r"\photo[width=3cm]{Kiln} \aside[b]{c}", "Kiln [b]c"),
        (r"a \subimport*{figures/}{b.pdf_t}\input{c.pdf_tex}", "a"),
        (r"\makeatletter\def\x#1{\setbox0\hbox{#1}\@tempdima\wd0}a $\x{b}$", "a [formula]"),
        ("a \\write18{} \\end{document} b", "a 18"),
    ],
)  # fmt: skip
def test_text(body, expected):
    assert shown(body) == expected


MACROS = r"""
\usepackage{physics,siunitx}\newcommand{\R}{\mathbb{R}}\newcommand\pd[2][x]{\frac{d#2}{d#1}}
\def\pair(#1,#2){\langle #1,#2\rangle}\DeclareMathOperator{\im}{im}\let\eps\varepsilon
\DeclarePairedDelimiter\floor{\lfloor}{\rfloor}\let\oldphi\phi\renewcommand\phi{\hat\oldphi}
\newcommand\be{\begin{equation}}\newcommand\ee{\end{equation}}\newcommand\N{\ensuremath{\mathbb N}}
"""


@pytest.mark.parametrize(
    ("body", "tex"),
    [
        (r"$\R^n$", r"$\mathbb{R}^n$"),
        (r"\(\pd y + \pd[t]{z}\)", r"$\frac{dy}{dx} + \frac{dz}{dt}$"),
        (r"$\im f < \eps x$", r"$\operatorname{im}f < \varepsilon x$"),
        (r"$\floor*{x} \phi$", r"$\left\lfloor x\right\rfloor \hat\phi$"),
        (r"\be a \ee", "$$ a $$"),
        (r"\[a \postdisplaypenalty=100 \]", "$$ a $$"),
        (r"\newcommand\widebar[1]{\setbox0\hbox{#1}}$\widebar{A}$", r"$\overline{A}$"),
        (r"$\sum_{\substack{i\in\{1\}\\j_{1}}}$", r"$\sum_{\substack{i\in\{1\}\\j_{1}}}$"),
        (r"\N", r"$\mathbb N$"),
        (r"$\pair(a,b)$", r"$\langle a,b\rangle$"),
        (r"$$ {\rm d}x \text{ if $x$ is} $$", r"$$ {\mathrm{d}}x \text{ if }x\text{ is} $$"),
        (r"\begin{align*}a&=1\\[2pt]b&=2\\\end{align*}",
         r"$$ \begin{aligned}a&=1\\b&=2\end{aligned} $$"),
        (r"$\dv{f}{t}$", r"$\frac{\mathrm{d}f}{\mathrm{d}t}$"),
        (r"\SI{3}{\kilo\metre\per\second}", r"$\mathrm{3}\,\mathrm{km/s\,}$"),
    ],
)  # fmt: skip
def test_a_formula_needs_none_of_the_authors_macros(body, tex):
    assert shown(body, MACROS) == tex
    assert typeset(tex.strip("$"), display=True)[0] == "math"


def test_sections_theorems_and_equations_have_their_numbers():
    body = r"""\section{Heat}See \ref{b}, \autoref{t} and \eqref{e}.
    \begin{lem}Hot.\end{lem}\subsection{Cones}\label{b}\begin{thm}[Seger]\label{t}Bent.\end{thm}
    \begin{align}a\\b\nonumber\\c\label{e}\end{align}\section*{Notes}None."""
    preamble = r"\title{Kilns}\newtheorem{thm}{Theorem}[section]\newtheorem{lem}[thm]{Lemma}"
    document = parse(".tex", latex(body, preamble))
    assert document.title == "Kilns"
    assert markdown(document).split("\n\n") == [
        "## 1 Heat {1-heat}",
        "See 1.1, Theorem 1.2 and (2).",
        "**Lemma 1.1.** Hot.",
        "### 1.1 Cones {11-cones}",
        "**Theorem 1.2 (Seger).** Bent.",
        r"$$ \begin{aligned}a\\b\\c\end{aligned} $$ (2)",
        "## Notes {notes}",
        "None.",
    ]


def test_what_cannot_be_read_is_counted():
    body = (
        r"\includegraphics{a} \begin{tikzpicture}\draw;\end{tikzpicture} $\xymatrix{a}$ \odd{Hot}"
    )
    assert markdown(parse(".tex", latex(body), warnings := [])) == "[formula] Hot"
    assert warnings[0].startswith("1 formula and 2 pictures cannot") and r"(\odd)" in warnings[0]


@pytest.mark.parametrize(
    ("preamble", "solution"),
    [
        ("", r"\begin{solution}[2in]Secret\section{Secret}Secret\end{itemize}Secret\end{solution}"),
        ("", r"\begin{proof}[Solution]Secret\end{proof}"),
        ("", r"\answer{Secret}"),
        ("", r"$x=\answer{Secret}$ \[y=\begin{solution}Secret\par Secret\end{solution}\]"),
        (r"\newtheorem*{key}{Solution}", r"\begin{key}Secret\end{key}"),
        (r"\newenvironment{soln}{\color{red}}{}", r"\begin{soln}Secret\end{soln}"),
        (r"\newcommand\sol[1]{\textcolor{red}{#1}}", r"\footnote{\sol{Secret}} $x=\sol{Secret}$"),
        (r"\NewEnviron{answer}{\textbf{\BODY}}", r"\begin{answer}Secret\end{answer}"),
    ],
)
def test_a_solution_is_one_however_it_is_set(tmp_path, preamble, solution):
    body = rf"\begin{{exercise}}Fire it.\end{{exercise}}{solution}\section{{Next}}Cool it."
    passages = read(tmp_path, {"a.tex": latex(body, preamble)}).passages
    assert {p.role for p in passages if "Secret" in p.search_text} == {Role.SOLUTION}
    assert (passages[0].role, passages[-1].role) == (Role.EXERCISE, Role.EXPLANATION)


@pytest.mark.parametrize(
    "preamble",
    [
        r"\excludecomment{solution}",
        r"\newif\ifkey\NewEnviron{solution}{\ifkey\BODY\fi}",
        r"\newenvironment{solution}{\comment}{\endcomment}",
        r"\newenvironment{solution}{\setbox0\vbox\bgroup}{\egroup}",
    ],
)
def test_a_solution_that_is_not_printed_is_not_read(preamble):
    assert shown(r"Fire it. \begin{solution}Secret\end{solution}", preamble) == "Fire it."


@pytest.mark.parametrize(("options", "solutions"), [("", []), ("[answers]", ["Two.", "Answer: B"])])
def test_the_exam_class_has_answers_only_if_it_prints_them(tmp_path, options, solutions):
    body = r"""\begin{questions}\question[5] How many? \begin{solution}Two.\end{solution}
    \question Which? \begin{choices}\choice Ash \CorrectChoice Oak\end{choices}\end{questions}"""
    book = read(tmp_path, {"a.tex": latex(body).replace("{article}", options + "{exam}")})
    found = [p.search_text.split("\n")[1] for p in book.passages if p.role is Role.SOLUTION]
    assert [text.removeprefix("Solution. ") for text in found] == solutions
    assert book.summary.exercises == 2 and ("Two" in content(book)) == bool(solutions)


def test_a_document_inputs_only_what_readers_may_have(tmp_path):
    names = ["ch/one", "later/two", "grades", "../outside", ".env", "hw1-solutions"]
    body = "".join(f"\\input{{{name}}}\n\n" for name in names) + "%\\input{ch/draft}"
    files = {f"book/{name}.tex": "Secret." for name in [*names, "ch/draft"]} | {
        "book/main.tex": latex(body, r"\usepackage{own}"),
        "book/own.sty": r"\newcommand\clay{Clay}",
        "book/ch/one.tex": r"\clay\ dries.",
        "book/main.pdf": pdf([line(72, 100, "Secret, as printed.")]),
    }
    (tmp_path / "book").mkdir()
    read(tmp_path, files)
    book = read(tmp_path / "book", {}, exclude=["later/"])
    assert content(book) == "Clay dries." and book.summary.parts == ("own.sty", "ch/one.tex")
    assert held(book).keys() == {"grades.tex", "hw1-solutions.tex"}
    assert skipped(book).keys() == {"later/two.tex", "ch/draft.tex", "main.pdf"}
    book = read(tmp_path / "book", {}, exclude=["later/"], include=["hw1-solutions.tex"])
    assert [p.role for p in book.passages if "Secret" in p.content] == [Role.SOLUTION]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (r"\def\a{\a\a}\a", "expands without end"),
        (r"\def\a#1{\a{#1#1}}\a x", "expands without end"),
        ("{" * 500, "nests too deeply"),
        (r"\textbf{Hot", "lacks a }"),
        (r"\input{a}", "is one a loop"),
    ],
)
def test_a_document_past_a_limit_is_refused(tmp_path, body, cause):
    book = read(tmp_path, {"a.tex": latex(body), "b.md": "Clay."})
    assert cause in skipped(book)["a.tex"]


PIECES = r"""{ } $ $$ & \\ [ ] #1 % a \item \def\a \a \begin{itemize} \end{itemize} \begin{align}
\end{align} \begin{tabular} \end{tabular} \section \iffalse \else \fi \let \' \label \ref{a} \[ \bf
\newcommand \begin{solution} \end{solution} \footnote \expandafter \begin{verbatim} \ifnum \vskip"""


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES.split()), max_size=12))
def test_any_source_is_read_or_refused_with_its_cause(pieces):
    try:
        parse(".tex", latex(" ".join(pieces)))
    except PageError as error:
        assert error.__cause__ is None


def test_a_starred_import_is_read_and_an_exported_drawing_is_counted(tmp_path):
    body = r"\subimport*{parts/}{clay} \subimport*{figures/}{kiln.pdf_t}"
    book = read(tmp_path, {"a.tex": latex(body), "parts/clay.tex": "Clay dries."})
    assert [passage.content for passage in book.passages] == ["Clay dries."]
    assert book.warnings == ("a.tex: 1 picture cannot be read",)
