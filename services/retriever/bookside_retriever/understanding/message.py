"""A message, understood: its asking part, what that asks for, and what it points at."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bookside.languages import detect, letters, primary
from bookside.request_types import REQUEST_TYPES, Shape
from bookside_retriever.models import EmbedderCalls
from bookside_retriever.store.index import Catalog
from bookside_retriever.understanding.asking import (
    ABOUT_A_TERM,
    SOCIAL,
    STATEMENT,
    find_asking,
    is_small_talk,
    is_social,
    joined,
)
from bookside_retriever.understanding.classifier import Judgement, classifier_for
from bookside_retriever.understanding.clauses import Clause, split
from bookside_retriever.understanding.judging import SURELY_SUBJECT, Judge
from bookside_retriever.understanding.spelling import correct_spelling
from bookside_retriever.understanding.words import SURELY_FRAME, Word, read_other

# A question taken to ask for a part of the book gets a poor answer; the reverse, a fair one.
# One taken for a request for practice gets none, not even a language model's.
SURELY_A_PLACE, SURELY_A_QUIZ = 0.4, 0.7
# In words.
LONGEST_TERM, SHORTEST_QUESTION = 2, 4


@dataclass(frozen=True)
class Message:
    label: str
    """The name of the file of examples that it is like."""
    text: str
    """The asking part."""
    language: str
    words: Sequence[Word] = ()
    background: Sequence[Word] = ()
    """What else the reader said that may bear on the subject."""
    pasted: Sequence[str] = ()
    points_back: float = 0
    """The chance that it needs the last topic or the selection to be understood."""
    points_at_page: bool = False

    @property
    def request_type(self) -> str:
        return self.label.partition(".")[0]

    @property
    def is_english(self) -> bool:
        return primary(self.language) == "en"

    @property
    def subject(self) -> list[Word]:
        return [word for word in self.words if word.in_subject]


def is_about_a_part(label: str) -> bool:
    """Whether it asks for a part of the book, as a summary, a quiz and directions do."""
    return REQUEST_TYPES[label.partition(".")[0]].shape in (Shape.SUMMARY, Shape.PLACE)


def _label(judgements: Sequence[Judgement], words: Sequence[Word]) -> str:
    """The likeliest way of asking, given that the message asks and has these tagged words."""
    ruled_out = [*SOCIAL, STATEMENT]
    if any(word.stems and word.strength > SURELY_SUBJECT / 2 for word in words):
        ruled_out += ["locate.contents", "continue"]
    asking = [label for label in judgements[0].labels if label not in ruled_out]
    chances = {label: sum(each.labels[label] for each in judgements) for label in asking}
    chances["question"] += sum(each.labels[STATEMENT] for each in judgements)
    if 0 < len(said := [w for w in words if letters(w.text)]) <= LONGEST_TERM and all(
        word.in_subject for word in said
    ):  # A bare term asks what it means.
        chances["explain"] += chances.pop("question")
        asking.remove("question")
    least = {label: SURELY_A_PLACE * is_about_a_part(label) for label in asking}
    least["quiz"] = SURELY_A_QUIZ
    likely = (label for label in asking if chances[label] >= least[label] * sum(chances.values()))
    return max(likely, key=chances.__getitem__)


def _with_subject(words: list[Word]) -> list[Word]:
    """A whole question with no "it" has a subject, if only in everyday words: "why do we age"."""
    likeliest = max((w for w in words if w.stems), key=lambda w: w.strength, default=None)
    is_whole = len(words) >= SHORTEST_QUESTION and all(word.pointer < 0.5 for word in words)
    if not (is_whole and likeliest and SURELY_FRAME < likeliest.strength < 0):
        return words
    return [replace(word, strength=0) if word is likeliest else word for word in words]


async def _read(clauses: list[Clause], pasted: list[str], judge: Judge) -> Message:
    judged = dict(zip(clauses, await judge.clauses([c.text for c in clauses]), strict=True))
    if is_small_talk(judged, judge) and not any(map(letters, pasted)):
        said = {judgement.label for judgement in judged.values()}
        label = next(name for name in SOCIAL if name in said or name == "small_talk")
        return Message(label, joined(clauses), judge.language)

    asking = find_asking(judged, judge)
    text, main = joined(asking.clauses), judged[asking.main]
    words = judge.words(text, literals=main.label in ABOUT_A_TERM)
    background = judge.words(joined(asking.background))
    [whole] = await judge.clauses([text])
    label = _label([main, whole], words if judge.is_english else ())
    if (
        not judge.is_english
        and whole.targets["own"] < 0.5
        and label not in ("question", "question.switch")
    ):
        # No words are tagged in this language, but the vector says that it names no subject.
        words = [w if judge.is_headed(w) else replace(w, strength=-SURELY_SUBJECT) for w in words]
    if label in ("question", "question.why") and judge.is_english:
        words = _with_subject(words)
    points_back = judge.points_back(words, main)
    if (
        pasted
        and label in ("question", "question.why")
        and (points_back >= 0.5 or is_social(asking.main, judged))
    ):
        label = "error"
    says_more = (
        any(w.in_subject for w in background) or asking.clauses[0].sentence != asking.main.sentence
    )
    if says_more and any(word.in_subject for word in words):
        points_back /= 3  # A pronoun most often means something in the message itself.
    return Message(
        label,
        text,
        judge.language,
        words,
        background,
        pasted,
        points_back,
        points_at_page=max(main.targets["page"], whole.targets["page"]) >= 0.5,
    )


def as_it_stands(text: str, label: str, catalog: Catalog) -> Message:
    """For text whose type of request is known: a button's label, or a program's search."""
    code = detect(text, catalog.language.code) if not text.isascii() else catalog.language.code
    return Message(label, text, code, read_other(text, catalog.language, catalog))


async def read_message(
    text: str, models: EmbedderCalls, catalog: Catalog, attachment: str = ""
) -> Message:
    code = catalog.language.code
    clauses, pasted = split(text, catalog.language)
    pasted += [" ".join(line.split()) for line in attachment.splitlines() if line.strip()]
    # The reply also says which model made the vectors, and whether it reads other languages.
    await models.embed([clause.text for clause in clauses])
    if primary(code) != "en" or models.last.multilingual:
        code = detect(joined(clauses), code)
    if primary(code) == "en":
        clauses = [replace(c, text=correct_spelling(c.text, catalog.vocabulary)) for c in clauses]
    judge = Judge(classifier_for(models.last.model), models, catalog, code)
    return await _read(clauses, pasted, judge)
