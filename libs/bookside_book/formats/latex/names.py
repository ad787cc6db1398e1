"""The commands and environments that give a document its structure.

A shape is as `Tokens.arguments` takes it.
"""

import re

from bookside_book.document.tree import names


def _table(rows: dict[str, str]) -> dict[str, str]:
    return {name: value for value, row in rows.items() for name in row.split()}


SECTIONS = ["part", "chapter", "section", "subsection", "subsubsection"]
STYLES = _table(
    {
        "strong": "textbf alert structure",
        "em": "emph textit textsl",
        "code": "texttt path nolinkurl",
        "del": "sout st",
        "sup": "textsuperscript",
        "sub": "textsubscript",
    }
)
SWITCHES = _table(
    {"strong": "bf bfseries", "em": "em it itshape sl slshape", "code": "tt ttfamily"}
)
ACCENTS = names("` ' ^ \" ~ = . u v H c d b r k")
ITEMS = names("item bibitem question subpart choice CorrectChoice correctchoice task")
REFERENCES = names("ref eqref autoref cref Cref vref pageref nameref")
REGISTERS = re.compile(
    r"\\(?:[vh]skip|kern|par(?:indent|skip)|itemsep|baselineskip|tabcolsep|[a-z]*penalty)"
)
"""Commands that a number or a length follows, without braces."""
UNPRINTED = _table(
    {
        "": "noindent indent centering raggedright raggedleft maketitle titlepage tableofcontents"
        " listoffigures listoftables printindex makeindex frontmatter mainmatter backmatter newpage"
        " clearpage cleardoublepage smallskip medskip bigskip vfill hfill hrulefill dotfill hline"
        " tiny scriptsize footnotesize small normalsize large Large LARGE huge Huge rm sf sc"
        " normalfont rmfamily sffamily scshape mdseries selectfont sloppy null qed makeatletter"
        " makeatother global long begingroup endgroup ignorespaces unskip leavevmode strut nobreak"
        " phantomsection endhead endfirsthead endfoot endlastfoot mbox hbox vbox fbox text textrm"
        " textsf textsc textup textmd textnormal underline uline hl centerline - / @ !"
        " onehalfspacing doublespacing singlespacing frenchspacing addpoints FloatBarrier upshape"
        " flushleft flushright makeglossaries printglossaries",
        "[": "pagebreak nopagebreak linebreak nolinebreak toprule midrule bottomrule addlinespace"
        " pause printbibliography footnotemark answerline twocolumn printglossary",
        "[[": "makebox framebox",
        "*[{": "vspace hspace index glossary pagestyle thispagestyle pagenumbering bibliography"
        " bibliographystyle nocite cline rowcolor cellcolor todo thanks author date institute"
        " subtitle markright setstretch linespread enlargethispage usetheme usecolortheme"
        " theoremstyle hypersetup lstset tikzset graphicspath captionsetup selectlanguage"
        " newlength lhead chead rhead lfoot cfoot rfoot fancyhead fancyfoot fancyhf parbox"
        " fillwithlines fillwithdottedlines makeemptybox column includeonly hyphenation"
        " glsadd setglossarystyle microtypesetup setlist newgeometry",
        "*{{": "bib",
        "<[{": "note invisible",
        "<": "only onslide uncover visible",
        "[({": "cmidrule",
        "[{{": "setlength addtolength rule markboth fontsize settowidth multirow fcolorbox"
        " pdfbookmark nomenclature",
        "{{{": "addcontentsline definecolor",
        "{" * 9: "newtheoremstyle",
    }
)
"""Each with the shape of those of its arguments that are not printed either."""

LISTS = _table(
    {
        "ul": "itemize description compactitem list trivlist thebibliography",
        "ol": "enumerate compactenum inparaenum questions parts subparts tasks choices"
        " oneparchoices checkboxes oneparcheckboxes",
    }
)
TABLES = _table({"[{": "tabular longtable tblr", "{[{": "tabular* tabularx tabulary"})
DISPLAYS = _table(
    {
        "": "equation displaymath dmath",
        "aligned": "align flalign eqnarray alignat",
        "gathered": "gather multline",
    }
)
"""Each with the environment that sets its rows within a formula."""
LISTINGS = names("verbatim verbatim* Verbatim lstlisting minted")
UNPRINTED_ENVIRONMENTS = names("comment htmlonly filecontents filecontents* CCSXML")
DRAWINGS = names("tikzpicture picture pspicture circuitikz asy forest")
QUOTES = names("quote quotation verse displayquote")
BOXES = _table(
    {
        "[": "figure table algorithm algorithmic tcolorbox mdframed columns landscape center"
        " bibchapter biblist",
        "[[[{": "minipage subfigure subtable column multicols spacing adjustbox otherlanguage",
        "[{[{": "wrapfigure wraptable",
        "{{": "adjustwidth list",
        "{": "thebibliography",
    }
)
"""Environments whose arguments are not printed."""
THEOREMS = names(
    "theorem lemma corollary proposition definition example remark proof exercise problem question"
    " solution answer hint abstract"
)
"""A class or a package may define these."""

_COMMANDS = {*SECTIONS, *REFERENCES, "item", "label", "caption", "footnote", "maketitle", "par"}
_COMMANDS |= {"widebar"}  # Authors build it from boxes, and a formula gets `\overline`.
_COMMANDS |= {"title", "begin", "end", "input", "emph", "textbf", "\\", "[", "]", "(", ")"}


def is_built_in(name: str) -> bool:
    if name.startswith("\\"):
        return name[1:] in _COMMANDS
    return name == "document" or any(name in kind for kind in (LISTS, TABLES, DISPLAYS, LISTINGS))
