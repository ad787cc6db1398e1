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

    def is_in(self, answer: str) -> bool:
        return without_marks(self.prompt) in answer


def _tasks(passage: Passage, *, solved: bool) -> list[str]:
    """A numbered list of questions is asked one by one; the steps of one task, together."""
    lead, *items = _ITEM.split(passage.content)
    is_one = solved or len(items) < 2 or (lead.strip() and not all("?" in item for item in items))
    if is_one:
        return [passage.content]
    return [re.sub(r"(?m)^ {2,4}", "", _NUMBER.sub("", item)).strip() for item in items]


def exercises(passages: Sequence[Passage]) -> Iterator[Item]:
    runs = [list(run) for _, run in groupby(passages, lambda p: (p.role, p.trail))]
    for run, after in zip_longest(runs, runs[1:]):
        solution = after if after and after[0].role == ROLE_SOLUTION else []
        for n, passage in enumerate(run if run[0].role == ROLE_EXERCISE else ()):
            if (n == 0 or _NUMBER.match(passage.content)) and not passage.ends_in_listing:
                for task in _tasks(passage, solved=bool(solution)):
                    if SHORTEST_EXERCISE <= len(task) <= LONGEST_EXERCISE:
                        yield Item(task, passage, solution=solution)


def _key_words(sentence: Candidate, spread: Counter[str], language: Language) -> str:
    """The term that the sentence teaches: emphasised, or else the rarest of its heading."""
    text, passage = sentence.excerpt.markdown, sentence.passage
    heading = text_terms(passage.section_title, language)
    shown = plain(text)

    def is_said_once(words: str) -> bool:
        stems = language.stems(words)
        said = language.stems(shown)
        return (
            bool(stems)
            and len(stems) <= 3
            and text.count(words) == 1
            and any(said.count(s) == 1 for s in stems)
        )

    for _, words in _EMPHASISED.findall(text):
        stems = frozenset(language.stems(words))
        if (
            is_said_once(words)
            and not words.endswith(":")
            and (stems & heading or cues.defines(text, stems, language))
        ):
            return str(words)
    headed = [
        w
        for w in language.words(shown)
        if len(w.encode()) > 2
        and heading.intersection(language.word_stems(w)[:1])
        and is_said_once(w)
    ]
    return min(headed, key=lambda word: spread[language.word_stems(word)[0]], default="")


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
    return [*exercises(passages), *gaps(passages, language)]
