"""Questions that a page's headings suggest, the likeliest first. None has been checked yet."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from bookside.languages import language, primary, say
from bookside.v1.common_pb2 import ROLE_EXERCISE, ROLE_SOLUTION, Passage
from bookside_gateway.rendering import blocks
from bookside_gateway.rendering.tree import text_of

LONGEST_HEADING, OPENING = 60, 600
_NUMBER = re.compile(r"^(?:\w+ \d+[:.]|[\d.]*\d\.?)\s+")


@dataclass(frozen=True)
class Topic:
    heading: str
    url: str
    question: str = ""
    """In the book's words and language, where they make one."""

    def asked_in(self, code: str, book_code: str) -> str:
        if self.question and primary(code) == primary(book_code):
            return self.question
        return say("Explain “{title}”", code, title=self.heading)


def topics(page: Sequence[Passage], code: str) -> list[Topic]:
    """A heading names a topic if its section uses its words, as "Summary" or "Setup" seldom do."""
    stems_of, ranked = language(code).stems, []
    taught = (passage for passage in page if passage.role not in (ROLE_EXERCISE, ROLE_SOLUTION))
    for (url, title), run in groupby(taught, lambda p: (p.url, p.section_title or p.title)):
        heading = _NUMBER.sub("", title)
        if len(heading) > LONGEST_HEADING or not (stems := stems_of(heading)):
            continue
        text = "\n".join(text_of(block) for p in run for block in blocks.render(p.content))
        used = Counter(stems_of(text))
        question = (
            heading if heading.endswith(("?", "？", "؟")) else _definition(heading, text, code)
        )
        if (uses := min(used[stem] for stem in stems)) or question:
            ranked.append(((bool(question), uses), Topic(heading, url, question)))
    return [topic for _, topic in sorted(ranked, key=lambda pair: pair[0], reverse=True)]


def _definition(heading: str, text: str, code: str) -> str:
    """ "What is a node?", from an English section headed "Nodes" that says "A node is a…"."""
    if primary(code) != "en":
        return ""
    term = re.escape(re.sub(r"(?i)^(?:an?|the) |s$", "", heading))
    opening = rf"(?im)(?:^|\. )((?:an? |the )?{term}s?) (is|are) (?:an?|the) "
    if not (found := re.search(opening, text[:OPENING])):
        return ""
    subject, verb = found.groups()
    # The capital that opens a sentence stays only on a name, which has it within a sentence too.
    first = subject.split()[0]
    is_name = not first.istitle() or re.search(rf"[a-z,] {re.escape(first)}\b", text)
    if first in ("A", "An", "The") or not is_name:
        subject = subject[0].lower() + subject[1:]
    return f"What {verb} {subject}?"
