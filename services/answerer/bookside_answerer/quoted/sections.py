"""Replies that name parts of the book: a summary, directions, and the contents."""

from collections.abc import Sequence

from bookside.languages import Language, cues
from bookside.passages import shared_depth
from bookside.v1 import common_pb2 as common
from bookside.v1.answerer_pb2 import SectionLink, SectionList
from bookside.v1.common_pb2 import OutlineEntry, Passage
from bookside.v1.search_pb2 import VARIANT_NEXT
from bookside_answerer.plain_text import plain
from bookside_answerer.quoted import runs
from bookside_answerer.quoted.excerpts import excerpts, is_complete
from bookside_answerer.quoted.quotation import quotations
from bookside_answerer.quoted.relevance import candidates, stretches
from bookside_answerer.reply import ReplyBuilder

MAX_LINKS, LONGEST_TITLE = 30, 100
# A longer list gives names alone.
MAX_SENTENCES = 16
# In bytes of UTF-8, which evens out scripts.
SHORTEST_SENTENCE, LONGEST_SENTENCE = 40, 330
OPENING_ROOM = 1200
_NOT_LISTED = (
    common.ROLE_EXERCISE,
    common.ROLE_SOLUTION,
    common.ROLE_OBJECTIVES,
    common.ROLE_GLOSSARY,
    common.ROLE_WORKED_EXAMPLE,
)


def _stands_alone(sentence: str, language: Language) -> bool:
    return (
        is_complete(sentence)
        and not (sentence[0].islower() or sentence.rstrip("*_").endswith(("?", "？", "؟")))
        and not cues.points_back(sentence, language)
        and not cues.has("points_elsewhere", sentence, language)
        and SHORTEST_SENTENCE <= len(plain(sentence).encode()) <= LONGEST_SENTENCE
    )


def _link(
    title: str, section: Sequence[Passage], reply: ReplyBuilder, *, tell: bool = True
) -> SectionLink:
    """With the sentence that defines what the section is named for, or else its opening one."""
    language, first = reply.language, section[0]
    named = set(language.stems(title))
    defining = [
        (passage, definition.text)
        for passage in section
        for definition in passage.definitions
        if not definition.is_entry and set(language.stems(definition.term)) <= named
    ]
    opening = [
        (first, excerpt.markdown)
        for excerpt in excerpts(first.content, language)[:1]
        if excerpt.kind == "sentence" and first.role != common.ROLE_CAPTION
    ]
    fitting = (pair for pair in defining + opening if tell and _stands_alone(pair[1], language))
    passage, sentence = next(fitting, (first, ""))
    mark = reply.cite(passage, plain(sentence))
    return SectionLink(title=title[:LONGEST_TITLE], url=passage.url, mark=mark, sentence=sentence)


def _outline(passages: Sequence[Passage]) -> list[tuple[int, str, list[Passage]]]:
    """Each heading's depth, name and passages, for as many levels as the list has room for."""
    paths = [(passage.file_path, *passage.trail) for passage in passages]
    # What all of them lie under is the summary's own title.
    top = max(shared_depth(*paths), 1)
    listed: list[tuple[int, str, list[Passage]]] = []
    for levels in (1, 2):
        deeper, seen = [], set()
        for n, path in enumerate(paths):
            for end in range(top + 1, min(top + levels, len(path)) + 1):
                if (name := path[:end]) not in seen:
                    seen.add(name)
                    own = [
                        p for p, at in zip(passages[n:], paths[n:], strict=True) if at[:end] == name
                    ]
                    deeper.append((end - top - 1, name[-1], own))
        if levels == 1 or len(deeper) <= MAX_LINKS:
            listed = deeper
    return listed


def _add_links(links: Sequence[SectionLink], reply: ReplyBuilder, *, more: bool = False) -> None:
    reply.answer.parts.add(sections=SectionList(links=[*links, *[SectionLink(title="…")] * more]))


def summary(reply: ReplyBuilder) -> None:
    """The author's own where there is one, and every section by name."""
    found, language = reply.found, reply.language
    title = found.request.places[0].title[:LONGEST_TITLE]
    own = [passage for passage in found.surroundings if passage.role == common.ROLE_SUMMARY]
    if sum(len(passage.content) for passage in own) > runs.LONGEST:
        own = []  # Half of the author's summaries would pass for all of them.
    quotations(runs.whole(stretches(own, language)), reply)
    apart = (*_NOT_LISTED, *[common.ROLE_SUMMARY] * bool(own))
    passages = [passage for passage in found.surroundings if passage.role not in apart]
    if listed := _outline(passages) if passages else []:
        reply.notice("The sections of “{title}”", title=title)
        links = []
        for depth, name, section in listed[:MAX_LINKS]:
            tell = not own and (len(listed) <= MAX_SENTENCES or not depth)
            is_its_own = section[0].trail[-1] == name or not any(d for d, _, _ in listed)
            links.append(_link(name, section, reply, tell=tell and is_its_own))
            links[-1].depth = depth
        _add_links(links, reply, more=len(listed) > MAX_LINKS)
    elif not own:
        reply.notice("“{title}” has no summary or sections. It begins:", title=title)
        opening = stretches(passages or found.surroundings, language)
        quotations(runs.whole(opening[:1], OPENING_ROOM), reply)


def _name(entry: OutlineEntry) -> str:
    number = entry.number if entry.number not in entry.title else ""
    return f"{number} {entry.title}".strip()[:LONGEST_TITLE]


def contents(reply: ReplyBuilder) -> None:
    request = reply.found.request
    if len(request.places) > 1:
        if request.subject:
            reply.notice("The sections of “{title}”", title=request.subject[:LONGEST_TITLE])
        else:
            reply.notice("Contents")
        links = [SectionLink(title=_name(e), url=e.url) for e in request.places[:MAX_LINKS]]
        _add_links(links, reply, more=len(request.places) > MAX_LINKS)


def directions(reply: ReplyBuilder) -> None:
    """Where a subject is, or what comes next."""
    request, passages = reply.found.request, list(reply.found.surroundings)
    if request.variant == VARIANT_NEXT:
        if not request.next_page.url:
            return reply.notice("That is the last page of the book.")
        reply.notice("Next comes:")
        return _add_links([_link(_name(request.next_page), passages, reply)], reply)
    reply.notice("The book covers this here:")
    if request.exact:
        return _add_links([_link(_name(request.places[0]), passages, reply)], reply)
    found = reply.found
    inside = [source for source in found.sources if source.passage in passages] or found.sources
    among = candidates(found, inside[:2], found.terms)
    quotations(runs.choose(among, [runs.LONGEST_STEP]), reply)
    others = {
        e.file_path: e for e in request.places[1:] if e.file_path != inside[0].passage.file_path
    }
    best = [s.passage for s in found.sources if others.pop(s.passage.file_path, None)]
    names = (" › ".join(dict.fromkeys([p.title, p.section_title])) for p in best)
    links = [_link(name, [p], reply, tell=False) for name, p in zip(names, best, strict=True)]
    return _add_links(links, reply) if links else None
