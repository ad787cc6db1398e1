"""What is searched for a message: a query and its rewrites. The one that fits best wins."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bookside.request_types import REQUEST_TYPES
from bookside.v1.search_pb2 import Term
from bookside_retriever.store.index import Catalog
from bookside_retriever.understanding.examples import frame_words, normal
from bookside_retriever.understanding.message import Message, is_about_a_part
from bookside_retriever.understanding.topic import Topic
from bookside_retriever.understanding.words import (
    SURELY_FRAME,
    Word,
    phrases,
    spelled,
    terms_of,
    terms_of_text,
)

# The logits by which a rewrite must beat the first query, by the mean score of `make eval`.
WITH_BACKGROUND, WITH_PASTED, WITHOUT_TOPIC, SUBJECT_ALONE = -4.0, 4.0, 5.0, 7.0
# A message is replaced by its subject only if that is one short phrase, and its other words are
# known ways of asking, with log odds below these. A shorter query fits better, and asks less.
LONGEST_SUBJECT, MAYBE_SUBJECT = 5, -1
# With this many other words, a subject is also searched alone, since the reranker loses it in them.
CHATTY_WORDS = 6
DOUBTFUL = 0.3
PASTED_CHARACTERS = 300


@dataclass(frozen=True)
class Query:
    text: str
    terms: Sequence[Term]
    penalty: float = 0
    required: Sequence[Term] = ()
    """Terms without which a passage is about something else."""
    defining: bool = False
    """Whether it asks what its terms mean."""

    @property
    def has_topic(self) -> bool:
        return any(term.added for term in self.terms)


def merged(*groups: Sequence[Term]) -> list[Term]:
    """Of terms with one stem, the first."""
    return list({t.stem: t for group in reversed(groups) for t in group}.values())


def subject_of(message: Message) -> list[Word]:
    """The phrase that is most surely the subject."""

    def strength(run: list[Word]) -> float:
        best, *others = sorted((word.strength for word in run if word.stems), reverse=True)
        return best + sum(others) / 2

    return max(phrases(message.words), key=strength, default=[])


def _bare_subject(message: Message) -> list[Word]:
    """The message's subject, if the rest of it only says how that is asked about."""
    runs = phrases(message.words)
    if not runs:
        return []
    inside = message.words[message.words.index(runs[0][0]) : message.words.index(runs[-1][-1]) + 1]
    subject = [word for word in inside if word.strength > SURELY_FRAME or not word.stems]
    is_bare = len(runs) == 1 and all(
        word.strength < MAYBE_SUBJECT and normal(word.text) in frame_words()
        for word in message.words
        if word.stems and word not in subject
    )
    return (
        list(subject)
        if is_about_a_part(message.label) or (is_bare and len(subject) <= LONGEST_SUBJECT)
        else []
    )


def _alone(message: Message, catalog: Catalog) -> list[Query]:
    asked = Query(message.text, terms_of(message.words, catalog))
    found = [asked]
    template = REQUEST_TYPES[message.request_type].query if message.is_english else ""
    bare = _bare_subject(message)
    if template and (subject := bare or subject_of(message)):
        text, terms = template.format(spelled(subject)), terms_of(subject, catalog)
        short = Query(text, terms, defining=message.label == "explain")
        if bare:
            found = [short]
        elif len(message.words) - len(subject) >= CHATTY_WORDS:
            found.append(replace(short, penalty=SUBJECT_ALONE))
    if any(word.in_subject for word in message.background):
        terms = merged(terms_of(message.words, catalog), terms_of(message.background, catalog))
        found.append(Query(f"{spelled(message.background)} {message.text}", terms, WITH_BACKGROUND))
    if (
        message.pasted
        and message.pasted[-1] not in message.text
        and (message.label != "explain" or not message.subject)
    ):
        # Of a traceback the end says most, and of a compiler's report the start.
        text = " ".join(dict.fromkeys([message.pasted[-1], *message.pasted]))[:PASTED_CHARACTERS]
        terms = merged(found[0].terms, terms_of_text(text, catalog))
        if not message.subject:
            return [Query(text, terms)]
        penalty = -1 if message.label == "error" else WITH_PASTED
        found.append(Query(f"{message.text} {text}", terms, penalty))
    return sorted(found, key=lambda query: query.penalty)


