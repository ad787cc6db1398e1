"""Lines as paragraphs, lists, listings and tables."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import median
from typing import Literal

from bookside_book.document.tree import Element, Node
from bookside_book.formats.losses import FORMULA
from bookside_book.formats.nodes import listing, nested_list, table
from bookside_book.formats.pdf.headings import Heading
from bookside_book.formats.pdf.lines import BULLET, Line, Run, nodes_of
from bookside_book.formats.pdf.page_breaks import by_page, with_header

# In ems. Two justified lines can have wide spaces in the same place, but not this wide.
MIN_COLUMN_GAP = 1.8

_ITEM = re.compile(rf"(?:{BULLET.pattern}) ?(?=\S)|(\d{{1,2}})[.)] ")
_SENTENCE_END = re.compile(r"[.!?:。！？][\"'”’)\]]*$")
# With the number that a displayed one may have.
_DISPLAYED = re.compile(rf"{re.escape(FORMULA)}[ .,;]*(?:\([\w.]{{1,8}}\))?")
_PLACEHOLDERS = re.compile(rf"{re.escape(FORMULA)}(?: +{re.escape(FORMULA)})+")
_EQUATION_NUMBER = re.compile(r"\(\d[\w.]{0,7}\)")
_WORD = re.compile(r"\w+(?:-\w+)*")
# The arrow that LaTeX prints where it wraps a listing's line.
_WRAPPED_CODE = re.compile(r" ?(?:←-|←↩|↩)\n *|\n *(?:↪|,→) *")
_HYPHENS = ("-", "\u2010", "\xad")
# Scripts that put no space between words.
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")


@dataclass
class Block:
    kind: Literal["paragraph", "item", "code", "rows", "table"]
    lines: list[Line]


class Typesetting:
    """What the whole document shows of how it was set: its line spacing, and its words."""

    def __init__(self, lines: Sequence[Line]) -> None:
        steps = Counter(
            round((line.y - above.y) / line.size, 1)
            for above, line in pairwise(lines)
            if line.text[:1].islower()
            and not line.code
            and 0.9 < (line.y - above.y) / line.size < 3
        )
        self.leading = max(steps, key=steps.__getitem__, default=1.2)
        self._words: Counter[str] = Counter()
        for above, line in pairwise([None, *lines]):
            assert line
            words = _WORD.findall(line.text.lower())
            is_broken = bool(above and above.text.endswith(_HYPHENS))
            self._words.update(words[is_broken : len(words) - line.text.endswith(_HYPHENS)])

    def keeps_hyphen(self, before: str, after: str) -> bool:
        """Whether a hyphen at a line's end belongs to the word, as in "well-known"."""
        start, end = _WORD.findall(before[-60:])[-1:], _WORD.match(after)
        if not start or not end or not (before[-1].isalpha() and after[0].islower()):
            return not (before[-2:].isupper() and after[:2].isupper())
        first, last = start[0].lower(), end[0].lower()
        apart, together = self._words[f"{first}-{last}"], self._words[first + last]
        if apart or together:
            return apart > together
        return "-" in first + last or all(len(w) > 2 and self._words[w] for w in (first, last))


def elements_of(items: Iterable[Line | Heading], setting: Typesetting) -> Iterator[Element]:
    """Each element has the page on which every sentence, item or row of it starts."""
    for is_heading, run in groupby(items, lambda item: isinstance(item, Heading)):
        section = list(run)
        if is_heading:
            for heading in section:
                assert isinstance(heading, Heading)
                attrs = {"id": f"page={heading.page}", "page": str(heading.page)}
                yield Element(f"h{min(heading.level + 1, 6)}", [heading.text], attrs)
            continue
        blocks = _blocks([line for line in section if isinstance(line, Line)], setting)
        for (kind, page), same in groupby(_by_page(blocks), lambda b: (b.kind, b.lines[0].page)):
            for node in _nodes(kind, list(same), setting):
                assert isinstance(node, Element)
                node.attrs["page"] = str(page)
                yield node


