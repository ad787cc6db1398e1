"""A run of the book as a quotation, under its section's name and with its key sentence in bold."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from bookside.v1.answerer_pb2 import Quotation
from bookside.v1.common_pb2 import ROLE_SUMMARY, Passage
from bookside_answerer.plain_text import plain
from bookside_answerer.quoted.excerpts import Excerpt, block_markdown
from bookside_answerer.quoted.relevance import Candidate
from bookside_answerer.quoted.runs import Run
from bookside_answerer.reply import ReplyBuilder

# A section's name is enough, unless it is as short as "Setup" or "Example 2".
SHORT_HEADING = 12
_CELL = re.compile(r"(?:\\.|[^|\s\\])(?:(?:\\.|[^|\\])*(?:\\.|[^|\s\\]))?")
_BOLD = re.compile(r"(?s)((`+).*?\2|(\${1,2})[^$]+\3|\\.)|\*\*")


def _emphasised(excerpt: Excerpt) -> Excerpt:
    """Bold cannot hold bold, nor span a displayed formula or a row's cells."""
    text = _BOLD.sub(lambda match: match[1] or "", excerpt.markdown)
    if excerpt.kind == "row":
        return replace(excerpt, markdown=_CELL.sub(r"**\g<0>**", text))
    is_plain = excerpt.kind == "sentence" and "$$" not in text
    return replace(excerpt, markdown=f"**{text}**") if is_plain else excerpt


def _markdown(shown: Sequence[Candidate], key: Candidate | None) -> str:
    return "\n\n".join(
        block_markdown([_emphasised(c.excerpt) if c is key else c.excerpt for c in block])
        for _, block in groupby(shown, lambda candidate: candidate.block)
    )


def _key_text(excerpt: Excerpt) -> str:
    """One line, such as a page can highlight."""
    if excerpt.kind == "code":
        return excerpt.markdown.strip().partition("\n")[0]
    lines = plain(f"{excerpt.head}\n{excerpt.markdown}").split("\n")
    return (lines[-1] if excerpt.kind == "row" else max(lines, key=len)).strip()


def _heading(passage: Passage, others: Sequence[Passage]) -> str:
    name = passage.section_title or passage.title
    has_namesake = any(p.section_title == name and p.file_path != passage.file_path for p in others)
    is_unclear = has_namesake or len(name) <= SHORT_HEADING or passage.role == ROLE_SUMMARY
    above = passage.title if has_namesake else "".join(passage.trail[-2:-1])
    return f"{above} › {name}" if is_unclear and above not in ("", name) else name


def quotations(runs: Sequence[Run], reply: ReplyBuilder, *, cite: bool = True) -> list[Quotation]:
    """Adds them to the reply. A near miss cites nothing."""
    keys, made = [run.key.passage for run in runs], []
    for run in runs:
        shown, key = run.shown, run.key
        ids = {candidate.passage.id for candidate in shown}
        around = [candidate for candidate in run.stretch if candidate.passage.id in ids]
        # A run that was asked for whole has no key sentence.
        stressed = key if key.chance and len(around) > 1 else None
        quotation = Quotation(
            heading=_heading(key.passage, keys),
            text=_markdown(shown, stressed),
            context=_markdown(around, stressed) if len(around) > len(shown) else "",
            url=key.passage.url,
            key_text=_key_text(key.excerpt),
        )
        if cite:
            best: dict[str, Candidate] = {}
            for candidate in sorted(shown, key=lambda candidate: -candidate.chance):
                best.setdefault(candidate.passage.id, candidate)
            quotation.marks.extend(
                reply.cite(c.passage, _key_text(c.excerpt)) for c in best.values()
            )
        reply.answer.parts.add(quotation=quotation)
        made.append(quotation)
    return made
