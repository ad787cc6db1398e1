"""One question at a time. The reader answers, and is shown the book's answer with its source.

No state is kept: the open question is found again in the text of the last answer.
"""

from collections.abc import Sequence

from bookside.languages import say
from bookside.v1.common_pb2 import REQUEST_TYPE_ERROR, REQUEST_TYPE_QUIZ, ROLE_EXERCISE
from bookside.v1.search_pb2 import INTENT_SELECTION, VARIANT_HINT, VARIANT_SOLUTION, SearchRequest
from bookside_answerer.plain_text import plain
from bookside_answerer.quoted import composing, question, quiz_items
from bookside_answerer.quoted.material import Material, Quote
from bookside_answerer.quoted.quiz_items import Item
from bookside_answerer.quoted.relevance import candidates


def _ask(quote: Quote, item: Item, code: str) -> None:
    heading = say("Fill in the gap", code) if item.missing else say("Exercise", code)
    quote.paragraphs += [
        composing.label(heading),
        composing.marked(item.prompt, quote.mark(item.passage)),
    ]
    quote.follow_ups = [
        say("Give me a hint", code),
        say("Show the answer", code),
        say("Next question", code),
    ]


async def _teaching(quote: Quote, item: Item, material: Material) -> bool:
    """Adds what the book teaches on an exercise that it does not solve."""
    asked = SearchRequest(query=plain(item.prompt)[:400], chapter_context=item.passage.file_path)
    found = await material.search(asked)
    # The exercise itself matches best, and is no measure of the passages that teach it.
    teaching = [source for source in found.sources if source.passage.role != ROLE_EXERCISE]
    among = [c for c in candidates(found, teaching) if c.passage.role != ROLE_EXERCISE]
    if not (runs := composing.choose(among, material.language)[:1]):
        return False
    heading = say(
        "“{title}” teaches this", material.request.language, title=runs[0][0].passage.section_title
    )
    quote.paragraphs.append(composing.label(heading))
    composing.add_run(quote, runs[0])
    return True


async def _reveal(quote: Quote, item: Item, material: Material) -> None:
    code = material.request.language
    if item.sentence:
        quote.paragraphs.append(composing.label(say("The book’s answer", code)))
        composing.add_run(quote, [item.sentence])
    elif item.solution:
        quote.paragraphs.append(composing.label(say("The book’s answer", code)))
        for passage in item.solution:
            if len(quote.text) + len(passage.content) <= question.LONGEST:
                quote.paragraphs.append(composing.marked(passage.content, quote.mark(passage)))
    else:
        quote.paragraphs.append(say("I have no solution to show for this exercise.", code))
        await _teaching(quote, item, material)


async def _hint(quote: Quote, item: Item, material: Material) -> None:
    code = material.request.language
    if item.missing:
        hint = say("It starts with “{letter}”.", code, letter=composing.escaped(item.missing[0]))
        quote.paragraphs.append(hint)
    elif item.hint:
        quote.paragraphs.append(composing.marked(item.hint, quote.mark(item.passage)))
    elif not await _teaching(quote, item, material):
        quote.paragraphs.append(say("I have no hint for this exercise.", code))


def _is_right(item: Item, material: Material) -> bool:
    wanted = set(material.language.stems(item.missing)) - set(material.language.stems(item.prompt))
    return bool(wanted) and wanted <= set(material.language.stems(material.asked.question.query))


def _next(quote: Quote, items: Sequence[Item], material: Material) -> Quote:
    code = material.request.language
    asked = [turn.answer for turn in material.history if turn.request_type == REQUEST_TYPE_QUIZ]
    if fresh := [item for item in items if not any(map(item.is_in, asked))]:
        _ask(quote, fresh[0], code)
    else:
        quote.paragraphs.append(say("Those are all my questions on this part.", code))
    return quote


def _open_item(material: Material) -> tuple[Item, list[Item]] | None:
    """The question that the last turn asked, and those that come after it."""
    if not material.history or material.history[-1].request_type != REQUEST_TYPE_QUIZ:
        return None
    items = quiz_items.items(material.request.quizzed, material.language)
    last = material.history[-1].answer
    at = max((n for n, item in enumerate(items) if item.is_in(last)), default=None)
    return None if at is None else (items[at], items[at + 1 :])


async def go_on(material: Material) -> Quote | None:
    """The reply to a message about the open question; None if there is none, or it is not."""
    request, code, quote = material.request, material.request.language, Quote()
    if not (request.quizzed and (opened := _open_item(material))):
        return None
    item, later = opened
    is_stuck = request.type == REQUEST_TYPE_ERROR and not item.missing
    if request.variant == VARIANT_HINT or is_stuck:
        await _hint(quote, item, material)
        _ask(quote, item, code)
        return quote
    if request.variant == VARIANT_SOLUTION or request.may_be_attempt:
        if item.missing and request.variant != VARIANT_SOLUTION:
            is_right = _is_right(item, material)
            quote.paragraphs.append(
                say("That’s right.", code)
                if is_right
                else say("The book has “{words}”.", code, words=composing.escaped(item.missing))
            )
        await _reveal(quote, item, material)
    return _next(quote, later, material)


def _named_item(material: Material, items: Sequence[Item]) -> Item | None:
    """The exercise that the reader named, or else the one that the search put first."""
    found = material.found
    if found.intent == INTENT_SELECTION:
        passage = found.sources[0].passage
        own = (item for item in items if item.passage.id == passage.id)
        return next(own, Item(passage.content, passage))
    order = [source.passage.id for source in found.sources]
    named = [item for item in items if item.passage.id in order and not item.missing]
    return min(named, key=lambda item: order.index(item.passage.id), default=None)


async def answer(material: Material) -> Quote | None:
    request, quote = material.request, Quote()
    items = quiz_items.items(material.found.surroundings, material.language)
    wants_help = request.variant in (VARIANT_HINT, VARIANT_SOLUTION)
    if not wants_help and material.found.intent != INTENT_SELECTION:
        return _next(quote, items, material) if items else None
    if not (item := _named_item(material, items)):
        return None
    if request.variant == VARIANT_SOLUTION:
        await _reveal(quote, item, material)
        return quote
    if wants_help:
        await _hint(quote, item, material)
    _ask(quote, item, request.language)
    return quote
