"""What each word of a clause does, by the classifier and by the book's own vocabulary."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from bookside.languages import Language
from bookside.terms import LITERAL
from bookside.v1.search_pb2 import Term
from bookside_retriever.ranking import bm25
from bookside_retriever.store.index import Catalog
from bookside_retriever.understanding.classifier import Classifier
from bookside_retriever.understanding.english import zipf
from bookside_retriever.understanding.examples import TOKEN, Tag, frame_words, normal, pointer_words

# In log odds of being the subject.
SURELY, SURELY_FRAME = 6.0, -3.0
# A stop word or symbol that the book has in a heading or as code is the subject with this chance.
LITERAL_SUBJECT = 0.7
# What the frame's words still count for in a search, and what the last topic's words do.
FRAME_WEIGHT, ADDED_WEIGHT = 0.3, 0.6
# Words of the subject with at most this many stop words between them are one phrase.
PHRASE_GAP = 2
# A word that this many examples ask with is a known way of asking.
OFTEN = 3
# A word that the book lacks counts as if it had this Zipf frequency there. So a rare one is a
# subject that the book does not cover, and a common one is chat.
ABSENT = 4.0
PLACE_WEIGHT, KEYNESS_WEIGHT, NAME_WEIGHT, CODE_WORD_WEIGHT, FAMILIAR = 0.3, 1.5, 2.0, 2.0, 8


@dataclass(frozen=True)
class Word:
    text: str
    start: int
    stems: tuple[str, ...]
    strength: float = SURELY
    """The log odds that it is part of the subject."""
    pointer: float = 0

    @property
    def subject(self) -> float:
        return 1 / (1 + math.exp(-self.strength))

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def in_subject(self) -> bool:
        return bool(self.stems) and self.strength >= 0


def _strength(word: str, stems: Sequence[str], tagged: float, catalog: Catalog) -> float:
    """By its place in the clause, and by how much commoner it is in the book than in chat."""
    by_place = math.log((tagged + 1e-4) / (1 - tagged + 1e-4))
    if not stems:
        return by_place
    holders = catalog.vocabulary.get(stems[0], 0)
    in_book = math.log10(1e9 * holders / catalog.size / bm25.TYPICAL_LENGTH) if holders else ABSENT
    keyness = min(max(in_book - zipf(word), -1), 2.5)
    if not holders and normal(word) in frame_words():
        return by_place
    # The more often the examples ask with a word, the more their verdict on it counts.
    familiar = (uses := frame_words()[normal(word)]) / (uses + FAMILIAR)
    logit = by_place * (PLACE_WEIGHT + (1 - PLACE_WEIGHT) * familiar)
    logit += KEYNESS_WEIGHT * keyness * (1 - familiar / 2) + (stems[0] in catalog.heading_stems)
    logit += CODE_WORD_WEIGHT * (LITERAL + word.lower() in catalog.vocabulary)
    return logit + NAME_WEIGHT * catalog.language.is_name(word, opens_sentence=True)


def read_english(text: str, classifier: Classifier, catalog: Catalog) -> list[Word]:
    if not (found := list(TOKEN.finditer(text))):
        return []
    tokens = [match[0] for match in found]
    words = []
    for match, tags in zip(found, classifier.tag(tokens).tolist(), strict=True):
        stems = tuple(catalog.language.stems(match[0]))
        subject = _strength(match[0], stems, tags[Tag.SUBJECT], catalog)
        words.append(
            Word(
                match[0],
                match.start(),
                stems,
                subject,
                tags[Tag.POINTER] * (normal(match[0]) in pointer_words()),
            )
        )
    return words


def with_literals(
    text: str, words: Sequence[Word], classifier: Classifier, catalog: Catalog
) -> list[Word]:
    """The words, where a stop word or symbol that the book writes as code may be the subject."""
    words, tokens = list(words), [word.text for word in words]
    places = {
        n: float(classifier.tag_place(tokens, n)[Tag.SUBJECT])
        for n, word in enumerate(words[:20])
        if not word.stems
        and LITERAL + word.text.lower() in catalog.vocabulary
        and (n == 0 or word.text[0].isalnum() or text[word.start - 1] in " `")
    }
    has_subject = any(word.in_subject for word in words)
    for n, chance in places.items():
        word = words[n]
        is_marked = text[word.end : word.end + 1] == "`" or (
            len(word.text) > 1 and word.text.isupper()
        )
        is_placed = chance >= LITERAL_SUBJECT and (not has_subject or word.subject >= 0.5)
        is_marked |= len(word.text) > 1 and not word.text[0].isalnum() and chance >= 0.2
        if is_marked or (is_placed and word.pointer < 0.5):
            words[n] = Word(word.text, word.start, (LITERAL + word.text.lower(),))
    return words


def read_other(text: str, language: Language, catalog: Catalog) -> list[Word]:
    """With no examples in the language, every word but its stop words is of the subject."""
    words, at = [], 0
    for word in language.words(text):
        at = max(text.find(word, at), at)
        stems = tuple(catalog.language.word_stems(word)) if language.word_stems(word) else ()
        words.append(Word(word, at, stems))
    return words


def phrases(words: Sequence[Word], *, gap: int = PHRASE_GAP) -> list[list[Word]]:
    """The runs of the subject's words, with the few words that join them."""
    runs: list[list[Word]] = []
    last = None
    for n, word in enumerate(words):
        if word.in_subject:
            between = words[last + 1 : n] if last is not None else []
            if (
                last is None
                or len(between) > gap
                or any(w.stems or w.text[0] in ",.?!;" for w in between)
            ):
                runs.append([word])
            else:
                runs[-1] += [*between, word]
            last = n
    return runs


