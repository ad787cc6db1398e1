"""The terms that a page defines. They become questions, so one that is in doubt is left out."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise, takewhile

from bookside_book.document.blocks import Block, Definition, Heading, Item
from bookside_book.document.inline import SENTENCE_END, Span, between, joined, text_span
from bookside_book.document.role_names import named, part_named
from bookside_book.document.words import words_for

_MAX_TERM_WORDS, _MAX_ENTRY_WORDS = 4, 8
_SENTENCE_CHARS = range(25, 450)
_MIN_MEANING_CHARS = 12
_SEPARATOR = re.compile(r"\s*(?:[:：]|[–—]|--?(?=\s))\s*|\.?\s*\n")
# How Pandoc's Markdown gives a term an address.
_ANCHORED = re.compile(r"\[(.+)\]\{#[^{}]*\}")
_PLAIN_ENTRY = re.compile(r"([^:：.!?\n]{1,60}?)(?:[:：]\s*|\s[-–—]\s)(?=\S)")
_OPENING = re.compile(rf"(?:[\w ]{{3,25}}, )?(?P<article>{words_for('article')} ?)?", re.I)
_IS = re.compile(rf"(?: ?\([^()]*\)| \$[^$]+\$)?,? ?{words_for('is')}(?![a-z])", re.I)
_IS_ANYWHERE = re.compile(words_for("is"), re.I)
_SUBJECT = re.compile(
    rf"(?:{words_for('article')} )?(?P<term>[\w-]+(?: [\w-]+){{0,2}}?) {words_for('is')}(?![a-z])",
    re.I,
)
_IS_DECLARED = re.compile(
    r"(?: ?\([^()]*\)| \$[^$]+\$)?,? (?:states|is|are) (?!\w+(?:ly|ed|ing)\b|not\b)"
)
_CALLED = re.compile(rf"{words_for('called')} ?$", re.I)
_AFTER_CALLED = re.compile(r" ?(?:[.,;:(。，$]|(?:of|or|because|and (?:is|are))\b)")
_POINTER = re.compile(rf"{words_for('pointer')}\b", re.I)
# What labels a remark or a field, or is stressed, and names nothing.
_NO_TERM = re.compile(
    r"(?:note|tip|warning|caution|important|hint|example|remember|goal|result|problem|reason|key"
    r"|answer|question|default|parameters?|arguments?|returns?|raises|(?:return )?type|required"
    r"|authors?|date|version|see also|source|description|syntax|usage|prerequisites|duration)"
    r"|(?:not?|all|any|only|never|always|both|each|every|what|why|how|when|where|before|after"
    r"|once|first|second|last|next|same|most|best|main|your|our|this|that|it|step \d+)\b.*",
    re.I,
)
_INTERFACE = re.compile(
    r"\b(?:button|menu|tab|click\w*|dialog|check ?box|pane|panel|toolbar|icon|drop-?down"
    r"|(?:field|page|option|section|column) (?:that|where|in|on))s?\b",
    re.I,
)
_INSTRUCTS = re.compile(r"^(?:is|are|specif\w+) |:$|\byour?\b", re.I)
_SEE = re.compile(r": see\b", re.I)
# Just before "is called", these stand for what another sentence said.
_VAGUE = re.compile(r"\b(?:(?:this|these|such an?)(?: \w+){0,2}|it|they|which|what|and)\s*$")
# With no bold or italics to vouch for it, a sentence with one of these is a remark on its subject.
_IN_PASSING = re.compile(r"\b(?:one of|the one|this|these|important|complex|easy|only)\b")
_OPINION = re.compile(
    r" (?:\w+ )?(?:good|great|best|bad|better|important|essential|crucial|critical|easiest|must"
    r"|most|key|powerful|popular|useful|same|example)\b"
)


def mark_definitions(items: Sequence[Item]) -> list[Item]:
    """The items, with each entry of a glossary or a definition list as `**term**: meaning`."""
    marked: list[Item] = []
    heading = ""
    for item in _as_entries(items):
        marked.append(item)
        heading = item.text if isinstance(item, Heading) else heading
        if not isinstance(item, Block) or item.kind != "paragraph":
            continue
        if item.is_entry:
            term = item.spans[0]
            is_entry = item.role == "glossary" or (item.role in ("", "summary") and _is_entry(item))
            if is_entry and not _SEE.match(item.text, len(term.plain)):
                text = item.markdown(joined(item.spans).markdown)
                item.definitions = [(Definition(term.plain, text, is_entry=True), term.plain)]
        elif item.role in ("", "summary"):
            item.definitions = list(_in_sentences(item.spans, "" if item.containers else heading))
    return marked


def _as_entries(items: Sequence[Item]) -> Iterator[Item]:
    at = 0
    while at < len(items):
        item, at = items[at], at + 1
        if isinstance(item, Heading):
            yield item
            body = _meaning_under(item, items, at)
            if body:
                yield _entry([text_span(item.text)], body)
                at += len(body)
        elif item.role == "glossary" and item.kind == "table" and len(item.cells[0]) == 2:
            for row in item.cells[1:]:
                spans = [span for span in row[1:] if span.plain]
                cell = replace(item, kind="paragraph", spans=spans or [row[0]], head=Span("", ""))
                yield _entry(row[:1], [cell]) if spans and row[0].plain else cell
        elif body := _meaning_after(item, items, at):
            yield replace(_entry(item.spans, body), is_link=item.is_link)
            at += len(body)
        else:
            yield _own_entry(item) if item.role == "glossary" else item


def _is_prose(item: Item) -> bool:
    return isinstance(item, Block) and item.kind == "paragraph"


def _meaning_under(heading: Heading, items: Sequence[Item], at: int) -> list[Block]:
    """In a glossary, a heading may be a term, unless it heads entries of their own."""
    first = items[at] if at < len(items) else heading
    if not (isinstance(first, Block) and first.role == "glossary" and _is_prose(first)):
        return []
    if heading.level == 1 or len(heading.text) < 2 or part_named(heading.text) or first.containers:
        return []
    for block in items[at : at + 2]:
        if isinstance(block, Heading):
            break
        is_bold = block.spans[0].mark and _own_entry(block).is_entry
        if is_bold or block.is_label or block.kind == "table" or first.text.endswith(":"):
            return []
    rest = (items[n] for n in range(at + 1, len(items)))
    same = takewhile(
        lambda b: (
            _is_prose(b)
            and isinstance(b, Block)
            and b.meaning is first.meaning
            and not b.containers
        ),
        rest,
    )
    return [first, *(b for b in same if isinstance(b, Block))]


def _meaning_after(term: Block, items: Sequence[Item], at: int) -> list[Block]:
    """Outside a glossary, only the meaning's first paragraph joins its term."""
    in_glossary = term.role == "glossary"
    if not (term.is_term or (in_glossary and term.is_label and not part_named(term.text))):
        return []
    body: list[Block] = []
    while at < len(items) and isinstance(block := items[at], Block):
        if not _is_prose(block) or block.role != term.role or block.is_term:
            break
        if body and not (in_glossary and block.meaning and block.meaning is body[0].meaning):
            break
        if not body and (
            block.containers != term.containers or (term.is_term and not block.meaning)
        ):
            break
        if not term.is_term and (
            block.is_label or (block.spans[0].mark and _own_entry(block).is_entry)
        ):
            break
        body.append(block)
        at += 1
    return body


