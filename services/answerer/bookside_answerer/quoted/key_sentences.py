"""The sentences that carry a part of the book, for its summary and its quiz."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

from bookside.languages import Language, cues
from bookside.terms import text_terms
from bookside.v1.common_pb2 import ROLE_EXERCISE, ROLE_OUTPUT, ROLE_SOLUTION, Passage
from bookside_answerer.plain_text import plain
from bookside_answerer.quoted.excerpts import Excerpt, excerpts
from bookside_answerer.quoted.relevance import Candidate

# In bytes of UTF-8, which evens out scripts.
SHORTEST, LONGEST = 45, 420
# Beside centrality, which is at most 1. Set by reading the summaries of five books.
DEFINES, EMPHASIS, HEADING, OPENING, MID_PARAGRAPH, CODE_SPAN = 0.8, 0.15, 0.35, 0.35, -0.1, -0.1
# Enough of a long section to judge it by.
MAX_PASSAGES = 12


def name_terms(heading: str, language: Language) -> frozenset[str]:
    """A heading's terms, less its number."""
    return frozenset(stem for stem in text_terms(heading, language) if not stem[0].isdigit())


def teaches(passage: Passage, language: Language) -> bool:
    is_aside = any(cues.is_label("aside", h, language) for h in passage.trail[1:])
    return passage.role not in (ROLE_EXERCISE, ROLE_SOLUTION, ROLE_OUTPUT) and not is_aside


def topics(passages: Sequence[Passage], most: int) -> list[tuple[str, list[Passage]]]:
    """The passages under the headings of the highest level that has several, or in even runs."""

    def name(passage: Passage, depth: int) -> tuple[str, ...]:
        return passage.file_path, *passage.trail[:depth]

    groups: list[tuple[str, list[Passage]]] = []
    for depth in range(1, 5):
        groups = [
            (key[-1], list(own)) for key, own in groupby(passages, partial(name, depth=depth))
        ]
        if len(groups) >= min(4, most) or (depth == 1 and len(groups) > 2):
            break
    if len(groups) < 3 and len(passages) > len(groups):
        step = math.ceil(len(passages) / min(most, 5))
        return [("", list(passages[n : n + step])) for n in range(0, len(passages), step)]
    longest = sorted(groups, key=lambda group: -sum(len(p.content) for p in group[1]))[:most]
    return [group for group in groups if any(group is kept for kept in longest)]


def stands_alone(excerpt: Excerpt, language: Language) -> bool:
    text = excerpt.markdown
    return (
        excerpt.kind == "sentence"
        and not excerpt.lead.endswith("`")  # It describes one entry of a reference.
        and not text.rstrip('*_)"”')[-1:].isalnum()
        and not (text[0].islower() or text[0] == "(" or excerpt.asks)
        and not cues.points_back(text, language)
        and not cues.cue("points_at_page", language).search(text)
        and not cues.is_signpost(text, language)
        and SHORTEST <= len(plain(text).encode()) <= LONGEST
    )


def ranked(passages: Sequence[Passage], language: Language) -> list[Candidate]:
    """The sentences that can be read alone, best first; `chance` holds each one's score."""
    passages = passages[:MAX_PASSAGES]
    found = [
        Candidate(passage, order, excerpt)
        for passage in passages
        for order, excerpt in enumerate(excerpts(passage.content, language))
    ]
    uses = Counter(stem for c in found for stem in text_terms(c.excerpt.markdown, language))
    most = math.log1p(max(uses.values(), default=1))
    scored = []
    for n, candidate in enumerate(found):
        if not stands_alone(candidate.excerpt, language):
            continue
        text, passage = candidate.excerpt.markdown, candidate.passage
        stems = text_terms(text, language)
        heading, title = (
            name_terms(name, language) for name in (passage.section_title, passage.title)
        )
        is_first = n == 0 or found[n - 1].passage.url != passage.url
        score = (
            sum(math.log1p(uses[stem] - 1) for stem in stems) / most / max(len(stems), 8)
            + DEFINES * max(cues.defines(text, named, language) for named in (heading, title))
            + EMPHASIS * ("*" in text)
            + HEADING * len(stems & heading) / max(len(heading), 1)
            + OPENING * (is_first / 2 + 1 / (2 + n / 3))
            + MID_PARAGRAPH
            * (not is_first and found[n - 1].excerpt.block == candidate.excerpt.block)
            + CODE_SPAN * max(text.count("`") / 2 - 1, 0)
            - len(cues.cue("personal", language).findall(text)) / 5
        )
        scored.append(replace(candidate, excerpt=replace(candidate.excerpt, lead=""), chance=score))
    return sorted(scored, key=lambda candidate: -candidate.chance)
