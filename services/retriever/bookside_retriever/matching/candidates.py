"""The author's wordings that are nearest to each question, with the features to judge them by."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from bookside.v1.logger_pb2 import AuthorAnswer
from bookside_retriever.matching import comparison
from bookside_retriever.matching.comparison import Cosines, Question
from bookside_retriever.matching.vectors import CachedModels
from bookside_retriever.store.index import Catalog
from bookside_retriever.understanding.examples import TOKEN
from bookside_retriever.understanding.message import read_message
from bookside_retriever.understanding.training import Classifiers

MAX_CANDIDATES = 5
# Hardly any of the tuning rewordings is accepted with a lower cosine.
MIN_COSINE = 0.3
# As much as the embedding model reads.
ANSWER_CHARACTERS = 1000
# More than any logit, so that the same question beats every other candidate.
SAME_BONUS = 100


@dataclass(frozen=True)
class Candidate:
    answer_id: str
    features: dict[str, float]
    is_same: bool

    @property
    def score(self) -> float:
        """A logit, which only reaches `MIN_LOGIT` if the answer should be given."""
        return comparison.logit(self.features) + (SAME_BONUS if self.is_same else 0)


@dataclass(frozen=True)
class Candidates:
    models: CachedModels
    classifiers: Classifiers
    catalog: Catalog
    _read: dict[str, Question] = field(default_factory=dict)

    async def find(
        self, questions: Sequence[str], answers: Sequence[AuthorAnswer]
    ) -> list[list[Candidate]]:
        known = [(text, each) for each in answers for text in (each.question, *each.other_wordings)]
        if not (known and questions):
            return [[] for _ in questions]
        vectors = np.array(await self.models.vectors([*questions, *(text for text, _ in known)]))
        cosines = vectors[: len(questions)] @ vectors[len(questions) :].T
        found = []
        for question, row in zip(questions, cosines, strict=True):
            judged = [
                await self._compare(question, *known[place], cosine=cosine)
                for place in map(int, np.argsort(-row)[:MAX_CANDIDATES])
                if (cosine := self.models.on_scale(float(row[place]))) >= MIN_COSINE
            ]
            found.append([candidate for candidate in judged if candidate])
        return found

    async def _compare(
        self, question: str, wording: str, written: AuthorAnswer, *, cosine: float
    ) -> Candidate | None:
        asked, known = await self._question(question), await self._question(wording)
        if comparison.conflict(asked, known):
            return None
        answer = written.answer[:ANSWER_CHARACTERS]
        rests = comparison.without_shared(asked, known), comparison.without_shared(known, asked)
        texts = [*rests, asked.message.text or question, known.message.text or wording]
        texts.append(answer or comparison.PLACEHOLDER)
        one, other, asking, known_asking, answering = await self.models.vectors(texts)
        cosines = Cosines(
            whole=cosine,
            asking=self.models.on_scale(float(asking @ known_asking)),
            rest=self.models.on_scale(float(one @ other)),
            answer=self.models.on_scale(float(asking @ answering)) if answer else 0,
        )
        features = comparison.features(asked, known, answer, cosines, self.catalog)
        return Candidate(written.id, features, comparison.is_same(asked, known, cosines))

    async def _question(self, text: str) -> Question:
        if text not in self._read:
            message = await read_message(text, self.classifiers, self.models, self.catalog)
            classifier = await self.classifiers.get(self.models.last.model)
            (vector,) = await self.models.embed([message.text or text])
            tokens = TOKEN.findall(message.text)
            judged = classifier.judge(tokens, vector, english=message.is_english)
            self._read[text] = Question(message, judged.labels)
        return self._read[text]
