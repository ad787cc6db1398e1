"""A passage as the excerpts that can be quoted: sentences, lists or items, table rows, code."""

import re
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Literal

import pyromark

from bookside.languages import Language
from bookside.languages.cues import cue
from bookside_answerer.plain_text import OPTIONS

Kind = Literal["sentence", "item", "row", "code", "line", "whole"]

# A list or table up to this long is quoted whole; half an answer's room.
WHOLE = 400
_PICTURE = re.compile(r"\[?!\[[^\]]*\]\([^)]*\)(?:\]\([^)]*\))?")
_NUMBERED = re.compile(r"\d+[.)]\s")


@dataclass(frozen=True)
class Excerpt:
    markdown: str
    kind: Kind
    block: int
    """The number of its paragraph, list, table or listing in the passage."""
    lead: str = ""
    """The line that introduces its block, which is quoted with it and never alone."""
    header: str = ""
    """A table row's header."""

    @property
    def asks(self) -> bool:
        return self.markdown.rstrip("*_").endswith(("?", "？", "؟"))

    @property
    def is_output(self) -> bool:
        return self.kind == "code" and self.markdown.partition("\n")[0].endswith("output")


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


def _split(source: bytes, block: _Block, number: int, language: Language) -> list[Excerpt]:
    def text(start: int, end: int) -> str:
        # From the start of the line, since indentation decides what a block is.
        return source[source.rfind(b"\n", 0, start) + 1 : end].decode().rstrip()

    whole = text(block.start, block.end)
    if block.tag == "Paragraph":
        sentences = language.sentences(_PICTURE.sub("", whole).strip())
        return [Excerpt(sentence, "sentence", number) for sentence in sentences]
    # A listing is read as lines between fences. Only a caller of `Sync` sends any other kind.
    if block.tag == "CodeBlock" and whole.lstrip().startswith(("```", "~~~")) and "\n" in whole:
        return [Excerpt(whole, "code", number)]
    if len(whole) > WHOLE and block.tag == "List" and not _NUMBERED.match(whole.lstrip()):
        items = [text(*item) for item in block.children]
        if not any(item.endswith(":") for item in items):
            return [Excerpt(item, "item", number) for item in items]
    if len(whole) > WHOLE and block.tag == "Table" and len(block.children) > 1:
        header = text(block.start, block.children[1][0])
        return [Excerpt(text(*row), "row", number, header=header) for row in block.children[1:]]
    return [Excerpt(whole, "whole", number)]


def _introduces(sentence: str, language: Language, *, alone: bool, before: str) -> bool:
    """Whether a paragraph's last sentence only leads to the next block, whose tag is `before`."""
    if before in ("List", "Table", "CodeBlock") and cue("points_ahead", language).search(sentence):
        return True
    bare = sentence.rstrip("*_ ")
    # A label in bold, or the signature that heads an entry of a reference.
    is_label = re.fullmatch(r"\*\*[^*]*[^*.!]\*\*", sentence) or (
        re.fullmatch(r"`[^`]+`", sentence) and before == "Paragraph"
    )
    is_title = (
        alone and len(bare) < 80 and bool(is_label or not re.search(r"[.!?。।؟۔:`$]|\d$", bare))
    )
    return bare.endswith((":", "：")) or is_title


@lru_cache(maxsize=512)
def excerpts(content: str, language: Language) -> tuple[Excerpt, ...]:
    source = content.encode()
    found: list[Excerpt] = []
    lead = ""
    blocks = _blocks(content)
    for number, block in enumerate(blocks):
        parts = _split(source, block, number, language)
        next_lead = ""
        if parts and block.tag in ("Paragraph", "Heading"):
            last, after = parts[-1].markdown, "".join(b.tag for b in blocks[number + 1 :][:1])
            if block.tag == "Heading" or _introduces(
                last, language, alone=len(parts) == 1, before=after
            ):
                next_lead = parts.pop().markdown
        found += [replace(part, lead=lead) for part in parts]
        lead = next_lead if parts or not lead else f"{lead}\n\n{next_lead}"
    if not found and lead and not lead.rstrip("*_ ").endswith(":"):
        return (Excerpt(lead, "whole", 0),)
    return tuple(found)
