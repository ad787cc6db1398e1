"""Numbered steps that run on into the next passages. A reader must not stop halfway unwarned."""

import re
from collections.abc import Sequence

from bookside.languages import Language
from bookside.v1.common_pb2 import Passage
from bookside_answerer.quoted.excerpts import Excerpt, excerpts
from bookside_answerer.quoted.relevance import Candidate

_STEP = re.compile(r"^(\d{1,9})[.)]\s", re.MULTILINE)


def _numbers(excerpt: Excerpt) -> list[int]:
    is_list = excerpt.kind == "whole" and _STEP.match(excerpt.markdown)
    return [int(number) for number in _STEP.findall(excerpt.markdown)] if is_list else []


def unfinished(chosen: Sequence[Candidate], language: Language) -> Candidate | None:
    """The steps quoted from the best passage, if that passage ends with them."""
    own = [candidate for candidate in chosen if candidate.passage.id == chosen[0].passage.id]
    last = max(own, key=lambda candidate: candidate.order)
    ends = _numbers(last.excerpt) and last.excerpt == excerpts(last.passage.content, language)[-1]
    return last if ends else None


def rest(section: Sequence[Passage], begun: Candidate, language: Language) -> list[Candidate]:
    """What the following passages hold, up to the last step."""
    found: list[Candidate] = []
    reached = _numbers(begun.excerpt)[-1]
    for passage in section:
        if passage.position <= begun.passage.position:
            continue
        parts = excerpts(passage.content, language)
        at = next((n for n, part in enumerate(parts) if _numbers(part)[:1] == [reached + 1]), None)
        if at is None or passage.starts_in_listing or passage.url != begun.passage.url:
            break
        found += [Candidate(passage, n, part) for n, part in enumerate(parts[: at + 1])]
        reached = _numbers(parts[at])[-1]
    return found
