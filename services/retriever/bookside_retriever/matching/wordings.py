"""The author's wordings, and which answer a question gets by them."""

import math
from collections import Counter
from collections.abc import Container, Mapping, Sequence

from bookside.request_types import REQUEST_TYPES, name_of
from bookside.v1.common_pb2 import REQUEST_TYPE_LOCATE
from bookside.v1.logger_pb2 import AuthorAnswer, Wording
from bookside.wordings import without_punctuation


def may_get_similar(asked: Wording) -> bool:
    """Only a question on a subject may. "Where is the lab?" reads as one on a place in the book."""
    on_a_subject = REQUEST_TYPES[name_of(asked.request_type)].makes_gaps
    return (on_a_subject or asked.request_type == REQUEST_TYPE_LOCATE) and not asked.pressed_offer


class Wordings:
    def __init__(self, answers: Sequence[AuthorAnswer]) -> None:
        self._own = [(text, a.id) for a in answers for text in (a.question, *a.other_wordings)]
        self._excluded = [(text, a.id) for a in answers for text in a.excluded_wordings]
        self._keys = {text: without_punctuation(text) for text, _ in self._own + self._excluded}
        self._own_ids = {key: id_ for text, id_ in self._own[::-1] if (key := self._keys[text])}
        self._word_counts = Counter(word for key in self._keys.values() for word in key.split())
        self.texts = list(self._keys)

    def own(self, asked: Wording) -> str:
        """The id of the answer that was written for these very words, or an empty string."""
        if asked.pressed_offer or asked.has_context:
            return ""
        return self._own_ids.get(without_punctuation(asked.question), "")

    def by_shared_words(self, texts: Sequence[str], question: str) -> list[str]:
        """First the texts that share the most words with the question, and the rarest."""
        words = set(without_punctuation(question).split())

        def shared(text: str) -> float:
            return sum(1 / self._word_counts[w] for w in words & set(self._keys[text].split()))

        return sorted(texts, key=shared, reverse=True)

    def similar(
        self, asked: Wording, cosines: Mapping[str, float], *, skip: Container[str] = ()
    ) -> str:
        """The id of the nearest answer, or an empty string. `cosines` has the near wordings.

        An answer is passed over if the question is nearer to one that the author excluded from it.
        """
        standalone = without_punctuation(asked.standalone_question or asked.question)
        keys = (without_punctuation(asked.question), standalone)
        nearest = {self._own_ids[standalone]: math.inf} if standalone in self._own_ids else {}
        for text, id_ in self._own:
            if text in cosines:
                nearest[id_] = max(nearest.get(id_, 0), cosines[text])
        for text, id_ in self._excluded:
            if self._keys[text] in keys or cosines.get(text, 0) > nearest.get(id_, 0):
                nearest.pop(id_, None)
        best = max(nearest, key=nearest.__getitem__, default="")
        return "" if best in skip else best
