"""Where the sentences of plain text, or of a Markdown paragraph, end."""

from collections.abc import Iterator

import regex
import sentencex

from bookside.languages.rules import Rules

# Bounded, so that many openers with no closer take linear time.
_INSIDE = r"(?:[^\n]|\n(?!\n)){1,1000}?"
_UNCUT = regex.compile(
    rf"""
      \\[!-'*-/:-@\\-`{{-~]
    | (?<!`)(?P<ticks>`++){_INSIDE}(?<!`)(?P=ticks)(?!`)
    | \$\${_INSIDE}\$\$ | \\\({_INSIDE}\\\) | \\\[{_INSIDE}\\\]
    | \$(?=\S)[^$\n]{{1,1000}}(?<=\S)\$(?!\d)
    | !?\[(?:[^\[\]]|\[[^\[\]]*+\])*+\]\((?:[^()\n]|\([^()\n]*+\))*+\)
    | <[a-z]+:[^\s<>]++> | \bhttps?://[!-~]*[\w/]
    | (?P<mark>\*{{1,3}}+|~~|(?<!\w)_{{1,3}}+)(?=\S)
      (?P<emphasised>(?:(?!\n\n|\s(?P=mark)\w)[\s\S]){{1,1000}}?)(?<=[^\s*])(?P=mark)
    """,
    regex.VERBOSE,
)
_STOP = regex.compile(r"(?<=\D|\d{3})\p{Sentence_Terminal}(?=[\"”’)]*$)")
# A hard break, a blank line, or a line that opens with a label in bold.
_BREAK = regex.compile(r"(?:(?<=  |\\)\n|\n[ \t]*+\n|\n(?=\*\*))\s*")
_SPACE = regex.compile(r"\s*")
_OPENING = regex.compile(r"[^\p{L}\p{N}]*+(.?)")
_NUMBERING = regex.compile(r"\W*+\d{1,3}(?:\.\d+)*[.)]\W*|\W*")


def _masked(match: regex.Match[str]) -> str:
    """A span as one word of the same length, with the stop that ends its emphasised text."""
    stop = _STOP.search(match["emphasised"] or "")
    return ("Q".ljust(len(match[0]), "q") + (stop[0] if stop else ""))[-len(match[0]) :].title()


def sentence_ends(text: str, rules: Rules) -> Iterator[int]:
    masked = _UNCUT.sub(_masked, text)
    breaks = {found.end() for found in _BREAK.finditer(text) if masked[found.start()] == "\n"}
    proposed = set()
    # The library refuses lone surrogates.
    readable = masked.encode(errors="replace").decode()
    for sentence in sentencex.get_sentence_boundaries(rules.like, readable):
        proposed.add(_SPACE.match(text, sentence["end_index"]).end())  # type: ignore[union-attr]
    start = 0
    for end in sorted((breaks | proposed) - {len(text)}):
        if text[start:end].strip() and (end in breaks or _ends(text, masked, start, end, rules)):
            yield end
            start = end
    if text[start:].strip():
        yield len(text)


def _ends(text: str, masked: str, start: int, end: int, rules: Rules) -> bool:
    if masked[end - 1 : end + 1] in ("Qq", "qq") or _NUMBERING.fullmatch(text, start, end):
        return False
    if rules.goes_on and regex.match(rules.goes_on, text, pos=end):
        return False
    # Only one who opens sentences with capitals means anything by leaving one out.
    return not (_initial(masked, end).islower() and _initial(masked, start).isupper())


def _initial(text: str, at: int) -> str:
    return _OPENING.match(text, at)[1]  # type: ignore[index]
