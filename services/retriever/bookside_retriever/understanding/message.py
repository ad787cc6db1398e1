"""Finding the asking part of a message among greetings, background and pasted text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bookside.languages import detect, language, letters, primary
from bookside.languages.phrases import unsay
from bookside_retriever.models import Models
from bookside_retriever.store.index import Catalog
from bookside_retriever.understanding import clauses
from bookside_retriever.understanding.classifier import BLANK, Classifier, Judgement
from bookside_retriever.understanding.spelling import correct_spelling
from bookside_retriever.understanding.training import Classifiers
from bookside_retriever.understanding.words import Word, read_english, read_other

SOCIAL = ("greeting", "thanks", "farewell", "nod", "chat")
TOLD = ("context", "attempt")
ABOUT_A_PLACE = ("summary", "quiz", "locate", "next", "contents", "solution", "hint")
# A clause that is this surely social is left out. One that may be is left out of a rival reading.
SURELY_SOCIAL, MAYBE_SOCIAL = 0.6, 0.1
# A question that is taken for another type gets a poor answer; the reverse, a fair one.
SURELY_A_PLACE = 0.4
SURELY_SUBJECT = 2.0
"""In log odds."""
MAX_CHARACTERS = 500


@dataclass(frozen=True)
class Message:
    label: str
    """The name of the file of examples that it is like."""
    text: str
    """The asking part."""
    language: str
    words: Sequence[Word] = ()
    core: Sequence[Word] = ()
    """The clause that asks, where the rest of its sentence may be chat."""
    background: Sequence[Word] = ()
    """What else the reader said that may bear on the subject."""
    pasted: Sequence[str] = ()
    points_back: float = 0
    """The chance that it needs the last topic or the selection to be understood."""
    points_at_page: bool = False
    states: float = 0
    """The chance that it tells something rather than asks, as an answer to a quiz does."""

    @property
    def subject(self) -> list[Word]:
        return [word for word in self.words if word.in_subject]


def _chance(judgement: Judgement, labels: Sequence[str]) -> float:
    return sum(judgement.labels[label] for label in labels)


def _asks(clause: clauses.Clause, judgement: Judgement) -> float:
    """An account of a fault asks for help too, but gives way to an outright question."""
    told = _chance(judgement, [*SOCIAL, *TOLD]) + judgement.labels["error"] / 2
    return 1 - told + 0.3 * clause.text.endswith("?")


@dataclass(frozen=True)
class _Reader:
    classifier: Classifier
    models: Models
    catalog: Catalog
    language: str

    @property
    def is_english(self) -> bool:
        return primary(self.language) == "en"

    def _frame(self, text: str) -> list[str]:
        """Its tokens, with those blanked that this book makes a subject of, like "mean"."""
        return [
            BLANK if w.stems and w.strength >= SURELY_SUBJECT else w.text for w in self.words(text)
        ]

    async def judge(self, texts: Sequence[str]) -> list[Judgement]:
        return [
            self.classifier.judge(self._frame(text), vector, english=self.is_english)
            for text, vector in zip(texts, await self.models.embed(texts), strict=True)
        ]

    def words(self, text: str, *, literals: bool = False) -> list[Word]:
        if self.is_english:
            return read_english(text, self.classifier, self.catalog, literals=literals)
        return read_other(text, language(self.language), self.catalog)

    def names_subject(self, text: str) -> bool:
        """Whether it has a word that is surely one of the book's own."""
        subject = (
            word for word in self.words(text) if word.stems and word.strength >= SURELY_SUBJECT
        )
        if not self.is_english:
            return any(map(self.is_headed, subject))
        return any(word.stems[0] in self.catalog.vocabulary for word in subject)

    def is_headed(self, word: Word) -> bool:
        return not self.catalog.heading_stems.isdisjoint(word.stems[:1])

    def points_back(self, words: Sequence[Word], judgement: Judgement) -> float:
        if not any(word.in_subject for word in words):
            return 1
        if not self.is_english:
            return judgement.targets["topic"]
        pointer = max(word.pointer for word in words)
        if judgement.label == "explain" and not pointer:
            return 0
        return max(judgement.labels["switch"], pointer, (pointer + judgement.targets["topic"]) / 2)


def _joined(parts: Sequence[clauses.Clause]) -> str:
    return " ".join(part.text for part in parts).rstrip(",; ")[-MAX_CHARACTERS:]


