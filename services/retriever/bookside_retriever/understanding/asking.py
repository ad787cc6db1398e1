"""Finding the clauses that ask among those that greet, chat or give background."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bookside.languages import letters
from bookside_retriever.understanding.classifier import Judgement
from bookside_retriever.understanding.clauses import Clause, is_question
from bookside_retriever.understanding.judging import Judge

CHAT, STATEMENT = "small_talk.chat", "question.statement"
SOCIAL = ("small_talk.farewell", "small_talk.thanks", "small_talk.greeting", "small_talk", CHAT)
# Only in these can a stop word be the subject, as in "what does while do".
ABOUT_A_TERM = ("explain", "example", "compare", "question", "question.switch")
# A clause that is this surely social is left out.
SURELY_SOCIAL = 0.6
QUESTION_MARK = 0.3
MAX_CHARACTERS = 500

Judged = Mapping[Clause, Judgement]


@dataclass(frozen=True)
class Asking:
    main: Clause
    clauses: list[Clause]
    """The main clause with those that it needs, in order."""
    background: list[Clause]


def joined(clauses: Sequence[Clause]) -> str:
    return " ".join(clause.text for clause in clauses).rstrip(",; ")[-MAX_CHARACTERS:]


def is_social(clause: Clause, judged: Judged) -> bool:
    has_no_words = not letters(clause.text) and "?" not in clause.text
    return has_no_words or judged[clause].chance(SOCIAL) >= SURELY_SOCIAL


def is_small_talk(judged: Judged, judge: Judge) -> bool:
    """Chat or a bare word that names one of the book's subjects is taken to ask about it."""
    return all(is_social(clause, judged) for clause in judged) and not any(
        judgement.label in ("small_talk", CHAT) and judge.names_subject(clause.text)
        for clause, judgement in judged.items()
    )


def find_asking(judged: Judged, judge: Judge) -> Asking:
    def asks(clause: Clause) -> float:
        """An account of a fault asks for help too, but gives way to an outright question."""
        told = judged[clause].chance([*SOCIAL, STATEMENT]) + judged[clause].labels["error"] / 2
        return 1 - told + QUESTION_MARK * is_question(clause.text)

    said = [clause for clause in judged if not is_social(clause, judged)]
    on_subject = [c for c in judged if c in said or judge.names_subject(c.text)]
    main = max(reversed(said or on_subject or list(judged)), key=asks)
    label = judged[main].label
    # An account of a fault is all of a piece; and in another language, chat is less surely told.
    keeps_chat = label == "error" or not judge.is_english

    def goes_with_main(clause: Clause) -> bool:
        if clause.sentence != main.sentence:
            return clause in said and asks(clause) > 1
        return clause in said or clause == main or (keeps_chat and judged[clause].label == CHAT)

    asking = list(filter(goes_with_main, judged))
    if not any(w.in_subject for w in judge.words(joined(asking), literals=label in ABOUT_A_TERM)):
        # "How do I stop that?" is about what the message itself says, if it says anything.
        asking = [clause for clause in judged if clause in asking or clause in on_subject]
    background = [clause for clause in on_subject if clause not in asking]
    return Asking(main, asking, background)
