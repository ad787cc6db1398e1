"""Judging the clauses and words of a message in one language, against one book."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from bookside.languages import language, primary
from bookside_retriever.models import EmbedderCalls
from bookside_retriever.store.index import Catalog
from bookside_retriever.understanding.classifier import BLANK, Classifier, Judgement
from bookside_retriever.understanding.clauses import is_question
from bookside_retriever.understanding.words import Word, read_english, read_other, with_literals

SURELY_SUBJECT = 2.0
"""In log odds."""
# A vector alone is swayed by the topic, and takes a question on a show or a school for chat or a
# quiz. So each word beyond the second adds this much to the odds of a typed question.
QUESTION_ODDS = 2.0


@dataclass(frozen=True)
class Judge:
    classifier: Classifier
    models: EmbedderCalls
    catalog: Catalog
    language: str
    _words: dict[tuple[str, bool], list[Word]] = field(default_factory=dict, init=False)
    _judgements: dict[str, Judgement] = field(default_factory=dict, init=False)

    @property
    def is_english(self) -> bool:
        return primary(self.language) == "en"

    def words(self, text: str, *, literals: bool = False) -> list[Word]:
        if not self.is_english:
            return read_other(text, language(self.language), self.catalog)
        if (key := (text, literals)) not in self._words:
            self._words[key] = (
                with_literals(text, self.words(text), self.classifier, self.catalog)
                if literals
                else read_english(text, self.classifier, self.catalog)
            )
        return self._words[key]

    def _judged(self, text: str, vector: Sequence[float]) -> Judgement:
        words = self.words(text)
        # The words that this book makes a subject of, like "mean", are no part of the frame.
        frame = [
            BLANK if w.strength >= SURELY_SUBJECT and self.is_headed(w) else w.text for w in words
        ]
        judgement = self.classifier.judge(frame, vector, english=self.is_english)
        if self.is_english:
            return judgement
        if not (self.classifier.by_vector and vector):
            # The words of the examples say nothing of another language.
            labels = {label: float(label == "question") for label in judgement.labels}
            return Judgement(labels, {"own": 1, "topic": 0, "page": 0})
        beyond = max(sum(word.in_subject for word in words) - 2, 0)
        odds = 1 + beyond * (QUESTION_ODDS if is_question(text) else QUESTION_ODDS / 8)
        chances = judgement.labels | {"question": odds * judgement.labels["question"]}
        return replace(judgement, labels={k: v / sum(chances.values()) for k, v in chances.items()})

    async def clauses(self, texts: Sequence[str]) -> list[Judgement]:
        for text, vector in zip(texts, await self.models.embed(texts), strict=True):
            if text not in self._judgements:
                self._judgements[text] = self._judged(text, vector)
        return [self._judgements[text] for text in texts]

    def is_headed(self, word: Word) -> bool:
        return not self.catalog.heading_stems.isdisjoint(word.stems[:1])

    def names_subject(self, text: str) -> bool:
        """Whether it has a word that is surely one of the book's own."""
        subject = [w for w in self.words(text) if w.stems and w.strength >= SURELY_SUBJECT]
        known = sum(word.stems[0] in self.catalog.vocabulary for word in subject)
        return known > 0 if self.is_english else known > 1 or any(map(self.is_headed, subject))

    def points_back(self, words: Sequence[Word], judgement: Judgement) -> float:
        """The chance that the words need the last topic or the selection."""
        if not any(word.in_subject for word in words):
            return 1
        if not self.is_english:
            return judgement.targets["topic"]
        pointer = max(word.pointer for word in words)
        if judgement.label == "explain" and not pointer:
            return 0
        return max(
            judgement.labels["question.switch"], pointer, (pointer + judgement.targets["topic"]) / 2
        )