def _by_page(blocks: list[Block]) -> list[Block]:
    """A listing stays whole, since half of one would mislead."""
    parts: list[Block] = []
    for block in blocks:
        if block.kind in ("paragraph", "item"):
            first, *rest = by_page(block.lines)
            parts += [Block(block.kind, first), *(Block("paragraph", lines) for lines in rest)]
        elif block.kind == "table" and parts and parts[-1].kind == "table":
            parts.append(Block("table", [with_header(block.lines[0], parts[-1].lines[0])]))
        else:
            parts.append(block)
    # The rest of a paragraph follows the footnotes of the page on which it began.
    return sorted(parts, key=lambda part: part.lines[0].page)


def _blocks(lines: list[Line], setting: Typesetting) -> list[Block]:
    blocks: list[Block] = []
    for line, following in pairwise([*lines, None]):
        assert line
        block = blocks[-1] if blocks else None
        if line.table:
            blocks.append(Block("table", [line]))
        elif block and block.kind in ("paragraph", "item") and _runs_through(block, line):
            # The lines of one display need one placeholder.
            if block.lines[-1].text == FORMULA and _DISPLAYED.fullmatch(line.text):
                block.lines.pop()
            block.lines.append(line)
        elif block and (
            _aligned(block.lines[-1], line)
            if block.kind == "rows"
            else block.kind == "code" and line.code
        ):
            block.lines.append(line)
        elif following and _aligned(line, following) and not _ITEM.match(line.text):
            blocks.append(Block("rows", [line]))
        elif unfinished := _unfinished(blocks, line, setting):
            unfinished.lines.append(line)
        elif line.code:
            blocks.append(Block("code", [line]))
        else:
            blocks.append(Block("item" if _ITEM.match(line.text) else "paragraph", [line]))
    return blocks


def _runs_through(block: Block, line: Line) -> bool:
    """A displayed formula is part of the sentence that leads up to it, and that may go on."""
    above = block.lines[-1]
    if _DISPLAYED.fullmatch(line.text):
        return above.page == line.page
    goes_on = line.text[0].islower() and not (line.code or _ITEM.match(line.text))
    return goes_on and bool(_DISPLAYED.fullmatch(above.text))


def _aligned(above: Line, line: Line) -> bool:
    """Whether two lines are rows of a table that is drawn without lines."""
    return (
        len(above.cells) == len(line.cells) > 1
        and above.page == line.page
        and not (above.code and line.code)
        and not (len(line.cells) == 2 and _EQUATION_NUMBER.fullmatch(line.cells[1].text))
        and 0 < line.y - above.y < 3 * line.size
        and max(_widest_gap(above), _widest_gap(line)) > MIN_COLUMN_GAP
        and all(
            min(abs(a.left - b.left), abs(a.right - b.right), abs(_middle(a) - _middle(b))) < 1.5
            for a, b in zip(above.cells, line.cells, strict=True)
        )
    )


def _widest_gap(line: Line) -> float:
    return max(abs(b.left - a.right) for a, b in pairwise(line.cells)) / line.size


def _middle(line: Line) -> float:
    return (line.left + line.right) / 2


def _unfinished(blocks: list[Block], line: Line, setting: Typesetting) -> Block | None:
    """The paragraph that the line goes on with, looking past footnotes and a floating table."""
    for block in reversed(blocks[-6:]):
        above = block.lines[-1]
        if block.kind in ("paragraph", "item") and _goes_on(block, line, setting):
            return block if block is blocks[-1] or _is_elsewhere(above, line) else None
        if above.size > 0.95 * line.size and block.kind != "table":
            break
    return None


def _is_elsewhere(above: Line, line: Line) -> bool:
    return line.page != above.page or line.y < above.y - line.size


def _goes_on(block: Block, line: Line, setting: Typesetting) -> bool:
    above, em = block.lines[-1], line.size
    if abs(above.size - em) > 0.15 * em or (
        above.bold and not line.bold and _is_short(above, line)
    ):
        return False
    ended = bool(_SENTENCE_END.search(above.text))
    if item := _ITEM.match(line.text):
        # A wrapped sentence can put a dash or "12. " at a line's start.
        is_doubtful = item[1] or line.text[0] in "-–"
        if not is_doubtful or ended or block.kind == "item" or _is_short(above, line):
            return False
    if _is_elsewhere(above, line):
        return not (ended or line.code or (_is_short(above, line) and not line.text[0].islower()))
    runs_on = not ended and (line.text[0].islower() or above.text.endswith((",", *_HYPHENS)))
    # A superscript or a formula pushes the lines of one sentence apart.
    slack = 0.5 if runs_on and not (line.code or _is_short(above, line)) else 0.2
    if line.y - above.y > (setting.leading + slack) * max(em, above.size):
        return False
    if line.code:
        return not (ended or _is_short(above, line))
    if runs_on:
        return True
    is_indented = line.left > above.left + 0.7 * em and not (
        block.kind == "item" and len(block.lines) == 1
    )
    return not (_is_short(above, line) or (ended and is_indented))


