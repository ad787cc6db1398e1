"""What the conversation has been about, for a message that points back at it."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from bookside.terms import heading_terms
from bookside.v1.common_pb2 import Passage, PastTurn
from bookside_retriever.store.index import Index
from bookside_retriever.understanding.asking import SOCIAL
from bookside_retriever.understanding.message import Message
from bookside_retriever.understanding.words import SURELY, Word, phrases

MAX_WORDS = 6
# A follow-up adds a word to the topic only if it is this surely a subject, in log odds.
NEW_NAME = 5.0


@dataclass(frozen=True)
class Topic:
    words: Sequence[Word] = ()
    """What "it" stands for."""
    question: Message | None = None
    """The last message that asked something of its own."""
    passages: Sequence[Passage] = ()
    """Those that the last answer cited."""


def _headed(words: Sequence[Word], passage: Passage, index: Index) -> list[Word]:
    """Of "how far can a lidar see", the lidar: the phrases that the answer's headings have."""
    headings = set(heading_terms(" ".join(passage.trail), index.catalog.language))
    runs = [run for run in phrases(words, gap=0) if any(w.stems[0] in headings for w in run)]
    return [word for run in runs for word in run]


def _of_selection(selection: str, passage: Passage, index: Index) -> list[Word]:
    """The selection's words that head its passage, or else its first word if that is rare."""
    language, vocabulary = index.catalog.language, index.catalog.vocabulary
    headings = set(language.stems(" ".join(passage.trail)))

    def as_words(text: str) -> list[Word]:
        words = {language.word_stems(word): word for word in language.words(text)}
        return [Word(word, 0, stems) for stems, word in words.items() if stems]

    selected = as_words(selection[:300])
    rarest = sorted(selected[:3], key=lambda word: vocabulary.get(word.stems[0], 0))[:1]
    return [word for word in selected if word.stems[0] in headings] or rarest + as_words(
        passage.section_title
    )


async def topic_of(
    history: Sequence[PastTurn], read: Callable[[str], Awaitable[Message]], index: Index
) -> Topic:
    """Goes back to the last turn that named a subject, and follows it from there."""
    turns: list[tuple[PastTurn, Message]] = []
    for turn in reversed(history):
        turns.append((turn, message := await read(turn.question)))
        if message.points_back < 0.5 and message.label not in SOCIAL:
            break
    topic = Topic()
    for turn, message in reversed(turns):
        cited = await index.passages(turn.passage_ids)
        own = message.subject
        if message.label in SOCIAL:
            continue
        if cited and turn.selected_text and (message.points_back >= 0.5 or not own):
            words = _of_selection(turn.selected_text, cited[0], index)
        elif cited and not (own or topic.words):
            words = _of_selection("", cited[0], index)
        elif message.points_back < 0.5 or (own and message.label == "question.switch"):
            is_whole = message.label == "question.switch" or not cited
            words = own if is_whole else _headed(message.words, cited[0], index) or own
        else:
            words = [*topic.words, *(w for w in own if w.strength >= NEW_NAME)]
        unique = list(
            {word.stems: replace(word, start=0, strength=SURELY) for word in words}.values()
        )
        asked = message if own and message.label != "question.switch" else topic.question
        topic = Topic(unique[:MAX_WORDS], asked, cited or topic.passages)
    return topic
