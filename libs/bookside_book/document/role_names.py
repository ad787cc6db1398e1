"""What books call their exercises, hints and solutions."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Literal

from bookside_book.document.words import words_for

Named = Literal["exercise", "task", "hint", "solution", "answer key", ""]
"""A `task` is a word such as "Problem 2", which a list of known faults uses too. An `answer key`
says by itself what it answers, where a bare `solution` may be chemistry or a bug's cure."""

_EXERCISE = (
    r"exercises?|quiz(?:zes)?|homework|worksheet|problem sets?|self[- ](?:test|check|assessment)"
    r"|(?:review|practice|study|discussion|revision|comprehension|exam|conceptual|critical thinking"
    r"|multiple[- ]choice|true or false|true/false|self[- ]check) (?:question|problem)s?"
    r"|problems?(?: and| &)? exercises?|multiple[- ]choice|true or false|true/false"
    r"|questions for (?:review|discussion|study)|(?:cod|programm)ing challenges?|knowledge check"
    r"|(?:check|test) your(?:self| understanding| knowledge)|try it yourself|your turn"
    r"|übung(?:en|saufgaben?)?|ejercicios?|exercices?|exercícios?|eserciz[io]o?|упражнени[ея]"
    r"|练习题?|习题|演習(?:問題)?|練習問題|अभ्यास"
)
_SOLUTION = (
    r"solutions?|answers?|(?:muster)?lösung(?:en)?|antwort(?:en)?|soluci[oó]n(?:es)?|respuestas?"
    r"|corrigés?|réponses?|soluç(?:ão|ões)|respostas?|soluzion[ei]|решени[ея]|ответы?"
    r"|(?:参考)?答案|解答例?|उत्तर|हल"
)
_NUMBER = r"#?(?:[a-z]?\d+[a-z]?(?:[.-]\d+)*|[a-z]\b)"
_KIND = (
    r"(?:(?:practical|practice|interactive|hands-on|review|optional|additional|further|more|bonus"
    r"|chapter|end-of-chapter|lab|coding|programming|quick|pop|mini|short|final|selected|the"
    r"|section|lesson|ungraded|multiple[- ]choice"
    rf"|(?:chapter|section|lesson|module|unit|week) {_NUMBER}) )*"
)
_SHOW = (
    r"(?:(?:(?:double[- ])?click|tap|expand|open)(?: here| me)? (?:to|for) )?"
    r"(?:(?:show|see|view|reveal|check|toggle|display)(?: me)? )?"
    r"(?:(?:the|an?|our|my|your|one|sample|model|suggested|possible|example|worked|correct|full) )*"
)
_TASK = r"challenge|problems|practice|aufgaben?|(?:problem|question|task|activity|q) ?(?=#?\d)"
_PATTERNS: dict[Named, str] = {
    "answer key": (
        rf"answer keys?|{_SHOW}(?:{_SOLUTION}) (?:to|for|of|zu|zur|de) (?:den |los |l')?{_KIND}"
        rf"(?:{_EXERCISE}|problems|questions|(?:problem|question|challenge|chapter)(?= \d)).*"
        rf"|{_KIND}(?:{_EXERCISE}|problem|challenge|lab)(?: {_NUMBER})?\W+(?:{_SOLUTION})"
    ),
    "solution": (
        rf"{_SHOW}(?:{_SOLUTION})(?: correct[aeo]| (?:and|&) (?:explanation|discussion)s?)?"
    ),
    "hint": rf"{_SHOW}(?:hints?|hinweise?|pistas?|indices?|提示|ヒント)",
    "exercise": rf"{_KIND}(?:{_EXERCISE})(?: (?:and|&|with) \w+| for .+)?",
    "task": rf"(?:mini[- ]|bonus )?(?:{_TASK})",
}
_NAME = re.compile(
    "|".join(
        rf"(?P<{name.replace(' ', '_')}>(?:{pattern})(?: ?{_NUMBER})?)"
        for name, pattern in _PATTERNS.items()
    )
)
_ABBREVIATION = re.compile(r"^\s*(?:soln?|ans)(?:\.|(?=:))", re.I)
_ORNAMENT = re.compile(r"^[\W\d_]+|[\s.!?:：…)\]]+$|[^\w\s\u0900-\u097f]+$")
_SUBTITLE = re.compile(r"[:：(]|\s[-–—|]\s|(?<=\d)\.\s")
_PARTS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_IN_IDENTIFIER: dict[str, Named] = {
    **dict.fromkeys(["exercise", "exercises", "quiz", "challenge"], "exercise"),
    **dict.fromkeys(["solution", "solutions", "answer", "answers"], "solution"),
}
_DECLARED = {
    **dict.fromkeys(["exercise", "exercises", "problem", "practice", "assessment"], "exercise"),
    **dict.fromkeys(["solution", "solutions", "answer", "answers"], "solution"),
    "example": "example",
}
_CONTINUED = (
    r"cont(?:inued|inuation|['’]?d)?|ctd|forts(?:etzung)?|fortgesetzt|suite|continuaci[oó]n"
    r"|continuação|continua(?:zione)?|segue|продолжение|जारी"
)
_CONTINUATION = re.compile(rf"(?:(?<!\w)(?:{_CONTINUED})(?!\w)|[续續]|続き|つづき)")
_PART = re.compile(
    r"\W+(?:(?:part|teil|partie|parte|часть|भाग|page|slide|step) (?:\d+|[a-z]|[iv]+)"
    r"|\d+ ?(?:/|of) ?\d+|[iv]{2,4})\W*$"
)
_COMMENT = re.compile(r"""(?:#|//|/\*|--|%|;|!|\(\*|<!--|\"{3}|'{3})\W*(?:(?<=@)\w+)?([^{]*)""")
_MAGIC = re.compile(r"(?:%%?|!)[a-z]")
_MAX_NAME_CHARS = 60
_PART_NAMES = {part: re.compile(words_for(part)) for part in ("objectives", "summary", "glossary")}
_BARE_SUMMARY = re.compile(words_for("bare_summary"))
_PROMISE = re.compile(rf"(?<![a-z]){words_for('promise')}\W*$", re.I)
_DECLARED_PARTS = {
    "objectives": r"(?:learning-?)?objectives|learning-?(?:objective|outcomes?|goals)"
    r"|what-you-will-learn",
    "summary": r"(?:section|chapter)-?summary|key-?(?:points|takeaways|concepts)",
    "glossary": r"(?:doc-)?glossary|key-?terms",
}
_ONE = re.compile(
    r"\b(?:exercise|problem|question|task|activity|challenge|q(?=\W*\d)|try it|your turn|übung"
    r"|(?:übungs)?aufgabe|ejercicio|exerc[ií]c(?:e|io)|esercizio|упражнение|solution|answer(?! key)"
    r"|(?:muster)?lösung|antwort|soluci[oó]n|respuesta|corrigé|réponse|solução|resposta|soluzione"
    r"|решение|ответ)(?![^\W\d])|(?:练习题?|习题|演習|問題|अभ्यास) ?\d|答案|解答|उत्तर|हल"
)
_SEVERAL = re.compile(r"\b(?:exercises|problems|questions|solutions|answers|problem sets?)\b")
OPTION_LETTERS = "ABCDEFGH"
OPTION = re.compile(r"\(?(?P<letter>[A-Ha-h])[.):](?:\s+|$)")
"""Opens an option, or a part of an exercise."""
FAULTS = re.compile(
    r"troubleshoot|\bfaqs?\b|frequently asked|pitfalls|fehlerbehebung|\w challenges|challenges in"
    r"|(?:common|known) (?:problem|issue|error|mistake|question)",
    re.I,
)
"""Heads a part whose problems and solutions are the reader's troubles and their cures."""


