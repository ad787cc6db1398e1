"""A multiple-choice or true-or-false exercise's options, and which of them its solution names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from bookside_book.document.blocks import Block, Heading, Item, paragraph, to_markdown
from bookside_book.document.inline import between
from bookside_book.document.numbering import label_number, leading_number
from bookside_book.document.role_names import OPTION, OPTION_LETTERS, named
from bookside_book.document.words import words_for

_INLINE = re.compile(r"(?:^|(?<=\s))(?:\(([A-Ha-h])\)|([A-H])[.)]|([a-h])\))\s+")
_COMPONENT = re.compile(r"(?<= )\((\d)\) ")
_TRUE, _FALSE = words_for("true"), words_for("false")
_TRUTH = re.compile(rf"(?:^\W*|\W){words_for('true_or_false')}(?:\W*$|\s*[:：?.,)–—-])", re.I)
_CHOOSES = re.compile(
    r"\b(?:which (?:\w+ )?of (?:the following|these)"
    r"|multiple[- ]choice|(?:choose|select) (?:one|the))",
    re.I,
)
_ORDERS = re.compile(r"\b(?:order|rank|match|sort|arrange|each|all that apply)\b", re.I)
_LEAD = re.compile(
    r"\W*(?:explanation\W+)?(?:the )?(?:(?:correct|right|best) )?"
    r"(?:answer|option|choice) (?:is:?|(?=\(?[A-H]\b))\s*",
    re.I,
)
_LABEL = re.compile(r"[^:：.\n]{1,40}(?:[:：.]\s*|$)")
_NAMED = re.compile(
    r"\(?([A-Ha-h1-8])(?:\)[.:]?|[.:](?=\s|$)|\s+[-–—](?=\s)|$"
    r"| is correct(?:[.:!]|$|,?(?= because| since| as ))| (?=\())\s*"
)
_DECLARES = re.compile(
    r"(?:\b(?i:option|choice|answer) )?\(?\b([A-H1-8])\)? is (?:the )?"
    r"(?:(?:correct|right)(?: answer| option| one)?|solution|answer)\b"
)
_DENIES = re.compile(r"\W*(?:incorrect|wrong|no\b|not\b|false|is (?:not|wrong|incorrect))", re.I)
_ALSO = re.compile(r"\b(?:also|both|too)\b.{0,30}\b(?:correct|right|accept)|\bcorrect too\b", re.I)


@dataclass(frozen=True)
class Choice:
    prompt: str
    options: tuple[str, ...]
    texts: tuple[str, ...]
    """The options as plain text."""
    style: Literal["letters", "numbers", "bullets", "component", "truth"]
    is_evident: bool
    """Whether they are options even with no key to show it, and not an exercise's parts."""


def choice_in(items: Sequence[Item], group: str) -> Choice | None:
    """`group` is the name under which the exercise stands."""
    blocks = _question(items)
    if not blocks:
        return None
    if found := _lettered(blocks) or _on_one_line(blocks) or _listed(blocks):
        lead, options, style = found
        texts = tuple(" ".join(block.text for block in option).strip() for option in options)
        asked = " ".join(block.text for block in lead if block.kind == "paragraph")
        is_fair = 1 < len(texts) == len(set(texts)) and all(texts) and lead
        if (
            not is_fair
            or all(text.endswith("?") for text in texts)
            or (_TRUTH.search(asked) and len(texts) > 2)
        ):
            return None
        first = next((OPTION.match(b.text) for b in blocks if OPTION.match(b.text)), None)
        is_capital = style == "letters" and bool(first and first[0].isupper())
        is_evident = style == "component" or (
            not _ORDERS.search(asked)
            and bool(
                _CHOOSES.search(f"{group} {asked}")
                or (is_capital and re.search(r"[?？]|__", asked))
            )
        )
        return Choice(_markdown(lead), tuple(map(_markdown, options)), texts, style, is_evident)
    asked = " ".join(block.text for block in blocks if block.kind == "paragraph")
    has_parts = len({block.containers for block in blocks}) > 1 or _INLINE.search(asked)
    names = _TRUTH.search(asked) or _TRUTH.search(group)
    if not names or has_parts or sum(block.kind == "paragraph" for block in blocks) > 2:
        return None
    true, false = (re.search(words, names[0], re.I) for words in (_TRUE, _FALSE))
    truth = (true[0].capitalize(), false[0].capitalize()) if true and false else ("True", "False")
    return Choice(_markdown(blocks), truth, truth, "truth", is_evident=True)


