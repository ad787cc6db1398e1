"""A passage as the smallest pieces that can be quoted, and a run of those as Markdown again."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from typing import Any, Literal

import pyromark

from bookside.languages import Language, cues, letters
from bookside.terms import text_terms
from bookside_answerer.plain_text import OPTIONS

Kind = Literal["sentence", "item", "step", "row", "code", "block"]

# A list, table or listing of up to this many characters is never cut.
WHOLE = 300
# Nor is a listing cut between two lines, unless they run to this many with no blank one.
WHOLE_CODE = 500
_PICTURE = re.compile(r"\[?!\[(?:\\.|[^\]\\])*\]\([^)]*\)(?:\]\([^)]*\))?")
_FENCE = re.compile(r"`{3,}|~{3,}")
_ENDED = re.compile(r"[.!?。！？।؟۔…][\W_\d]*$")
_LABEL = re.compile(r"\*\*[^*]*[^*.!]\*\*")


@dataclass(frozen=True)
class Excerpt:
    """A sentence, a list's item, a table's row, some lines of code, or a short block whole.

    What is true of it for every question is worked out once, and kept with its passage's excerpts.
    """

    language: Language
    block: int
    """The number of its paragraph, list, table or listing in the passage."""
    markdown: str
    kind: Kind
    lead: str = ""
    """The words that introduce its block, which are quoted with it and never alone."""
    head: str = ""
    """A row's header, or the fence that opens a listing."""

    @property
    def text(self) -> str:
        return f"{self.lead} {self.head if self.kind == 'row' else ''} {self.markdown}".strip()

    @cached_property
    def terms(self) -> tuple[str, ...]:
        return tuple(text_terms(self.text, self.language))

    @cached_property
    def letters(self) -> str:
        return letters(self.markdown)

    @cached_property
    def points_elsewhere(self) -> bool:
        return self.kind != "code" and cues.has("points_elsewhere", self.markdown, self.language)


@dataclass
class _Block:
    tag: str
    start: int
    end: int
    children: list[tuple[int, int]] = field(default_factory=list)


def _name(event: Any) -> str:
    return event if isinstance(event, str) else str(next(iter(event)))


def _blocks(content: str) -> list[_Block]:
    """Top-level blocks with their children, as ranges of UTF-8 bytes."""
    blocks: list[_Block] = []
    depth = 0
    event: Any
    for event, span in pyromark.events_with_range(content, options=OPTIONS):
        if _name(event) == "End":
            depth -= 1
            continue
        if depth == 1:
            blocks[-1].children.append((span["start"], span["end"]))
        if _name(event) == "Start":
            if depth == 0:
                blocks.append(_Block(_name(event["Start"]), span["start"], span["end"]))
            depth += 1
    return blocks


def _code_parts(code: str) -> list[str]:
    """Cut at blank lines, and between the lines of a part that is still too long."""
    if len(code) <= WHOLE:
        return [code]
    parts = re.split(r"(?<=\n)\n(?=.)", code)
    lines = ([part] if len(part) <= WHOLE_CODE else part.split("\n") for part in parts)
    return [line for own in lines for line in own]


def _split(source: bytes, block: _Block, number: int, language: Language) -> list[Excerpt]:
    def text(start: int, end: int) -> str:
        # From the start of the line, since indentation decides what a block is.
        return source[source.rfind(b"\n", 0, start) + 1 : end].decode().rstrip()

    whole, excerpt = text(block.start, block.end), partial(Excerpt, language, number)
    if block.tag == "Paragraph":
        sentences = language.sentences(_PICTURE.sub("", whole).strip())
        return [excerpt(sentence, "sentence") for sentence in sentences]
    if block.tag == "CodeBlock" and _FENCE.match(whole) and whole.count("\n") > 1:
        head, _, rest = whole.partition("\n")
        parts = _code_parts(rest.rpartition("\n")[0])
        return [excerpt(part, "code", head=head) for part in parts]
    if block.tag == "List":
        items = [text(*item) for item in block.children] if len(whole) > WHOLE else [whole]
        kind: Kind = "step" if whole.lstrip()[0].isdigit() else "item"
        return [excerpt(item, kind) for item in items]
    if block.tag == "Table" and len(whole) > WHOLE and len(block.children) > 1:
        header = text(block.start, block.children[1][0])
        return [excerpt(text(*row), "row", head=header) for row in block.children[1:]]
    return [excerpt(whole, "block")]


def is_complete(sentence: str) -> bool:
    """Not a label, nor words that lead up to a list or a formula."""
    ends = _ENDED.search(sentence[-12:]) and not sentence.rstrip("*_ ").endswith((":", "："))
    return bool(ends) and not _LABEL.fullmatch(sentence)


def is_fragment(text: str) -> bool:
    """Whether it is the rest of a sentence: a displayed formula, or the "where…" after one."""
    return text[:1].islower() or text.startswith("$$")


def _resumes(before: Excerpt, text: str) -> bool:
    return before.markdown.endswith("$$") and is_fragment(text) and len(before.text) < WHOLE


@lru_cache(maxsize=1024)
def excerpts(content: str, language: Language) -> tuple[Excerpt, ...]:
    source, blocks = content.encode(), _blocks(content)
    found: list[Excerpt] = []
    lead = ""
    for number, block in enumerate(blocks):
        parts = _split(source, block, number, language)
        after = blocks[number + 1].tag if number + 1 < len(blocks) else ""
        next_lead = ""
        if parts and parts[-1].kind == "sentence" and after:
            last = parts[-1].markdown
            # A glossary's entry often has no full stop, and leads up to nothing.
            is_entry = after == "Paragraph" and re.match(r"\*\*[^*]+\*\*: .", parts[0].markdown)
            if after == "CodeBlock" or not (is_complete(last) or is_entry or last.endswith("$$")):
                next_lead = parts.pop().markdown
        if (
            parts
            and found
            and block.tag == "Paragraph"
            and _resumes(found[-1], lead or parts[0].markdown)
        ):
            rest = "\n\n".join(filter(None, [lead, parts[0].markdown]))
            whole = f"{found[-1].markdown}\n\n{rest}"
            found[-1], lead = replace(found[-1], markdown=whole, block=number), ""
            parts = parts[1:]
        # A lead goes with every item, row or line of its block, but only with the first sentence.
        found += [
            replace(part, lead=lead) if part.kind != "sentence" or not n else part
            for n, part in enumerate(parts)
        ]
        lead = next_lead if parts else "\n\n".join(filter(None, [lead, next_lead]))
        if len(lead) > 2 * WHOLE:  # Slides and verse have many lines that never end.
            found.append(Excerpt(language, number, lead, "block"))
            lead = ""
    return (*found, Excerpt(language, len(blocks), lead, "block")) if lead else tuple(found)


def block_markdown(parts: Sequence[Excerpt]) -> str:
    first = parts[0]
    body = (" " if first.kind == "sentence" else "\n").join(part.markdown for part in parts)
    if first.kind == "code":
        body = body.rstrip("\n") + "\n" + _FENCE.findall(first.head)[0]
    return "\n\n".join(filter(None, [first.lead, f"{first.head}\n{body}" if first.head else body]))