def spelled(words: Sequence[Word]) -> str:
    """The words with the spacing that they had."""
    before = [words[0], *words] if words else []
    return "".join(
        " " * (w.start != b.end) + w.text for b, w in zip(before, words, strict=False)
    ).strip()


def _may_frame(word: Word) -> bool:
    """Whether it is a known way of asking, such as "vs", and not surely the subject here."""
    return word.strength < SURELY / 2 and frame_words()[normal(word.text)] >= OFTEN


def terms_of(words: Sequence[Word], catalog: Catalog, *, added: bool = False) -> list[Term]:
    language = catalog.language
    # Stems that span words, as `ROS 2` has, come only from the whole text.
    weights = dict.fromkeys(language.stems(spelled([w for w in words if w.stems])), 0.0)
    joined = weights.keys() - {stem for word in words for stem in word.stems}
    for word in words:
        for stem in word.stems:
            weights[stem] = max(weights.get(stem, 0), FRAME_WEIGHT, word.subject)
    weights |= {stem: 1.0 for stem in joined if stem in catalog.vocabulary}
    named = [w for w in words if w.stems and language.is_name(w.text, opens_sentence=w.start == 0)]
    # A message in capitals or in title case tells nothing by them.
    is_shouted = len(named) > 2 and len(named) >= sum(w.text[0].isalpha() for w in words) - 1
    names = set() if is_shouted else {word.stems[0] for word in named}
    written = {w.stems[0]: w.text for w in reversed(words) if w.stems and not _may_frame(w)}
    return [
        Term(
            stem=stem,
            word=written.get(stem, ""),
            rarity=bm25.idf(catalog.vocabulary.get(stem, 0), catalog.size),
            added=added,
            weight=weight * (ADDED_WEIGHT if added else 1),
            is_name=stem in names or (stem[0].isdigit() and stem.count(".") > 1),
        )
        for stem, weight in weights.items()
        if weight
    ]


def terms_of_text(text: str, catalog: Catalog, *, added: bool = False) -> list[Term]:
    """For text in the book's language that has no frame: a selection, a title, a log."""
    return terms_of(read_other(text, catalog.language, catalog), catalog, added=added)
