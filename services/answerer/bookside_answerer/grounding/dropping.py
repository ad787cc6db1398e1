"""An answer cut down to what the book backs, for `BOOKSIDE_UNSUPPORTED=drop`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from bookside_answerer.grounding.checker import Verdict
from bookside_answerer.grounding.draft import Checked
from bookside_answerer.grounding.marks import Clause
from bookside_answerer.grounding.segments import LIST_ITEM, Segment

LEADS_IN = re.compile(r"[:：](?=[*_\s]*\Z)")
TABLE_HEAD_ROWS = 2


def backed_only(checked: Sequence[Checked]) -> list[Checked]:
    """A paragraph, list or table with nothing backed goes whole, with the line that led to it."""
    groups = groupby(checked, key=lambda c: not c.segment.text.strip())
    kept: list[Checked] = []
    for block in (list(group) for is_blank, group in groups if not is_blank):
        left = _backed_in(block) if any(c.verdict.backers for c in block) else []
        if not (left and left[0] is block[0]):
            _end_lead_in(kept)
        kept += [*left, _spacing("\n")] if left else []
    return kept


def _backed_in(block: Sequence[Checked]) -> list[Checked]:
    kept: list[Checked] = []
    bullet, is_line_open, has_dropped = "", False, False
    for at, own in enumerate(block):
        text, verdict = own.segment.text, own.verdict
        if item := LIST_ITEM.match(text):
            bullet, has_dropped = item[0], False
        # A remark such as "Then halve it." means nothing without the sentence before it.
        is_remark = not (verdict.is_own or verdict.against or has_dropped or own.is_row)
        if verdict.backers or is_remark or (own.is_row and at < TABLE_HEAD_ROWS):
            kept += [_spacing(bullet), own] if bullet and not item else [own]
            bullet, is_line_open, has_dropped = "", not text.endswith("\n"), False
            continue
        has_dropped = True
        if not any(c.verdict.backers for c in block[at:] if LIST_ITEM.match(c.segment.text)):
            _end_lead_in(kept)
        if text.endswith("\n"):
            kept += [_spacing("\n")] if is_line_open else []
            bullet, is_line_open = "", False
    return kept


def _end_lead_in(kept: list[Checked]) -> None:
    """A line that led in to what is dropped goes too, or if it is backed, ends with a stop."""
    at = max((at for at, own in enumerate(kept) if own.text), default=None)
    if at is None or kept[at].segment.code or not LEADS_IN.search(kept[at].text):
        return
    *first, last = kept[at].clauses
    stopped = replace(kept[at], clauses=(*first, replace(last, text=LEADS_IN.sub(".", last.text))))
    is_line_end = kept[at].segment.text.endswith("\n")
    kept[at] = stopped if kept[at].verdict.backers else _spacing("\n" * is_line_end)


def _spacing(text: str) -> Checked:
    return Checked(Segment(text, code=False), (Clause(text, ()),), Verdict())