@lru_cache(maxsize=1024)
def named(label: str, *, any_part: bool = False) -> Named:
    """What a heading or label names, by its words before any subtitle: "Exercise 2: Loops"."""
    if not label:
        return ""
    label = _ABBREVIATION.sub("solution", label)
    text = _PART.sub("", without_continuation(label)).lstrip("0123456789. ")
    parts = _SUBTITLE.split(text, maxsplit=2)
    names = [_name(part) for part in parts[:2]]
    if names[0] in ("exercise", "task") and names[1:] == ["solution"]:
        return "answer key"
    # "Appendix B: Answers", or an admonition's kind and then its title.
    if any_part or re.match(r"(?:appendix|chapter|part|lab|week)\b", parts[0]):
        return names[0] or names[-1]
    return names[0]


def is_continuation(heading: str) -> bool:
    """Whether it says that it goes on from the one before: "Solution, cont'd"."""
    return bool(_CONTINUATION.search(heading[:200].casefold()))


def without_continuation(heading: str) -> str:
    """In lower case, and with nothing to show that it goes on from another."""
    text, count = _CONTINUATION.subn("", heading[:200].casefold())
    return " ".join(text.split()).strip(" .,:;…-–—()[]（）" if count else " ")


def first_comment(code: str) -> str:
    """The words of the comment that opens a listing, in any programming language."""
    for line in code[:1000].splitlines():
        found = _COMMENT.match(line := line.strip())
        if line and not found:
            break
        text = found[1].strip() if found else ""
        # A row of dashes, or a notebook's `%%time`, may stand above it.
        if text and (named(text) or not _MAGIC.match(line)):
            return text
    return ""


