"""A message, understood: its asking part, what that asks for, and what it points at."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bookside.languages import detect, letters, primary
from bookside.languages.phrases import unsay
from bookside_retriever.models import Models
from bookside_retriever.store.index import Catalog
from bookside_retriever.understanding.asking import (
    ABOUT_A_TERM,
    SOCIAL,
    TOLD,
    find_asking,
    is_small_talk,
    is_social,
    joined,
)
from bookside_retriever.understanding.classifier import Judgement
from bookside_retriever.understanding.clauses import Clause, split
from bookside_retriever.understanding.reader import SURELY_SUBJECT, Reader
from bookside_retriever.understanding.spelling import correct_spelling
from bookside_retriever.understanding.training import Classifiers
from bookside_retriever.understanding.words import Word

ABOUT_A_PLACE = ("summary", "quiz", "locate", "next", "contents", "solution", "hint")
# A question that is taken for one of those gets a poor answer; the reverse, a fair one.
SURELY_A_PLACE = 0.4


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
    def is_english(self) -> bool:
        return primary(self.language) == "en"

    @property
    def subject(self) -> list[Word]:
        return [word for word in self.words if word.in_subject]


def _label(judgements: Sequence[Judgement], words: Sequence[Word]) -> str:
    """The likeliest way of asking, given that the message asks and has these tagged words."""
    ruled_out = [*SOCIAL, *TOLD]
    if any(word.stems and word.strength > SURELY_SUBJECT / 2 for word in words):
        ruled_out += ["contents", "continue"]
    asking = [label for label in judgements[0].labels if label not in ruled_out]
    chances = {label: sum(each.labels[label] for each in judgements) for label in asking}
    chances["question"] += sum(each.chance(TOLD) for each in judgements)
    least = SURELY_A_PLACE * sum(chances.values())
    likely = (label for label in asking if label not in ABOUT_A_PLACE or chances[label] >= least)
    return max(likely, key=chances.__getitem__)


async def _read(clauses: list[Clause], pasted: list[str], reader: Reader) -> Message:
    judged = dict(zip(clauses, await reader.judge([c.text for c in clauses]), strict=True))
    if is_small_talk(judged, reader) and not any(map(letters, pasted)):
        said = {judgement.label for judgement in judged.values()}
        label = next((name for name in ("farewell", "thanks", "greeting") if name in said), "nod")
        return Message(label, joined(clauses), reader.language)

    asking = find_asking(judged, reader)
    text, main = joined(asking.clauses), judged[asking.main]
    words = reader.words(text, literals=main.label in ABOUT_A_TERM)
    background = reader.words(joined(asking.background))
    [whole] = await reader.judge([text])
    label = _label([main, whole], words if reader.is_english else ())
    if not reader.is_english and whole.targets["own"] < 0.5 and label not in ("question", "switch"):
        # With no examples in its language, only the vector tells that it is all frame.
        words = [w if reader.is_headed(w) else replace(w, strength=-SURELY_SUBJECT) for w in words]
    points_back = reader.points_back(words, main)
    if (
        pasted
        and label in ("question", "why")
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
        reader.language,
        words,
        reader.words(joined([asking.main])) if asking.is_main_enough else (),
        background,
        pasted,
        points_back,
        points_at_page=max(main.targets["page"], whole.targets["page"]) >= 0.5,
        states=whole.chance([*TOLD, "error", "chat"]),
    )


async def read_message(
    text: str, classifiers: Classifiers, models: Models, catalog: Catalog
) -> Message:
    code = catalog.language.code
    clauses, pasted = split(text, catalog.language)
    # The reply also says which model made the vectors, and whether it reads other languages.
    await models.embed([clause.text for clause in clauses])
    reader = Reader(await classifiers.get(models.last.model), models, catalog, "en")
    if primary(code) != "en" or models.last.multilingual:
        code = detect(joined(clauses), code)
        if offered := unsay(text.strip()):
            code = code if primary(code) in offered else next(iter(offered))
            in_english = await _read([Clause(offered[primary(code)], 0)], [], reader)
            return replace(in_english, language=code)
    if primary(code) == "en":
        clauses = [replace(c, text=correct_spelling(c.text, catalog.vocabulary)) for c in clauses]
    return await _read(clauses, pasted, replace(reader, language=code))
