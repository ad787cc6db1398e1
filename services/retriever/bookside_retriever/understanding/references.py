"""Numbers that point into the book: "chapter 4", "the second lecture of week 3", "listing 4-3"."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations
from pathlib import PurePosixPath

import regex

from bookside.v1.common_pb2 import OutlineEntry
from bookside_retriever.store.outline import Place, walk

PARTS = "appendix chapter class lab lecture lesson module part section session topic unit week"
ITEMS = "example exercise figure listing problem question table"
_UNITS = {unit: unit for unit in f"{PARTS} {ITEMS}".split()}
_UNITS |= {"ch": "chapter", "chap": "chapter", "sec": "section", "§": "section", "fig": "figure"}
_UNITS |= {"lec": "lecture", "mod": "module", "ex": "exercise"}
# In the other languages that the tutor speaks.
_CHAPTERS = "capítulo capitulo chapitre kapitel глава главу главы главе अध्याय الفصل فصل باب"
_SECTIONS = "sección seccion seção abschnitt раздел раздела खंड القسم"
_LESSONS = "lección lição aula leçon lektion vorlesung урок урока лекцию पाठ الدرس سبق"
for _unit, _words in (("chapter", _CHAPTERS), ("section", _SECTIONS), ("lesson", _LESSONS)):
    _UNITS |= dict.fromkeys(_words.split(), _unit)
_COUNTER = regex.compile(r"第\s*(\d{1,3})\s*[章课課]")
_COUNTED = "one two three four five six seven eight nine ten eleven twelve"
_ORDERED = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_NUMBERS = {w: str(n) for words in (_COUNTED, _ORDERED) for n, w in enumerate(words.split(), 1)}
_NUMBER = r"\d{1,3}(?:[.\-]\d{1,3}){0,3}"
_NAMED = regex.compile(rf"(\p{{L}}+|§)\.?[\s_#-]*({_NUMBER})(?!\d)")
_SPELT = rf"(?<=\s)(?:{_COUNTED.replace(' ', '|')})\b|(?<=appendix )[a-z]\b"
_AFTER = regex.compile(rf"([\p{{L}}\p{{M}}]+|§)\.?\s*#?({_NUMBER}(?!\d)|{_SPELT})")
_BEFORE = regex.compile(
    rf"\b({_ORDERED.replace(' ', '|')}|\d{{1,2}}(?=st|nd|rd|th))\w*\s+(\p{{L}}+)"
)


@dataclass(frozen=True)
class Reference:
    unit: str
    number: str
    span: tuple[int, int]
    is_ordinal: bool = False

    @property
    def is_item(self) -> bool:
        return self.unit in ITEMS.split()

    def is_in(self, text: str) -> bool:
        return (self.unit, self.number) in _named(text)


def _plain(number: str) -> str:
    parts = regex.split(r"[.\-]", _NUMBERS.get(number, number))
    return ".".join(str(int(part)) if part.isdecimal() else part for part in parts)


def _named(text: str) -> set[tuple[str, str]]:
    return {(_UNITS.get(unit, unit), _plain(n)) for unit, n in _NAMED.findall(text.casefold())}


def _plurals(unit: str) -> set[str]:
    """The titles of a group that lists such parts, as "Episodes" lists episodes."""
    return {f"{unit}s", f"{unit}es"}


def references(text: str, outline: Sequence[OutlineEntry]) -> list[Reference]:
    """The book's `outline` may have a word of its own for its parts."""
    text = text.lower()
    found = [(match[1], match[2], match.span()) for match in _AFTER.finditer(text)]
    found += [("chapter", match[1], match.span()) for match in _COUNTER.finditer(text)]
    ordinals = [(match[2], match[1], match.span()) for match in _BEFORE.finditer(text)]
    groups = {e.title.lower() for e in walk(outline) if e.children} if found or ordinals else set()
    return [
        Reference(_UNITS.get(unit, unit), _plain(number), span, (unit, number, span) in ordinals)
        for unit, number, span in found + ordinals
        if unit in _UNITS or _plurals(unit) & groups
    ][:3]


def _labels(entry: OutlineEntry) -> set[tuple[str, str]]:
    """The units and numbers in its title, and in the name of its file or else of its folder."""
    first = next((page.file_path for page in walk([entry]) if page.file_path), "")
    path = PurePosixPath(first)
    name = path.parent.name if entry.children else path.stem
    return _named(entry.title[:24]) | _named(name.replace("-", " ").replace("_", " ")[:16])


def _leading_number(text: str) -> str:
    found = regex.match(rf"{_NUMBER}(?!\d)", text)
    return _plain(found[0]) if found else ""


def _numbers(entry: OutlineEntry) -> tuple[str, str, str]:
    """The number that the book shows, one that comes with a unit, and that of its file."""
    shown = _plain(entry.number.lower()) or _leading_number(entry.title)
    labelled = next((number for unit, number in sorted(_labels(entry)) if unit in _UNITS), "")
    return shown, labelled, _leading_number(PurePosixPath(entry.file_path).name).partition(".")[0]


def _nth(reference: Reference, entries: Sequence[OutlineEntry]) -> list[OutlineEntry]:
    at = int(reference.number) if reference.number.isdecimal() else 0
    return list(entries[at - 1 : at]) if at else []


def _find(
    reference: Reference, entries: Sequence[OutlineEntry], *, inside: bool
) -> list[OutlineEntry]:
    """The entries that it may mean, by the surest evidence that there is."""
    everything = list(walk(entries))
    if any(unit == reference.unit for entry in everything for unit, _ in _labels(entry)):
        named = [e for e in everything if (reference.unit, reference.number) in _labels(e)]
        if named or "." not in reference.number:
            return named
    plurals = _plurals(reference.unit)
    if groups := [e for e in everything if e.children and e.title.lower() in plurals]:
        return [e for group in groups for e in _find(reference, group.children, inside=False)]
    # A part is a caption over chapters, and their numbers are not its own.
    captions = [entry for entry in entries if entry.children and not entry.file_path]
    if reference.unit == "part" and captions and not any(any(_numbers(e)) for e in captions):
        return _nth(reference, captions)
    # Where modules hold numbered pages, "chapter 2" is such a page, and not "Module 2".
    unlabelled = [e for e in everything if not any(unit in _UNITS for unit, _ in _labels(e))]
    if any(any(_numbers(entry)) for entry in unlabelled):
        everything = unlabelled
    for numbers in zip(*map(_numbers, everything), strict=True):
        if any(numbers):
            pairs = zip(everything, numbers, strict=True)
            if found := [entry for entry, number in pairs if number == reference.number]:
                return found
            if not inside:
                return []
    return _nth(reference, entries)


def resolve(named: Sequence[Reference], outline: Sequence[OutlineEntry], page: str) -> Place | None:
    """Of several that fit, the one nearest to the reader's `page`."""
    order = {entry.file_path: n for n, entry in enumerate(walk(outline))}

    def nearest(entries: Sequence[OutlineEntry]) -> OutlineEntry:
        return min(
            entries,
            key=lambda e: abs(order[e.file_path] - order[page]) if page in order and page else 0,
        )

    for outer_first in permutations(named):
        entries, entry = outline, None
        for reference in outer_first:
            if not (found := _find(reference, entries, inside=entry is not None)):
                break
            entry = nearest(found)
            entries = entry.children
        else:
            return Place(entry) if entry else None
    # A section of a page is in no outline, but its heading may carry its number.
    chapter, dot, _ = named[-1].number.partition(".")
    if dot and (found := _find(Reference("chapter", chapter, (0, 0)), outline, inside=False)):
        return Place(nearest(found), number=named[-1].number)
    return None
