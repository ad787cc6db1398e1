"""Quarto's and bookdown's references, in words: only rendering gives them their numbers."""

import re
from collections.abc import Mapping

_NOUNS = {"fig": "figure", "tbl": "table", "tab": "table", "eq": "equation", "lst": "listing"}
_NOUNS |= {"thm": "theorem", "lem": "lemma", "cor": "corollary", "prp": "proposition"}
_NOUNS |= {"def": "definition", "exm": "example", "exr": "exercise", "cnj": "conjecture"}
_KINDS = "|".join(_NOUNS)
_JOINT = r"(?: ?[-–] ?|,? and |, | & | to )"
_NUMBERED = rf"\\?@ref\((?:{_KINDS}):[\w/.-]+\)"
_PANELS = rf"[A-Za-z](?:{_JOINT}[A-Z]|[-–][a-z])*(?!\w)"
_REFERENCE = re.compile(
    rf"(?<!\w)@(?P<kind>(?i:sec|{_KINDS}))-(?P<id>[\w-]*\w)"
    # In bookdown the author writes the noun.
    rf"|(?:\b(?i:{'|'.join(_NOUNS.values())}|fig|eqn?|tab)s?\.?\s)?"
    rf"(?P<first>{_NUMBERED})(?P<panels>{_PANELS})?"
    rf"(?P<more>(?:{_JOINT}{_NUMBERED}(?:{_PANELS})?)*)"
    r"|\\?@ref\((?P<section>[\w:-]+)\)"
)
_SENTENCE_END = re.compile(r"[.!?]\s+$")


def in_words(text: str, titles: Mapping[str, str], *, opens_block: bool) -> str:
    """`titles` are the page's headings, by their ids."""

    def referred(found: re.Match[str]) -> str:
        kind = (found["kind"] or "").lower()
        if name := found["section"] or (kind == "sec" and found["id"]):
            return f"“{titles.get(f'sec-{name}') or titles.get(name) or name.replace('-', ' ')}”"
        noun = _NOUNS[kind or found["first"].partition("(")[2].partition(":")[0]]
        if found["more"]:
            noun += "s"
        elif panels := found["panels"]:
            noun += f", part{'s' * (len(panels) > 1)} {panels}"
        before = text[max(found.start() - 4, 0) : found.start()]
        is_first = _SENTENCE_END.search(before) if before else opens_block
        return f"{'The' if is_first and found[0].lstrip('@')[0].isupper() else 'the'} {noun}"

    return _REFERENCE.sub(referred, text)
