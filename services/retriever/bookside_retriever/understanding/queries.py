"""What is searched for a message: a query and its rewrites. The one that fits best wins."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bookside.request_types import REQUEST_TYPES
from bookside.v1.search_pb2 import Term
from bookside_retriever.store.index import Catalog
from bookside_retriever.understanding.message import Message, is_about_a_part
from bookside_retriever.understanding.topic import Topic
from bookside_retriever.understanding.words import (
    Word,
    phrases,
    spelled,
    terms_of,
    terms_of_text,
)

# The logits by which a rewrite must beat the first query, by the mean score of `make eval`.
AS_TYPED, WITH_BACKGROUND, WITH_PASTED, WITHOUT_TOPIC, LEFT_OUT = 1.0, 1.0, 4.0, 5.0, 12.0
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


def _stretch(words: Sequence[Word], subject: Sequence[Word]) -> list[Word]:
    """From the subject's first word to its last, less the frame's words among them."""
    inside = words[words.index(subject[0]) : words.index(subject[-1]) + 1]
    return [word for word in inside if word in subject or word.strength > -3]


def _part(text: str, words: Sequence[Word], message: Message, catalog: Catalog) -> Query:
    """A shorter query fits the book more easily, so it pays for the words that it leaves out."""
    kept = {word.stems for word in words}
    strengths = [(word.strength, word.stems in kept) for word in message.subject]
    left_out = sum(s for s, is_kept in strengths if not is_kept) / (
        sum(s for s, _ in strengths) or 1
    )
    return Query(text, terms_of(words, catalog), LEFT_OUT * left_out)


def _alone(message: Message, catalog: Catalog) -> list[Query]:
    typed = Query(message.text, terms_of(message.words, catalog))
    found = [typed]
    template = REQUEST_TYPES[message.request_type].query
    if template and message.subject and message.is_english:
        whole = [word for run in phrases(message.words) for word in run]
        named = (
            subject_of(message) if message.label == "explain" else _stretch(message.words, whole)
        )
        plain = _part(template.format(spelled(named)), named, message, catalog)
        found = [replace(plain, defining=message.label == "explain")]
        if (
            message.label == "explain"
            and all(w in named or not w.stems for w in message.words)
            and message.text.endswith("?")
        ):
            found = [replace(typed, defining=True)]
        elif not is_about_a_part(message.label):
            found.append(replace(typed, penalty=AS_TYPED))
    if message.label != "error" and any(word.in_subject for word in message.core):
        core = _part(spelled(message.core), message.core, message, catalog)
        found.append(replace(core, penalty=core.penalty / 3))
    if any(word.in_subject for word in message.background):
        terms = merged(typed.terms, terms_of(message.background, catalog))
        text = f"{spelled(message.background)} {message.text}"
        needs_it = message.label == "error" or (
            len(message.subject) < 3 and any(word.pointer >= 0.3 for word in message.words)
        )
        found.append(Query(text, terms, -2 if needs_it else WITH_BACKGROUND))
    if (
        message.pasted
        and message.pasted[-1] not in message.text
        and (message.label != "explain" or not message.subject)
    ):
        # Of a traceback the end says most, and of a compiler's report the start.
        text = " ".join(dict.fromkeys([message.pasted[-1], *message.pasted]))[:PASTED_CHARACTERS]
        terms = merged(typed.terms, terms_of_text(text, catalog))
        if not message.subject:
            return [Query(text, terms)]
        found.append(
            Query(f"{message.text} {text}", terms, -1 if message.label == "error" else WITH_PASTED)
        )
    return sorted(found, key=lambda query: query.penalty)


def _with_topic(message: Message, topic: Sequence[Word], catalog: Catalog) -> Query:
    own = {stem for word in message.subject for stem in word.stems}
    topic = [word for word in topic if word.stems[0] not in own]
    name, added = spelled(topic), terms_of(topic, catalog, added=True)
    pointer = max(message.words, key=lambda word: word.pointer, default=None)
    if (template := REQUEST_TYPES[message.request_type].query) and message.is_english:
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
    # The surer it is that the message points back, the better must it fit the book alone.
    lean = WITHOUT_TOPIC * (
        0.4 if message.label == "question.switch" else 2 * message.points_back - 1
    )
    if message.points_back < DOUBTFUL:
        # The topic alone would match its own passages, whatever else the message says.
        found = [replace(query, required=terms_of(message.subject, catalog)) for query in found]
    found = [replace(query, penalty=query.penalty + max(-lean, 0)) for query in found]
    alone = [replace(query, penalty=query.penalty + max(lean, 0)) for query in alone]
    return sorted(found + alone, key=lambda query: query.penalty)


def sides(message: Message, topic: Topic, catalog: Catalog) -> list[tuple[str, Query]]:
    """The two things that a comparison names, each with a query that asks what it is."""
    words = message.words
    inner = [
        n
        for n, word in enumerate(words)
        if any(w.in_subject for w in words[n + 1 :])
        and (topic.words or any(w.in_subject for w in words[:n]))
        and not (word.in_subject and word.divider < 0.5)
    ]
    # With no tags for its language, a message must have just the two things to be divided.
    if not inner or not (
        message.is_english or len(phrases(words, gap=0)) == 2 == len(message.subject)
    ):
        return []
    at = max(inner, key=lambda n: words[n].divider)
    before, after = phrases(words[:at], gap=0), phrases(words[at + 1 :], gap=0)
    pair = [before[-1] if before else list(topic.words), after[0]]
    shared = [word for run in before[:-1] + after[1:] for word in run]
    found = []
    for own, other in (pair, pair[::-1]):
        # "Revolute and continuous joints": the noun is said once, for both.
        noun = other[-1:] if len(own) == 1 < len(other) and own is pair[0] else []
        telling = [w for w in own if w.stems not in {o.stems for o in other}] or own
        context = terms_of([*noun, *shared], catalog, added=True)
        text = spelled([*own, *noun])
        query = Query(
            REQUEST_TYPES["explain"].query.format(text) if message.is_english else text,
            merged(terms_of(own, catalog), context),
            required=terms_of(telling, catalog),
            defining=True,
        )
        found.append((spelled(own), query))
    return found
