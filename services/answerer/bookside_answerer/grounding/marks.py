"""Finding citation marks in a sentence, and telling them from subscripts and lists."""

import re
from dataclasses import dataclass

CODE_SPAN = r"(?<![`\\])(?P<ticks>`+)(?!`)[^\n]*?(?<!`)(?P=ticks)(?!`)"
# As models write them: [1], [1, 2], [1-3], [^1], [Passage 1], 【1†source】, [1](a-link).
_NUMBER = r"(?:\^|(?i:passages?|sources?)[ ])?\d{1,3}"
MARK = rf"[\[【]{_NUMBER}(?:[ ]?[,;–-][ ]?{_NUMBER})*(?:†\w*)?[\]】](?:\([^\s()]*\))?"
RUNS = re.compile(rf"{CODE_SPAN}|\$[^\s$][^$\n]*\$|\\.|(?P<run>[ ]*{MARK}(?:,?[ ]?{MARK})*)")
LONGEST_RANGE = 20


@dataclass(frozen=True)
class Clause:
    text: str
    marks: tuple[int, ...]
    """The numbers in the marks that follow the text."""


def clauses(sentence: str, shown: str) -> list[Clause]:
    """The sentence cut at its marks; the last clause is what follows them, and has none.

    `shown` is the text that the model was given. It tells `angles[1]` from `12 metres[1]`.
    """
    found: list[Clause] = []
    text, start = "", 0
    for match in RUNS.finditer(sentence):
        if not (run := match["run"]):
            continue
        text += sentence[start : match.start()]
        start = match.end()
        numbers = _numbers(run)
        if _is_subscript(text, run, sentence[start:], shown):
            text += run
        elif text.endswith("=") or _is_list(text, run, numbers, shown):
            text += re.sub(r"\[(?=[1-9]\d?\])", r"\\[", run)
        else:
            found.append(Clause(text, numbers))
            text = ""
    return [*found, Clause(text + sentence[start:], ())]


def _numbers(run: str) -> tuple[int, ...]:
    numbers: list[int] = []
    for first, last in re.findall(r"(\d+)(?: ?[–-] ?(\d+))?", re.sub(r"\(.*?\)|†\w*", "", run)):
        numbers += range(int(first), max(int(first), int(last or first)) + 1)[:LONGEST_RANGE]
    return tuple(numbers)


def _is_subscript(before: str, run: str, after: str, shown: str) -> bool:
    name = re.search(r"(?a)[\w\]]+\Z", before[-80:])
    if not name or not re.match(r"\[\d", run):
        return False
    word = name[0]
    ends_clause = re.match(r"[.,;:!?](?!\w)|\s*\Z", after)
    if not ends_clause or run.startswith("[0") or f"{word}[" in shown or re.search(r"[_\]]", word):
        return True
    if re.search(r"(?<!\d )\b[A-Za-z]\Z", before):
        return True  # A variable, unless it is the unit of a number.
    return word.islower() and not re.search(rf"\b{word}\b", shown)


def _is_list(before: str, run: str, numbers: tuple[int, ...], shown: str) -> bool:
    repeats = len(set(numbers)) < len(numbers)
    one_bracket = run.count("[") == 1 and len(numbers) > 1
    return one_bracket and (0 in numbers or repeats or before[-8:] + run in shown)