def _name(text: str) -> Named:
    text = _ORNAMENT.sub("", text).strip()
    found = _NAME.fullmatch(text) if len(text) <= _MAX_NAME_CHARS else None
    return next((name for name in _PATTERNS if found and found[name.replace(" ", "_")]), "")


def identified(identifiers: str) -> Named:
    """What a class, tag or component is: `ExerciseBlock`, `exercise-solution`."""
    words = [word.lower() for word in _PARTS.findall(identifiers)]
    found = {_IN_IDENTIFIER.get(word) for word in words}
    return "solution" if "solution" in found else "exercise" if "exercise" in found else ""


def declared(attrs: Mapping[str, str]) -> str:
    """`exercise`, `solution` or `example`, if an element says so as OpenStax and EPUB do."""
    kinds = " ".join(attrs.get(name, "") for name in ("data-type", "epub:type", "role"))
    found = {_DECLARED.get(kind.rpartition("-")[2]) for kind in kinds.lower().split()}
    return next((kind for kind in ("solution", "exercise", "example") if kind in found), "")


def is_role_box(kind: str, label: str) -> bool:
    """Whether it matters where an admonition or a tab ends."""
    title = label.rpartition(": ")[2]
    is_part = declared_part({"class": kind}) or part_named(title) or is_bare_summary(title)
    return bool(identified(kind) or named(label, any_part=True) or is_part)


def names_several(name: str) -> bool:
    """Whether the name of an exercise or a solution is that of a set: "Quiz", "Answers"."""
    name = _ABBREVIATION.sub("solution", name)
    text = _SUBTITLE.split(
        " ".join(_PARTS.findall(name)) if name.isalpha() and name.isascii() else name
    )
    title = " ".join(text[:1] if named(text[0]) else text).casefold()
    return bool(_SEVERAL.search(title) or not _ONE.search(title))


def part_named(label: str) -> str:
    """`objectives`, `summary` or `glossary`, if a heading or a label names one."""
    text = _bare(label)
    return next((part for part, name in _PART_NAMES.items() if name.fullmatch(text)), "")


def is_bare_summary(label: str) -> bool:
    return bool(_BARE_SUMMARY.fullmatch(_bare(label)))


def _bare(label: str) -> str:
    if len(label) > _MAX_NAME_CHARS:
        return ""
    return _ORNAMENT.sub("", re.sub(r"^appendix \w+\W+", "", label.casefold())).strip()


def is_promise(text: str) -> bool:
    """Whether it is a line such as "By the end of this section you will be able to:"."""
    return len(text) < 2 * _MAX_NAME_CHARS and bool(_PROMISE.search(text))


def declared_part(attrs: Mapping[str, str]) -> str:
    """As `part_named`, by a box's markup; or `abstract`. Themes call many things `summary`."""
    kinds = " ".join(attrs.get(name, "") for name in ("data-type", "epub:type", "role")).split()
    for name in [*kinds, *f"{attrs.get('class', '')} {attrs.get('data-opens', '')}".split()]:
        words = "-".join(_PARTS.findall(name)).lower()
        for part, pattern in _DECLARED_PARTS.items():
            if re.fullmatch(pattern, words):
                return part
    return next((kind for kind in ("summary", "abstract") if kind in kinds), "")
