"""A reply as it is put together from typed parts, and those parts as Markdown."""

import re
from collections.abc import Sequence
from textwrap import indent

from bookside.languages import Language, language, say
from bookside.passages import escaped
from bookside.v1.answerer_pb2 import Answer, AuthorText, Part, SectionLink
from bookside.v1.common_pb2 import Outcome, Passage, Source
from bookside.v1.search_pb2 import Offer, SearchResponse

# Outside code and maths, brackets round a number would be taken for a citation mark.
_LOOKS_LIKE_A_MARK = re.compile(r"(?s)(`+|~{3,}).*?\1|\$[^$\n]+\$|(?<![\w\\])\[(?=\d+\](?!\())")


class ReplyBuilder:
    def __init__(self, found: SearchResponse) -> None:
        self.found = found
        self.answer = Answer(request_type=found.request.type)
        self._scored = {source.passage.id: source for source in found.sources}

    @property
    def language(self) -> Language:
        """The book's."""
        return language(self.found.book_language)

    @property
    def reader_language(self) -> str:
        return self.found.request.language or self.found.book_language

    def notice(self, phrase: str, **fields: object) -> None:
        self.answer.parts.add(notice=say(phrase, self.reader_language, **fields))

    def cite(self, passage: Passage, supporting_text: str = "") -> int:
        """The passage's mark."""
        ids = [source.passage.id for source in self.answer.sources]
        if passage.id in ids:
            return ids.index(passage.id) + 1
        self.answer.sources.append(self._scored.get(passage.id) or Source(passage=passage))
        self.answer.sources[-1].supporting_text = supporting_text
        return len(ids) + 1

    def finish(self, outcome: Outcome.ValueType, offers: Sequence[Offer] = ()) -> Answer:
        answer, code = self.answer, self.reader_language
        answer.outcome = outcome
        answer.text = "\n\n".join(filter(None, (_markdown(part, code) for part in answer.parts)))
        answer.offers.extend(offers)
        answer.follow_ups.extend(offer.label for offer in offers)
        return answer


def _markdown(part: Part, code: str) -> str:
    match part.WhichOneof("content"):
        case "quotation" if part.quotation.marks:
            marks = " ".join(f"[{mark}]" for mark in part.quotation.marks)
            text = indent(_without_marks(part.quotation.text), "> ", lambda line: True)
            return f"**{escaped(part.quotation.heading)}** {marks}\n" + text.replace("> \n", ">\n")
        case "sections":
            return "\n".join(map(_list_item, part.sections.links))
        case "author_text":
            return _by_author(part.author_text, code)
        case _:
            return part.model_text or escaped(part.notice)


def _list_item(link: SectionLink) -> str:
    sentence = f": {' '.join(_without_marks(link.sentence).split())}" if link.sentence else ""
    mark = f" [{link.mark}]" if link.mark else ""
    return f"{'  ' * link.depth}- **{escaped(link.title)}**{sentence}{mark}"


def _by_author(written: AuthorText, code: str) -> str:
    heading = say("The author's answer", code)
    if not written.is_own_wording:
        question = " ".join(written.question.split())
        heading = say("The author's answer to “{question}”", code, question=question[:300])
    link = f"[{written.mark}]" if written.mark else f"<{written.url}>" if written.url else ""
    return "\n\n".join(filter(None, [f"**{escaped(heading)}**", written.answer, link]))


def _without_marks(markdown: str) -> str:
    return _LOOKS_LIKE_A_MARK.sub(lambda match: "\\[" if match[0] == "[" else match[0], markdown)
