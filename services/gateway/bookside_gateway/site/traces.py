"""Telling whether a file repeats text that readers must not get, whatever its markup."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from html import unescape

from bookside_book.document.blocks import Block, Heading, blocks_of
from bookside_book.document.role_names import named
from bookside_book.document.tree import Element

# Fewer words in a row would be found by chance in a theme's scripts.
PHRASE_WORDS = 4
# A search index keeps only each word's stem, which starts as the word does.
STEM_LETTERS = 4
# An index lacks a few of a page's words, such as "which"; a script has far fewer than this.
INDEX_SHARE = 0.75
# Words that this share of the pages have round their text are the theme's.
THEME_SHARE = 0.8

_UNSPACED = r"\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_ESCAPE = re.compile(r"\\(?:u([\da-fA-F]{4})|x([\da-fA-F]{2})|[nrt])")
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
_WORDED_ATTRIBUTE = re.compile(r"""\b(?:content|alt|title|label)=("[^"]*"|'[^']*')""")

Words = tuple[str, ...]


def words_of_file(content: bytes) -> Words:
    """Without tags, and with the escapes of JSON, scripts and HTML undone."""
    text = content.decode(errors="replace")
    text = unescape(_ESCAPE.sub(lambda e: chr(int(e[1] or e[2] or "20", 16)), text))
    return _words(" ".join([_TAG.sub(" ", text), *_WORDED_ATTRIBUTE.findall(text)]))


def _words(text: str) -> Words:
    return tuple(_WORD.findall(text.casefold()))


def _phrases(texts: Iterable[Words], length: int = PHRASE_WORDS) -> Iterator[Words]:
    for words in texts:
        yield from zip(*(words[start:] for start in range(length)), strict=False)


def _stems(words: Iterable[str]) -> set[str]:
    return {word[:STEM_LETTERS] for word in words if len(word) >= STEM_LETTERS}


class Traces:
    """What a copy of a withheld page, or of a page with hidden solutions, would hold."""

    def __init__(
        self, *, served: Sequence[Element], solved: Sequence[Element], withheld: Sequence[Element]
    ) -> None:
        """`solved` pages have hidden solutions. Those that are served are among `served` too."""
        secret = [item for page in withheld for item in blocks_of(page.children)]
        self._maybe_theme = set(_phrases(_words(item.text) for item in secret))
        beside: list[Block | Heading] = []
        for item in (item for page in solved for item in blocks_of(page.children)):
            (secret if item.role == "solution" else beside).append(item)
        texts = [_words(item.text) for item in secret if not named(item.text)]
        self._secret = set(_phrases(texts))
        self._short = {words for words in texts if 0 < len(words) < PHRASE_WORDS}
        # A solution may be "B", so a copy is known by the text beside it. Menus have the headings.
        self._beside = set(_phrases(_words(b.text) for b in beside if isinstance(b, Block)))
        self._stems = _stems(word for item in secret + beside for word in _words(item.text))
        for page in served:
            self._forget(page, is_solved=any(page is other for other in solved))

    def _forget(self, page: Element, *, is_solved: bool) -> None:
        """What readers get anyway is no secret."""
        shown = (i for i in blocks_of(page.children) if not (is_solved and i.role == "solution"))
        words = _words(" ".join(item.text for item in shown))
        self._secret.difference_update(_phrases([words]))
        for length in range(1, PHRASE_WORDS):
            self._short.difference_update(_phrases([words], length))
        if not is_solved:
            self._beside.difference_update(_phrases([words]))

    def forget_theme(self, pages: Iterable[Words]) -> None:
        """A withheld page has the banner and the footer that the others have."""
        found = [self._maybe_theme.intersection(_phrases([words])) for words in pages]
        for phrase, count in Counter(phrase for page in found for phrase in page).items():
            if count >= max(2, THEME_SHARE * len(found)):
                self._secret.discard(phrase)

    def is_quoted_in(self, words: Words) -> bool:
        return not self._secret.isdisjoint(_phrases([words]))

    def is_copied_in(self, words: Words) -> bool:
        return self.is_quoted_in(words) or not self._beside.isdisjoint(_phrases([words]))

    def has_short_line_in(self, words: Words) -> bool:
        """One such as `total = 41`. A long script would have some by chance."""
        lengths = {len(short) for short in self._short}
        return any(not self._short.isdisjoint(_phrases([words], n)) for n in lengths)

    def is_indexed_in(self, words: Words) -> bool:
        return len(self._stems & _stems(words)) >= INDEX_SHARE * len(self._stems) > 0
