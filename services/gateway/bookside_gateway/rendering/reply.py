"""A reply as the widget shows it, built from the answer's typed parts.

The widget completes two kinds of element. It makes one with `data-link` a link to that entry of
`links`, and fills one with `data-word` with that word of its own, with `data-n` for its `{n}`.
"""

from collections.abc import Sequence
from typing import Any

from bookside.v1.answerer_pb2 import Answer, AuthorText, Conflict, Quotation, SectionLink
from bookside.v1.common_pb2 import OUTCOME_ANSWERED
from bookside_gateway.rendering import blocks, conflicts, sources
from bookside_gateway.rendering.practice import set_shown
from bookside_gateway.rendering.sources import Link
from bookside_gateway.rendering.tree import Node, direction, elements, text_of
from bookside_gateway.schemas import replies
from bookside_gateway.schemas.practice import set_of


def for_widget(answer: Answer, query_id: str, *, language: str, site_url: str) -> dict[str, Any]:
    """`language` is the book's. Mark n leads to the nth of `sources`."""
    view = _View(answer, language, site_url)
    shown = view.blocks()
    linked = {link["url"] for link in view.links}
    unlinked = [link for link in view.sources if link["number"] not in view.linked_numbers]
    return {
        "blocks": shown,
        "links": view.links,
        "sources": view.sources,
        "listed": [
            link
            for n, link in enumerate(unlinked)
            if all(link["number"] != other["number"] for other in unlinked[:n])
        ],
        "suggestions": [sources.section(s) for s in answer.suggestions if s.url not in linked],
        "offers": replies.offers(answer.offers),
        "query_id": query_id,
    } | _practice(answer, site_url)


def _practice(answer: Answer, site_url: str) -> dict[str, Any]:
    practice = set_of(answer.practice_id, answer.practice)
    return {"practice": set_shown(practice, site_url)} if answer.practice_id else {}


def _word(tag: str, style: str, word: str, value: str = "") -> list[Any]:
    return [tag, {"class": style, "data-word": word} | ({"data-n": value} if value else {})]