def _entry(term: Sequence[Span], body: Sequence[Block]) -> Block:
    name = joined(term)
    inner = name.markdown.replace("**", "").strip()
    if (starred := re.fullmatch(r"\*([^*]+)\*", inner)) is not None:
        inner = starred[1]
    inner, plain = inner.rstrip(":： "), name.plain.strip().rstrip(":： ")
    if anchored := _ANCHORED.fullmatch(plain):
        inner, plain = text_span(anchored[1]).markdown, anchored[1]
    spans = [
        Span(f"**{inner}**", plain, True, "bold"),
        text_span(" " if plain[-1:] == "?" else ": "),
    ]
    for at, block in enumerate(body):
        spans += [text_span(" ")] * bool(at) + block.spans
    containers = () if body[0].role == "glossary" else body[0].containers
    return replace(body[0], spans=spans, containers=containers, is_entry=True)


def _own_entry(block: Block) -> Block:
    """A glossary's paragraph that opens with its term."""
    if block.kind != "paragraph" or len(block.containers) > 1:
        return block
    text, first = block.text, block.spans[0]
    end = start = 0
    if first.mark:
        end = len(first.plain.rstrip(":：. "))
        end += len(aside[0]) if (aside := re.match(r" \([^()]{1,40}\)(?=[: ])", text[end:])) else 0
        if found := _SEPARATOR.match(text, end) or re.compile(r"\. ").match(text, end):
            start = found.end()
    elif not block.meaning and (found := _PLAIN_ENTRY.match(text)) and _is_term(found[1]):
        end, start = found.end(1), found.end()
    term = text[:end]
    if not start or not text[start:].strip() or len(term.split()) > _MAX_ENTRY_WORDS:
        return block
    if part_named(term) or re.fullmatch(r"note|see(?: also)?|examples?|tip", term, re.I):
        return block
    meaning = replace(block, spans=between(block.spans, start, len(text)))
    return _entry(between(block.spans, 0, end), [meaning])


