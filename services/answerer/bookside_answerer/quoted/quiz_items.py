"""The questions that a part of the book yields: its exercises, then key sentences with a gap."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, zip_longest

from bookside.languages import Language, cues
from bookside.terms import text_terms
from bookside.v1.common_pb2 import ROLE_EXERCISE, ROLE_SOLUTION, Passage
from bookside_answerer.plain_text import plain
from bookside_answerer.quoted import key_sentences
from bookside_answerer.quoted.composing import without_marks
from bookside_answerer.quoted.excerpts import excerpts
from bookside_answerer.quoted.relevance import Candidate

GAP = "＿＿＿＿＿"
MAX_TOPICS, MAX_GAPS, LONGEST_EXERCISE, SHORTEST_EXERCISE = 10, 10, 1500, 25
MAX_GAP_WORDS, SHORTEST_TERM = 3, 5
_ITEM = re.compile(r"(?m)^(?=\d+[.)] )")
_NUMBER = re.compile(r"^\d+[.)] +")
_EMPHASISED = re.compile(r"(\*\*?|`)([^*`\n]{2,40})\1")


@dataclass(frozen=True)
class Item:
    prompt: str
    passage: Passage
    missing: str = ""
    """The words that were left out of a key sentence."""
    sentence: Candidate | None = None
    solution: Sequence[Passage] = ()
    hint: str = ""

    def is_in(self, answer: str) -> bool:
        return without_marks(self.prompt) in answer


def _tasks(passage: Passage, *, solved: bool) -> list[str]:
    """A numbered list of questions is asked one by one; the steps of one task, together."""
    lead, *items = _ITEM.split(passage.content)
    is_one = solved or len(items) < 2 or (lead.strip() and not all("?" in item for item in items))
    if is_one:
        return [passage.content]
    return [re.sub(r"(?m)^ {2,4}", "", _NUMBER.sub("", item)).strip() for item in items]


def _without_hint(task: str, language: Language) -> tuple[str, str]:
    """An exercise up to the paragraph that opens with "Hint", and the rest."""
    paragraphs = task.split("\n\n")
    opens = (
        n
        for n, p in enumerate(paragraphs)
        if n and cues.cue("hint", language).match(p.lstrip("-*_ "))
    )
    at = next(opens, len(paragraphs))
    return "\n\n".join(paragraphs[:at]), "\n\n".join(paragraphs[at:])


def _runs(passages: Sequence[Passage]) -> list[list[Passage]]:
    """Neighbours of one role and heading. A gap parts them too: it is a solution that is hidden."""
    runs = groupby(enumerate(passages), lambda p: (p[1].role, p[1].trail, p[1].position - p[0]))
    return [[passage for _, passage in run] for _, run in runs]


def exercises(passages: Sequence[Passage], language: Language) -> Iterator[Item]:
    runs = _runs(passages)
    for run, after in zip_longest(runs, runs[1:]):
        solution = after if after and after[0].role == ROLE_SOLUTION else []
        for n, passage in enumerate(run if run[0].role == ROLE_EXERCISE else ()):
            if (n == 0 or _NUMBER.match(passage.content)) and not passage.ends_in_listing:
                for task in _tasks(passage, solved=bool(solution)):
                    prompt, hint = _without_hint(task, language)
                    if SHORTEST_EXERCISE <= len(prompt) <= LONGEST_EXERCISE:
                        yield Item(prompt, passage, solution=solution, hint=hint)


def _can_go(words: str, text: str, language: Language) -> bool:
    """Whether the words can be taken out whole, and are not given away by the rest."""
    stems, said = language.stems(words), language.stems(plain(text))
    whole = re.findall(rf"(?<![\w/.-]){re.escape(words)}(?![\w/-])", text)
    is_once = len(whole) == text.count(words) == 1
    return is_once and 0 < len(stems) <= MAX_GAP_WORDS and any(said.count(s) == 1 for s in stems)


def _taught_terms(text: str, passage: Passage, language: Language) -> Iterator[str]:
    """Terms that the sentence sets apart or defines, or that are its heading; then numbers."""
    heading = key_sentences.name_terms(passage.section_title, language)
    named = heading | key_sentences.name_terms(passage.title, language)
    for mark, words in _EMPHASISED.findall(text):
        is_headed = not heading.isdisjoint(language.stems(words))
        if not words.endswith(":") and (is_headed or (mark != "`" and len(words) > SHORTEST_TERM)):
            yield words
    defined = [stems for stems in cues.defined(text, language) if stems <= named]
    words = [word for word in language.words(plain(text)) if language.word_stems(word)]
    for size in range(MAX_GAP_WORDS, 0, -1):
        runs = (words[n : n + size] for n in range(len(words) - size + 1))
        for phrase in (" ".join(r) for r in runs if named.issuperset(language.word_stems(r[0]))):
            stems = frozenset(language.stems(phrase))
            if stems in defined or (
                stems == heading and len(language.words(passage.section_title)) == size
            ):
                yield phrase
    yield from (word for word in words if word.isdigit() and len(word) > 1)


def _gap(text: str, passage: Passage, language: Language) -> str:
    """The words to leave out of one of the passage's sentences, if any will do."""
    terms = _taught_terms(text, passage, language)
    return next((term for term in terms if _can_go(term, text, language)), "")


def gaps(passages: Sequence[Passage], language: Language) -> Iterator[Item]:
    taught = [passage for passage in passages if key_sentences.teaches(passage, language)]
    topics = key_sentences.topics(taught, MAX_TOPICS)
    asked: set[tuple[str, ...]] = set()
    for _, own in topics:
        room = max(1, MAX_GAPS // len(topics))
        for sentence in key_sentences.ranked(own, language)[: 5 * room]:
            text = sentence.excerpt.markdown
            if (
                room
                and (words := _gap(text, sentence.passage, language))
                and (stems := tuple(language.stems(words))) not in asked
            ):
                asked.add(stems)
                room -= 1
                prompt = re.sub(rf"(\*{{0,2}}){re.escape(words)}\1", GAP, text)
                yield Item(prompt, sentence.passage, words, sentence)


def items(passages: Sequence[Passage], language: Language) -> list[Item]:
    def is_given_away(item: Item) -> bool:
        """By the page's title, which the reader has just named."""
        return text_terms(item.missing, language) <= text_terms(item.passage.title, language)

    def sends_away(item: Item) -> bool:
        """Whether it only sets some reading, which cannot be answered here."""
        return "](http" in item.prompt and "?" not in plain(item.prompt) and not item.solution

    every = [*exercises(passages, language), *sorted(gaps(passages, language), key=is_given_away)]
    return sorted(every, key=lambda item: not item.missing and sends_away(item))


def has_any(passages: Sequence[Passage], language: Language) -> bool:
    """Most answers ask this, so it ranks no sentences."""
    return any(exercises(passages, language)) or any(
        _gap(excerpt.markdown, passage, language)
        for passage in passages
        if key_sentences.teaches(passage, language)
        for excerpt in excerpts(passage.content, language)
        if key_sentences.stands_alone(excerpt, language)
    )