class _View:
    def __init__(self, answer: Answer, language: str, site_url: str) -> None:
        self._answer, self._language, self._site_url = answer, language, site_url
        self.sources = sources.numbered(answer.sources)
        self.links: list[Link] = []
        self.linked_numbers: set[int] = set()
        """Those of the sources that a part links to by name, which need no listing below."""
        self._conflicts = list(answer.conflicts)
        self._has_quoted = False

    def blocks(self) -> list[Node]:
        answer = self._answer
        is_written = any(part.model_text for part in answer.parts)
        shown: list[Node] = []
        for part in answer.parts:
            match part.WhichOneof("content"):
                case "quotation":
                    shown += self._quotation(part.quotation)
                case "sections":
                    shown.append(self._sections(part.sections.links))
                case "author_text":
                    shown.append(self._authors(part.author_text))
                case "model_text":
                    shown += self._written(part.model_text)
                case "notice":
                    # Beside a model's words, Bookside's must not pass for more of them.
                    style = "aside" if is_written else "lead"
                    attributes = {"class": style, "dir": direction(part.notice)}
                    shown.append(["p", attributes, part.notice])
        if is_written:
            shown += [self._warning(conflict) for conflict in self._conflicts]
            shown += sources.figures(answer.sources, self._site_url)
            if answer.outcome == OUTCOME_ANSWERED and not answer.sources:
                shown.append(_word("small", "quiet", "uncited"))
            elif answer.unsupported:
                shown.append(_word("small", "quiet", "unsupported"))
        if answer.HasField("author_answer") and not answer.by_author:
            # First, or the book's answer would push it out of sight.
            shown.insert(0, self._authors(answer.author_answer))
        return shown

    def _link(self, link: Link, marks: Sequence[int] = ()) -> dict[str, str]:
        """The attributes of an element that leads there."""
        self.links.append(link)
        self.linked_numbers.update(self.sources[mark - 1]["number"] for mark in marks if mark)
        return {"data-link": str(len(self.links) - 1)}

    def _books(self, *content: Node) -> dict[str, str]:
        """The attributes of an element that holds the book's words."""
        return {"lang": self._language, "dir": direction(text_of(*content))}

    def _heading(self, link: Link, marks: Sequence[int] = ()) -> Node:
        attributes = {"class": "place"} | self._link(link, marks) | self._books(link["title"])
        is_named = link["page"] in link["title"]
        page = [] if is_named else [" ", ["small", {}, link["page"]]]
        return ["a", attributes, link["title"], *page]

    def _blockquote(self, markdown: str) -> list[Any]:
        content = blocks.render(markdown, typeset=True)
        return ["blockquote", self._books(*content), *content]

    def _quotation(self, quotation: Quotation) -> list[Node]:
        answer, marks = self._answer, quotation.marks
        same = [self.sources[mark - 1] for mark in marks]
        same += [sources.section(s) for s in answer.suggestions if s.url == quotation.url]
        page = same[0]["page"] if same else ""
        link = Link(url=quotation.url, title=quotation.heading, page=page, text=quotation.key_text)
        body = [self._heading(link, marks), self._blockquote(quotation.text)]
        if quotation.context:
            body += [self._blockquote(quotation.context), _word("button", "more", "more")]
        attributes = {"class": "quotation" if marks else "quotation near"}
        shown: list[Node] = [["div", attributes | {"dir": direction(quotation.text)}, *body]]
        if not self._has_quoted:
            self._has_quoted = True
            if answer.missing:
                shown.insert(0, _word("small", "quiet", "lacks", ", ".join(answer.missing)))
            shown += sources.figures([answer.sources[n - 1] for n in marks], self._site_url)
        return shown

    def _sections(self, entries: Sequence[SectionLink]) -> Node:
        titles = (entry.title for entry in entries)
        lists: list[list[Any]] = [["ul", {"class": "sections"} | self._books(*titles)]]
        for entry in entries:
            del lists[entry.depth + 1 :]
            if entry.depth == len(lists) and len(lists[-1]) > 2:
                lists.append(["ul", {}])
                lists[-2][-1].append(lists[-1])
            sentence = blocks.render(entry.sentence, typeset=True)
            name: Node = entry.title
            if entry.url:
                text = self.sources[entry.mark - 1]["text"] if entry.mark else ""
                link = Link(url=entry.url, title=entry.title, page="", text=text)
                name = ["a", self._link(link, [entry.mark]), entry.title]
            lists[-1].append(["li", {}, name, *sentence])
        return lists[0]

    def _authors(self, written: AuthorText) -> Node:
        label = _word("p", "label", "author")
        if not written.is_own_wording:
            label = _word("p", "label", "similar", written.question)
        content = _directed(blocks.render(written.answer, typeset=True, site_links=True))
        for anchor in elements(content, "a"):
            if (path := anchor[1]["href"]).startswith("/"):
                anchor[1] = self._link(Link(url=path, title=text_of(anchor), page="", text=""))
        if written.mark:
            content.append(self._heading(self.sources[written.mark - 1], [written.mark]))
        elif written.url.startswith("/"):
            content.append(
                self._heading(Link(url=written.url, title=written.url, page="", text=""))
            )
        elif anchor_out := blocks.web_link(written.url):
            content.append(["p", {}, [*anchor_out, written.url]])
        return ["div", {"class": "author"}, label, *content]

    def _written(self, markdown: str) -> list[Node]:
        """Each warning follows the paragraph that has its sentence."""
        marks = len(self.sources)
        shown: list[Node] = []
        for block in _directed(blocks.render(markdown, marks=marks, typeset=True)):
            warnings = []
            for conflict in list(self._conflicts):
                if marked := conflicts.marked(block, conflict.sentence, marks=marks):
                    block = marked
                    self._conflicts.remove(conflict)
                    warnings.append(self._warning(conflict))
            if isinstance(block, list):
                self._drop_repeated_marks(block)
            shown += [block, *warnings]
        return shown

    def _warning(self, conflict: Conflict) -> Node:
        quoted = self._blockquote(conflict.book_text)
        link = sources.section(conflict.section)
        link["text"] = text_of(quoted)
        label = _word("p", "label", "conflict")
        return ["div", {"class": "warning", "role": "note"}, label, quoted, self._heading(link)]

    def _drop_repeated_marks(self, element: list[Any]) -> None:
        """`[1][2]` for two passages of one section would read as "1 1"."""
        kept: list[Node] = []
        run: set[int] = set()
        for child in element[2:]:
            if isinstance(child, int):
                if (number := self.sources[child - 1]["number"]) in run:
                    continue
                run.add(number)
            elif child != " ":
                run.clear()
            if isinstance(child, list):
                self._drop_repeated_marks(child)
            kept.append(child)
        element[2:] = kept


def _directed(nodes: list[Node]) -> list[Node]:
    """For text whose language is not known, each block takes the direction of its own letters."""
    for node in nodes:
        if isinstance(node, list) and node[0] != "pre":
            node[1]["dir"] = direction(text_of(node))
    return nodes