def _is_entry(entry: Block) -> bool:
    """Definition lists also lay out options, fields, dates and questions."""
    term, meaning = entry.spans[0], joined(entry.spans[2:]).plain
    is_whole = len(meaning) >= _MIN_MEANING_CHARS and not _INSTRUCTS.search(meaning)
    return is_whole and not entry.is_link and "`" not in term.markdown and _is_term(term.plain)


def _is_term(text: str) -> bool:
    is_words = re.fullmatch(r"[^\W\d_](?:[^\W_]|[ '’/\u0900-\u097f-])+(?: \(\w+\))?", text)
    is_short = len(text.split()) <= _MAX_TERM_WORDS + text.count(" of ")
    is_numbered = re.search(r"^\w+[ -]\d+\b|^[A-Z]{7,}$", text)
    return bool(
        is_words and is_short and not (is_numbered or _NO_TERM.fullmatch(text) or named(text))
    )


def _headed_subject(sentence: str, heading: str) -> str:
    """What the sentence opens by defining, if its section's heading names that too."""
    found = _SUBJECT.match(sentence)
    if not (found and _is_term(term := found["term"])) or _OPINION.match(sentence, found.end()):
        return ""
    if _IN_PASSING.search(sentence):
        return ""
    is_headed = re.search(rf"\b{re.escape(term.removesuffix('s'))}(?:e?s)?\b", heading, re.I)
    return term if is_headed and len(sentence) - found.end() >= _MIN_MEANING_CHARS else ""


def _in_sentences(spans: list[Span], heading: str) -> Iterator[tuple[Definition, str]]:
    if not (
        any(span.mark for span in spans) or (heading and _IS_ANYWHERE.search(joined(spans).plain))
    ):
        return
    starts = [0, *accumulate(len(span.plain) for span in spans)]
    text = joined(spans).plain
    ends = [
        start + found.end()
        for start, span in zip(starts, spans, strict=False)
        if not span.whole
        for found in SENTENCE_END.finditer(span.plain)
    ]
    at = 0
    for first, last in pairwise([0, *ends, len(text)]):
        begin = max(at - 1, 0)
        while at < len(spans) and starts[at] < last:
            at += 1
        sentence = text[first:last].strip()
        if len(sentence) not in _SENTENCE_CHARS or not re.search(r"[.。।][\"”’)]?$", sentence):
            continue
        if _POINTER.match(sentence) or _INTERFACE.search(sentence) or sentence[0] == "(":
            continue
        marked = (
            spans[n].plain
            for n in range(begin, at)
            if starts[n] >= first
            and spans[n].mark
            and _defines(spans[n], text[first : starts[n]].lstrip(), text[starts[n + 1] : last])
        )
        if term := next(marked, "") or _headed_subject(sentence, heading):
            own = between(spans[begin:at], first - starts[begin], last - starts[begin])
            yield Definition(term, joined(own).markdown.strip()), sentence[:20]


def _defines(term: Span, before: str, after: str) -> bool:
    if "`" in term.markdown or not _is_term(term.plain):
        return False
    if called := _CALLED.search(before):
        is_vague = _VAGUE.search(before, 0, called.start())
        return (
            called.start() >= _MIN_MEANING_CHARS
            and not is_vague
            and bool(_AFTER_CALLED.match(after))
        )
    if not (opening := _OPENING.fullmatch(before)):
        return False
    # Italics with no article, in lower case, are how a manual writes a parameter.
    if term.mark == "italic" and not opening["article"] and term.plain[0].islower():
        return False
    verb = _IS.match(after) or (_IS_DECLARED.match(after) if term.mark == "term" else None)
    if not verb or (term.mark != "term" and _OPINION.match(after, verb.end())):
        return False
    return len(after) - verb.end() >= _MIN_MEANING_CHARS