def _question(items: Sequence[Item]) -> list[Block]:
    """Without its hints, its number and its label."""
    blocks: list[Block] = []
    for item in items:
        if any(mark.is_hint for mark in item.marks) or re.match(r"Hints?[:：]", item.text):
            break
        start = 0 if blocks else label_number(item.text)[1] or leading_number(item)[1]
        label = None if blocks or start else _LABEL.match(item.text)
        if label and (named(label[0]) or label[0].startswith("Question")):
            start = 0 if _TRUTH.search(label[0]) else label.end()
        if isinstance(item, Heading):
            blocks += paragraph([item.text[start:]])
        elif item.kind != "paragraph":
            blocks.append(item)
        elif item.text[start:].strip():
            blocks.append(_from(item, start))
    return blocks


def _from(block: Block, start: int, end: int | None = None) -> Block:
    return replace(
        block, spans=between(block.spans, start, len(block.text) if end is None else end)
    )


def _markdown(blocks: Sequence[Block]) -> str:
    parts = [(block, "".join(span.markdown for span in block.spans)) for block in blocks]
    outer = next((block.containers for block in blocks if block.containers), ())
    unwrapped = blocks[0].containers or (outer if blocks[0].spans[0].plain == "" else ())
    bare = [
        (replace(block, containers=tuple(c for c in block.containers if c not in unwrapped)), body)
        for block, body in parts
        if body.strip()
    ]
    return to_markdown(bare)


_Split = tuple[
    list[Block], list[list[Block]], Literal["letters", "numbers", "bullets", "component"]
]


def _lettered(blocks: list[Block]) -> _Split | None:
    labels = {
        at: found
        for at, block in enumerate(blocks)
        if block.kind == "paragraph" and (found := OPTION.match(block.text))
    }
    letters = "".join(found["letter"] for found in labels.values()).upper()
    if len(letters) < 2 or not OPTION_LETTERS.startswith(letters):
        return None
    starts = list(labels)
    options = [
        [_from(blocks[at], labels[at].end()), *blocks[at + 1 : end]]
        for at, end in zip(starts, [*starts[1:], len(blocks)], strict=True)
    ]
    # What follows the last option is more of the exercise, unless each option is as long.
    if len(options[-1]) > max(map(len, options[:-1])):
        return None
    return blocks[: starts[0]], options, "letters"


def _on_one_line(blocks: list[Block]) -> _Split | None:
    *lead, last = blocks
    is_component = last.text.startswith("Options: (1) ")
    labels = list((_COMPONENT if is_component else _INLINE).finditer(last.text))
    marks = "".join(found[found.lastindex or 0] for found in labels).upper()
    if last.kind != "paragraph" or len(marks) < 2:
        return None
    if not ("123456789" if is_component else OPTION_LETTERS).startswith(marks):
        return None
    ends = [*(found.start() for found in labels[1:]), None]
    options = [[_from(last, found.end(), end)] for found, end in zip(labels, ends, strict=True)]
    if labels[0].start() and not is_component:
        lead.append(_from(last, 0, labels[0].start()))
    return lead, options, "component" if is_component else "letters"


