"""The book's terms as items: its definition, and a choice among terms that cannot also fit it.

A term that has too few of those, or whose definition spells it out, is asked as an open question.
"""

import re
import uuid
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from heapq import nlargest

from bookside.languages import Language, cues, primary, say
from bookside.v1.common_pb2 import Definition, Passage
from bookside.v1.practice_pb2 import ITEM_ORIGIN_TERM, Item
from bookside_answerer.plain_text import plain

GAP = r"\_\_\_\_\_"
DISTRACTORS, FEWEST_DISTRACTORS = 3, 2
# Terms this far apart in the book's order are not compared, which bounds the work.
REACH = 40
# A definition is cut to whole sentences of about this length.
LONGEST_MEANING = 350
# A definition with fewer stems only gives another name.
FEWEST_STEMS = 2
# Terms whose definitions share this much of their stems may mean the same.
SAME_MEANING = 0.6
_NAMESPACE = uuid.uuid5(uuid.NAMESPACE_DNS, "term.bookside")
_ENTRY = re.compile(r"\*\*.+?\*\*[:：]?\s*", re.DOTALL)
_SEE_ALSO = re.compile(r"(?is)\s*\(?\bsee(?: also|:).*|\s*\(see [^()]*\)")
# A link's address may spell the term.
_LINK = re.compile(r"!?\[([^\[\]]*)\]\((?:<[^>]*>|https?://|/)[^()\s]*\)")
_CODE_OR_MATHS = r"`[^`]*`|\$[^$]+\$"
_ARTICLE = re.compile(rf"\b([Aa])n? (?={re.escape(GAP)})")
_MARKUP = re.compile(r"[\\`*\[\]<>$|~]|\b_|_\b")


@dataclass(frozen=True)
class Term:
    name: str
    passage: Passage
    text: str
    """The definition as the book has it."""
    is_entry: bool
    clue: str
    """The definition with gaps where it names the term."""
    stems: frozenset[str]
    clue_stems: frozenset[str]
    all_stems: frozenset[str]
    """Of everything that it is defined as."""

    @property
    def id(self) -> str:
        return str(uuid.uuid5(_NAMESPACE, f"{self.passage.file_path}\n{self.name.casefold()}"))


def _spellings(name: str) -> str:
    """A pattern for the name, its plural, its parts if it has an aside, and an abbreviation."""
    names = {name, *filter(None, (part.strip() for part in re.split(r"[()]", name)))}
    either = "|".join(
        re.escape(re.sub("(?<=[^s]..)s$", "", n)) for n in sorted(names, key=len)[::-1]
    )
    # Chinese and Japanese have no spaces to end a word.
    start, end = (r"(?<!\w)", r"(?:e?s)?(?!\w)") if name[0] < "\u2e80" else ("", "")
    return rf"(?P<mark>\*{{0,3}}|`){start}(?:{either}){end}(?P=mark)(?: \((?-i:[A-Z]{{2,6}})s?\))?"


def _with_gaps(text: str, name: str, language: Language) -> str:
    pattern = re.compile(f"(?P<name>{_spellings(name)})|{_CODE_OR_MATHS}", re.IGNORECASE)
    clue = pattern.sub(lambda found: GAP if found["name"] else found[0], _LINK.sub(r"\1", text))
    return _ARTICLE.sub(r"\1(n) ", clue) if primary(language.code) == "en" else clue


def _meaning(entry: str, language: Language) -> str:
    first, *rest = language.sentences(_SEE_ALSO.sub("", _ENTRY.sub("", entry, count=1))) or [""]
    for sentence in rest:
        if len(first) + len(sentence) > LONGEST_MEANING:
            break
        first += f" {sentence}"
    return first


def _stems(text: str, language: Language) -> frozenset[str]:
    return frozenset(language.stems(plain(text)))


def _as_in_a_sentence(name: str, page: Sequence[Passage]) -> str:
    """A capital that it owes to opening its sentence would mark it out among the options."""
    lower = name[0].lower() + name[1:]
    text = " ".join(passage.content for passage in page)
    is_name = re.search(rf"\b[a-z]+,? \**{re.escape(name)}", text)
    return lower if f" {lower}" in text and not is_name else name


