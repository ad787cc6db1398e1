"""Whether the book backs a sentence of a written answer, contradicts it, or does neither.

The constants are set by `python -m benchmarks.checker`, on its tuning half and on WiCE's dev set.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import accumulate, compress, pairwise

import regex

from bookside.languages import detect, language, letters, primary
from bookside.v1.common_pb2 import Source
from bookside_answerer.grounding.meaning import Meaning
from bookside_answerer.grounding.wording import Wording, has_numbers, read
from bookside_answerer.plain_text import plain

# The entailment model sees false contradictions, so it must see one both in the whole passage and
# in its nearest sentence. At the first chance a mark is removed, at the second it is a conflict.
DOUBTED, CONTRADICTED = 0.5, 0.9
ENTAILED = 0.5
# The share of a marked sentence's words that its passages must hold: if they entail it, and if not.
PARAPHRASE_SHARE, MIN_SHARE = 0.35, 0.5
# The share that one sentence of the book must hold to be about the same thing; and to earn, or to
# contradict, a sentence that the model did not mark with that passage.
SAME_SUBJECT, UNMARKED_SHARE = 0.5, 0.7
# With fewer words of substance, a sentence is not matched to a passage that the model did not mark.
MIN_STEMS = 3
DETECTABLE_WORDS = 5
# A question, a heading, a label in bold, or a line that leads in to what follows.
STATES_NOTHING = regex.compile(r"[?？؟][\W_]*\Z|\A\s*#|\A\s*\*\*[^*.]+\*\*\s*\Z|[:：][*_\s]*\Z")


@dataclass(frozen=True)
class Verdict:
    backers: Mapping[int, str] = field(default_factory=dict)
    """The numbers of the passages to cite, each with its sentence that backs the text."""
    is_own: bool = False
    """It states something that the book neither backs nor contradicts."""
    against: tuple[int, str] | None = None
    """The number of the passage that contradicts it, and its sentence that does."""


@lru_cache(maxsize=256)
def _sentences(markdown: str, code: str) -> list[Wording]:
    """Of its prose; and the rows of its tables, and the lines of its code."""
    return [
        read(text, code, as_evidence=True)
        for line in plain(markdown).split("\n")
        for text in ([line] if "\t" in line else language(code).sentences(line))
    ] or [read("", code)]


def _share(claim: Wording, evidence: Sequence[Wording]) -> float:
    held = sum(any(stem in other.stems for other in evidence) for stem in claim.stems)
    return held / (len(claim.stems) or 1)


def _denies(one: Wording, other: Wording) -> bool:
    """Whether one of the two denies a word that the other, which denies nothing, states."""
    denied = one.denied | other.denied
    return not (one.denied and other.denied) and bool(denied & one.stems & other.stems)


def _prose(sentences: Sequence[Wording]) -> str:
    return " ".join(sentence.text.strip().replace("\t", ", ") for sentence in sentences)


class Checker:
    """For one answer. `shown` has the passages by their numbers, and may grow."""

    def __init__(
        self,
        shown: Mapping[int, Source],
        meaning: Meaning | None = None,
        *,
        book_language: str = "en",
        reader_language: str = "",
        readers_text: str = "",
    ) -> None:
        self.shown = shown
        self._meaning, self._readers_text = meaning, readers_text
        self._code = book_language or "en"
        self.reader_language = reader_language or self._code

    def code(self, text: str, marked: Sequence[int]) -> Verdict:
        """A listing is the book's if the passages have each of its lines."""
        lines = [line for line in map(letters, text.splitlines()) if line]
        contents = {n: letters(self.shown[n].passage.content) for n in self.live(marked)}
        contents |= {n: letters(source.passage.content) for n, source in self.shown.items()}
        if not all(any(line in content for content in contents.values()) for line in lines):
            return Verdict(is_own=True)
        best = sorted(contents, key=lambda n: -sum(line in contents[n] for line in lines))
        return Verdict(dict.fromkeys(best[:1] if lines else (), ""))

    async def sentence(self, text: str, marked: Sequence[int]) -> Verdict:
        claim, live = read(text, self._code), self.live(marked)
        if live and self._language_of(text) != self._code:
            # Its words cannot be compared with the book's, so its mark is believed.
            return self.as_marked(text, live)
        verdict = await self._judge(claim, live, is_marked=True) if live else Verdict()
        words = claim.stems - {value for value, _ in claim.numbers}
        if not (verdict.backers or verdict.against) and len(words) >= MIN_STEMS:
            shares = {n: _share(claim, [self._nearest(claim, n)]) for n in self.shown}
            best = max(shares, key=shares.__getitem__, default=0)
            if best not in live and shares.get(best, 0) >= UNMARKED_SHARE:
                verdict = await self._judge(claim, [best], is_marked=False)
        return verdict if verdict.backers or verdict.against else self.unbacked(text)

    def live(self, marked: Sequence[int]) -> list[int]:
        return [number for number in dict.fromkeys(marked) if number in self.shown]

    def unbacked(self, text: str) -> Verdict:
        claim = read(text, self._code)
        # "Yes." and "Good question!" state nothing either.
        is_remark = len(claim.stems) <= (2 if text.endswith(("!", "！")) else 1)
        states = not (is_remark or STATES_NOTHING.search(text))
        return Verdict(is_own=states or bool(claim.numbers))

    def as_marked(self, text: str, marked: Sequence[int]) -> Verdict:
        """For a sentence whose meaning is taken as right: only its numbers and code are checked."""
        claim, in_code = read(text, self._language_of(text)), read(text, self._code).identifiers
        if marked and self._is_exact(replace(claim, identifiers=in_code), marked):
            return self._backed(claim, marked)
        return self.unbacked(text)

    def sentences_with(self, quotation: str, number: int) -> str:
        """The passage's whole sentences that hold the quotation; empty if it has no such words."""
        sentences, wanted = self._sentences(number), letters(quotation)
        spelled = [letters(sentence.source) for sentence in sentences]
        if (start := "".join(spelled).find(wanted)) < 0:
            return ""
        spans = pairwise(accumulate(map(len, spelled), initial=0))
        held = (start < end and first < start + len(wanted) for first, end in spans)
        return _prose(list(compress(sentences, held))).strip(", ")

    async def _judge(self, claim: Wording, numbers: list[int], *, is_marked: bool) -> Verdict:
        number = max(numbers, key=lambda n: _share(claim, [self._nearest(claim, n)]))
        nearest, known = self._nearest(claim, number), self._known(numbers)
        lacking = claim.stems.difference(*(other.stems for other in known))
        # The reader's names and numbers count neither for the sentence nor against it.
        exact_parts = claim.names | claim.identifiers | {value for value, _ in claim.numbers}
        readers = lacking & exact_parts & self._readers.stems
        share = _share(replace(claim, stems=claim.stems - readers), known)
        new_names, is_exact = (claim.names & lacking) - readers, self._is_exact(claim, numbers)
        may_conflict = _share(claim, [nearest]) >= SAME_SUBJECT and (is_marked or is_exact)
        if share < PARAPHRASE_SHARE or not (is_exact or may_conflict):
            return Verdict()
        if is_exact and letters(claim.text) == letters(nearest.text):
            return self._backed(claim, [number])
        judged = None
        if self._meaning and primary(self._code) == "en":
            whole = [sentence for n in numbers for sentence in self._sentences(n)]
            judged = await self._meaning.entailment([_prose(whole), _prose([nearest])], claim.text)
        has_words = share >= MIN_SHARE and not new_names
        if judged is None:
            is_backed = has_words and not (may_conflict and _denies(claim, nearest))
        else:
            doubt = min(chances.contradicted for chances in judged)
            if doubt >= CONTRADICTED and may_conflict and not self._repeats(claim, nearest):
                return Verdict(against=(number, _prose([nearest]).strip(", ")))
            is_entailed = len(new_names) <= 1 and max(c.entailed for c in judged) >= ENTAILED
            is_backed = doubt < DOUBTED and (is_entailed or (is_marked and has_words))
        if not (is_backed and is_exact):
            return Verdict()
        return self._backed(claim, [n for n in numbers if self._adds(claim, n, number)])

    def _repeats(self, claim: Wording, book: Wording) -> bool:
        """Whether it has all of the book's words in their order, and so can only add to them."""
        stems = language(self._code).stems
        own = iter(stems(claim.text))
        return claim.denied == book.denied and all(stem in own for stem in stems(book.text))

    def _adds(self, claim: Wording, number: int, best: int) -> bool:
        """Whether a mark is the best, adds something to the best, or is good by itself."""
        own, rest = self._sentences(number), self._sentences(best)
        is_good = number == best or _share(claim, own) >= MIN_SHARE
        return is_good or _share(claim, [*own, *rest]) > _share(claim, rest)

    def _is_exact(self, claim: Wording, numbers: Sequence[int]) -> bool:
        """Whether those passages, or the reader, have each of its numbers and words of code."""
        known = [*self._known(numbers), self._readers]
        lacking = claim.identifiers.difference(*(other.stems for other in known))
        return has_numbers(claim, known) and not lacking

    def _backed(self, claim: Wording, numbers: Sequence[int]) -> Verdict:
        """With the nearest sentence; of a table's row the nearest cell, which a page can show."""
        backers = {}
        for number in numbers:
            cells = self._nearest(claim, number).source.split("\t")
            shared = {cell.strip(): _share(claim, [read(cell, self._code)]) for cell in cells}
            best = max(shared, key=shared.__getitem__)
            backers[number] = best if shared[best] else ""
        return Verdict(backers)

    def _sentences(self, number: int) -> list[Wording]:
        return _sentences(self.shown[number].passage.content, self._code)

    def _nearest(self, claim: Wording, number: int) -> Wording:
        return max(self._sentences(number), key=lambda s: (_share(claim, [s]), -len(s.stems)))

    def _known(self, numbers: Sequence[int]) -> list[Wording]:
        """Those passages with their headings."""
        passages = [self.shown[number].passage for number in numbers]
        trail = "; ".join(title for p in passages for title in (p.title, p.section_title, *p.trail))
        headings = read(trail, self._code, as_evidence=True)
        return [headings, *(s for n in numbers for s in self._sentences(n))]

    @cached_property
    def _readers(self) -> Wording:
        """Read when the first sentence ends, so that the first word does not wait for it."""
        return read(self._readers_text, self.reader_language, as_evidence=True)

    def _language_of(self, text: str) -> str:
        is_clear = not text.isascii() or len(text.split()) >= DETECTABLE_WORDS
        code = detect(text, self.reader_language) if is_clear else self.reader_language
        return self._code if primary(code) == primary(self._code) else code
