"""Making a question stand alone: a follow-up gets its subject, a new topic gets none."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from bookside.words import subject_words, words

_GO_ON = re.compile(
    r"(?:(?:ok|okay|yes|and|please|can you|could you) )*"
    r"(?:go on|carry on|continue|keep going|(?:(?:tell|show|give) me |say )?more(?: details?)?"
    r"(?: about (?:it|that|this))?|next|(?:and )?then(?: what)?|what(?: s| is| comes)? next"
    r"|(?:and |what s |what comes )?after that|(?:the )?(?:next steps?|rest)"
    r"|what else|anything else)(?: please)?"
)
_ELLIPSIS = re.compile(r"\W*(?:(?:ok|okay|so|but)\W+)?(?:and|(?:what|how) about|i meant?)\b", re.I)
_PRONOUN = re.compile(
    r"\b(?:its?|they|them|their|he|him|his|she|her|this|these|those|that|ones?)\b", re.I
)
# An "it" that stands for nothing, and a "this" that is the book itself.
_POINTS_NOWHERE = re.compile(
    r"it(?:'s| is)?(?: not)? (?:possible|true|ok|okay|necessary|recommended|better|best) "
    r"(?:to|that|for|if)\b|it (?:takes?|means?|makes? sense) (?:to|when|if)\b"
    r"|this (?:course|book|textbook|guide|site|tutorial|class)\b|one (?:of|or)\b",
    re.I,
)
_MAY_POINT_NOWHERE = re.compile(r"\bit(?:'s| is)? \w+ to \w", re.I)
_POSSESSIVE = ("its", "their", "his", "her")
# A pronoun after this many subject words, or in a question with that many in all, most often
# means something in the question itself.
OWN_ANTECEDENT, SELF_CONTAINED = 3, 6
SUBJECT_WORDS = 6


@dataclass(frozen=True)
class Resolved:
    text: str
    """The question, with its subject put in."""
    subject: str = ""
    """The words that were put in."""


def asks_for_more(question: str) -> bool:
    return bool(_GO_ON.fullmatch(" ".join(words(question)).lower()))


def _pointer(question: str) -> re.Match[str] | None:
    """The pronoun that points out of the question, if there is one."""
    if len(subject_words(question)) >= SELF_CONTAINED:
        return None
    for match in _PRONOUN.finditer(question):
        before, after = question[: match.start()], question[match.end() :]
        if len(subject_words(before)) >= OWN_ANTECEDENT:
            return None
        word, last = match[0].lower(), " ".join(words(before)[-1:])
        relative = word == "that" and subject_words(last) and words(after)
        numeral = word == "one" and not last and subject_words(" ".join(words(after)[:1]))
        if not (relative or numeral or _POINTS_NOWHERE.match(question, match.start())):
            return match
    return None


def leans_on_context(question: str) -> bool:
    return bool(_ELLIPSIS.match(question) or _pointer(question) or not subject_words(question))


def may_be_new(question: str) -> bool:
    """Whether a question that leans on context could as well start a topic: "What about X?"."""
    loosely = _MAY_POINT_NOWHERE.search(question) or not _pointer(question)
    return bool(loosely and subject_words(question))


def _with_subject(question: str, subject: Sequence[str]) -> Resolved:
    own = {word.lower() for word in words(question)}
    added = " ".join(word for word in subject if word.lower() not in own)
    if not added:
        return Resolved(question)
    if pointer := _pointer(question):
        name = f"{added}'s" if pointer[0].lower() in _POSSESSIVE else added
        return Resolved(question[: pointer.start()] + name + question[pointer.end() :], added)
    return Resolved(f"{question.rstrip('?.! ')} {added}?", added)


def resolve(question: str, earlier: Sequence[str]) -> Resolved:
    """`earlier` is the session's questions, oldest first."""
    subject: list[str] = []
    for past in earlier:
        if asks_for_more(past):
            continue
        own = subject_words(past)
        if not leans_on_context(past):
            subject = own
        elif _ELLIPSIS.match(past):
            subject = own + subject
        elif own:
            subject = subject + own
        subject = list(dict.fromkeys(subject))[:SUBJECT_WORDS]
    return _with_subject(question, subject) if leans_on_context(question) else Resolved(question)