def _label(judgements: Sequence[Judgement], words: Sequence[Word]) -> str:
    """The likeliest way of asking, given that the message asks."""
    has_subject = any(word.stems and word.strength > 1 for word in words)
    ruled_out = (*SOCIAL, *TOLD, *(("contents", "continue") if has_subject else ()))
    if has_subject and not any(word.divider >= 0.05 or word.pointer >= 0.2 for word in words):
        ruled_out += ("compare",)
    asking = [label for label in judgements[0].labels if label not in ruled_out]
    chances = {label: sum(each.labels[label] for each in judgements) for label in asking}
    chances["question"] += sum(_chance(each, TOLD) for each in judgements)
    label = max(chances, key=chances.__getitem__)
    is_sure = chances[label] >= SURELY_A_PLACE * sum(chances.values())
    if label in ABOUT_A_PLACE and not is_sure:
        return max((name for name in chances if name not in ABOUT_A_PLACE), key=chances.__getitem__)
    return label


async def _read(parts: list[clauses.Clause], pasted: list[str], reader: _Reader) -> Message:
    judged = dict(zip(parts, await reader.judge([part.text for part in parts]), strict=True))
    social = {part for part in parts if _chance(judged[part], SOCIAL) >= SURELY_SOCIAL}
    social |= {part for part in parts if not letters(part.text) and "?" not in part.text}
    if len(social) == len(judged) and not any(map(letters, pasted)):
        social -= {p for p in parts if judged[p].label == "chat" and reader.names_subject(p.text)}
        if len(social) == len(judged):
            said = {judgement.label for judgement in judged.values()}
            label = next(
                (name for name in ("farewell", "thanks", "greeting") if name in said), "nod"
            )
            return Message(label, _joined(parts), reader.language, states=float(label == "nod"))

    said_parts = [part for part in parts if part not in social] or parts
    main = max(reversed(said_parts), key=lambda part: _asks(part, judged[part]))
    asking = [
        part
        for part in said_parts
        if part.sentence == main.sentence or _asks(part, judged[part]) > 1
    ]
    literals = judged[main].label in ("explain", "example", "compare", "question", "switch")
    if judged[main].label == "error":
        # An account of a fault is all of a piece.
        asking = [
            p
            for p in parts
            if p in asking or (p.sentence == main.sentence and judged[p].label == "chat")
        ]
    if not any(word.in_subject for word in reader.words(_joined(asking), literals=literals)):
        # "How do I stop that?" is about what the message itself says, if it says anything.
        asking = [
            p
            for p in parts
            if p in asking
            or (p not in social and reader.words(p.text))
            or reader.names_subject(p.text)
        ]
    rest = [
        p for p in parts if p not in asking and (p not in social or reader.names_subject(p.text))
    ]
    text = _joined(asking)
    words, background = reader.words(text, literals=literals), reader.words(_joined(rest))
    aside = [part for part in asking if part != main]
    is_chat = all(_chance(judged[part], SOCIAL) >= MAYBE_SOCIAL for part in aside)
    core = reader.words(_joined([main])) if aside and is_chat else []
    [whole] = await reader.judge([text])
    label = _label([judged[main], whole], words if reader.is_english else ())
    if not reader.is_english and whole.targets["own"] < 0.5 and label not in ("question", "switch"):
        # With no examples in its language, only the vector tells that it is all frame.
        words = [w if reader.is_headed(w) else replace(w, strength=-SURELY_SUBJECT) for w in words]
    points_back = reader.points_back(words, judged[main])
    tells_subject = (
        any(word.in_subject for word in background) or len({p.sentence for p in asking}) > 1
    )
    if pasted and (points_back >= 0.5 or social >= set(asking)) and label in ("question", "why"):
        label = "error"
    return Message(
        label,
        text,
        reader.language,
        words,
        core,
        background,
        pasted,
        points_back / 3 if tells_subject and any(w.in_subject for w in words) else points_back,
        points_at_page=max(judged[main].targets["page"], whole.targets["page"]) >= 0.5,
        states=_chance(whole, [*TOLD, "error", "chat", "switch"]),
    )


async def read_message(
    text: str, classifiers: Classifiers, models: Models, catalog: Catalog
) -> Message:
    code = catalog.language.code
    parts, pasted = clauses.split(text, catalog.language)
    await models.embed([part.text for part in parts])
    if primary(code) != "en" or models.last.multilingual:
        code = detect(_joined(parts), code)
        if offered := unsay(text.strip()):
            code = code if primary(code) in offered else next(iter(offered))
            english = [clauses.Clause(offered[primary(code)], 0)]
            reader = _Reader(await classifiers.get(models.last.model), models, catalog, "en")
            return replace(await _read(english, [], reader), language=code)
    if primary(code) == "en":
        parts = [
            clauses.Clause(correct_spelling(part.text, catalog.vocabulary), part.sentence)
            for part in parts
        ]
    classifier = await classifiers.get(models.last.model)
    return await _read(parts, pasted, _Reader(classifier, models, catalog, code))