def _listed(blocks: list[Block]) -> _Split | None:
    """A list that ends the exercise."""
    depth, start = len(blocks[-1].containers), len(blocks)
    while start and len(blocks[start - 1].containers) == depth > len(blocks[0].containers):
        start -= 1
    listed = blocks[start:]
    items = [block.containers[-1] for block in listed]
    if not 1 < len(set(items)) == len(items) <= len(OPTION_LETTERS) or items[0].marker == "> ":
        return None
    is_counted = [item.number for item in items] == [str(n + 1) for n in range(len(items))]
    return blocks[:start], [[block] for block in listed], "numbers" if is_counted else "bullets"


def key_of(choice: Choice, solution: Sequence[Item]) -> int | None:
    """The one option that the solution opens by naming."""
    lines = list(filter(None, map(_without_label, solution)))
    if not lines or any(_ALSO.search(line) for line in lines):
        return None
    line, texts = lines[0], [_bare(text) for text in choice.texts]
    if choice.style == "truth":
        found = re.match(rf"(?:({_TRUE}|t$)|{_FALSE}|f$)(?:\s*$|\s*[.,:;!(。，–—-])", line, re.I)
        is_mixed = re.match(
            rf"\W*(?:{_TRUE}|{_FALSE})\W*$",
            (line[found.end() :] or "".join(lines[1:2])) if found else "",
            re.I,
        )
        return None if not found or is_mixed else 0 if found[1] else 1
    spelled = [at for at, text in enumerate(texts) if _bare(line) == text]
    found = _NAMED.match(line)
    labels = "12345678" if choice.style == "numbers" else OPTION_LETTERS
    declared = [match for text in lines for match in _DECLARES.finditer(text)]
    if len({match[1] for match in declared}) > 1:
        return None
    if _is_declared(declared, line, choice) and declared[0][1] in labels[: len(texts)]:
        return labels.index(declared[0][1])
    if not found or found[1].upper() not in labels[: len(texts)] or choice.style == "bullets":
        others = [text for text in lines[1:] if _bare(text) in texts]
        return spelled[0] if len(spelled) == 1 and not others else None
    key, rest = labels.index(found[1].upper()), line[found.end() :]
    if spelled not in ([], [key]):
        return None
    if _bare(rest) in texts:
        is_named = _bare(rest) == texts[key]
    else:
        is_named = not rest or (choice.is_evident and not _DENIES.match(rest))
        is_named = is_named and not re.match(r"(?:and|or|[,&])\W*[A-Ha-h1-8]\b", rest)
    # A solution that goes through the letters in turn answers parts, or weighs every option.
    listed = [other for text in lines[1:] if (other := _NAMED.match(text))]
    goes_through = (rest and _INLINE.search(rest)) or any(
        other[1].upper() in labels and (rest or other.end() == len(other.string))
        for other in listed
    )
    return key if is_named and not goes_through else None


def _is_declared(declared: Sequence[re.Match[str]], line: str, choice: Choice) -> bool:
    """Whether a solution's first sentence is "Option 3 is correct.", of an exercise's one list."""
    opening = _DECLARES.match(line)
    is_sentence = opening and line[opening.end() : opening.end() + 1] in ("", ".")
    has_other_list = re.search(r"(?m)^\W*(?:1|A)[.)] ", choice.prompt)
    return (
        bool(is_sentence and len(declared) == 1 and choice.style != "bullets")
        and not has_other_list
    )


def _without_label(item: Item) -> str:
    text, own = item.text.strip(), item.task.number if item.task else ""
    number, end = leading_number(item)
    text = text[label_number(text)[1] or (end if number == own else 0) :]
    while (label := _LABEL.match(text)) and named(label[0]) in ("solution", "answer key"):
        text = text[label.end() :]
    outer = item.list_item if isinstance(item, Block) else None
    if outer and outer.number and not (own or outer.has_task):
        text = f"{outer.number}. {text}"
    lead = _LEAD.match(text)
    return text[lead.end() :] if lead else text


def _bare(text: str) -> str:
    return " ".join(text.split()).removesuffix(".").strip("()")
