"""The questions that a part of the book yields: its exercises, then key sentences with a gap."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, zip_longest

from bookside.languages import Language, cues
from bookside.terms import text_terms
from bookside.v1.common_pb2 import ROLE_EXERCISE, ROLE_SOLUTION, Passage
from bookside_answerer.plain_text import plain
from bookside_answerer.quoted import key_sentences
from bookside_answerer.quoted.composing import without_marks
from bookside_answerer.quoted.relevance import Candidate

GAP = "＿＿＿＿＿"
MAX_TOPICS, MAX_GAPS, LONGEST_EXERCISE, SHORTEST_EXERCISE = 10, 10, 1500, 25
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


def exercises(passages: Sequence[Passage], language: Language) -> Iterator[Item]:
    runs = [list(run) for _, run in groupby(passages, lambda p: (p.role, p.trail))]
    for run, after in zip_longest(runs, runs[1:]):
        solution = after if after and after[0].role == ROLE_SOLUTION else []
        for n, passage in enumerate(run if run[0].role == ROLE_EXERCISE else ()):
            if (n == 0 or _NUMBER.match(passage.content)) and not passage.ends_in_listing:
                for task in _tasks(passage, solved=bool(solution)):
                    prompt, hint = _without_hint(task, language)
                    if SHORTEST_EXERCISE <= len(prompt) <= LONGEST_EXERCISE:
                        yield Item(prompt, passage, solution=solution, hint=hint)


def _key_words(sentence: Candidate, spread: Counter[str], language: Language) -> str:
    """What the sentence teaches: a term that it defines, else its heading's, else a number."""
    text, title = sentence.excerpt.markdown, sentence.passage.section_title
    said = language.stems(plain(text))

    def can_go(words: str) -> bool:
        """Whether it can be taken out whole, and is not given away by the rest."""
        stems = language.stems(words)
        is_whole = (
            len(re.findall(rf"(?<![\w/.-]){re.escape(words)}(?![\w/-])", text))
            == text.count(words)
            == 1
        )
        return is_whole and 0 < len(stems) <= 3 and any(said.count(stem) == 1 for stem in stems)

    # Of "How it works", no word is a term.
    is_topic = 3 * len(language.stems(title)) >= 2 * len(language.words(title))
    heading = key_sentences.name_terms(title, language)
    words = [w for w in language.words(plain(text)) if language.word_stems(w)]
    defined = [stems for stems in cues.defined(text, language) if len(stems) <= 3]
    emphasised = [found for _, found in _EMPHASISED.findall(text) if not found.endswith(":")]
    phrases = [
        " ".join(words[n : n + size]) for size in (3, 2, 1) for n in range(len(words) - size + 1)
    ]
    choices = [
        *(
            e
            for e in emphasised
            if (s := frozenset(language.stems(e))) & heading or (s in defined and " " in e)
        ),
        *(
            p
            for p in phrases
            if (s := frozenset(language.stems(p))) in defined
            and s & (heading | text_terms(sentence.passage.title, language))
        ),
        *(p for p in phrases if is_topic and frozenset(language.stems(p)) == heading),
        *sorted(
            (
                w
                for w in words
                if is_topic and len(w.encode()) > 3 and language.word_stems(w)[0] in heading
            ),
            key=lambda w: spread[language.word_stems(w)[0]],
        ),
        *(word for word in words if word.isdigit() and len(word) > 1),
    ]
    return next(filter(can_go, choices), "")


def gaps(passages: Sequence[Passage], language: Language) -> Iterator[Item]:
    taught = [passage for passage in passages if key_sentences.teaches(passage, language)]
    spread = Counter(
        stem for passage in taught for stem in text_terms(passage.search_text, language)
    )
    topics = key_sentences.topics(taught, MAX_TOPICS)
    asked: set[tuple[str, ...]] = set()
    for _, own in topics:
        room = max(1, MAX_GAPS // len(topics))
        for sentence in key_sentences.ranked(own, language)[: 3 * room]:
            words = _key_words(sentence, spread, language)
            if room and words and (stems := tuple(language.stems(words))) not in asked:
                asked.add(stems)
                room -= 1
                prompt = re.sub(rf"(\*{{0,2}}){re.escape(words)}\1", GAP, sentence.excerpt.markdown)
                yield Item(prompt, sentence.passage, words, sentence)


def items(passages: Sequence[Passage], language: Language) -> list[Item]:
    def is_given_away(item: Item) -> bool:
        """By the page's title, which the reader has just named."""
        return text_terms(item.missing, language) <= text_terms(item.passage.title, language)

    return [*exercises(passages, language), *sorted(gaps(passages, language), key=is_given_away)]


def has_any(passages: Sequence[Passage], language: Language) -> bool:
    return any(exercises(passages, language)) or any(gaps(passages, language))
