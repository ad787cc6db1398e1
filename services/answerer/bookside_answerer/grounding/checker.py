"""Whether a sentence of a written answer states something, and which passages back it.

The constants are set as those of `support.py` are.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import regex

from bookside.languages import detect, language, letters, primary
from bookside.v1.common_pb2 import Passage, Source
from bookside_answerer.grounding import support
from bookside_answerer.grounding.arithmetic import Working, working
from bookside_answerer.grounding.claims import DIVISION, Claim, read
from bookside_answerer.grounding.lexicon import lexicon
from bookside_answerer.grounding.meaning import Meaning
from bookside_answerer.grounding.support import MIN_WEIGHT, Evidence, Match

# The entailment model's chances that count as a yes.
ENTAILED, CONTRADICTED = 0.25, 0.5
# It also sees contradictions between sentences that merely differ, so it is believed only of a
# sentence that one of the passage's holds this much of.
SAME_SUBJECT = 0.6
# With this share, one name that the passage lacks is forgiven, unless the model objects.
NEARLY_ALL = 0.85
# The cosine of a translation and its sentence; set on the sentences in other languages.
TRANSLATION = 0.4
# Letters that a name keeps in most translations: London, Londres.
NAME_START = 4
# Words that a remark such as "Let's look at lidar scans" or "¡Buena pregunta!" may have.
REMARK_WORDS = 2
DETECTABLE_WORDS = 5
OUTLINE_SHARE = 0.75
QUESTION = regex.compile(r"[?？؟][\W_]*\Z")
EXCLAMATION = regex.compile(r"[!！][\W_]*\Z")
# A heading, a label in bold, or a line that leads in to what follows.
LABEL = regex.compile(r"\A\s*#|\A\s*\*\*[^*.]+\*\*\s*\Z|[:：][*_\s]*\Z")


@dataclass(frozen=True)
class Verdict:
    backers: Mapping[int, str] = field(default_factory=dict)
    """The numbers of the passages to cite, each with its sentence that backs the text."""
    unsupported: bool = False
    """It states something that nothing backs."""
    guides: bool = False
    """It asks the reader a question, or gives directions that the outline bears out."""


class Checker:
    """For one reply of the model's. `shown` has the passages by their numbers."""

    def __init__(
        self,
        shown: Mapping[int, Source],
        meaning: Meaning | None = None,
        *,
        book_language: str = "en",
        reader_language: str = "",
        outline: str = "",
    ) -> None:
        self.shown = shown
        self._meaning = meaning
        self._code = book_language or "en"
        self.reader_language = reader_language or self._code
        self._outline = outline
        self._worked_out: set[str] = set()

    @cached_property
    def _evidence(self) -> dict[int, Evidence]:
        """Read when the first sentence ends, so that the first word does not wait for it."""
        return {n: Evidence.of(source.passage, self._code) for n, source in self.shown.items()}

    @cached_property
    def _known(self) -> frozenset[str]:
        return frozenset[str]().union(*(passage.terms for passage in self._evidence.values()))

    def is_slight(self, text: str) -> bool:
        return read(text, self._code).weight() < MIN_WEIGHT

    def nearest(self, text: str) -> dict[int, str]:
        """The passage that a question or a direction is most about, to cite for it."""
        claim, evidence = read(text, self._code), self._evidence
        best = max(evidence, key=lambda n: claim.weight(evidence[n].terms), default=None)
        return {} if best is None else {best: ""}

    async def code(self, text: str, marked: Sequence[int]) -> Verdict:
        claim = read(text, self._code)
        for numbers, found in support.candidates(claim, marked, self._evidence, is_code=True):
            if found.share >= support.MIN_SHARE:
                return self._backed(claim, numbers)
        # A short command has too few words to be matched by them.
        passages = (letters(source.passage.content) for source in self.shown.values())
        return Verdict(unsupported=not any(letters(text) in passage for passage in passages))

    async def sentence(
        self, text: str, marked: Sequence[int], *, is_label: bool = False
    ) -> Verdict:
        claim = read(text, self._code)
        live = [number for number in dict.fromkeys(marked) if number in self.shown]
        if QUESTION.search(text):
            # Its mark says where the answer is, so nothing need back its wording.
            is_beyond = claim.names - self._known and not self._other_language(text)
            return Verdict(dict.fromkeys([] if is_beyond else live, ""), guides=claim.weight() >= 1)
        if (sums := working(text, self.reader_language)) and sums.right:
            return await self._arithmetic(sums, live)
        claim = self._without(claim, self._worked_out)
        verdict = await self._by_passages(claim, live)
        if verdict.backers:
            return verdict
        if sums:  # It is wrong, and not the book's own rounding.
            return Verdict(unsupported=True)
        if not verdict.unsupported and self._by_outline(claim):
            return Verdict(guides=True)
        if code := self._other_language(text):
            return await self._translated(self._without(read(text, code), self._worked_out), live)
        if verdict.unsupported:
            return verdict
        if is_label or LABEL.search(text):
            new = claim.terms - self._known
            return Verdict(
                unsupported=bool(claim.numbers and new) or claim.weight(new) > REMARK_WORDS
            )
        return Verdict(unsupported=not self._is_remark(claim))

    def _other_language(self, text: str) -> str:
        """The text's language; empty if it is the book's."""
        is_clear = not text.isascii() or len(text.split()) >= DETECTABLE_WORDS
        code = primary(detect(text, self.reader_language) if is_clear else self.reader_language)
        return "" if code == primary(self._code) else code

    def _backed(self, claim: Claim, numbers: Sequence[int]) -> Verdict:
        return Verdict({n: self._evidence[n].supporting_text(claim) for n in numbers})

    async def _by_passages(self, claim: Claim, marked: Sequence[int]) -> Verdict:
        """Unsupported only if a passage says the opposite."""
        for numbers, found in support.candidates(claim, marked, self._evidence):
            backs, contradicts = await self._weigh(claim, found)
            if contradicts:
                return Verdict(unsupported=True)
            if backs:
                return self._backed(claim, numbers)
        return Verdict()

    async def _weigh(self, claim: Claim, found: Match) -> tuple[bool, bool]:
        """Whether the passages back the claim, and whether they contradict it."""
        same_subject = found.closeness >= SAME_SUBJECT
        nearly_all = found.missing_names == 1 and found.share >= NEARLY_ALL
        if found.missing_names and not nearly_all:
            return False, False
        settled = letters(claim.text) == letters(found.premise) or (
            found.is_enough and not same_subject
        )
        judged = None
        if self._meaning and primary(self._code) == "en" and not settled:
            judged = await self._meaning.entailment(
                found.premise, regex.sub("[`*]", "", claim.text)
            )
        if judged is None:
            return found.is_enough, found.denied and same_subject
        entailed = judged.entailed >= ENTAILED
        if same_subject and (
            judged.contradicted >= CONTRADICTED or (found.denied and not entailed)
        ):
            return False, True
        return entailed or found.is_enough or nearly_all, False

    def _by_outline(self, claim: Claim) -> bool:
        if not self._outline or claim.negative or claim.terms <= claim.light:
            return False
        outline = Evidence.of(Passage(content=self._outline), self._code)
        held = claim.weight(outline.terms | claim.light) / claim.weight()
        return held >= OUTLINE_SHARE and support.has_exact_parts(claim, [outline])

    def _is_remark(self, claim: Claim) -> bool:
        """Whether it only links, greets or encourages."""
        if any(unit != DIVISION for _, unit in claim.numbers) or claim.names - self._known:
            return False
        words = {word.casefold() for word in language(self._code).words(claim.text)}
        count = len(claim.terms - claim.light)
        is_aside = bool(words & lexicon(self._code).tutor or EXCLAMATION.search(claim.text))
        return not count or claim.weight() < MIN_WEIGHT or (is_aside and count <= REMARK_WORDS)

    async def _arithmetic(self, sums: Working, marked: Sequence[int]) -> Verdict:
        """A right sum needs no backing, but what the sentence says besides does."""
        if sums.operands & (self._known | self._worked_out):
            self._worked_out |= sums.results
        numbers = sums.operands | sums.results | self._worked_out
        rest = self._without(read(sums.rest, self._code), numbers)
        used = [n for n in marked if sums.operands & self._evidence[n].terms]
        is_foreign = self._other_language(sums.rest)
        if rest.numbers or (
            not is_foreign and rest.weight(rest.terms - self._known) > REMARK_WORDS
        ):
            verdict = await self._by_passages(rest, marked)
            return verdict if verdict.backers else Verdict(unsupported=True)
        return self._backed(replace(rest, terms=rest.terms | sums.operands), used)

    @staticmethod
    def _without(claim: Claim, values: frozenset[str] | set[str]) -> Claim:
        numbers = frozenset(number for number in claim.numbers if number[0] not in values)
        return replace(claim, terms=claim.terms - values, numbers=numbers)

    async def _translated(self, claim: Claim, marked: Sequence[int]) -> Verdict:
        """By its numbers, identifiers and names, and by its meaning if the models read it.

        Its mark is never moved: a changed number may well be in some other passage.
        """
        if claim.identifiers:  # They must be stemmed as the book's are.
            claim = replace(claim, identifiers=read(claim.text, self._code).identifiers)
        exact_parts, evidence = len(claim.numbers) + len(claim.identifiers), self._evidence
        is_remark = not claim.numbers and bool(
            len(claim.terms) <= REMARK_WORDS or LABEL.search(claim.text)
        )
        if marked:
            fits = _survives_translation(claim, [evidence[n] for n in marked])
            fitting = list(marked) if fits else []
        else:
            fitting = [n for n in evidence if _survives_translation(claim, [evidence[n]])]
        if not fitting or (is_remark and not marked):
            return Verdict(unsupported=not is_remark)
        sentences = [(n, sentence) for n in fitting for sentence in evidence[n].sentences]
        texts = [sentence.text for _, sentence in sentences]
        cosines = await self._meaning.nearness(claim.text, texts) if self._meaning else None
        if cosines is None:
            # The mark is believed. Without one, it takes two numbers to point at a passage.
            numbers = fitting if marked else fitting[: exact_parts > 1]
            backers = {
                n: evidence[n].supporting_text(claim) if exact_parts else "" for n in numbers
            }
        else:
            scored = sorted(zip(cosines, sentences, strict=False), key=lambda pair: pair[0])
            near = [found for cosine, found in scored if cosine >= TRANSLATION]
            kept = near if marked else near[-1:]
            backers = {n: evidence[n].supporting_text(claim, sentence) for n, sentence in kept}
        return Verdict(backers, unsupported=not (backers or is_remark))


def _survives_translation(claim: Claim, passages: Sequence[Evidence]) -> bool:
    """Whether the passages have its numbers and identifiers, and any one of its names."""
    names = {name[:NAME_START] for name in claim.names if name.isascii() and name.isalpha()}
    starts = {term[:NAME_START] for passage in passages for term in passage.terms}
    return support.has_exact_parts(claim, passages) and bool(not names or names & starts)