def _is_short(above: Line, line: Line) -> bool:
    """Whether the next line's first word would have fitted on this one, with room to spare."""
    word = 1 if _UNSPACED.match(line.text) else len(line.text.partition(" ")[0])
    return above.edge - above.right > (0.6 * word + 3) * line.size


def _nodes(kind: str, blocks: list[Block], setting: Typesetting) -> list[Node]:
    if kind == "item":
        margin = min(block.lines[0].left for block in blocks)
        return nested_list(_item(block.lines, margin, setting) for block in blocks)
    nodes: list[Node] = []
    for block in blocks:
        first = block.lines[0]
        if kind == "code":
            nodes.append(listing(_code(block.lines)))
        elif kind == "paragraph":
            text = nodes_of(_joined(block.lines, setting))
            is_bold = all(line.bold for line in block.lines)
            nodes.append(Element("p", [Element("strong", text)] if is_bold else text))
        else:
            rows = first.table or [[[cell] for cell in line.cells] for line in block.lines]
            nodes.append(table([nodes_of(_joined(c, setting)) for c in row] for row in rows))
    return nodes


def _item(lines: list[Line], margin: float, setting: Typesetting) -> tuple[int, str, list[Node]]:
    marker = _ITEM.match(lines[0].text)
    assert marker
    runs, skip = [], marker.end()
    for text, tag in _joined(lines, setting):
        runs.append(Run(text[skip:], tag))
        skip = max(0, skip - len(text))
    indent = lines[0].left - margin
    # An indent of half a column or more is the next column's margin.
    depth = round(indent / lines[0].size / 1.2) if indent < 8 * lines[0].size else 0
    return depth, marker[1] or "", nodes_of(runs)


def _joined(lines: Sequence[Line], setting: Typesetting) -> list[Run]:
    runs: list[Run] = list(lines[0].runs) if lines else []
    for above, line in pairwise(lines):
        last, tag = runs[-1]
        if above.text.endswith(_HYPHENS) and above.text[-2:-1].strip():
            is_soft = above.text[-1] == "\xad"
            if is_soft or (tag != "code" and not setting.keeps_hyphen(above.text[:-1], line.text)):
                runs[-1] = Run(last[:-1], tag)
        elif not (_UNSPACED.match(above.text[-1]) and _UNSPACED.match(line.text)):
            runs.append(Run(" ", tag if tag == line.runs[0].tag else ""))
        runs += line.runs
    # The parts of one display need one placeholder.
    return [
        Run(_PLACEHOLDERS.sub(FORMULA, "".join(run.text for run in same)), tag)
        for tag, same in groupby(runs, lambda run: run.tag)
    ]


def _code(lines: Sequence[Line]) -> str:
    pitch = max(median((line.right - line.left) / len(line.code) for line in lines), 1)
    steps = [line.y - above.y for above, line in pairwise(lines) if line.y - above.y > 1]
    step = min([*steps, 1.6 * lines[0].size])
    columns: list[list[Line]] = [[lines[0]]]
    for above, line in pairwise(lines):
        if _is_elsewhere(above, line):
            columns.append([])
        columns[-1].append(line)
    text, margin = "", min(line.left for line in columns[0])
    for column in columns:
        # Where a listing goes on in the next column or on a facing page, its margin is another.
        shift = (min(line.left for line in column) - margin) / pitch
        if not (-0.2 < shift < 17 and abs(shift - round(shift)) < 0.2):
            margin += shift * pitch
        for above, line in pairwise([column[0], *column]):
            blank_lines = min(round((line.y - above.y) / step) - 1, 2)
            text += "\n" * blank_lines + " " * round((line.left - margin) / pitch)
            text += f"{line.code}\n"
    return _WRAPPED_CODE.sub(" ", text)