def terms_of(page: Sequence[Passage], language: Language) -> list[Term]:
    """One for each term that the page defines, from its glossary's entry if it has one."""
    named: dict[str, list[tuple[Passage, Definition]]] = {}
    for passage in page:
        for definition in passage.definitions:
            if definition.term and not definition.term.endswith(("?", "？")):
                named.setdefault(definition.term.casefold(), []).append((passage, definition))
    terms = []
    for definitions in named.values():
        passage, best = max(definitions, key=lambda pair: pair[1].is_entry)
        name = best.term if best.is_entry else _as_in_a_sentence(best.term, page)
        meaning = _meaning(best.text, language) if best.is_entry else _SEE_ALSO.sub("", best.text)
        clue = _with_gaps(meaning, name, language)
        stems, clue_stems = _stems(name, language), _stems(clue, language)
        every = _stems(" ".join(definition.text for _, definition in definitions), language)
        # "The models that we will see here are called…" cannot be asked away from its place.
        is_placed = not best.is_entry and cues.has("points_elsewhere", clue, language)
        if len(clue_stems - stems) >= FEWEST_STEMS and not (is_placed or _only_renames(best, clue)):
            terms.append(
                Term(name, passage, best.text, best.is_entry, clue, stems, clue_stems, every)
            )
    return terms


def _only_renames(definition: Definition, clue: str) -> bool:
    """As "Newton's first law is often called the law of inertia" does."""
    return not definition.is_entry and bool(
        re.match(r"(?:\S+ ){1,3}(?:is|are) (?:also|often|sometimes) (?:called|known)", clue)
    )


def _mentions(term: Term, other: Term) -> bool:
    if other.stems:
        return other.stems <= term.all_stems
    return bool(re.search(_spellings(other.name), term.text, re.IGNORECASE))


def _likeness(one: frozenset[str], other: frozenset[str]) -> float:
    return len(one & other) / max(len(one | other), 1)


def _may_also_fit(term: Term, other: Term) -> bool:
    """A synonym, a broader or a narrower term is named in the definition, or is defined alike."""
    return (
        term.name.casefold() == other.name.casefold()
        or _mentions(term, other)
        or _mentions(other, term)
        or _likeness(term.clue_stems, other.clue_stems) >= SAME_MEANING
    )


def _distractors(term: Term, near: Sequence[Term]) -> list[Term]:
    def relatedness(other: Term) -> tuple[float, str]:
        is_beside = other.passage.file_path == term.passage.file_path
        return is_beside / 10 + _likeness(term.all_stems, other.all_stems), other.name

    ruled_out = {other.stems or other.name for other in near if _may_also_fit(term, other)}
    fair = {o.stems or o.name: o for o in near if (o.stems or o.name) not in ruled_out}
    return nlargest(DISTRACTORS, fair.values(), key=relatedness)


def _spells_out(term: Term, language: Language) -> bool:
    """Whether the clue has all of the term's words, or those that its letters stand for."""
    if re.fullmatch("[A-Z]{2,6}", term.name):
        # A word may give two letters, as "hypertext" does.
        initials = r"(?:\w*[ -](?:(?:of|and|for) )?|\w*)".join(term.name)
        found = re.finditer(rf"(?i)\b{initials}", term.clue)
        if any(" " in words[0] for words in found):
            return True
    # A stop word can be what matters, as in "while loop".
    words = (word for word in language.words(term.name) if not language.word_stems(word))
    has_the_rest = all(word.casefold() in term.clue.casefold() for word in words)
    return bool(term.stems) and term.stems <= term.clue_stems and has_the_rest


def _capitalised_alike(names: Sequence[str]) -> list[str]:
    """A capital would mark one option out. Names such as "pH" and "HTTP" stay as they are."""
    if not any(name[:2].istitle() for name in names):
        return list(names)
    return [n[0].upper() + n[1:] if re.split("[ -]", n)[0].islower() else n for n in names]


def _escaped(name: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", name)


def term_items(terms: Sequence[Term], language: Language) -> Iterable[Item]:
    """One for each of `terms`, which are in the book's order."""
    said: dict[frozenset[str] | str, frozenset[str]] = defaultdict(frozenset)
    for term in terms:
        said[term.stems or term.name] |= term.all_stems
    terms = [replace(term, all_stems=said[term.stems or term.name]) for term in terms]
    for at, term in enumerate(terms):
        item = Item(id=term.id, origin=ITEM_ORIGIN_TERM, answer=term.text)
        others = _distractors(term, terms[max(at - REACH, 0) : at + REACH])
        has_no_gap = not term.is_entry and GAP not in term.clue
        if len(others) < FEWEST_DISTRACTORS or _spells_out(term, language) or has_no_gap:
            item.prompt = say("What is meant by “{term}”?", language.code, term=_escaped(term.name))
        else:
            asking = say("Which term does this describe?", language.code)
            if not term.is_entry:
                asking = say("Which term fills the gap?", language.code)
            # Alone, a run of underscores is no emphasis, and reads better as plain text unescaped.
            is_alone = "_" not in term.clue.replace(GAP, "", 1)
            clue = term.clue.replace(GAP, "_____") if is_alone else term.clue
            item.prompt = f"{asking}\n\n> " + clue.replace("\n", "\n> ")
            names = sorted((each.name for each in (term, *others)), key=str.casefold)
            item.options[:] = map(_escaped, _capitalised_alike(names))
            item.key = names.index(term.name)
        yield item