def _with_topic(message: Message, topic: Sequence[Word], catalog: Catalog) -> Query:
    own = {stem for word in message.subject for stem in word.stems}
    topic = [word for word in topic if word.stems[0] not in own]
    name, added = spelled(topic), terms_of(topic, catalog, added=True)
    pointer = max(message.words, key=lambda word: word.pointer, default=None)
    template = REQUEST_TYPES[message.request_type].query
    if template and message.is_english and (not message.subject or is_about_a_part(message.label)):
        text = template.format(f"{name} {spelled(message.subject)}".strip())
        return Query(text, merged(terms_of(message.subject, catalog), added), required=added)
    if pointer and pointer.pointer >= 0.02 and not pointer.stems:
        text = message.text[: pointer.start] + name + message.text[pointer.end :]
    else:
        text = f"{message.text.rstrip('?.! ')} {name}?"
    return Query(text, merged(terms_of(message.words, catalog), added), required=added)


def _switched(message: Message, last: Message, topic: Topic, catalog: Catalog) -> list[Query]:
    """ "What about sonar?" asks the last question again, of a new subject or in a new case."""
    own = terms_of(message.subject, catalog)
    old = {word.stems for word in topic.words}
    kept = [word for word in last.words if word.stems not in old and word.pointer < 0.5]
    # The new subject stands where the old one did, or the reranker would read a broken question.
    at = next((n for n, word in enumerate(last.words) if word not in kept), len(kept))
    parts = spelled(kept[:at]).rstrip("?.! "), spelled(message.subject), spelled(kept[at:])
    asked = " ".join(parts).strip("?.! ")
    aspect = terms_of([word for word in kept if word.in_subject], catalog, added=True)
    instead = Query(f"{asked}?", merged(own, aspect), required=own)
    besides = _with_topic(message, [*topic.words, *(w for w in kept if w.in_subject)], catalog)
    return [instead, replace(besides, required=own)]


def queries(message: Message, topic: Topic, catalog: Catalog) -> list[Query]:
    """The likeliest first."""
    alone = _alone(message, catalog)
    if not topic.words or (message.pasted and message.label == "error"):
        return alone
    if message.label == "question.switch" and message.subject and topic.question:
        found = _switched(message, topic.question, topic, catalog)
    elif (
        message.label == "question.why"
        and not message.subject
        and topic.question
        and message.is_english
    ):
        last = topic.question
        words = [*topic.words, *(() if last.label == "explain" else last.subject)]
        is_whole = last.label != "explain" and last.points_back < 0.5
        text = (
            f"{last.text} Why?"
            if is_whole
            else f"Why {spelled(list({w.stems: w for w in words}.values()))}?"
        )
        required = terms_of(topic.words, catalog, added=True)
        found = [Query(text, terms_of(words, catalog, added=True), required=required)]
    else:
        found = [_with_topic(message, topic.words, catalog)]
    if not message.subject:
        return found
    # The surer it is that the message points back, the better must it fit the book alone, and
    # steeply so: "one" or "it" fits many a passage on something else.
    sureness = 0.4 if message.label == "question.switch" else 2 * message.points_back - 1
    lean = WITHOUT_TOPIC * sureness / (1.01 - max(sureness, 0) ** 2)
    if message.points_back < DOUBTFUL:
        # The topic alone would match its own passages, whatever else the message says.
        found = [replace(query, required=terms_of(message.subject, catalog)) for query in found]
    found = [replace(query, penalty=query.penalty + max(-lean, 0)) for query in found]
    alone = [replace(query, penalty=query.penalty + max(lean, 0)) for query in alone]
    return sorted(found + alone, key=lambda query: query.penalty)
